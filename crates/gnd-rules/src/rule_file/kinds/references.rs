//! `references`: some columns hold what a row of other facts does.

use gnd_core::words::listed;
use gnd_core::{ErrorCode, TableId};
use gnd_document::Spanned;

use crate::rule_file::joins::{Link, WrittenPairs};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::row_key::RowKey;
use crate::rule_file::scope::{Field, Scope, positions, spoken};
use crate::rule_file::syntax::refuse_repeats;

pub(super) struct References {
    fields: Vec<Field>,
    target: TableId,
    /// For each field, the view of the target that it is looked for in, and its name.
    views: Vec<usize>,
    names: Vec<String>,
    key: RowKey,
}

impl RuleKind for References {
    const KEY: &str = "references";
    const SYNTAX: &str = "Each column, and the `facts.column` that must hold its value.";
    const EXPLAINED: [&str; 2] = [
        "some columns hold what a row of other facts does",
        "`{ in: orders, references: { customer: customers.id } }`",
    ];
    type Written = WrittenPairs;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        refuse_repeats(written.0.iter().map(|(name, _)| (name.as_str(), name.span)), scope.context.errors);
        let mut fields = Vec::new();
        let mut views = Vec::new();
        let mut names = Vec::new();
        let mut target = None;
        for (name, to) in &written.0 {
            let Link { facts, field, view, name } = scope.link(name, to)?;
            if *target.get_or_insert(facts) != facts {
                let message = "one reference cannot point into two tables";
                return scope.error(ErrorCode::RulesReference, to.span, message, "write one rule for each");
            }
            views.push(view);
            names.push(name);
            fields.push(field);
        }
        Some(Self { fields, target: target?, views, names, key: RowKey::new(scope) })
    }
}

impl RuleBody for References {
    fn judges_rows_apart(&self) -> bool {
        true
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let wanted = planner.other(self.target, &self.views);
        let known = planner.plan.present(wanted, 0..wanted.width());
        // In this order, a few missing cells do not have all the other rows copied.
        let unmatched = planner.plan.outside(planner.rows, positions(&self.fields), known);
        let dangling = planner.plan.present(unmatched, positions(&self.fields));
        self.key
            .narrowed(planner, dangling, &self.fields)
            .list(planner, ["row has no match", "rows have no match"]);
        let target = format!("{} as {}", planner.specs[self.target].name, listed(&self.names, "and"));
        let statement = format!("each {} of {} must be in {target}", spoken(&self.fields), planner.spoken);
        planner.of_rows_with(&self.fields, statement)
    }
}
