//! `check`: no row makes a SQL condition false.

use gnd_document::Spanned;
use gnd_facts::Needs;

use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::row_key::RowKey;
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::sql;

pub(super) struct RowCheck {
    condition: sql::RowCondition,
    shown: Vec<Field>,
    key: RowKey,
}

impl RuleKind for RowCheck {
    const KEY: &str = "check";
    const SYNTAX: &str = "A SQL condition that no row may make false.";
    const EXPLAINED: [&str; 2] = [
        "no row makes a SQL condition false. It may use comparisons, `and`, `or`, `not`, `is null`, `between`, `in`, `like`, `case`, `+ - * / %`, `||`, `~`, `date '…'`, `interval`, `current_date`, `:variables`, `(select max(x) from other)`, {functions}",
        "`{ in: orders, check: total between 0 and 5000 }`",
    ];
    type Written = String;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let (condition, shown) = sql::check(written, scope)?;
        Some(Self { condition, shown, key: RowKey::new(scope) })
    }
}

impl RuleBody for RowCheck {
    fn judges_rows_apart(&self) -> bool {
        true
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let tested = planner.test(&self.condition);
        let unproven = planner.unproven_rows(tested, &self.shown);
        for (breached, summary, aside) in planner.breaches(unproven) {
            self.key.narrowed(planner, breached, &self.shown).list(planner, summary).aside = aside;
        }
        let statement = format!("every row of {} must satisfy `{}`", planner.spoken, self.condition.text);
        let subjects = planner.plan.present(tested, [tested.width() - 1]);
        Claim { statement, subjects, without_subjects: "it is null for every row".into(), needs: Needs::Row }
    }
}
