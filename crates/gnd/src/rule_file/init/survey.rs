//! Finds the tables under a folder, and reads them whole.

use std::collections::BTreeMap;
use std::path::Path;

use gnd_core::{Limits, Pool, Table, Value, lossy_text};
use gnd_facts::{ColumnSpelling, DeclaredKeys, FactSource, FactsSpec, Found, PerColumn, ReadLog};
use gnd_sources::store::Store;
use gnd_sources::tables::{Reader, is_table_file};

/// Folders of other people's files, which a project does not always tell git to ignore.
pub(super) const FOREIGN: [&str; 5] = ["node_modules", "target", "venv", "site-packages", "__pycache__"];
/// Beside code, a table with one of these in its path is there to show or to test that code.
const SAMPLE_WORDS: [&str; 17] = [
    "asset",
    "bench",
    "benchmark",
    "cookbook",
    "demo",
    "doc",
    "e2e",
    "example",
    "fixture",
    "mock",
    "notebook",
    "sample",
    "static",
    "template",
    "test",
    "testdata",
    "tutorial",
];
/// Proposed as `missing` where they stand among numbers.
const MARKERS: [&str; 10] = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "nan", "\\N"];

#[derive(Default)]
pub(super) struct Survey {
    pub(super) tables: Vec<Surveyed>,
    pub(super) pool: Pool,
    /// Each file that gave no table, and why.
    pub(super) skipped: Vec<String>,
}

pub(super) struct Surveyed {
    pub(super) spec: FactsSpec,
    pub(super) names: Vec<String>,
    pub(super) rows: Table,
    /// Whether the table has more rows than those.
    pub(super) is_a_sample: bool,
    /// What a rule that is added later may need a setting for.
    pub(super) notes: Vec<String>,
    pub(super) keys: DeclaredKeys,
}

impl Survey {
    pub(super) fn new(folder: &Path, code: &[&String], limits: &Limits) -> Self {
        let (store, mut survey) = (Store::Folder(folder.into()), Self::default());
        let reader = &mut Reader::new(&store, limits);
        let mut series = BTreeMap::<String, Vec<String>>::new();
        let tables = files_under(folder).into_iter().filter(|path| !is_part_of(path, code));
        tables.for_each(|path| {
            series.entry(partitioned(&path).unwrap_or_else(|| glob_of(&path))).or_default().push(path)
        });
        for (glob, paths) in series {
            let is_a_series = (paths.len() > 1 || partitioned(&paths[0]).is_some())
                && store.list(&glob).is_ok_and(|found| found == paths);
            if !is_a_series || survey.add(FactsSpec::at(&name_of(&glob), &glob), reader).is_err() {
                paths.iter().for_each(|path| survey.add_file(path, reader));
            }
        }
        survey
    }

    fn add_file(&mut self, path: &str, reader: &mut Reader<'_>) {
        let specs = match reader.parts(path) {
            Ok(Some((setting, parts))) if parts.len() > 1 || setting == "table" => {
                let picking = |part: String| {
                    let mut spec = FactsSpec::at(&identifier(&part), path);
                    *if setting == "sheet" { &mut spec.dialect.sheet } else { &mut spec.dialect.table } =
                        Some(part);
                    spec
                };
                parts.into_iter().map(picking).collect()
            }
            _ => vec![FactsSpec::at(&name_of(path), path)],
        };
        for spec in specs {
            let picked = spec.dialect.sheet.as_ref().or(spec.dialect.table.as_ref());
            let part = picked.map(|part| format!(" ({part})")).unwrap_or_default();
            if let Err(why) = self.add(spec, reader) {
                self.skipped.push(format!("{path}{part}: {why}"));
            }
        }
    }

    fn add(&mut self, mut spec: FactsSpec, reader: &mut Reader<'_>) -> Result<(), String> {
        let mut read = |spec: &FactsSpec, pool: &mut Pool| {
            let read = reader.read(spec, &[], pool, &mut ReadLog::default()).map_err(spoken)?;
            read.filter(|read| !read.rows.is_empty()).ok_or_else(|| "it has no rows".to_owned())
        };
        let names = read(&spec, &mut self.pool)?.names.unwrap_or_default();
        let mut table = read(&spec.showing(&names), &mut self.pool)?;
        spec.dialect.missing = markers(&table.rows.project(0..names.len()), &mut self.pool);
        if !spec.dialect.missing.is_empty() {
            table = read(&spec.showing(&names), &mut self.pool)?;
        }
        spec.name = unused(&spec.name, |name| self.tables.iter().any(|table| table.spec.name == name));
        let rows = table.rows.project(0..names.len());
        let notes = open_dates(&table.spellings);
        self.tables.push(Surveyed { spec, rows, names, is_a_sample: false, notes, keys: table.keys });
        Ok(())
    }
}

pub(super) fn open_dates(spellings: &PerColumn<ColumnSpelling>) -> Vec<String> {
    spellings.iter().filter_map(|spelling| spelling.open_date.clone()).map(spoken).take(1).collect()
}

pub(super) fn spoken((_, error): Found) -> String {
    let line = error.line.map(|line| format!("line {line}: ")).unwrap_or_default();
    format!("{}{}; {}", line, error.message, error.help)
}

/// Sorted paths from `folder`, with `/`. Data is often kept out of git, so `.gitignore` is not asked.
fn files_under(folder: &Path) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false)
        .hidden(true)
        .filter_entry(|entry| !FOREIGN.iter().any(|name| entry.file_name() == *name));
    let is_table = |path: &String| {
        is_table_file(path) && !path.contains("~$") && !is_a_json_document(&folder.join(path))
    };
    let files = walk.build().flatten().filter(|entry| entry.path().is_file());
    let mut paths: Vec<String> =
        files.filter_map(|entry| portable(entry.path(), folder)).filter(is_table).collect();
    paths.sort();
    paths
}

/// Whether a file is a sample, a fixture or a setting of the code at these paths.
fn is_part_of(path: &str, code: &[&String]) -> bool {
    let is_a_sample =
        identifier(path).split('_').any(|word| SAMPLE_WORDS.contains(&word.trim_end_matches('s')));
    code.iter().any(|root| is_a_sample || path.starts_with(&format!("{root}/")))
}

/// `events/day=2026-01-31/part-0.parquet` gives `events`.
fn partitioned(path: &str) -> Option<String> {
    let (folders, name) = path.rsplit_once('/')?;
    let (before, _) = folders.split_once('=')?;
    Some(before.rsplit_once('/').map_or_else(
        || format!("{before}=*/**/*.{}", name.rsplit('.').next().unwrap_or(name)),
        |(table, _)| table.into(),
    ))
}

/// The path from `folder`, with `/`.
pub(super) fn portable(path: &Path, folder: &Path) -> Option<String> {
    Some(path.strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Whether it is one object, such as `package.json`, and so neither an array nor lines of rows.
fn is_a_json_document(path: &Path) -> bool {
    use std::io::Read;
    let mut start = Vec::new();
    if path.extension().is_some_and(|extension| extension == "json") {
        _ = std::fs::File::open(path).and_then(|file| file.take(1 << 20).read_to_end(&mut start));
    }
    let start = lossy_text(&start);
    let start = start.trim_start();
    start.starts_with(['{', '/']) && !start.contains("}\n{") && !start.contains("}\r\n{")
}

/// `days/2026-01-31.csv` gives `days/*.csv`.
fn glob_of(path: &str) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    match (stem.find(|c: char| c.is_ascii_digit()), stem.rfind(|c: char| c.is_ascii_digit())) {
        (Some(first), Some(last)) => format!("{folder}{}*{}{extension}", &stem[..first], &stem[last + 1..]),
        _ => path.into(),
    }
}

fn name_of(path: &str) -> String {
    let mut stems = path.rsplit('/').map(|part| identifier(part.split('.').next().unwrap_or(part)));
    stems.find(|stem| !["rows", "part"].contains(&stem.as_str())).unwrap_or("rows".into())
}

/// Lower-case words joined by `_`, which YAML reads as text.
pub(super) fn identifier(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric());
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if name.starts_with(char::is_alphabetic) {
        name
    } else {
        format!("rows_{name}").trim_end_matches('_').into()
    }
}

pub(super) fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// The markers that are the only texts in a column of numbers.
pub(super) fn markers(rows: &Table, pool: &mut Pool) -> Vec<String> {
    let markers = MARKERS.map(|marker| pool.text(marker));
    let is_plain = |value: &Value| {
        value.text_index().is_none() && value.time_order().is_none() || markers.contains(value)
    };
    let plain = rows.columns().iter().filter(|column| column.iter().all(is_plain));
    let numeric: Vec<_> = plain.filter(|column| column.iter().any(|it| it.as_f64().is_some())).collect();
    let pairs = MARKERS.iter().zip(markers);
    let found = pairs.filter(|(_, marker)| numeric.iter().any(|column| column.contains(marker)));
    found.map(|(text, _)| (*text).into()).collect()
}
