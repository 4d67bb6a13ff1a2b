//! Offending rows, written straight from their columns.

use std::borrow::Cow;

use gnd_core::{Pool, Scalar, Value};
use gnd_engine::{Finding, Offenders, RowShape};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LoopsAs {
    OneCycle,
    EveryEdge,
}

pub(super) struct Rows<'a> {
    pub(super) finding: &'a Finding,
    pub(super) pool: &'a Pool,
    pub(super) loops: LoopsAs,
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut rows, pool) = (serializer.serialize_seq(None)?, self.pool);
        for part in self.finding.listed() {
            match part.loops.as_ref().filter(|_| self.loops == LoopsAs::OneCycle) {
                Some(loops) => rows.serialize_element(
                    &loops.cycle.iter().map(|&node| Cell(node, pool)).collect::<Vec<_>>(),
                )?,
                None => (0..part.rows.len())
                    .try_for_each(|row| rows.serialize_element(&Row { part, row, pool }))?,
            }
        }
        rows.end()
    }
}

impl JsonSchema for Rows<'_> {
    fn schema_name() -> Cow<'static, str> {
        "rows".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let scalar = json_schema!({ "type": ["string", "number", "boolean"] });
        json_schema!({
            "description": "Each row is a value, a list of values or a map of values, as its rule's family has it.",
            "type": "array",
            "items": { "anyOf": [scalar, { "type": "array", "items": scalar }, { "type": "object", "additionalProperties": scalar }] },
        })
    }
}

struct Row<'a> {
    part: &'a Offenders,
    row: usize,
    pool: &'a Pool,
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (shape, cell) =
            (&self.part.layout.shape, |column| Cell(self.part.rows.cell(self.row, column), self.pool));
        match shape {
            RowShape::Single => cell(0).serialize(serializer),
            RowShape::Object(names) => serializer.collect_map(names.iter().zip((0..).map(cell))),
            _ => serializer.collect_seq((0..shape.width()).map(cell)),
        }
    }
}

struct Cell<'a>(Value, &'a Pool);

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.1.scalar(self.0) {
            Scalar::Boolean(truth) => serializer.serialize_bool(truth),
            Scalar::Text(text) => serializer.serialize_str(&text),
            // Integers are exact at any size, which no type of serde's is.
            Scalar::Number(number) => {
                RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(serializer)
            }
            Scalar::Opaque => serializer.serialize_none(),
        }
    }
}
