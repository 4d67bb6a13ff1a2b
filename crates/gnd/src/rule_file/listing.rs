//! `gnd facts`: every column of some facts, as rules see them.

use std::borrow::Cow;
use std::io::{self, Write};

use clap::ValueEnum;
use gnd_core::words::{is_unprintable, quoted};
use gnd_core::{Column, Diagnostic, ErrorCode, Pool, Table, Value};
use gnd_report::{Escape, Report, csv, defused};
use gnd_rules::rule_file::ReadStep;

use super::loaded::Loaded;
use super::spellings::with_zones;
use super::whole::WholeFacts;
use crate::job::Job;
use crate::job::Parsed;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum RowFormat {
    Csv,
    Jsonl,
}

pub(crate) struct FactListing {
    names: Vec<String>,
    rows: Table,
    pool: Pool,
}

impl FactListing {
    pub(crate) fn new(job: &Job, name: &str, report: &mut Report) -> Option<Self> {
        let loaded = Loaded::new(job, Parsed::new(job), report)?;
        let Some(spec) = loaded.file.facts.iter().find(|spec| spec.name == name) else {
            let message = format!("there are no facts named {}", quoted(name));
            let error = Diagnostic::error(ErrorCode::RulesUnknownFacts, None, message);
            let names = loaded.file.facts.iter().map(|spec| spec.name.as_str());
            report.issues.extend(loaded.placed([error.suggest(name, names)]));
            return None;
        };
        let mut pool = Pool::default();
        let steps = loaded.file.steps_to([ReadStep::Facts(spec.id)]).ok()?;
        let mut specs = loaded.file.facts.clone();
        // The first reading is only for the names of the columns.
        specs[spec.id] = spec.showing(&[]);
        let WholeFacts { names, rows, has_zones, .. } =
            loaded.with_reader(&mut pool, &mut report.issues, |reader| {
                let side = reader.follow(specs, &steps, &[]).filter(|side| side.is_read[spec.id])?;
                let whole = reader.whole(&side.specs[spec.id], side.column_names(spec.id));
                reader.issues.take(whole.map_err(|found| loaded.failure(spec, found)))
            })?;
        let shown = |(cells, has_zones): (&Column, bool)| {
            if has_zones { with_zones(cells, &mut pool) } else { cells.clone() }
        };
        let columns = rows.columns().iter().zip(has_zones).map(shown).collect();
        Some(Self { names, rows: Table::new(columns, rows.len()), pool })
    }

    pub(crate) fn write(&self, format: RowFormat, out: &mut dyn Write) -> io::Result<()> {
        let escape = if format == RowFormat::Jsonl { Escape::Json } else { Escape::Backslash };
        defused(out, escape, |out| self.write_rows(format, out))
    }

    fn write_rows(&self, format: RowFormat, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = (0..self.rows.len()).map(|row| self.rows.row(row));
        if format == RowFormat::Jsonl {
            let keys: Vec<_> = self.names.iter().map(|name| json_text(name)).collect();
            let entry = |(key, value)| format!("{key}:{}", json_cell(value, &self.pool));
            return rows.try_for_each(|row| {
                writeln!(out, "{{{}}}", keys.iter().zip(row).map(entry).collect::<Vec<_>>().join(","))
            });
        }
        writeln!(out, "{}", self.names.iter().map(|name| csv::cell(name)).collect::<Vec<_>>().join(","))?;
        // A lone empty cell would be a blank line.
        let null = if self.names.len() == 1 { "\"\"" } else { "" };
        let cell = |value| spelt(value, &self.pool, csv::cell, null);
        rows.try_for_each(|row| writeln!(out, "{}", Vec::from_iter(row.map(cell)).join(",")))
    }
}

fn spelt<'a>(value: Value, pool: &'a Pool, as_text: fn(&str) -> Cow<'_, str>, null: &'a str) -> Cow<'a, str> {
    match pool.as_text(value) {
        Some(text) => as_text(text),
        None if value == Value::NULL => null.into(),
        None if let Some(instant) = value.as_instant() => as_text(&instant.to_string()).into_owned().into(),
        None => pool.spelling(value),
    }
}

pub(super) fn json_cell(value: Value, pool: &Pool) -> Cow<'_, str> {
    spelt(value, pool, json_text, "null")
}

/// Also valid in YAML, and without a character that could drive a terminal.
pub(super) fn json_text(text: &str) -> Cow<'_, str> {
    let escape = |c: char| {
        if is_unprintable(c) || c == '\u{feff}' { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
    };
    let json = serde_json::Value::from(text).to_string();
    if json.is_ascii() && !json.contains('\u{7f}') { json } else { json.chars().map(escape).collect() }.into()
}
