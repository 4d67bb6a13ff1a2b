//! `aggregate`: the aggregates of each group satisfy a SQL condition.

use gnd_core::{ErrorCode, Phrase};
use gnd_document::{Spanned, records};
use gnd_engine::expression::Outcome;
use gnd_engine::{Aggregates, Comparator, Relation, RowShape};
use gnd_facts::{Form, Needs};

use crate::rule_file::breaches::assignments;
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope, names, positions, spoken};
use crate::rule_file::sql;
use crate::rule_file::syntax::Names;

records! {
    pub(super) struct GroupCheck {
        /// Without it, all rows are one group.
        per: Option<Names>,
        check: Spanned<String>,
    }
}

pub(super) struct Aggregate {
    per: Vec<Field>,
    summary: sql::GroupCondition,
    text: String,
}

impl RuleKind for Aggregate {
    const KEY: &str = "aggregate";
    const SYNTAX: &str = "A SQL condition on the aggregates of each group.";
    const EXPLAINED: [&str; 2] = [
        "the aggregates of each group satisfy a SQL condition: `count`, `sum`, `avg`, `min`, `max`, `median` and `stddev`, each perhaps with `filter (where …)`",
        "`{ in: orders, aggregate: { per: customer, check: sum(total) < 9000 } }`",
    ];
    const OPTIONS: &[&str] = &["join"];
    type Written = GroupCheck;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let per = written.per.as_ref().map(|per| scope.fields(per, Form::Canonical)).unwrap_or_default();
        if let Some(tolerance) = scope.common.and_then(|it| it.tolerate.as_ref()).filter(|_| per.is_empty()) {
            let message = "without `per`, either all subjects offend or none does";
            scope.context.errors.report(
                ErrorCode::RulesKind,
                tolerance.span,
                message,
                "widen the bounds of the `check` instead",
            );
        }
        let summary = sql::summary(&written.check, &per, scope)?;
        Some(Self { per, summary, text: sql::one_line(&written.check) })
    }
}

impl RuleBody for Aggregate {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&self.per)
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let sql::GroupCondition { aggregates, test, .. } = &self.summary;
        let per = positions(&self.per);
        let rows = planner.plan.present(planner.rows, per.clone());
        let groups = planner.plan.summarise(rows, per.clone(), aggregates.clone(), test.clone());
        self.list(planner, groups);
        let decided = planner.plan.present(groups, [groups.width() - 1]);
        let keys = planner.plan.project(decided, 0..per.len());
        let failed = planner.compared(decided, Comparator::Unequal, Outcome::True.to_value());
        let failed_keys = planner.plan.project(failed, 0..per.len());
        let offending = planner.plan.within(rows, per.clone(), failed_keys);
        planner.offending.push(offending);
        let (each, without_subjects) = match spoken(&self.per) {
            _ if per.is_empty() => (String::new(), "it is null".into()),
            per => (format!("each {per} of "), format!("no row has {per}, or it is null for every group")),
        };
        let statement = format!("{each}{} must satisfy `{}`", planner.spoken, self.text);
        let subjects = planner.plan.within(rows, per, keys);
        Claim { statement, subjects, without_subjects, needs: Needs::Summary(groups) }
    }
}

impl Aggregate {
    fn list(&self, planner: &mut Planner<'_>, groups: Relation) {
        let sql::GroupCondition { aggregates, test, labels } = &self.summary;
        let aggregates = Aggregates::new(self.per.len(), labels.clone(), aggregates, test);
        let labels = [&names(&self.per)[..], labels].concat();
        let unproven = planner.unproven_groups(groups, &labels);
        let phrase = assignments(&labels);
        for (breached, words, aside) in planner.breaches(unproven) {
            if self.per.is_empty() {
                let phrase = Phrase::default().words(format!("it {}: ", words[0])).then(phrase.clone());
                planner.offence(breached, RowShape::Unlisted, phrase, words, false).aggregates =
                    aggregates.clone();
            } else {
                let shape = RowShape::Object(names(&self.per));
                let layout = planner.offence(breached, shape, phrase.clone(), words, false);
                layout.headings = labels.iter().cloned().zip(0..).collect();
                layout.aside = aside;
                layout.aggregates = aggregates.clone();
            }
        }
    }
}
