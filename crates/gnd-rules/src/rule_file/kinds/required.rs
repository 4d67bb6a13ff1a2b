//! `required`: every row has some columns.

use gnd_core::Value;
use gnd_document::Spanned;
use gnd_engine::{Comparator, Condition};
use gnd_facts::{Form, Needs};

use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::row_key::RowKey;
use crate::rule_file::scope::{Field, Scope, spoken};
use crate::rule_file::syntax::Names;

const SUMMARY: [&str; 2] = ["cell is missing", "cells are missing"];

pub(super) struct Required {
    fields: Vec<Field>,
    key: RowKey,
}

impl RuleKind for Required {
    const KEY: &str = "required";
    const SYNTAX: &str = "Every row has these columns.";
    const EXPLAINED: [&str; 2] =
        ["every row has some columns", "`{ in: orders, required: [customer, total] }`"];
    type Written = Names;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        Some(Self { fields: scope.fields(written, Form::Filled), key: RowKey::new(scope) })
    }
}

impl RuleBody for Required {
    fn judges_rows_apart(&self) -> bool {
        true
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let offending_before = planner.offending.len();
        let mut in_the_key = Vec::new();
        for field in &self.fields {
            match self.key.by_presence(planner, field, Comparator::Equal) {
                lacking if self.key.is_all_of(&lacking) => in_the_key.push(lacking.rows),
                lacking => _ = lacking.list(planner, SUMMARY),
            }
        }
        // These rows all hold just the key, so they are numbered together.
        self.key.union(planner, in_the_key).list(planner, SUMMARY);
        // A row that lacks several cells is one subject.
        let lacks = |field: &Field| Condition::column(field.at, Comparator::Equal, Value::NULL);
        let lacking =
            planner.plan.filter(planner.rows, Condition::Any(self.fields.iter().map(lacks).collect()));
        planner.offending.splice(offending_before.., [lacking]);
        let statement = format!("every row of {} must have {}", planner.spoken, spoken(&self.fields));
        Claim { subjects: planner.rows, needs: Needs::Row, ..planner.of_rows_with(&self.fields, statement) }
    }
}
