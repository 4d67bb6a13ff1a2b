//! The one protocol that files, source code and databases speak.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gnd_core::cell::DayOrder;
use gnd_core::{Pool, Table, TableId, Value};
use gnd_engine::Reason;

use crate::{Answers, ColumnId, ColumnType, FactsSpec, Found, KnownNames, PerColumn, PerFacts, Pushdown};

pub trait FactSource {
    /// The columns that can be read, without their rows. `None` if nothing is there.
    fn columns(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found>;

    /// Reads as much of some facts as the `offered` plans leave to the evaluator. `None` if nothing is there.
    fn read(
        &mut self,
        spec: &FactsSpec,
        offered: &[&Pushdown],
        pool: &mut Pool,
        log: &mut ReadLog,
    ) -> Result<Option<FactsRead>, Found>;

    /// Once the facts of the plans are read and sound: what it has worked out of them. It may add to its own `reads`.
    fn answer(
        &mut self,
        _offered: &[&Pushdown],
        _specs: &PerFacts<FactsSpec>,
        _reads: &mut PerFacts<FactsRead>,
        _pool: &mut Pool,
    ) -> Result<Answers, (TableId, Found)> {
        Ok(Answers::default())
    }
}

/// What the sources of one side of a comparison have touched.
#[derive(Default)]
pub struct ReadLog {
    /// What the `file` of a [`Place`](gnd_core::Place) is a position in.
    pub files: Vec<String>,
    pub warnings: Vec<Found>,
    /// By the relative path. Source files are always here, and tables if it `digests_tables`.
    pub digests: BTreeMap<String, String>,
    pub digests_tables: bool,
}

impl ReadLog {
    /// Of the relative paths and contents of all that was read.
    pub fn digest(&self) -> String {
        let entries = self.digests.iter().map(|(path, digest)| format!("{digest} {path}\0"));
        gnd_core::sha256_hex(entries.collect::<String>().as_bytes())
    }
}

#[derive(Clone, Default)]
pub struct FactsRead {
    /// The views of the facts, and each row's place. A column that is absent is null. A view that only answered plans
    /// read has other cells, and if no other plan needs the rows there are none.
    pub rows: Table,
    pub row_count: usize,
    /// Every column that there is. `None` for JSON without rows, which names none.
    pub names: Option<Vec<String>>,
    /// Parts of those columns, as `address.zip`. Only some are known.
    pub nested: Vec<String>,
    /// The type that its source declares for a column, by the column's key. Files may disagree.
    pub declared: Vec<(String, ColumnType)>,
    /// Those of a SQLite file.
    pub keys: DeclaredKeys,
    /// The table, or the first file.
    pub place: String,
    pub absent: Vec<ColumnId>,
    pub spellings: PerColumn<ColumnSpelling>,
    /// Whether a column exists only where a row mentions it.
    pub is_sparse: bool,
    /// What else a report says of these facts.
    pub details: Vec<String>,
    /// Why they are not whole, if they are not.
    pub gap: Option<(Reason, String)>,
    /// The positions of the scanned paths that hold no source file.
    pub empty_roots: Vec<usize>,
    pub vocabulary: KnownNames,
    /// What some nodes are called in the head. In a base those are its own, and in the head those of a snapshot of version 1.
    pub renames: HashMap<Value, Value>,
}

impl FactsRead {
    /// Facts that are not there at all.
    pub fn lacking(spec: &FactsSpec) -> Self {
        Self { names: None, ..Self::empty(spec, Vec::new()) }
    }

    /// Facts without rows, that have the columns `names`.
    pub fn empty(spec: &FactsSpec, names: Vec<String>) -> Self {
        let absent = spec.absent_from(&names);
        let rows = Table::empty(spec.width());
        Self { rows, absent, names: Some(names), place: spec.path.clone(), ..Self::default() }
    }
}

/// How a whole column turned out to be spelt.
#[derive(Clone, Debug, Default)]
pub struct ColumnSpelling {
    pub day_order: Option<DayOrder>,
    pub has_dates: bool,
    /// Whether some of its times were written with a zone. No cell keeps one, so that equal times are equal values.
    pub has_zones: bool,
    /// The first number that it leaves with two readings, as the error of a rule that needs one.
    pub open_number: Option<Found>,
    pub open_date: Option<Found>,
}

impl ColumnSpelling {
    /// Takes in what another reading of the column found.
    pub fn add(&mut self, later: &Self) {
        self.day_order = self.day_order.or(later.day_order);
        self.open_number = self.open_number.take().or_else(|| later.open_number.clone());
        self.open_date = self.open_date.take().or_else(|| later.open_date.clone());
        self.has_dates |= later.has_dates;
        self.has_zones |= later.has_zones;
    }
}

/// The keys that a database declares for a table.
#[derive(Clone, Debug, Default)]
pub struct DeclaredKeys {
    /// Its primary key, or else its first unique one.
    pub key: Vec<String>,
    pub references: Vec<ForeignKey>,
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub columns: Vec<String>,
    /// As a rule file names it.
    pub table: String,
    /// Empty for the key of that table.
    pub targets: Vec<String>,
}
