//! `no_overlap`: the ranges of each group do not overlap.

use gnd_core::Phrase;
use gnd_document::{Spanned, records};
use gnd_engine::Comparator;
use gnd_engine::expression::Outcome;
use gnd_facts::Form;

use super::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::row_key::RowKey;
use crate::rule_file::scope::{Field, Scope, positions, spoken};
use crate::rule_file::syntax::{Names, OneOrMore, Word};

records! {
    pub(super) struct RangeColumns {
        /// Without it, all rows are one group.
        per: Option<Names>,
        /// The start of each range, which is in it. Null is open.
        from: Spanned<Word>,
        /// Its end, which is not in it. Null is open.
        to: Spanned<Word>,
    }
}

pub(super) struct NoOverlap {
    per: Vec<Field>,
    ends: [Field; 2],
    shown: Vec<Field>,
    key: RowKey,
}

impl RuleKind for NoOverlap {
    const KEY: &str = "no_overlap";
    const SYNTAX: &str = "The ranges of each group do not overlap.";
    const EXPLAINED: [&str; 2] = [
        "the ranges of each group do not overlap. `to` is outside its range, and null is open",
        "`{ in: prices, no_overlap: { per: sku, from: valid_from, to: valid_to } }`",
    ];
    type Written = RangeColumns;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let per = written.per.iter().flat_map(|per| &per.0);
        let names = OneOrMore(per.chain([&written.from, &written.to]).cloned().collect());
        let shown = scope.fields(&names, Form::Canonical);
        let ends = [&written.from, &written.to].map(|name| scope.field(&name.0, name.span, Form::Measured));
        Some(Self { per: shown[..shown.len() - 2].into(), ends, shown, key: RowKey::new(scope) })
    }
}

impl RuleBody for NoOverlap {
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let [from, to] = &self.ends;
        let each =
            if self.per.is_empty() { String::new() } else { format!(" for one {}", spoken(&self.per)) };
        let statement = format!(
            "no two ranges from {} to {} of {} may overlap{each}",
            from.name, to.name, planner.spoken
        );
        let claim = planner.of_rows_with(&self.per, statement);
        let date_format = planner.specs[planner.own.facts].dialect.date_format.clone();
        let tested =
            planner.plan.overlaps(claim.subjects, positions(&self.per), [from.at, to.at], date_format);
        let unproven = planner.unproven_rows(tested, &self.shown);
        for (at, (breached, summary, aside)) in planner.breaches(unproven).into_iter().enumerate() {
            let summary = if at == 0 { ["row does", "rows do"] } else { summary };
            self.key.narrowed(planner, breached, &self.shown).list(planner, summary).aside = aside;
        }
        let inverted = planner.compared(unproven, Comparator::Equal, Outcome::Unknown.to_value());
        let summary = ["ends before it starts", "end before they start"];
        self.key.narrowed(planner, inverted, &self.shown).list(planner, summary).aside =
            Phrase::default().words(summary[0]);
        claim
    }
}
