//! How a key is spelt: a JSON object, with the number of its copy if it has one; a list; or `null` for a rule that
//! is broken as a whole.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use gnd_core::cell::Decimal;
use gnd_core::{Phrase, Pool, Table, Value, column};
use gnd_engine::{Finding, Layout, Offenders, RowShape, Status};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::rule_file::listing::{json_cell, json_text};

/// In the order of the finding's rows.
pub(super) fn spelt<'a>(finding: &'a Finding, pool: &'a Pool) -> impl Iterator<Item = String> + 'a {
    let of_part = move |part: &'a Offenders| {
        let shape = &part.layout.shape;
        let names: Vec<Cow<'_, str>> = shape.names().iter().map(|name| json_text(name)).collect();
        (0..part.rows.len()).map(move |row| {
            let mut cells = part.rows.row(row).take(shape.width()).map(|value| json_cell(value, pool));
            if names.is_empty() {
                return format!("[{}]", cells.collect::<Vec<_>>().join(","));
            }
            let entries: Vec<String> =
                names.iter().zip(&mut cells).map(|(name, cell)| format!("{name}:{cell}")).collect();
            format!("{{{}}}{}", entries.join(","), cells.map(|copy| format!(" {copy}")).collect::<String>())
        })
    };
    let is_broken = finding.status == Status::Broken;
    let whole = (is_broken && finding.listed().next().is_none()).then(|| "null".to_owned());
    finding.listed().filter(move |_| is_broken).flat_map(of_part).chain(whole)
}

/// The keys of one rule, as they are read.
#[derive(Default)]
pub(super) struct Keys {
    /// The columns of the keys that have each [identity](RowShape::identity).
    shapes: BTreeMap<(usize, Vec<String>), Vec<Vec<Value>>>,
    is_broken_as_a_whole: bool,
}

impl Keys {
    /// `None` if it is no key.
    pub(super) fn add(&mut self, spelt: &str, pool: &mut Pool) -> Option<()> {
        let (names, cells, copy): (Vec<String>, Vec<&RawValue>, _) = match spelt.chars().next()? {
            '{' => {
                let (object, copy) = spelt.split_at(spelt.rfind('}')? + 1);
                let (names, cells) = serde_json::from_str::<Entries<'_>>(object).ok()?.0.into_iter().unzip();
                match copy.trim_start() {
                    "" => (Vec::new(), cells, None),
                    copy => (names, cells, Some(Value::count(copy.parse::<u32>().ok()? as usize))),
                }
            }
            '[' => (Vec::new(), serde_json::from_str(spelt).ok()?, None),
            _ => return (spelt == "null").then(|| self.is_broken_as_a_whole = true),
        };
        let values = cells.iter().map(|cell| value(cell.get(), pool)).chain(copy.map(Some));
        let values = values.collect::<Option<Vec<_>>>().filter(|_| !cells.is_empty())?;
        let columns =
            self.shapes.entry((values.len(), names)).or_insert_with(|| vec![Vec::new(); values.len()]);
        columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        Some(())
    }

    pub(super) fn into_finding(self) -> Finding {
        let part = |((width, names), columns): ((usize, Vec<String>), Vec<Vec<Value>>)| {
            let shape = if names.is_empty() {
                RowShape::List(width)
            } else {
                RowShape::Numbered { names, shown_from: 1 }
            };
            let rows = columns[0].len();
            let rows = Table::new(columns.into_iter().map(column).collect(), rows);
            Offenders {
                offence: 0,
                rows,
                layout: Layout::new(shape, Phrase::default(), [""; 2]),
                loops: None,
            }
        };
        let parts: Vec<Offenders> = self.shapes.into_iter().map(part).collect();
        let status =
            if parts.is_empty() && !self.is_broken_as_a_whole { Status::Held } else { Status::Broken };
        Finding { status, subjects: 0, parts }
    }
}

fn value(json: &str, pool: &mut Pool) -> Option<Value> {
    Some(match json {
        "null" => Value::NULL,
        "true" | "false" => Value::boolean(json == "true"),
        _ if json.starts_with('"') => {
            let text: String = serde_json::from_str(json).ok()?;
            Value::of_spelt_instant(&text).unwrap_or_else(|| pool.text(&text))
        }
        _ => pool.decimal(&Decimal::plain(json)?),
    })
}

/// An object in its own order, with numbers of any length.
struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
