//! Reads the SQL expressions of a rule file. The parser's own types stay inside this module.

mod calls;
mod casts;
mod comparisons;
mod constants;
mod mentions;
mod parse;
mod query;
mod subquery;
mod translate;

use gnd_document::Spanned;
use gnd_engine::Fold;
use gnd_engine::expression::{AggregateCall, Expression, Formula};

pub(super) use self::constants::constant_items;
pub(super) use self::query::query;
use self::translate::Translator;
use super::scope::{Field, Scope};
use crate::rule_file::syntax::listed_in_full;

/// A condition on the aggregates of a group. Its columns are those that the group is `per`, and then the aggregates.
#[derive(Clone, Debug)]
pub(super) struct GroupCondition {
    pub(super) test: Formula,
    pub(super) aggregates: Vec<AggregateCall>,
    /// Each aggregate as it is written.
    pub(super) labels: Vec<String>,
}

/// A condition on one row.
#[derive(Clone, Debug)]
pub(super) struct RowCondition {
    pub(super) formula: Formula,
    /// The fields that the formula reads.
    pub(super) read: Vec<Field>,
    pub(super) text: String,
}

pub(super) fn condition(text: &Spanned<String>, scope: &mut Scope<'_, '_>) -> Option<RowCondition> {
    Translator::new(text, None, scope).test()
}

/// Also gives the fields that show a row which breaks it.
pub(super) fn check(text: &Spanned<String>, scope: &mut Scope<'_, '_>) -> Option<(RowCondition, Vec<Field>)> {
    let mut translator = Translator::new(text, None, scope);
    Some((translator.test()?, translator.shown()))
}

impl Translator<'_, '_, '_> {
    fn test(&mut self) -> Option<RowCondition> {
        self.whole().map(|expression| self.row_condition(expression))
    }

    fn row_condition(&mut self, mut expression: Expression) -> RowCondition {
        let mut read = Vec::new();
        self.resolve(&mut expression, &mut read);
        RowCondition { formula: self.formula(expression, &read), read, text: one_line(self.text) }
    }

    /// `None` if it has no aggregate.
    fn group_condition(&mut self, test: Expression) -> Option<GroupCondition> {
        let (labels, mut aggregates): (_, Vec<AggregateCall>) =
            std::mem::take(&mut self.aggregates).into_iter().unzip();
        let mut read = Vec::new();
        aggregates.iter_mut().for_each(|aggregate| self.resolve(&mut aggregate.of, &mut read));
        aggregates.iter().any(|it| it.fold != Fold::Given).then(|| GroupCondition {
            test: self.formula(test, &read),
            aggregates,
            labels,
        })
    }

    fn formula(&self, expression: Expression, read: &[Field]) -> Formula {
        let date_format = self.scope.spec().dialect.date_format.clone();
        Formula { expression, date_format, enums: self.enums(read) }
    }
}

pub(super) fn summary(
    text: &Spanned<String>,
    per: &[Field],
    scope: &mut Scope<'_, '_>,
) -> Option<GroupCondition> {
    let mut translator = Translator::new(text, Some(per), scope);
    let test = translator.whole()?;
    let help = "use `count`, `sum`, `avg`, `min`, `max`, `median` or `stddev`, or make it a `check`";
    translator.group_condition(test).or_else(|| translator.refuse("", "this has no aggregate function", help))
}

/// The expression as a message quotes it.
pub(super) fn one_line(text: &str) -> String {
    const SHOWN_CHARS: usize = 200;
    let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    line.char_indices().nth(SHOWN_CHARS).map_or(line.clone(), |(cut, _)| format!("{}…", &line[..cut]))
}

/// Those that work on one row.
pub(super) fn listed_functions() -> String {
    listed_in_full(calls::scalar_names())
}
