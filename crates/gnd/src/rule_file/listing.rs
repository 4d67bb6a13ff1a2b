//! `gnd facts`: every column of some facts, as rules see them.

use std::borrow::Cow;
use std::io::{self, Write};

use clap::ValueEnum;
use gnd_core::words::{is_unprintable, quoted};
use gnd_core::{Column, Diagnostic, ErrorCode, Pool, Table, Value};
use gnd_imports::Scanner;
use gnd_report::{Escape, Report, csv, defused};
use gnd_rules::rule_file::{Code, FactsSpec, View};
use gnd_sources::store::Store;
use gnd_sources::tables::{Reader, Spelling};

use super::gather::Gatherer;
use super::loaded::{Loaded, issue};
use super::spellings::with_zones;
use crate::load::Parsed;
use crate::pipeline::Job;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum RowFormat {
    Csv,
    Jsonl,
}

pub(crate) struct Listing {
    names: Vec<String>,
    rows: Table,
    pool: Pool,
}

impl Listing {
    pub(crate) fn new(job: &Job, name: &str, report: &mut Report) -> Option<Self> {
        let (loaded, issues) = (Loaded::new(job, Parsed::new(job), report)?, &mut report.issues);
        let Some(spec) = loaded.file.facts.iter().find(|spec| spec.name == name) else {
            let error = Diagnostic::error(
                ErrorCode::RulesUnknownFacts,
                None,
                format!("there are no facts named {}", quoted(name)),
            );
            issues.extend(
                loaded.placed([error.suggest(name, loaded.file.facts.iter().map(|spec| spec.name.as_str()))]),
            );
            return None;
        };
        let (store, mut pool) = (Store::Folder(loaded.folder.clone()), Pool::default());
        if let Some(database) = &spec.database {
            let mut databases = job.databases();
            let names = loaded.open(spec, database, &mut databases, issues)?.read.names?;
            let spec = &spec.showing(&names);
            let read = databases.read(spec, None, &mut pool);
            let read = read.map_err(|found| issues.error(issue(spec, found))).ok()??;
            return Some(Self::of(names, &read.rows, &read.spellings, spec, pool));
        }
        let mut gatherer = Gatherer {
            store: &store,
            reader: Reader::new(&store, &job.limits),
            scanner: &Scanner::new(&loaded.folder, job.limits),
        };
        let mut read = |spec: &FactsSpec| {
            issues.warnings.clear();
            loaded.read(spec, None, &mut gatherer, &mut pool, issues).map(|gathered| gathered.read)
        };
        let names = match spec.code {
            Some(_) => Code::COLUMNS.map(Into::into).into(),
            // Only the files can say which columns a table has.
            None => read(&spec.showing(&[]))?.names.unwrap_or_default(),
        };
        let spec = &spec.showing(&names);
        let read = read(spec)?;
        Some(Self::of(names, &read.rows, &read.spellings, spec, pool))
    }

    fn of(
        names: Vec<String>,
        rows: &Table,
        spellings: &[Spelling],
        spec: &FactsSpec,
        mut pool: Pool,
    ) -> Self {
        let shown = |(view, cells): (&View, &Column)| match spellings.get(view.column) {
            Some(spelling) if spelling.has_zones => with_zones(cells, &mut pool),
            _ => cells.clone(),
        };
        let columns = spec.views.iter().zip(rows.columns()).map(shown).collect();
        Self { names, rows: Table::new(columns, rows.len()), pool }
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
        rows.try_for_each(|row| {
            writeln!(
                out,
                "{}",
                row.map(|value| spelt(value, &self.pool, csv::cell, null)).collect::<Vec<_>>().join(",")
            )
        })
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
