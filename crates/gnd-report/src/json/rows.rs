//! Offending rows, written straight from their columns.

use std::borrow::Cow;

use gnd_core::{Pool, Scalar, Value};
use gnd_engine::{Offenders, RowShape};
use gnd_rules::Concealment;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::ser::{Error, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::Verdict;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LoopsAs {
    OneCycle,
    EveryEdge,
}

#[derive(JsonSchema)]
#[schemars(inline, with = "Vec<JsonRow>")]
pub(super) struct JsonRows<'a> {
    pub(super) verdict: &'a Verdict,
    pub(super) pool: &'a Pool,
    pub(super) loops: LoopsAs,
}

/// Stands for what redaction has hidden.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "redacted_marker", deny_unknown_fields)]
struct Hidden<'a> {
    #[schemars(extend("const" = true))]
    redacted: bool,
    roles: &'a [String],
}

impl<'a> Hidden<'a> {
    fn new(verdict: &'a Verdict, column: usize) -> Self {
        let declared = verdict.rule.concealment.of_column(column);
        Self { redacted: true, roles: if declared.is_empty() { &verdict.hidden_roles } else { declared } }
    }
}

fn hides_whole_rows(verdict: &Verdict) -> bool {
    matches!(&verdict.rule.concealment, Concealment::Whole(roles) if !roles.is_empty())
}

impl Serialize for JsonRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut rows, verdict, pool) = (serializer.serialize_seq(None)?, self.verdict, self.pool);
        for part in verdict.finding.listed() {
            if hides_whole_rows(verdict) && part.rows.row(0).next() == Some(Value::OPAQUE) {
                rows.serialize_element(&Hidden::new(verdict, 0))?;
                break;
            }
            match part.loops.as_ref().filter(|_| self.loops == LoopsAs::OneCycle) {
                Some(loops) if loops.cycle.contains(&Value::OPAQUE) => {
                    rows.serialize_element(&Hidden::new(verdict, 0))?
                }
                Some(loops) => rows.serialize_element(
                    &loops.cycle.iter().map(|&node| JsonCell(node, pool)).collect::<Vec<_>>(),
                )?,
                None => (0..part.rows.len())
                    .try_for_each(|row| rows.serialize_element(&JsonRow { verdict, part, row, pool }))?,
            }
        }
        rows.end()
    }
}

pub(super) struct JsonRow<'a> {
    pub(super) verdict: &'a Verdict,
    pub(super) part: &'a Offenders,
    pub(super) row: usize,
    pub(super) pool: &'a Pool,
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let shape = &self.part.layout.shape;
        let cell = |column| JsonCell(self.part.rows.cell(self.row, column), self.pool);
        let is_hidden = |column: usize| cell(column).0 == Value::OPAQUE;
        let shown = self.part.layout.shown.iter().map(|(name, column)| (name.as_str(), cell(*column)));
        match shape {
            RowShape::Object(names)
                if !(hides_whole_rows(self.verdict) && !names.is_empty() && is_hidden(0)) =>
            {
                let mut map = serializer.serialize_map(None)?;
                for (column, name) in names.iter().enumerate() {
                    if is_hidden(column) {
                        map.serialize_entry(name, &Hidden::new(self.verdict, column))?
                    } else {
                        map.serialize_entry(name, &cell(column))?
                    }
                }
                shown.into_iter().try_for_each(|(name, cell)| map.serialize_entry(name, &cell))?;
                map.end()
            }
            RowShape::Numbered { names, shown_from } => {
                let is_shown = cell(names.len()).0.as_f64().is_some_and(|copy| copy >= *shown_from as f64);
                let names = names.iter().map(String::as_str).chain(is_shown.then_some("$n"));
                serializer.collect_map(names.zip((0..).map(cell)).chain(shown))
            }
            _ if (0..shape.width()).any(is_hidden) => Hidden::new(self.verdict, 0).serialize(serializer),
            RowShape::Single => cell(0).serialize(serializer),
            _ => serializer.collect_seq((0..shape.width()).map(cell)),
        }
    }
}

impl JsonSchema for JsonRow<'_> {
    fn schema_name() -> Cow<'static, str> {
        "row".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let scalar = json_schema!({ "type": ["string", "number", "boolean"] });
        let marker = generator.subschema_for::<Hidden<'_>>();
        let cell = json_schema!({ "anyOf": [scalar, marker] });
        json_schema!({
            "description": "A value, a list of values or a map of values, as the rule's kind has it. Null is a missing cell of a table.",
            "anyOf": [cell, { "type": "array", "items": scalar }, { "type": "object", "additionalProperties": { "anyOf": [cell, { "type": "null" }] } }],
        })
    }
}

struct JsonCell<'a>(Value, &'a Pool);

impl Serialize for JsonCell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.1.scalar(self.0) {
            Scalar::Boolean(truth) => serializer.serialize_bool(truth),
            Scalar::Text(text) => serializer.serialize_str(&text),
            // Integers are exact at any size, which no type of serde's is.
            Scalar::Number(number) => {
                RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(serializer)
            }
            Scalar::Null | Scalar::Opaque => serializer.serialize_none(),
        }
    }
}
