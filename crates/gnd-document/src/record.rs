//! Maps with a fixed set of keys.

use gnd_core::words::{nearest, quoted};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use serde_json::{Value as Json, json};

use crate::event::Event;
use crate::shape::{Definitions, Shape};
use crate::tree::Node;

/// A struct that is read from the entries of a map. Several may share one map.
pub trait Record: Sized {
    const KEYS: &'static [&'static str];

    fn from_fields(fields: &Fields<'_>, errors: &mut Diagnostics) -> Option<Self>;

    /// Adds the keys to an object schema.
    fn describe(schema: &mut Json, definitions: &mut Definitions);
}

/// A map whose unknown keys have been reported.
pub struct Fields<'a> {
    map: Node<'a>,
    /// Keys that were meant by a misspelt one. They are read from it, and so are not also missing.
    misspelt: Vec<(&'static str, Node<'a>)>,
}

impl<'a> Fields<'a> {
    pub fn new(map: Node<'a>, known: &[&'static str], errors: &mut Diagnostics) -> Option<Self> {
        let mut misspelt = Vec::new();
        let absent: Vec<&str> = known.iter().copied().filter(|key| map.get(key).is_none()).collect();
        for (key, value) in map.or_report(map.entries(), "a map", errors)? {
            if !known.contains(&key.as_str()) {
                let meant = nearest(key, absent.iter().copied());
                misspelt.extend(meant.map(|meant| (meant, value)));
                errors.push_error_with(|| {
let message = format!("unknown key {}", quoted(key));
let error = Diagnostic::error(ErrorCode::ShapeUnknownKey, key.span, message);
                    if meant.is_none() && matches!(value.event(), Event::Null) {
                        return error.help("inside `{ }` a comma ends a value; put the value in double quotes, or a list in `[ ]`");
                    }
                    error.suggest(key, meant.as_ref().map_or(known, std::slice::from_ref).iter().copied())
                });
            }
        }
        Some(Self { map, misspelt })
    }

    pub fn node(&self, key: &str) -> Option<Node<'a>> {
        self.map
            .get(key)
            .or_else(|| self.misspelt.iter().find(|(meant, _)| *meant == key).map(|(_, node)| *node))
    }

    pub fn get<T: Shape>(&self, key: &str, errors: &mut Diagnostics) -> Option<T> {
        if let Some(node) = self.node(key) {
            return T::decode(node, errors);
        }
        T::when_absent().or_else(|| {
            let message = format!("the key `{key}` is missing");
            let error = Diagnostic::error(ErrorCode::ShapeMissingKey, self.map.span(), message);
            let help = match T::schema(&mut Definitions::default())["enum"].as_array() {
                Some(words) => {
                    let words = words.iter().filter_map(Json::as_str).map(quoted);
                    format!("add `{key}`, which is {}", gnd_core::words::listed(words, "or"))
                }
                None if key == "version" => "add `version: 1`".into(),
                None => format!("add `{key}` to this map"),
            };
            errors.push(error.help(help));
            None
        })
    }

    /// Adds one key to an object schema.
    pub fn describe<T: Shape>(key: &str, doc: &str, schema: &mut Json, definitions: &mut Definitions) {
        schema["properties"][key] = T::schema(definitions);
        if !doc.is_empty() {
            schema["properties"][key]["description"] = doc.trim().into();
        }
        if let (None, Some(required)) = (T::when_absent(), schema["required"].as_array_mut()) {
            required.push(key.into());
        }
    }
}

pub fn decode_record<T: Record>(node: Node<'_>, errors: &mut Diagnostics) -> Option<T> {
    T::from_fields(&Fields::new(node, T::KEYS, errors)?, errors)
}

/// The closed object schema of `T`.
pub fn record_schema<T: Record>(definitions: &mut Definitions) -> Json {
    let mut schema =
        json!({ "type": "object", "additionalProperties": false, "properties": {}, "required": [] });
    T::describe(&mut schema, definitions);
    schema
}

/// Defines structs that are written as maps. A field's doc comment becomes its description in the schema,
/// and `field as "key"` gives a key that is no Rust name.
#[macro_export]
macro_rules! records {
    (@key $field:ident) => { stringify!($field) };
    (@key $field:ident $key:literal) => { $key };
    ($(
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $doc:literal])* $field:ident $(as $key:literal)?: $shape:ty),* $(,)?
        }
    )+) => {$(
        $(#[$meta])*
        #[derive(Debug)]
        #[allow(dead_code, reason = "some keys are checked for their shape and never read")]
        $visibility struct $name { $($(#[doc = $doc])* $visibility $field: $shape),* }

        impl $crate::Record for $name {
            const KEYS: &'static [&'static str] = &[$($crate::records!(@key $field $($key)?)),*];

            fn from_fields(fields: &$crate::Fields<'_>, errors: &mut $crate::macro_support::Diagnostics) -> Option<Self> {
                $(let $field = fields.get::<$shape>($crate::records!(@key $field $($key)?), errors);)*
                Some(Self { $($field: $field?),* })
            }

            fn describe(schema: &mut $crate::macro_support::Json, definitions: &mut $crate::Definitions) {
                $($crate::Fields::describe::<$shape>(
                    $crate::records!(@key $field $($key)?), concat!($($doc),*), schema, definitions,
                );)*
            }
        }

        impl $crate::Shape for $name {
            fn decode(node: $crate::Node<'_>, errors: &mut $crate::macro_support::Diagnostics) -> Option<Self> {
                $crate::decode_record(node, errors)
            }

            fn schema(definitions: &mut $crate::Definitions) -> $crate::macro_support::Json {
                definitions.named(stringify!($name), $crate::record_schema::<Self>)
            }
        }
    )+};
}
