//! `unique`: no two rows agree in some columns.

use gnd_document::Spanned;
use gnd_facts::Form;

use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::row_key::RowKey;
use crate::rule_file::scope::{Field, Scope, positions, spoken};
use crate::rule_file::syntax::Names;

pub(super) struct Unique {
    fields: Vec<Field>,
    key: RowKey,
}

impl RuleKind for Unique {
    const KEY: &str = "unique";
    const SYNTAX: &str = "No two rows agree in these columns.";
    const EXPLAINED: [&str; 2] = ["no two rows agree in some columns", "`{ in: orders, unique: id }`"];
    type Written = Names;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        Some(Self { fields: scope.fields(written, Form::Canonical), key: RowKey::new(scope) })
    }
}

impl RuleBody for Unique {
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let shared = planner.plan.repeated(planner.rows, positions(&self.fields));
        self.key.narrowed(planner, shared, &self.fields).list(planner, ["row does", "rows do"]);
        let statement = format!("no two rows of {} may share {}", planner.spoken, spoken(&self.fields));
        planner.of_rows_with(&self.fields, statement)
    }
}
