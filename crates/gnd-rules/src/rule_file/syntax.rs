//! The spellings that all parts of a rule file share.

use foldhash::HashMap;
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::{Definitions, Event, Filled, Literal, Node, NonEmpty, Shape, Spanned};
use serde_json::{Value as Json, json};

pub(super) type Names = OneOrMore<Spanned<Word>>;

/// A name, which may look like a whole number.
#[derive(Clone, Debug)]
pub(super) struct Word(pub(super) String);

impl Shape for Word {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.literal() {
            Some(Literal::Integer(number)) => Some(Self(number.to_string())),
            Some(Literal::Boolean(_)) => {
                let error =
                    Diagnostic::error(ErrorCode::ShapeType, node.span(), "expected a name, found a boolean");
                errors.push(
                    error.help("name the column, as in `unique: id`; if that is its name, put it in quotes"),
                );
                None
            }
            _ => <Filled>::decode(node, errors).map(|text| Self(text.0)),
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": ["string", "integer"], "minLength": 1 })
    }
}

impl Word {
    pub(super) fn text(name: &Spanned<Self>) -> Spanned<String> {
        Spanned { value: name.0.clone(), span: name.span }
    }
}

/// Text, or a number as it is spelt.
#[derive(Clone, Debug)]
pub(super) struct Marker(pub(super) String);

impl Shape for Marker {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.literal() {
            Some(Literal::Integer(number) | Literal::Float(number)) => Some(Self(number.to_string())),
            Some(Literal::Text(text)) => Some(Self(text.to_string())),
            None if matches!(node.event(), Event::ListStart | Event::MapStart) => {
                String::decode(node, errors).map(Self)
            }
            _ => {
                let message = "YAML does not read this word as text";
                let error = Diagnostic::error(ErrorCode::ShapeType, node.span(), message);
                errors.push(error.help("put it in quotes, as in `missing: [\"NULL\"]`"));
                None
            }
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": ["string", "number"] })
    }
}

/// One item needs no list.
#[derive(Clone, Debug)]
pub(super) struct OneOrMore<T>(pub(super) Vec<T>);

impl<T: Shape> Shape for OneOrMore<T> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.items() {
            Some(_) => NonEmpty::<T>::decode(node, errors).map(|list| Self(list.0)),
            None => T::decode(node, errors).map(|item| Self(vec![item])),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [T::schema(definitions), NonEmpty::<T>::schema(definitions)] })
    }
}

/// The same, where the list may be empty.
#[derive(Clone, Debug)]
pub(super) struct AnyNumber<T>(pub(super) Vec<T>);

impl<T: Shape> Shape for AnyNumber<T> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.items().is_some() || matches!(node.event(), Event::Null) {
            true => Vec::decode(node, errors).map(Self),
            false => T::decode(node, errors).map(|item| Self(vec![item])),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [T::schema(definitions), Vec::<T>::schema(definitions)] })
    }
}

/// A scalar that is short for a map.
#[derive(Debug)]
pub(super) enum Either<S, L> {
    Short(S),
    Long(Box<L>),
}

impl<S: Shape, L: Shape> Shape for Either<S, L> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.entries() {
            Some(_) => L::decode(node, errors).map(|long| Self::Long(Box::new(long))),
            None => S::decode(node, errors).map(Self::Short),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [S::schema(definitions), L::schema(definitions)] })
    }
}

pub(super) fn refuse_repeats<'a>(names: impl Iterator<Item = (&'a str, Span)>, errors: &mut Diagnostics) {
    let mut seen = HashMap::default();
    for (name, span) in names {
        if let Some(first) = seen.insert(column_key(name), span) {
            let error =
                Diagnostic::error(ErrorCode::RulesRepeated, span, format!("{} is given twice", quoted(name)));
            let help = "remove one, or name the column that was meant";
            errors.push(error.related(first, "first given here").help(help));
        }
    }
}

/// A closed set is never cut short.
pub(super) fn listed_in_full(keys: impl Iterator<Item = &'static str>) -> String {
    let mut keys: Vec<String> = keys.map(quoted).collect();
    let last = keys.pop().unwrap_or_default();
    format!("{} and {last}", keys.join(", "))
}
