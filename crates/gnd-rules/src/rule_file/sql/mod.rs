//! Reads the SQL expressions of a rule file. The parser's own types stay inside this module.

mod calls;
mod comparisons;
mod mentions;
mod parse;
mod translate;

use gnd_document::Spanned;
use gnd_engine::expression::{AggregateCall, Expression, Formula};

use self::translate::Translator;
use super::scope::{Field, Scope};
use crate::rule_file::syntax::listed_in_full;

/// A condition on the aggregates of a group. Its columns are those that the group is `per`, and then the aggregates.
#[derive(Debug)]
pub(super) struct GroupCondition {
    pub(super) test: Formula,
    pub(super) aggregates: Vec<AggregateCall>,
    /// Each aggregate as it is written.
    pub(super) labels: Vec<String>,
}

/// A condition on one row.
#[derive(Debug)]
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
        let mut expression = self.whole()?;
        let mut read = Vec::new();
        self.resolve(&mut expression, &mut read);
        Some(RowCondition { formula: self.formula(expression, &read), read, text: one_line(self.text) })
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
    if translator.aggregates.is_empty() {
        let help = "use `count`, `sum`, `avg`, `min` or `max`, or make it a `check`";
        return translator.refuse("", "this has no aggregate function", help);
    }
    let (labels, mut aggregates): (_, Vec<AggregateCall>) =
        std::mem::take(&mut translator.aggregates).into_iter().unzip();
    let mut read = Vec::new();
    aggregates.iter_mut().for_each(|aggregate| translator.resolve(&mut aggregate.of, &mut read));
    Some(GroupCondition { test: translator.formula(test, &read), aggregates, labels })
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
