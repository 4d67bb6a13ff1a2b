//! Reads the files of a rule file's facts into one table. Only the columns that rules read are decoded.

mod blocks;
mod csv;
mod format;
#[cfg(any(feature = "parquet", feature = "sqlite", feature = "xlsx"))]
mod guard;
mod header;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod piece;
mod sift;
mod sink;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stream;
mod views;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::collections::{BTreeMap, BTreeSet};

use gnd_core::cell::column_key;
use gnd_core::words::{listed, quoted};
use gnd_core::{Limits, Pool, Table};
use gnd_rules::rule_file::{FactsSpec, Sifted};

pub use self::format::is_table_file;
use self::sink::{Request, Sink};
pub use self::stream::{Feed, Sent, Stream, Streamed};
use crate::Flaw;
use crate::shared_pool::SharedPool;
use crate::store::Store;

/// A flaw, and the file that has it as a person would look for it.
pub type Found = (String, Flaw);

/// Reads tables from one store, and remembers which files they came from.
pub struct Reader<'a> {
    store: &'a Store,
    limits: &'a Limits,
    /// What the `file` of a [`Place`](gnd_core::Place) is a position in.
    pub files: Vec<String>,
    pub warnings: Vec<Found>,
    /// If wanted, the digest of each path that was read.
    digests: Option<BTreeMap<String, String>>,
}

pub struct Read {
    /// The views of the facts, and each row's place. A column that the files lack is null. A view that is not
    /// [held](gnd_rules::rule_file::Streaming) has other cells, and if no rule needs the rows there are none.
    pub rows: Table,
    pub sifted: Sifted,
    /// Every column of the files. `None` for JSON without rows, which names none.
    pub names: Option<Vec<String>>,
    pub first_file: String,
    /// The positions of the columns that the rule file names and the files lack.
    pub absent: Vec<usize>,
}

/// What a format's reader learnt of a file's columns.
struct Header {
    names: Vec<String>,
    /// Whether a column exists only where a row mentions it.
    is_sparse: bool,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store, limits: &'a Limits) -> Self {
        Self { store, limits, files: Vec::new(), warnings: Vec::new(), digests: None }
    }

    pub fn with_digest(self) -> Self {
        Self { digests: Some(BTreeMap::new()), ..self }
    }

    /// For files that something else has read.
    pub fn add_digests(&mut self, more: &BTreeMap<String, String>) {
        self.digests.iter_mut().for_each(|digests| digests.extend(more.clone()));
    }

    /// Of the relative paths and contents of all that was read.
    pub fn digest(&self) -> String {
        let entries = self.digests.iter().flatten().map(|(path, digest)| format!("{digest} {path}\0"));
        gnd_core::sha256_hex(entries.collect::<String>().as_bytes())
    }

    /// The sheets of a workbook or the tables of a database, with the setting that picks one.
    pub fn parts(&self, path: &str) -> Result<Option<(&'static str, Vec<String>)>, Flaw> {
        format::parts(path, &self.store.open(path, self.limits.file_bytes)?, self.limits)
    }

    /// `None` if the path matches no file.
    pub fn read(&mut self, spec: &FactsSpec, pool: &mut Pool) -> Result<Option<Read>, Found> {
        SharedPool::lend(pool, |pool| self.read_files(spec, pool))
    }

    fn read_files(&mut self, spec: &FactsSpec, pool: &SharedPool) -> Result<Option<Read>, Found> {
        let paths = self.store.list(&spec.path).map_err(|flaw| (self.store.shown(&spec.path), flaw))?;
        let request = Request::new(spec, self.limits, pool);
        let (mut sink, mut agreed) = (Sink::new(&request), None::<(String, Header)>);
        for path in &paths {
            let shown = self.store.shown(path);
            sink.start_file(self.files.len());
            self.files.push(shown.clone());
            let header = self.file(path, &request, &mut sink).map_err(|flaw| (shown.clone(), flaw))?;
            self.warnings.extend(sink.take_warnings().map(|flaw| (shown.clone(), flaw)));
            match &mut agreed {
                _ if header.names.is_empty() && sink.file_is_empty() => {}
                Some((first, known)) => known.merge(header, first, spec).map_err(|flaw| (shown, flaw))?,
                None => agreed = Some((shown, header)),
            }
        }
        let Some(first) = paths.first() else { return Ok(None) };
        let (first_file, names) =
            agreed.map_or((self.store.shown(first), None), |(file, header)| (file, Some(header.names)));
        let (rows, sifted) = sink.finish();
        Ok(Some(Read {
            rows,
            sifted,
            absent: names.as_deref().map_or(Vec::new(), |names| absent_columns(spec, names)),
            names,
            first_file,
        }))
    }

    fn file(&mut self, path: &str, request: &Request<'_>, sink: &mut Sink<'_>) -> Result<Header, Flaw> {
        let content = self.store.open(path, self.limits.file_bytes)?;
        let is_digested = self.digests.is_some();
        let (header, digest) = rayon::join(
            || format::read(path, &content, request, sink),
            || is_digested.then(|| content.digest()).transpose(),
        );
        if let (Some(digests), Some(digest)) = (&mut self.digests, digest?) {
            digests.insert(path.into(), digest);
        }
        header
    }
}

/// The positions of the columns that the rule file names and a table with these `names` lacks.
pub fn absent_columns(spec: &FactsSpec, names: &[String]) -> Vec<usize> {
    let keys = keys_of(names);
    (0..spec.columns.len()).filter(|&at| !keys.contains(&column_key(&spec.columns[at].name))).collect()
}

fn keys_of(names: &[String]) -> BTreeSet<String> {
    names.iter().map(|name| column_key(name)).collect()
}

impl Header {
    fn dense(names: Vec<String>) -> Self {
        Self {
            names: names.into_iter().filter(|name| !column_key(name).is_empty()).collect(),
            is_sparse: false,
        }
    }

    /// Files of one glob have the same columns, in any order. Sparse ones need agree only in those that the rules name.
    fn merge(&mut self, other: Self, first_file: &str, spec: &FactsSpec) -> Result<(), Flaw> {
        let (known, found, is_sparse) =
            (keys_of(&self.names), keys_of(&other.names), self.is_sparse || other.is_sparse);
        let matters =
            |key: &&String| !is_sparse || spec.columns.iter().any(|column| column_key(&column.name) == **key);
        let differences =
            [("lacks", known.difference(&found)), ("has", found.difference(&known))].map(|(verb, keys)| {
                let names = listed(keys.filter(matters).map(|key| quoted(key)), "and");
                (!names.is_empty()).then(|| format!("{verb} {names}"))
            });
        if differences.iter().any(Option::is_some) {
            let message = format!(
                "its columns disagree with those of {first_file}: it {}",
                listed(differences.iter().flatten(), "and")
            );
            return Err(Flaw::new(
                "facts:columns-disagree",
                message,
                "give the files the same columns, or narrow the glob",
            ));
        }
        self.names.extend(other.names.into_iter().filter(|name| !known.contains(&column_key(name))));
        Ok(())
    }
}
