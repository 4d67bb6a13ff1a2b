//! The tests of a dbt project. Unlike a rule, each means what its engine makes of its SQL.

use std::path::PathBuf;

use gnd_core::Table;

use crate::{Database, SourceError};

/// What a rule file says under `dbt`.
pub struct DbtSettings {
    pub project: String,
    pub target: Option<String>,
    pub manifest: Option<String>,
    pub adbc: Option<String>,
    pub driver: Option<String>,
}

pub struct ImportedSuite {
    pub database: Database,
    /// How many connections its tests may use.
    pub threads: usize,
    pub models: Vec<ImportedModel>,
    pub tests: Vec<ImportedTest>,
    /// Those that no report may replace.
    pub files: Vec<PathBuf>,
}

/// A model, a seed, a snapshot or a source.
pub struct ImportedModel {
    pub name: String,
    /// For a version of a model, the name that all its versions share.
    pub family: Option<String>,
    pub is_latest: bool,
    /// What can stand after `FROM`. `None` if the manifest lacks its SQL.
    pub relation: Option<String>,
    pub key: Vec<String>,
    pub max_shrink: Option<f64>,
    /// The positions of those that it is made from.
    pub parents: Vec<usize>,
    pub tags: Vec<String>,
}

#[derive(Clone)]
pub struct ImportedTest {
    pub name: String,
    /// Its file and its line.
    pub place: (String, u32),
    pub statement: String,
    pub tags: Vec<String>,
    /// The positions of the models that it reads. One that it is on comes first.
    pub models: Vec<usize>,
    pub min_subjects: u64,
    pub digest: String,
    /// Exactly one, unless its form is a query.
    pub subjects: Vec<TestedRows>,
    pub form: TestForm,
    /// Without any, an offending row is known by all its cells.
    pub key: Vec<String>,
    pub limit: Option<String>,
    /// What turns its rows into a number of failures, unless that is their count.
    pub calculation: Option<String>,
    /// Each follows that number in SQL. A test that only warns has no `error_if`.
    pub error_if: Option<String>,
    pub warn_if: String,
}

#[derive(Clone)]
pub struct TestedRows {
    pub model: usize,
    pub relation: String,
    pub filter: Option<String>,
}

/// All its texts are SQL.
#[derive(Clone)]
pub enum TestForm {
    /// Each row that `offends` is a failure. `columns` are those to show of it.
    Rows { columns: Vec<String>, offends: String },
    /// Each distinct value that is not in a list is one.
    Values { column: String, accepted: String },
    /// Each group of several rows is one.
    Repeats { columns: Vec<String>, skips_nulls: bool },
    /// Each row whose column is not null, and is no `field` of `parent`.
    Reference { column: String, parent: String, field: String },
    /// Each row of a result.
    Query(String),
}

/// What an engine has found for a test.
#[derive(Default)]
pub struct TestResult {
    pub subjects: usize,
    /// As the engine spells that number.
    pub failures: String,
    pub is_an_error: bool,
    pub is_a_warning: bool,
    /// The offending rows: the columns `names`, which start with the key, and then all cells if some row has no whole key.
    pub rows: Table,
    pub names: Vec<String>,
}

#[derive(Default)]
pub struct TestResults {
    /// One for each test. An error is that of its own SQL.
    pub results: Vec<Result<TestResult, SourceError>>,
    /// How many rows some of the models have, by their positions.
    pub row_counts: Vec<(usize, usize)>,
}
