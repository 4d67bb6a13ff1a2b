//! Reads the files of a rule file's facts into one table. Only the columns that rules read are decoded.

#[cfg(feature = "arrow")]
mod arrow;
mod blocks;
mod compression;
mod convention;
mod csv;
mod evidence;
mod filters;
mod footer;
mod format;
mod frame;
#[cfg(any(feature = "arrow", feature = "sqlite", feature = "xlsx"))]
mod guard;
mod header;
mod json;
mod opened;
#[cfg(feature = "parquet")]
mod parquet;
mod piece;
mod request;
mod row_digest;
mod sink;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stream;
mod views;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::collections::BTreeSet;

use gnd_core::cell::column_key;
use gnd_core::words::{listed, quoted};
use gnd_core::{ErrorCode, Limits, Pool, TableId};
use gnd_document::Stamp;
use gnd_facts::{
    Answers, ColumnType, DeclaredKeys, FactSource, FactsRead, FactsSpec, Found, PerFacts, Pushdown, ReadLog,
    SourceError,
};

#[cfg(feature = "arrow")]
pub use self::arrow::{ArrowCell, column_type};
use self::filters::RowFilters;
pub use self::format::is_table_file;
pub use self::frame::{Frame, Frames, frame_of};
use self::opened::OpenFiles;
use self::request::TableRequest;
use self::sink::{Gathered, Sink, gather};
pub use self::stream::{Feed, Sent, Stream, Streamed};
use crate::store::{Store, partition_of};
use gnd_core::SharedPool;

/// Reads tables from one store.
pub struct Reader<'a> {
    store: &'a Store,
    limits: &'a Limits,
    frames: Option<&'a Frames>,
    opened: OpenFiles,
    /// For the plans that were run on each batch as it was read.
    answers: Answers,
}

/// What a format's reader learnt of a file's columns.
#[derive(Default)]
struct Header {
    names: Vec<String>,
    /// Parts of structs and objects, as `address.zip`.
    nested: Vec<String>,
    /// By the key of each column that has a type.
    declared: Vec<(String, ColumnType)>,
    keys: DeclaredKeys,
    /// Whether a column exists only where a row mentions it.
    is_sparse: bool,
    /// The line of a row of totals that was left out.
    total: Option<u32>,
}

impl FactSource for Reader<'_> {
    /// Only JSON has its rows read for that.
    fn columns(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        let read = SharedPool::lend(&mut Pool::default(), |pool| {
            let mut request = TableRequest::of_views(spec, std::iter::empty(), self.limits, pool);
            request.wants_rows = false;
            self.read_files(request, &mut ReadLog::default())
        });
        Ok(read?.and_then(|read| read.names))
    }

    fn read(
        &mut self,
        spec: &FactsSpec,
        offered: &[&Pushdown],
        pool: &mut Pool,
        log: &mut ReadLog,
    ) -> Result<Option<FactsRead>, Found> {
        let filters = RowFilters::new(spec.id, offered);
        SharedPool::lend(pool, |pool| {
            let mut request = TableRequest::of_views(spec, 0..spec.views.len(), self.limits, pool);
            request.filters = filters.as_ref();
            request.filter = spec.filter.as_ref();
            self.read_files(request, log)
        })
    }

    fn answer(
        &mut self,
        offered: &[&Pushdown],
        _: &PerFacts<FactsSpec>,
        _: &mut PerFacts<FactsRead>,
        _: &mut Pool,
    ) -> Result<Answers, (TableId, Found)> {
        Ok(offered.iter().filter_map(|plan| self.answers.remove_entry(&plan.name)).collect())
    }
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store, limits: &'a Limits) -> Self {
        Self { store, limits, frames: None, opened: OpenFiles::default(), answers: Answers::default() }
    }

    /// Each of `frames` takes the place of the files of the facts that it is named after.
    pub fn with_frames(self, frames: &'a Frames) -> Self {
        Self { frames: Some(frames), ..self }
    }

    /// The sheets of a workbook or the tables of a database, with the setting that picks one.
    pub fn parts(&mut self, path: &str) -> Result<Option<(&'static str, Vec<String>)>, SourceError> {
        format::parts(path, &*self.opened.open(self.store, path, self.limits)?, self.limits)
    }

    fn read_files(
        &mut self,
        request: TableRequest<'_>,
        log: &mut ReadLog,
    ) -> Result<Option<FactsRead>, Found> {
        let filters = request.filters;
        let (read, gathered) = match self.frames.and_then(|frames| frame_of(request.spec, frames)) {
            Some((name, frame)) => frame.gather(name, request, log)?,
            None if let Some(found) = self.gather_files(request, log)? => found,
            None => return Ok(None),
        };
        let plans = filters.iter().flat_map(|filters| &filters.plans);
        for ((plan, suspects), counts) in plans.zip(gathered.suspects).zip(gathered.counts) {
            self.answers.insert(plan.name.clone(), plan.among(suspects, counts));
        }
        let Gathered { held: rows, row_count, spellings, .. } = gathered;
        Ok(Some(FactsRead { rows, row_count, spellings, ..read }))
    }

    fn gather_files(
        &mut self,
        request: TableRequest<'_>,
        log: &mut ReadLog,
    ) -> Result<Option<(FactsRead, Gathered)>, Found> {
        let spec = request.spec;
        let store = self.store;
        let of_all = |error| (store.shown(&spec.path), error);
        let paths = store.list(&spec.path).map_err(of_all)?;
        if paths.is_empty() {
            return Ok(None);
        } else if paths != [spec.path.as_str()] {
            store.refuse_a_logged_table(&paths).map_err(of_all)?;
        }
        let first_file = log.files.len();
        log.files.extend(paths.iter().map(|path| store.shown(path)));
        let place =
            |file: usize, line, error: SourceError| (store.shown(&paths[file - first_file]), error.at(line));
        let gathered =
            gather(request, |request, sink| self.pass(&paths, first_file, request, sink, log), place);
        // A file that changed may seem damaged, so this is the first thing to say.
        for path in &paths {
            self.opened.refuse_a_change(path).map_err(|error| (store.shown(path), error))?;
        }
        let gathered = gathered?;
        if store.list(&spec.path).map_err(of_all)? != paths {
            let message = "files came or went while these were being read";
            return Err(of_all(SourceError::new(ErrorCode::InputChanged, message, Stamp::ADVICE)));
        }
        Ok(Some(gathered))
    }

    /// Reads each file once, and returns what their headers say. The first has the number `first_file`.
    fn pass(
        &mut self,
        paths: &[String],
        first_file: usize,
        request: &TableRequest<'_>,
        sink: &mut Sink<'_>,
        log: &mut ReadLog,
    ) -> Result<FactsRead, Found> {
        let spec = request.spec;
        let mut agreed = None::<(String, Header)>;
        let mut details = Vec::new();
        for (file, path) in (first_file..).zip(paths) {
            let shown = self.store.shown(path);
            let partition = partition_of(path);
            sink.start_file(file);
            let mut header = self
                .file(path, &request.within(&partition), sink, log)
                .map_err(|error| (shown.clone(), error))?;
            let total = |line| {
                format!("{shown}:{line} is a row of totals, and was left out; `footer_rows: 0` keeps it")
            };
            details.extend(header.total.map(total));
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
        Ok(match agreed {
            Some((place, header)) => FactsRead { details, ..header.into_read(place, spec) },
            None => FactsRead {
                place: self.store.shown(&paths[0]),
                details,
                is_sparse: true,
                ..FactsRead::default()
            },
        })
    }

    fn file(
        &mut self,
        path: &str,
        request: &TableRequest<'_>,
        sink: &mut Sink<'_>,
        log: &mut ReadLog,
    ) -> Result<Header, SourceError> {
        let opened = self.opened.open(self.store, path, self.limits)?;
        let is_digested = log.digests_tables && !log.digests.contains_key(path);
        let digest = || is_digested.then(|| opened.content.digest()).transpose();
        // Closing any handle of a file releases SQLite's locks on it, so that digest must come first.
        let (digest, header) = match is_digested && format::is_sqlite(path, &opened.content) {
            true => (digest(), format::read(path, &opened, request, sink)),
            false => rayon::join(digest, || format::read(path, &opened, request, sink)),
        };
        log.digests.extend(digest?.map(|digest| (path.into(), digest)));
        header
    }
}

fn keys_of(names: &[String]) -> BTreeSet<String> {
    names.iter().map(|name| column_key(name)).collect()
}

impl Header {
    fn dense(names: Vec<String>) -> Self {
        let names = names.into_iter().filter(|name| !column_key(name).is_empty()).collect();
        Self { names, ..Self::default() }
    }

    fn into_read(self, place: String, spec: &FactsSpec) -> FactsRead {
        let Self { names, nested, declared, keys, is_sparse, .. } = self;
        let absent = spec.absent_from(&[&names[..], &nested].concat());
        FactsRead {
            names: Some(names),
            nested,
            declared,
            keys,
            place,
            absent,
            is_sparse,
            ..FactsRead::default()
        }
    }

    /// Files of one glob have the same columns, in any order. Sparse ones need agree only in those that the rules name.
    fn merge(&mut self, other: Self, first_file: &str, spec: &FactsSpec) -> Result<(), SourceError> {
        let known = &keys_of(&self.names) | &keys_of(&self.nested);
        let found = &keys_of(&other.names) | &keys_of(&other.nested);
        let is_sparse = self.is_sparse || other.is_sparse;
        let read = spec.views.iter().map(|view| column_key(&spec.columns[view.column].name));
        let read: BTreeSet<String> = read.collect();
        let matters = |key: &&String| !is_sparse || read.contains(*key);
        let differences =
            [("lacks", known.difference(&found)), ("has", found.difference(&known))].map(|(verb, keys)| {
                let names = listed(keys.filter(matters).map(|key| quoted(key)), "and");
                (!names.is_empty()).then(|| format!("{verb} {names}"))
            });
        if differences.iter().any(Option::is_some) {
            let spoken = listed(differences.iter().flatten(), "and");
            let message = format!("its columns disagree with those of {first_file}: it {}", spoken);
            let help = "give the files the same columns, or narrow the glob";
            return Err(SourceError::new(ErrorCode::FactsColumnsDisagree, message, help));
        }
        let declared = foldhash::HashSet::from_iter(self.declared.clone());
        self.declared.extend(other.declared.into_iter().filter(|it| !declared.contains(it)));
        self.nested.extend(other.nested.into_iter().filter(|name| !known.contains(&column_key(name))));
        self.names.extend(other.names.into_iter().filter(|name| !known.contains(&column_key(name))));
        Ok(())
    }
}
