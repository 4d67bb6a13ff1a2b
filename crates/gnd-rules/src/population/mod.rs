//! Populations: the facts of a model, in one YAML or JSON file.
//!
//! The file is read as a stream, straight into columns. Only its header becomes a tree.

mod alike;
mod columns;
mod header;
mod reader;
mod rows;

use crate::model::Model;
use gnd_core::{Facts, Issues, Limits, Pool, Source};
use gnd_document::{Definitions, Filled, Literal, Shape, record_schema, stream};
use serde_json::{Value as Json, json};

use self::header::{FormatVersion, Preamble};
use self::reader::PopulationReader;

/// The facts if the file has no errors, and everything that is wrong with it. Texts are interned in `pool`.
/// `owner` is the position of the reference population that this is, if it is one.
pub fn read(
    source: &Source,
    model: &Model,
    owner: Option<usize>,
    pool: &mut Pool,
    limits: &Limits,
) -> (Option<Facts>, Issues) {
    let mut reader = PopulationReader::new(source, model, owner, pool, limits);
    match stream(source, limits, &mut reader) {
        Ok(()) => reader.finish(source),
        Err(fault) => (None, Issues::fatal(source, *fault)),
    }
}

pub fn json_schema() -> Json {
    Definitions::document("gnd population", |definitions| {
        let scalar = Literal::schema(definitions);
        let opaque = json!({
            "description": "A value that is there but could not be read. Needs `format_version: 2`.",
            "type": "object",
            "additionalProperties": false,
            "required": [rows::OPAQUE_KEY],
            "properties": { rows::OPAQUE_KEY: <Filled>::schema(definitions) },
        });
        let lists_of = |description: &str, item: &Json| json!({ "description": description, "type": "object", "additionalProperties": { "type": "array", "items": item } });
        let fact = json!({ "type": "object", "additionalProperties": { "anyOf": [scalar, opaque] } });
        json!({
            "type": "object",
            "additionalProperties": false,
            "required": ["population", "facts"],
            "properties": {
                "format_version": FormatVersion::schema(definitions),
                "population": record_schema::<Preamble>(definitions),
                "instances": lists_of("For each object type, instances that need not occur in any fact.", &scalar),
                "facts": lists_of("For each fact type, its facts. A fact gives every role a value.", &fact),
            },
        })
    })
}
