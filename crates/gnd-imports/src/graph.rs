//! What a scan finds, and the same as a table.

use std::collections::BTreeMap;
use std::sync::Arc;

use gnd_core::cell::column_key;
use gnd_core::{Place, Pool, Table, Value};
use gnd_rules::rule_file::FactsSpec;
use gnd_sources::Flaw;

/// Paths are from the folder that the rule file's own paths are relative to.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// One for each `from`, `to` and `kind`, at its first place.
    pub edges: Vec<Edge>,
    pub unparsed: Vec<(String, Flaw)>,
    pub warnings: Vec<(String, Flaw)>,
    /// The digest of each file that was read.
    pub digests: BTreeMap<String, String>,
    /// The positions of the paths that hold no source file.
    pub empty_roots: Vec<usize>,
}

pub struct Node {
    pub name: String,
    pub file: Arc<str>,
    /// Tells it from the other modules of its file, and stays the same when the file moves.
    pub within_file: String,
}

pub struct Edge {
    pub from: Arc<str>,
    pub to: String,
    pub kind: Kind,
    pub is_external: bool,
    pub file: Arc<str>,
    pub line: u32,
}

/// Where two apply, the later one is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    #[default]
    Top,
    Lazy,
    Type,
    Test,
}

impl Graph {
    /// The views of `spec`, and each row's place. `file_number` gives a path its position in the run's list of files.
    pub fn table(
        &self,
        spec: &FactsSpec,
        pool: &mut Pool,
        mut file_number: impl FnMut(&str) -> usize,
    ) -> Table {
        let column = |view: &gnd_rules::rule_file::View| {
            let name = column_key(&spec.columns[view.column].name);
            let cell = |edge: &Edge| match name.as_str() {
                "from" => pool.text(&edge.from),
                "to" => pool.text(&edge.to),
                "kind" => pool.text(["top", "lazy", "type", "test"][edge.kind as usize]),
                "external" => Value::boolean(edge.is_external),
                "file" => pool.text(&edge.file),
                _ => Value::count(edge.line as usize),
            };
            Arc::new(self.edges.iter().map(cell).collect())
        };
        let (mut columns, mut numbers): (Vec<_>, _) =
            (spec.views.iter().map(column).collect(), foldhash::HashMap::default());
        let place = |edge: &Edge| {
            let file = *numbers.entry(edge.file.clone()).or_insert_with(|| file_number(&edge.file));
            Place { file, line: edge.line }.to_value()
        };
        columns.push(Arc::new(self.edges.iter().map(place).collect()));
        Table::new(columns, self.edges.len())
    }

    /// The distinct pairs of modules of which one imports the other.
    pub fn inner_imports(&self) -> foldhash::HashSet<(&str, &str)> {
        self.edges.iter().filter(|edge| !edge.is_external).map(|edge| (&*edge.from, &*edge.to)).collect()
    }
}
