//! `count`: each group has a bounded number of rows.

use gnd_core::words::counted;
use gnd_core::{Diagnostic, ErrorCode, Phrase, Value};
use gnd_document::{Spanned, Within, records};
use gnd_engine::{Comparator, Relation, RowShape, Window};
use gnd_facts::Form;

use crate::rule_file::breaches::assignments;
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope, names, positions, spoken};
use crate::rule_file::syntax::Names;

records! {
    pub(super) struct CountBounds {
        per: Names,
        min: Option<Within<0>>,
        max: Option<Within<0>>,
    }
}

pub(super) struct Count {
    per: Vec<Field>,
    min: Option<usize>,
    max: Option<usize>,
}

impl RuleKind for Count {
    const KEY: &str = "count";
    const SYNTAX: &str = "How many rows each group may have.";
    const EXPLAINED: [&str; 2] =
        ["each group has a bounded number of rows", "`{ in: orders, count: { per: customer, max: 9 } }`"];
    const OPTIONS: &[&str] = &["join"];
    type Written = CountBounds;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let per = scope.fields(&written.per, Form::Canonical);
        let [min, max] = [written.min, written.max].map(|bound| bound.map(|bound| bound.0 as usize));
        let mut refuse = |message, help| scope.error(ErrorCode::RulesBounds, written.span, message, help);
        match (min, max) {
            (None, None) => return refuse("this count has no bound", "add `min`, `max` or both"),
            (Some(min), Some(max)) if min > max => return refuse("`min` is above `max`", "swap them"),
            (Some(..=1), None) => {
                let message = "this cannot fail, since a group has at least one row";
                let help = "to demand a row for each value of another table, use `references` from there";
                let warning = Diagnostic::warning(ErrorCode::RulesBounds, written.span, message).help(help);
                scope.context.errors.push(warning);
            }
            _ => {}
        }
        Some(Self { per, min, max })
    }
}

impl RuleBody for Count {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&self.per)
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let rows = |count| counted(count, "row", "rows");
        let bounds = match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => format!("exactly {}", rows(max)),
            (Some(min), Some(max)) => format!("{min} to {}", rows(max)),
            (None, Some(max)) => format!("at most {}", rows(max)),
            (min, None) => format!("at least {}", rows(min.unwrap_or(0))),
        };
        let statement = format!("each {} of {} must have {bounds}", spoken(&self.per), planner.spoken);
        let claim = planner.of_rows_with(&self.per, statement);
        self.min.into_iter().for_each(|min| self.too_few(planner, claim.subjects, min));
        self.max.into_iter().for_each(|max| self.too_many(planner, claim.subjects, max));
        claim
    }
}

impl Count {
    /// Lists the first row of each small group.
    fn too_few(&self, planner: &mut Planner<'_>, rows: Relation, min: usize) {
        let per = positions(&self.per);
        let few = planner.plan.having(rows, per.clone(), Comparator::Less, min);
        planner.offenders.push((few, planner.place()));
        planner.offending.push(few);
        let sized = planner.plan.window(few, per.clone(), Window::Size);
        let ranked = planner.plan.window(sized, per.clone(), Window::Rank);
        let first = planner.compared(ranked, Comparator::Equal, Value::count(1));
        let shown = planner.plan.project(first, per.into_iter().chain([planner.place(), rows.width()]));
        let phrase = assignments(&names(&self.per));
        let shape = RowShape::Object(names(&self.per));
        let layout = planner.offence(shown, shape, phrase, ["has too few", "have too few"], true);
        layout.aside = Phrase::default().words("has only ").cell(self.per.len() + 1);
    }

    /// Lists each row after the last that its group may have.
    fn too_many(&self, planner: &mut Planner<'_>, rows: Relation, max: usize) {
        let per = positions(&self.per);
        let many = planner.plan.having(rows, per.clone(), Comparator::Greater, max);
        planner.offenders.push((many, planner.place()));
        let ranked = planner.plan.window(many, per.clone(), Window::Rank);
        let surplus = planner.compared(ranked, Comparator::Greater, Value::count(max));
        planner.offending.push(surplus);
        let shown = planner.plan.project(surplus, per.into_iter().chain([rows.width(), planner.place()]));
        let shape = RowShape::Numbered { names: names(&self.per), shown_from: 1 };
        let summary = ["row is too many", "rows are too many"];
        let layout = planner.offence(shown, shape, assignments(&names(&self.per)), summary, true);
        layout.aside = Phrase::default().words("its row ").cell(self.per.len());
    }
}
