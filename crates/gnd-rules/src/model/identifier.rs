use std::ops::Deref;

use foldhash::HashMap;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_document::{Definitions, Node, Shape, Spanned};
use serde_json::{Value as Json, json};

/// A name that is being declared: lower-case letters, digits and underscores.
#[derive(Clone, Debug)]
pub(super) struct Identifier(pub(super) Spanned<String>);

/// A name that refers to something declared. If it is no identifier, it will not be found.
pub(super) type Mentioned = Spanned<String>;

impl Deref for Identifier {
    type Target = Mentioned;

    fn deref(&self) -> &Mentioned {
        &self.0
    }
}

impl Shape for Identifier {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let name = Mentioned::decode(node, errors)?;
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !(name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_allowed)) {
            let message = format!("{} is not a valid id", quoted(&name));
            let error = Diagnostic::error(ErrorCode::ShapeIdentifier, name.span, message);
            errors.push(error.help("start with a letter, and use only `a`-`z`, `0`-`9` and `_`"));
        }
        Some(Self(name))
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "string", "pattern": "^[a-z][a-z0-9_]*$" })
    }
}

/// Reports each name that was already given, and says whether there was none.
pub(super) fn check_distinct<'a>(
    names: impl IntoIterator<Item = &'a Mentioned>,
    code: ErrorCode,
    help: &str,
    errors: &mut Diagnostics,
) -> bool {
    let errors_before = errors.error_count();
    let mut seen = HashMap::default();
    for (position, name) in names.into_iter().enumerate() {
        let &mut (first_position, first) = seen.entry(name.as_str()).or_insert((position, name.span));
        if first_position != position {
            let error = Diagnostic::error(code, name.span, format!("{} is given twice", quoted(name)));
            errors.push(error.related(first, "first given here").help(help));
        }
    }
    errors.error_count() == errors_before
}

pub(super) fn check_unique<'a>(ids: impl IntoIterator<Item = &'a Identifier>, errors: &mut Diagnostics) {
    let help = "rename one: object types, fact types, constraints and operations share one set of ids";
    let mut ids: Vec<&Mentioned> = ids.into_iter().map(|id| &id.0).collect();
    ids.sort_by_key(|id| id.span);
    check_distinct(ids, ErrorCode::SemanticIdUnique, help, errors);
}
