//! The sources of one side, each behind the one trait.

use gnd_core::{Column, Issues, Pool, Table};
use gnd_facts::{FactSource, FactsOrigin, FactsRead, FactsSpec, Found, Pushdown, ReadLog};
use gnd_imports::{Imports, Scanner};
use gnd_sources::store::Store;
use gnd_sources::tables::Reader;
use gnd_sql::Databases;

use super::loaded::issue;
use crate::job::Job;

pub(super) struct Sources<'a> {
    pub(super) store: &'a Store,
    pub(super) log: ReadLog,
    files: Reader<'a>,
    code: Imports<'a>,
    pub(super) databases: Databases,
}

impl<'a> Sources<'a> {
    pub(super) fn new(job: &'a Job, store: &'a Store, scanner: &'a Scanner, is_base: bool) -> Self {
        let log = ReadLog { digests_tables: is_base, ..ReadLog::default() };
        let files = Reader::new(store, &job.limits);
        let files = if is_base { files } else { files.with_frames(&job.frames) };
        Self { store, log, files, code: Imports { scanner, store, is_base }, databases: job.databases() }
    }

    pub(super) fn all(&mut self) -> [&mut dyn FactSource; 3] {
        [&mut self.files, &mut self.code, &mut self.databases]
    }

    fn of(&mut self, spec: &FactsSpec) -> &mut dyn FactSource {
        match spec.origin {
            FactsOrigin::Files => &mut self.files,
            FactsOrigin::Code(_) => &mut self.code,
            FactsOrigin::Database(_) => &mut self.databases,
        }
    }

    /// The columns of some facts, if their rows are known by all their cells.
    pub(super) fn digestible(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        spec.digest_view().map_or(Ok(None), |_| self.of(spec).columns(spec))
    }

    /// `None` if nothing is there. Warnings go to `issues`.
    pub(super) fn read(
        &mut self,
        spec: &FactsSpec,
        offered: &[&Pushdown],
        pool: &mut Pool,
        issues: &mut Issues,
    ) -> Result<Option<FactsRead>, Found> {
        let mut log = std::mem::take(&mut self.log);
        let mut read = self.of(spec).read(spec, offered, pool, &mut log);
        // A scanner knows no `where`.
        if let (Ok(Some(edges)), Some(filter), Some(_)) = (&mut read, &spec.filter, spec.code()) {
            let (kept, refused) = filter.apply(&edges.rows, pool);
            let picked = |cells: &Column| {
                gnd_core::column(Vec::from_iter(kept.iter().map(|&row| cells[row as usize])))
            };
            edges.rows = Table::new(edges.rows.columns().iter().map(picked).collect(), kept.len());
            edges.row_count = kept.len();
            read = refused.map_or(read, |(_, fault)| Err((spec.path.clone(), filter.refusal(fault))));
        }
        issues.warn_of(log.warnings.drain(..).map(|found| issue(spec, found)));
        self.log = log;
        read
    }
}
