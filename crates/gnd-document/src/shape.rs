//! Types that know how they are written. One definition gives both the decoder and the JSON Schema.
//!
//! Decoding reports every fault it meets and keeps what it can, so that later checks add their errors to
//! the same run. A result is only to be trusted when no error was reported.

use std::collections::BTreeMap;
use std::ops::Deref;

use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Number};
use serde_json::{Value as Json, json};

use crate::event::{Event, Literal};
use crate::tree::{Node, Spanned};

pub trait Shape: Sized {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self>;

    fn schema(definitions: &mut Definitions) -> Json;

    /// The value of a field of this type that is left out; `None` if it is required.
    fn when_absent() -> Option<Self> {
        None
    }
}

/// The named parts of a schema.
#[derive(Default)]
pub struct Definitions(BTreeMap<&'static str, Json>);

impl Definitions {
    /// A reference to `name`, which is defined on first use and may refer to itself.
    pub fn named(&mut self, name: &'static str, define: impl FnOnce(&mut Self) -> Json) -> Json {
        if !self.0.contains_key(name) {
            self.0.insert(name, Json::Null);
            let schema = define(self);
            self.0.insert(name, schema);
        }
        json!({ "$ref": format!("#/$defs/{name}") })
    }

    /// A whole schema document whose root is made by `root`.
    pub fn document(title: &str, root: impl FnOnce(&mut Self) -> Json) -> Json {
        let mut definitions = Self::default();
        let mut schema = root(&mut definitions);
        schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
        schema["title"] = title.into();
        schema["$defs"] = json!(definitions.0);
        schema
    }
}

/// "expected a list, found text", with the likely fix.
pub fn mismatch(expected: &str, found: &Event<'_>) -> Diagnostic {
    let help = match found {
        Event::NotFinite => "write a finite number or, if this is text, put it in quotes".into(),
        Event::Null => "give a value, or leave the key out".into(),
        Event::Literal(_) if expected == "text" => "put it in quotes".into(),
        Event::Literal(Literal::Text(_)) if expected == "a whole number" => {
            "write it in digits, without quotes".into()
        }
        Event::Literal(_) | Event::MapStart if expected == "a list" => "put it in `[ ]`".into(),
        Event::MapStart if expected == "text" => {
            "in YAML, quote text that starts with `{` or holds `: `".into()
        }
        Event::Literal(_) if expected == "a map" => {
            "write it as `{ key: value }` or, if it belongs to the entry above, indent it further".into()
        }
        _ => format!("write {expected} here"),
    };
    Diagnostic::error(ErrorCode::ShapeType, None, format!("expected {expected}, found {}", found.kind()))
        .help(help)
}

impl Node<'_> {
    /// Passes `found` on, and reports this node as not being `expected` if it is `None`.
    pub fn or_report<T>(self, found: Option<T>, expected: &str, errors: &mut Diagnostics) -> Option<T> {
        if found.is_none() {
            errors.push_error_with(|| Diagnostic {
                span: Some(self.span()),
                ..mismatch(expected, &self.event())
            });
        }
        found
    }
}

impl<T: Shape> Shape for Spanned<T> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        Some(Self { value: T::decode(node, errors)?, span: node.span() })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        T::schema(definitions)
    }
}

impl<T: Shape> Shape for Option<T> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        T::decode(node, errors).map(Some)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        T::schema(definitions)
    }

    fn when_absent() -> Option<Self> {
        Some(None)
    }
}

/// Faulty items are reported and left out.
impl<T: Shape> Shape for Vec<T> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let items = node.or_report(node.items(), "a list", errors)?;
        Some(items.filter_map(|item| T::decode(item, errors)).collect())
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "array", "items": T::schema(definitions) })
    }
}

/// A list of at least `MIN` items that mean something only together: one faulty item loses the list.
#[derive(Clone, Debug)]
pub struct NonEmpty<T, const MIN: usize = 1>(pub Vec<T>);

impl<T, const MIN: usize> Deref for NonEmpty<T, MIN> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Shape, const MIN: usize> Shape for NonEmpty<T, MIN> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let items = Vec::<T>::decode(node, errors)?;
        let written = node.items()?.count();
        if written < MIN {
            let message = format!("this list has {written} of the {MIN} or more items that it needs");
            errors.push(
                Diagnostic::error(ErrorCode::ShapeLength, node.span(), message).help("add the missing items"),
            );
        }
        (items.len() == written && written >= MIN).then_some(Self(items))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "array", "minItems": MIN, "items": T::schema(definitions) })
    }
}

/// A map with keys of the user's choosing and at least one entry, in written order.
#[derive(Clone, Debug)]
pub struct Pairs<T>(pub Vec<(Spanned<String>, T)>);

impl<T: Shape> Shape for Pairs<T> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let entries = node.or_report(node.entries(), "a map", errors)?;
        let pairs: Vec<_> =
            entries.map(|(key, value)| Some((key.clone(), T::decode(value, errors)?))).collect();
        if pairs.is_empty() {
            errors.push(
                Diagnostic::error(ErrorCode::ShapeLength, node.span(), "this map is empty")
                    .help("add an entry"),
            );
            return None;
        }
        pairs.into_iter().collect::<Option<_>>().map(Self)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "object", "minProperties": 1, "additionalProperties": T::schema(definitions) })
    }
}

/// A map that may hold anything. Of each entry only the text is kept, if it is text.
#[derive(Clone, Debug)]
pub struct FreeMap(pub Vec<(String, Option<String>)>);

impl Shape for FreeMap {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let entries = node.or_report(node.entries(), "a map", errors)?;
        Some(Self(entries.map(|(key, value)| (key.value.clone(), value.text().map(str::to_owned))).collect()))
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "object" })
    }
}

/// Any value. Its owner decodes it later, by what only it knows.
impl Shape for () {
    fn decode(_: Node<'_>, _: &mut Diagnostics) -> Option<Self> {
        Some(())
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({})
    }
}

impl Shape for String {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        node.or_report(node.text(), "text", errors).map(str::to_owned)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "string" })
    }
}

impl Shape for bool {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let truth = if let Some(Literal::Boolean(truth)) = node.literal() { Some(*truth) } else { None };
        node.or_report(truth, "`true` or `false`", errors)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "boolean" })
    }
}

/// A whole number; `2.0` is one, as it is in JSON Schema.
impl Shape for Number {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let whole = match node.literal() {
            Some(Literal::Integer(number) | Literal::Float(number)) if number.is_integer() => {
                Some(number.clone())
            }
            _ => None,
        };
        node.or_report(whole, "a whole number", errors)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "integer" })
    }
}

impl Shape for Literal<'static> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        node.or_report(node.literal(), "text, a number or a boolean", errors).cloned()
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": ["string", "number", "boolean"] })
    }
}

/// The position in `words` of the word at `node`.
pub fn decode_keyword(node: Node<'_>, what: &str, words: &[&str], errors: &mut Diagnostics) -> Option<usize> {
    let word = node.or_report(node.text(), "text", errors)?;
    let position = words.iter().position(|known| *known == word);
    if position.is_none() {
        let message = format!("unknown {what} {}", quoted(word));
        let error = Diagnostic::error(ErrorCode::ShapeKeyword, node.span(), message);
        let is_block_scalar = word.trim().is_empty() || word.ends_with('\n');
        errors.push(if is_block_scalar {
            error.help("in YAML, a bare `>` or `|` starts a block of text; put the word in quotes")
        } else {
            error.suggest(word, words.iter().copied())
        });
    }
    position
}

/// Defines an enum that is written as one of a few words.
#[macro_export]
macro_rules! keywords {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident as $what:literal { $($variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $visibility enum $name { $($variant),+ }

        impl $name {
            $visibility const WORDS: &'static [&'static str] = &[$($word),+];

            #[allow(dead_code, reason = "not every keyword is ever shown")]
            $visibility fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl $crate::Shape for $name {
            fn decode(node: $crate::Node<'_>, errors: &mut $crate::macro_support::Diagnostics) -> Option<Self> {
                $crate::decode_keyword(node, $what, Self::WORDS, errors).map(|at| [$(Self::$variant),+][at])
            }

            fn schema(_: &mut $crate::Definitions) -> $crate::macro_support::Json {
                $crate::macro_support::json!({ "enum": Self::WORDS })
            }
        }
    };
}

/// Text of 1 to `MAX` characters.
#[derive(Clone, Debug)]
pub struct Filled<const MAX: usize = { usize::MAX }>(pub String);

impl<const MAX: usize> Shape for Filled<MAX> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let text = String::decode(node, errors)?;
        let (message, help) = match text.chars().count() {
            0 => ("this text is empty".into(), "write something, or leave the key out"),
            length if length > MAX => {
                (format!("this text has {length} characters, and {MAX} is the most"), "shorten it")
            }
            _ => return Some(Self(text)),
        };
        errors.push(Diagnostic::error(ErrorCode::ShapeLength, node.span(), message).help(help));
        None
    }

    fn schema(_: &mut Definitions) -> Json {
        let mut schema = json!({ "type": "string", "minLength": 1 });
        if MAX < usize::MAX {
            schema["maxLength"] = MAX.into();
        }
        schema
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Within<const MIN: u64, const MAX: u64 = { u64::MAX }>(pub u64);

impl<const MIN: u64, const MAX: u64> Shape for Within<MIN, MAX> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let number = Number::decode(node, errors)?;
        // No count reaches the numbers that saturate here, so they keep their meaning.
        let whole = number.nearest_f64().map_or(u64::MAX, |float| float as u64);
        if number >= Number::from(0) && (MIN..=MAX).contains(&whole) {
            return Some(Self(whole));
        }
        let range = if MAX == u64::MAX { format!("{MIN} or more") } else { format!("from {MIN} to {MAX}") };
        let error =
            Diagnostic::error(ErrorCode::ShapeRange, node.span(), format!("{number} is out of range"));
        let help = if MIN == MAX { format!("write {MIN}") } else { format!("write a whole number {range}") };
        errors.push(error.help(help));
        None
    }

    fn schema(_: &mut Definitions) -> Json {
        let mut schema = json!({ "type": "integer", "minimum": MIN });
        if MAX < u64::MAX {
            schema["maximum"] = MAX.into();
        }
        schema
    }
}
