//! Reads the files of a rule file's facts into one table. Only the columns that rules read are decoded.

mod blocks;
mod convention;
mod csv;
mod evidence;
mod footer;
mod format;
#[cfg(any(feature = "parquet", feature = "sqlite", feature = "xlsx"))]
mod guard;
mod header;
mod json;
mod opened;
#[cfg(feature = "parquet")]
mod parquet;
mod piece;
mod request;
mod row_digest;
mod sift;
mod sink;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stream;
mod views;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::collections::{BTreeMap, BTreeSet};

use gnd_core::cell::{DayOrder, column_key};
use gnd_core::words::{listed, quoted};
use gnd_core::{ErrorCode, Limits, Pool, Table};
use gnd_document::Stamp;
use gnd_rules::rule_file::{FactsSpec, Sifted};

pub use self::convention::Spelling;
pub use self::format::is_table_file;
use self::opened::OpenFiles;
use self::request::Request;
use self::sink::{Sink, gather};
pub use self::stream::{Feed, Sent, Stream, Streamed};
use crate::SourceError;
use crate::shared_pool::SharedPool;
use crate::store::{Store, partition_of};

/// An error, and the file that has it as a person would look for it.
pub type Found = (String, SourceError);

/// Reads tables from one store, and remembers which files they came from.
pub struct Reader<'a> {
    store: &'a Store,
    limits: &'a Limits,
    /// What the `file` of a [`Place`](gnd_core::Place) is a position in.
    pub files: Vec<String>,
    pub warnings: Vec<Found>,
    /// If wanted, the digest of each path that was read.
    digests: Option<BTreeMap<String, String>>,
    opened: OpenFiles,
    /// For a column whose own dates may not show it, by the name of its facts and its position.
    pub day_orders: BTreeMap<(String, usize), DayOrder>,
}

#[derive(Default)]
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
    /// For each column that the rule file names.
    pub spellings: Vec<Spelling>,
    /// The place of each row of totals that was left out.
    pub totals: Vec<String>,
    /// Whether a column exists only where a row mentions it.
    pub is_sparse: bool,
}

/// What a format's reader learnt of a file's columns.
struct Header {
    names: Vec<String>,
    /// Whether a column exists only where a row mentions it.
    is_sparse: bool,
    /// The line of a row of totals that was left out.
    total: Option<u32>,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store, limits: &'a Limits) -> Self {
        Self {
            store,
            limits,
            files: Vec::new(),
            warnings: Vec::new(),
            digests: None,
            opened: OpenFiles::default(),
            day_orders: BTreeMap::new(),
        }
    }

    pub fn with_digest(self) -> Self {
        Self { digests: Some(BTreeMap::new()), ..self }
    }

    /// Closes the files, and returns what places point into.
    pub fn into_files(self) -> Vec<String> {
        self.files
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
    pub fn parts(&mut self, path: &str) -> Result<Option<(&'static str, Vec<String>)>, SourceError> {
        format::parts(path, &*self.opened.open(self.store, path, self.limits.file_bytes)?, self.limits)
    }

    /// `None` if the path matches no file.
    pub fn read(&mut self, spec: &FactsSpec, pool: &mut Pool) -> Result<Option<Read>, Found> {
        SharedPool::lend(pool, |pool| self.read_files(Request::new(spec, self.limits, pool)))
    }

    /// Every column of the files. Only JSON has its rows read for that.
    pub fn names(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        let known_files = self.files.len();
        let read = SharedPool::lend(&mut Pool::default(), |pool| {
            let mut request = Request::of_views(spec, std::iter::empty(), self.limits, pool);
            request.wants_rows = false;
            self.read_files(request)
        });
        self.files.truncate(known_files);
        Ok(read?.and_then(|read| read.names))
    }

    fn read_files(&mut self, mut request: Request<'_>) -> Result<Option<Read>, Found> {
        let spec = request.spec;
        let store = self.store;
        let of_all = |error| (store.shown(&spec.path), error);
        let paths = store.list(&spec.path).map_err(of_all)?;
        if paths.is_empty() {
            return Ok(None);
        } else if paths != [spec.path.as_str()] {
            store.refuse_a_logged_table(&paths).map_err(of_all)?;
        }
        for slot in &mut request.slots {
            slot.prior.day_order = self.day_orders.get(&(spec.name.clone(), slot.column)).copied();
        }
        let first_file = self.files.len();
        self.files.extend(paths.iter().map(|path| store.shown(path)));
        let place =
            |file: usize, line, error: SourceError| (store.shown(&paths[file - first_file]), error.at(line));
        let gathered = gather(request, |request, sink| self.pass(&paths, first_file, request, sink), place);
        // A file that changed may seem damaged, so this is the first thing to say.
        for path in &paths {
            self.opened.refuse_a_change(path).map_err(|error| (store.shown(path), error))?;
        }
        let (read, gathered) = gathered?;
        if store.list(&spec.path).map_err(of_all)? != paths {
            return Err(of_all(SourceError::new(
                ErrorCode::InputChanged,
                "files came or went while these were being read",
                Stamp::ADVICE,
            )));
        }
        Ok(Some(Read { rows: gathered.held, sifted: gathered.sifted, spellings: gathered.spellings, ..read }))
    }

    /// Reads each file once, and returns what their headers say. The first has the number `first_file`.
    fn pass(
        &mut self,
        paths: &[String],
        first_file: usize,
        request: &Request<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<Read, Found> {
        let spec = request.spec;
        let mut agreed = None::<(String, Header)>;
        let mut totals = Vec::new();
        for (file, path) in (first_file..).zip(paths) {
            let shown = self.store.shown(path);
            let partition = partition_of(path);
            sink.start_file(file);
            let mut header =
                self.file(path, &request.within(&partition), sink).map_err(|error| (shown.clone(), error))?;
            totals.extend(header.total.map(|line| format!("{shown}:{line}")));
            if header.names.is_empty() && sink.file_is_empty() {
                continue;
            }
            let own = keys_of(&header.names);
            header.names.extend(
                partition.into_iter().map(|(name, _)| name).filter(|name| !own.contains(&column_key(name))),
            );
            match &mut agreed {
                Some((first, known)) => known.merge(header, first, spec).map_err(|error| (shown, error))?,
                None => agreed = Some((shown, header)),
            }
        }
        let is_sparse = agreed.as_ref().is_none_or(|(_, header)| header.is_sparse);
        let (first_file, names) =
            agreed.map_or((self.store.shown(&paths[0]), None), |(file, header)| (file, Some(header.names)));
        let absent = names.as_deref().map_or(Vec::new(), |names| absent_columns(spec, names));
        Ok(Read { names, first_file, absent, totals, is_sparse, ..Read::default() })
    }

    fn file(
        &mut self,
        path: &str,
        request: &Request<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<Header, SourceError> {
        let opened = self.opened.open(self.store, path, self.limits.file_bytes)?;
        let is_digested = self.digests.as_ref().is_some_and(|digests| !digests.contains_key(path));
        let digest = || is_digested.then(|| opened.content.digest()).transpose();
        // Closing any handle of a file releases SQLite's locks on it, so that digest must come first.
        let (digest, header) = match is_digested && format::is_sqlite(path, &opened.content) {
            true => (digest(), format::read(path, &opened, request, sink)),
            false => rayon::join(digest, || format::read(path, &opened, request, sink)),
        };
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
            total: None,
        }
    }

    /// Files of one glob have the same columns, in any order. Sparse ones need agree only in those that the rules name.
    fn merge(&mut self, other: Self, first_file: &str, spec: &FactsSpec) -> Result<(), SourceError> {
        let (known, found, is_sparse) =
            (keys_of(&self.names), keys_of(&other.names), self.is_sparse || other.is_sparse);
        let read = spec.views.iter().map(|view| column_key(&spec.columns[view.column].name));
        let read: BTreeSet<String> = read.collect();
        let matters = |key: &&String| !is_sparse || read.contains(*key);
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
            return Err(SourceError::new(
                ErrorCode::FactsColumnsDisagree,
                message,
                "give the files the same columns, or narrow the glob",
            ));
        }
        self.names.extend(other.names.into_iter().filter(|name| !known.contains(&column_key(name))));
        Ok(())
    }
}
