//! `types`: each cell is of its column's type. It is written in the facts, and so has no row in the table of kinds.

use gnd_core::words::listed;
use gnd_engine::Comparator;
use gnd_facts::{CellType, Form, Needs};

use crate::rule_file::kinds::RuleBody;
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::row_key::RowKey;
use crate::rule_file::scope::{Field, Scope};

pub(in crate::rule_file) struct Types {
    /// Each type, with the cells that are of it and those that are not.
    columns: Vec<(CellType, [Field; 2])>,
    key: RowKey,
}

impl Types {
    pub(in crate::rule_file) const NAME: &str = "types";
    pub(super) const EXPLAINED: [&str; 2] =
        ["each cell is of its column's type", "`types: { total: number }`, in the facts"];

    pub(in crate::rule_file) fn rule_of(facts: &str) -> String {
        format!("{facts}.{}", Self::NAME)
    }

    pub(in crate::rule_file) fn declare(scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut columns = Vec::new();
        for column in scope.spec().columns.clone() {
            let Some(cell_type) = column.cell_type else { continue };
            let fields =
                [Form::Canonical, Form::Mistyped].map(|form| scope.field(&column.name, column.span, form));
            columns.push((cell_type, fields));
        }
        (!columns.is_empty()).then(|| Self { columns, key: RowKey::new(scope) })
    }
}

impl RuleBody for Types {
    fn judges_rows_apart(&self) -> bool {
        true
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let mut cells = Vec::new();
        for (_, fields) in &self.columns {
            let [good, bad] =
                fields.each_ref().map(|it| self.key.by_presence(planner, it, Comparator::Unequal));
            cells.extend([good.rows, bad.rows].map(|rows| planner.plan.project(rows, [])));
            bad.list(planner, ["cell is not", "cells are not"]);
        }
        let types = self
            .columns
            .iter()
            .map(|(cell_type, [field, _])| format!("{}: {}", field.name, cell_type.word()));
        let statement =
            format!("each cell of {} must be of its type ({})", planner.spoken, listed(types, "and"));
        let without_subjects = "every typed cell is missing".into();
        Claim { statement, subjects: planner.plan.union(0, cells), without_subjects, needs: Needs::Row }
    }
}
