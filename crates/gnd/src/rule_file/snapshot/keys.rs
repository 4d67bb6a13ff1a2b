//! How a key is spelt: a JSON object, with the number of its copy if it has one; a list; or `null` for a rule that
//! is broken as a whole. The aggregates of a group follow its key, and so does what the first edge of a chain reaches.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use foldhash::HashMap;
use gnd_core::cell::{Decimal, Instant};
use gnd_core::{Phrase, Pool, Table, Value, column};
use gnd_engine::{Aggregates, Finding, Layout, Measure, Offenders, Reach, RowShape, Status};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::rule_file::listing::{json_cell, json_text};

const AGGREGATES: &str = "figures";
const REACHES: &str = "reaches";

/// In the order of the finding's rows.
pub(super) fn spelt(finding: &Finding, reach: &Reach, pool: &Pool) -> Vec<String> {
    let mut keys = Vec::new();
    for part in finding.parts.iter().filter(|_| finding.status == Status::Broken) {
        let shape = &part.layout.shape;
        let names: Vec<Cow<'_, str>> = shape.names().iter().map(|name| json_text(name)).collect();
        let key = |row| {
            let mut cells = part.rows.row(row).take(shape.width()).map(|value| json_cell(value, pool));
            match shape {
                RowShape::Unlisted => "null".into(),
                _ if names.is_empty() => format!("[{}]", cells.collect::<Vec<_>>().join(",")),
                _ => object(&names, &mut cells) + &cells.map(|copy| format!(" {copy}")).collect::<String>(),
            }
        };
        keys.extend(
            (0..part.rows.len())
                .map(|row| key(row) + &aggregates(part, row, pool) + &reached(part, row, reach, pool)),
        );
    }
    keys
}

fn object<'a>(names: &[Cow<'_, str>], cells: impl Iterator<Item = Cow<'a, str>>) -> String {
    let entries: Vec<String> = names.iter().zip(cells).map(|(name, cell)| format!("{name}:{cell}")).collect();
    format!("{{{}}}", entries.join(","))
}

fn reached(part: &Offenders, row: usize, reach: &Reach, pool: &Pool) -> String {
    let edge = (!reach.is_empty()).then(|| [0, 1].map(|end| part.rows.cell(row, end)));
    let Some(groups) = edge.and_then(|edge| reach.get(&edge)) else { return String::new() };
    let names: BTreeSet<_> = groups.iter().map(|&group| json_cell(group, pool)).collect();
    format!(" {REACHES} [{}]", Vec::from_iter(names).join(","))
}

/// One that no cell can hold is a list of the nearest cell and a digest.
fn aggregates(part: &Offenders, row: usize, pool: &Pool) -> String {
    let labels: Vec<_> = part.layout.aggregates.labels.iter().map(|label| json_text(label)).collect();
    let aggregate = |Measure { shown, digest }| {
        let shown = json_cell(if shown == Value::ELLIPSIS { Value::NULL } else { shown }, pool);
        if digest == Value::NULL { shown } else { format!("[{shown},{}]", json_cell(digest, pool)).into() }
    };
    match labels.len() {
        0 => String::new(),
        _ => format!(" {AGGREGATES} {}", object(&labels, part.measures(row).map(aggregate))),
    }
}

/// What the keys of one part have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeyForm {
    /// With `names`, their [identity](RowShape::identity).
    width: usize,
    names: Vec<String>,
    labels: Vec<String>,
}

/// The keys of one rule, as they are read: for each line its cells, and then those of its aggregates.
#[derive(Default)]
pub(super) struct StoredKeys {
    forms: BTreeMap<KeyForm, BTreeMap<String, Vec<Value>>>,
    /// The aggregates of each group.
    groups: HashMap<Vec<Value>, Vec<Value>>,
    pub(super) reach: Reach,
}

impl StoredKeys {
    /// `None` if it is no key, and false if its group is known with other aggregates.
    pub(super) fn add(&mut self, spelt: &str, pool: &mut Pool) -> Option<bool> {
        let mut stream = serde_json::Deserializer::from_str(spelt).into_iter::<&RawValue>();
        let key = stream.next()?.ok()?.get();
        let rest = spelt[stream.byte_offset()..].trim_start();
        let (rest, reached) = rest.strip_prefix(REACHES).map_or((rest, None), |reached| ("", Some(reached)));
        let (copy, aggregates) = rest.split_once(AGGREGATES).unwrap_or((rest, "{}"));
        let copy = copy.trim_end();
        let (names, cells): (Vec<String>, Vec<&RawValue>) = match key.chars().next()? {
            '{' => serde_json::from_str::<Entries<'_>>(key).ok()?.0.into_iter().unzip(),
            '[' if copy.is_empty() => (Vec::new(), serde_json::from_str(key).ok()?),
            _ => (key == "null" && copy.is_empty()).then(Default::default)?,
        };
        let cells = cells.iter().map(|cell| value(cell.get(), pool)).collect::<Option<Vec<_>>>();
        let mut cells = cells.filter(|cells| key == "null" || !cells.is_empty())?;
        if !copy.is_empty() {
            cells.push(Value::count(copy.parse::<u32>().ok()? as usize));
        }
        if let Some(reached) = reached {
            let groups: Vec<String> = serde_json::from_str(reached).ok()?;
            let known = self.reach.entry(cells.as_slice().try_into().ok()?).or_default();
            known.extend(groups.iter().map(|group| pool.text(group)));
        }
        let (labels, aggregates) = read_aggregates(aggregates, pool)?;
        if !labels.is_empty() && *self.groups.entry(cells.clone()).or_insert(aggregates.clone()) != aggregates
        {
            return Some(false);
        }
        let form =
            KeyForm { width: cells.len(), names: if copy.is_empty() { Vec::new() } else { names }, labels };
        cells.extend(aggregates);
        self.forms.entry(form).or_default().insert(spelt.into(), cells);
        Some(true)
    }

    /// Also returns the keys as they were spelt, in the order of the finding's rows.
    pub(super) fn into_finding(self) -> (Finding, Vec<String>) {
        let mut spelt = Vec::new();
        let mut parts = Vec::new();
        for (KeyForm { width, names, labels }, mut keys) in self.forms {
            if !names.is_empty() {
                number_copies_apart(keys.values_mut());
            }
            let cells = |at| column(keys.values().map(|cells| cells[at]).collect::<Vec<_>>());
            let rows = Table::new((0..width + 2 * labels.len()).map(cells).collect(), keys.len());
            let shape = match width {
                0 => RowShape::Unlisted,
                _ if names.is_empty() => RowShape::List(width),
                _ => RowShape::Numbered { names, shown_from: 1 },
            };
            let aggregates = Aggregates::stored(width, labels);
            let layout = Layout { aggregates, ..Layout::new(shape, Phrase::default(), [""; 2]) };
            parts.push(Offenders { offence: 0, rows, layout, loops: None });
            spelt.extend(keys.into_keys());
        }
        let status = if parts.is_empty() { Status::Held } else { Status::Broken };
        (Finding { status, subjects: 0, parts }, spelt)
    }
}

/// Version 1 told a time without a zone from the same time in UTC, and so numbered the copies of each from one.
fn number_copies_apart<'k>(keys: impl Iterator<Item = &'k mut Vec<Value>>) {
    let mut taken = HashMap::<Vec<Value>, BTreeSet<usize>>::default();
    for cells in keys {
        let Some((copy, row)) = cells.split_last_mut() else { continue };
        let taken = taken.entry(row.to_vec()).or_default();
        if !taken.insert(copy.as_f64().unwrap_or(0.0) as usize) {
            let free = taken.last().map_or(1, |last| last + 1);
            taken.insert(free);
            *copy = Value::count(free);
        }
    }
}

/// Their labels; and their cells, and then their digests.
fn read_aggregates(json: &str, pool: &mut Pool) -> Option<(Vec<String>, Vec<Value>)> {
    let (labels, aggregates): (Vec<String>, Vec<&RawValue>) =
        serde_json::from_str::<Entries<'_>>(json).ok()?.0.into_iter().unzip();
    let mut cells = vec![Value::NULL; 2 * labels.len()];
    for (at, aggregate) in aggregates.into_iter().enumerate() {
        let pair = serde_json::from_str::<[&RawValue; 2]>(aggregate.get());
        let [shown, digest] = pair.map_or([aggregate.get(), "null"], |pair| pair.map(RawValue::get));
        cells[at] = value(shown, pool)?;
        cells[at + labels.len()] = value(digest, pool)?;
    }
    Some((labels, cells))
}

fn value(json: &str, pool: &mut Pool) -> Option<Value> {
    Some(match json {
        "null" => Value::NULL,
        "true" | "false" => Value::boolean(json == "true"),
        _ if json.starts_with('"') => {
            let text: String = serde_json::from_str(json).ok()?;
            // Version 1 kept the zones of times, which no cell has now.
            match Instant::displayed_as(&text) {
                Some(instant) => pool.instant(instant),
                None => pool.text(&text),
            }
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
