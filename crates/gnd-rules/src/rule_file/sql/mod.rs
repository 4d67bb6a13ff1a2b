//! Reads the SQL expressions of a rule file. The parser's own types stay inside this module.

mod calls;
mod comparisons;
mod parse;
mod translate;

use gnd_document::Spanned;
use gnd_engine::expression::{Figure, Formula};

use self::translate::Translator;
use super::declare::{Field, Scope};

/// A condition on the figures of a group. Its columns are those that the group is `per`, and then the figures.
#[derive(Debug)]
pub(super) struct Summary {
    pub(super) test: Formula,
    pub(super) figures: Vec<Figure>,
    /// Each figure as it is written.
    pub(super) labels: Vec<String>,
}

/// A condition on one row, and the columns that it reads.
pub(super) fn condition(text: &Spanned<String>, scope: &mut Scope<'_, '_>) -> Option<(Formula, Vec<Field>)> {
    let mut translator = Translator::new(text, None, scope);
    Some((translator.whole()?, translator.fields))
}

pub(super) fn summary(text: &Spanned<String>, per: &[Field], scope: &mut Scope<'_, '_>) -> Option<Summary> {
    let mut translator = Translator::new(text, Some(per), scope);
    let test = translator.whole()?;
    if translator.figures.is_empty() {
        return translator.refuse(
            "",
            "this has no aggregate function",
            "use `count`, `sum`, `avg`, `min` or `max`, or make it a `check`",
        );
    }
    let (labels, figures) = translator.figures.into_iter().unzip();
    Some(Summary { test, figures, labels })
}

/// The expression as a message quotes it.
pub(super) fn one_line(text: &str) -> String {
    const SHOWN_CHARS: usize = 200;
    let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    line.char_indices().nth(SHOWN_CHARS).map_or(line.clone(), |(cut, _)| format!("{}…", &line[..cut]))
}
