//! What a scan finds, and the same as a table.

use std::collections::BTreeMap;
use std::sync::Arc;

use gnd_core::cell::column_key;
use gnd_core::{Place, Pool, Table, Value};
use gnd_facts::{FactsSpec, KnownNames, SourceError};
use gnd_sources::store::path::split;
use rayon::prelude::*;

use crate::Gaps;

/// Paths are from the folder that the rule file's own paths are relative to.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<ModuleNode>,
    /// One for each `from`, `to` and `kind`, and each `specifier` if that is read, at its first place.
    pub edges: Vec<Edge>,
    pub gaps: Gaps,
    pub warnings: Vec<(String, SourceError)>,
    /// The place of each import whose name is computed at run time.
    pub computed: Vec<(Arc<str>, u32)>,
    /// Without its modules, which are the `nodes`.
    pub vocabulary: KnownNames,
    /// What snapshots of version 1 call some of its nodes, each with its name here.
    pub(crate) former_names: BTreeMap<String, String>,
    /// The digest of each file that was read.
    pub digests: BTreeMap<String, String>,
    /// The scanned paths that hold a source file, with globs spelt out.
    pub roots: Vec<String>,
    /// The positions of the written paths that hold none.
    pub empty_roots: Vec<usize>,
    /// For a base, each scanned path that is elsewhere in the head, and that place.
    pub(crate) moved_roots: Vec<(String, String)>,
    /// For a base, each file that has taken its path in the head.
    pub(crate) adopted: foldhash::HashMap<String, String>,
    /// What parts the segments of its names.
    pub(crate) separator: &'static str,
}

pub struct ModuleNode {
    pub name: String,
    /// For a package of Go, its folder.
    pub file: Arc<str>,
    /// For such a package, the file that a report shows for it.
    pub first_file: Option<Arc<str>>,
    /// Tells it from the other modules of its file, and stays the same when the file moves.
    pub within_file: String,
}

pub struct Edge {
    pub from: Arc<str>,
    pub to: String,
    pub kind: ImportKind,
    pub is_external: bool,
    pub file: Arc<str>,
    pub line: u32,
    /// What the import names, as it is written.
    pub specifier: String,
    pub dependency: Option<Dependency>,
}

/// How the importer's own manifest declares an outside package. Where two apply, the earlier one is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependency {
    Builtin,
    Runtime,
    Peer,
    Optional,
    Dev,
    Undeclared,
    /// The import points into the scanned code, and finds nothing.
    Missing,
}

impl Dependency {
    fn word(self) -> &'static str {
        gnd_facts::Code::DEPENDENCIES[self as usize]
    }
}

impl Edge {
    fn identity(&self, has_specifier: bool) -> (&str, &str, ImportKind, bool, &str) {
        (&self.from, &self.to, self.kind, self.is_external, if has_specifier { &self.specifier } else { "" })
    }

    fn place(&self) -> (&str, u32) {
        (&self.file, self.line)
    }
}

/// Where two apply, the later one is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ImportKind {
    #[default]
    Top,
    Lazy,
    Type,
    Test,
}

impl Graph {
    /// Sorts what a scan has gathered, and drops what it met twice.
    pub(crate) fn put_in_order(&mut self, has_each_specifier: bool) {
        let mut seen = foldhash::HashSet::default();
        self.nodes.retain(|node| seen.insert(node.name.clone()));
        self.edges.par_sort_by(|one, other| {
            (one.identity(has_each_specifier), one.place())
                .cmp(&(other.identity(has_each_specifier), other.place()))
        });
        self.edges.dedup_by(|later, first| {
            later.identity(has_each_specifier) == first.identity(has_each_specifier)
        });
        self.edges.par_sort_by(|one, other| (&one.from, one.place()).cmp(&(&other.from, other.place())));
        self.warnings.sort_by(|one, other| (&one.0, one.1.line).cmp(&(&other.0, other.1.line)));
        self.gaps
            .unread
            .sort_by(|one, other| (&one.path, one.error.line).cmp(&(&other.path, other.error.line)));
        self.gaps.unread.dedup_by(|later, first| later.path == first.path);
        self.computed.sort();
        self.computed.dedup();
    }

    /// The views of `spec`, and each row's place. `file_number` gives a path its position in the run's list of files.
    pub fn table(
        &self,
        spec: &FactsSpec,
        pool: &mut Pool,
        file_number: &mut impl FnMut(&Arc<str>) -> usize,
    ) -> Table {
        let column = |view: &gnd_facts::View| {
            let name = column_key(&spec.columns[view.column].name);
            let cell = |edge: &Edge| match name.as_str() {
                "from" => pool.text(&edge.from),
                "to" => pool.text(&edge.to),
                "kind" => pool.text(["top", "lazy", "type", "test"][edge.kind as usize]),
                "external" => Value::boolean(edge.is_external),
                "file" => pool.text(&edge.file),
                "specifier" => pool.text(&edge.specifier),
                "dependency" => edge.dependency.map_or(Value::NULL, |it| pool.text(it.word())),
                _ => Value::count(edge.line as usize),
            };
            Arc::new(self.edges.iter().map(cell).collect())
        };
        let mut columns: Vec<_> = spec.views.iter().map(column).collect();
        let place = |edge: &Edge| Place { file: file_number(&edge.file), line: edge.line }.to_value();
        columns.push(Arc::new(self.edges.iter().map(place).collect()));
        Table::new(columns, self.edges.len())
    }

    /// All that patterns need beside the edges.
    pub(crate) fn known_names(
        &self,
        pool: &mut Pool,
        file_number: &mut impl FnMut(&Arc<str>) -> usize,
    ) -> KnownNames {
        let mut names = self.vocabulary.clone();
        let roots: foldhash::HashSet<&str> = self.roots.iter().map(String::as_str).collect();
        for node in &self.nodes {
            let value = pool.text(&node.name);
            let file = file_number(node.first_file.as_ref().unwrap_or(&node.file));
            names.modules.push((value, Place { file, line: 1 }.to_value()));
            let own_folder = match split(&node.file) {
                _ if node.first_file.is_some() => Some(&*node.file),
                (folder, name) => name.starts_with("index.").then_some(folder),
            };
            names.root_modules.extend(own_folder.filter(|folder| roots.contains(folder)).map(|_| value));
        }
        names
    }

    /// Each name in a snapshot of version 1 that no edge has any more, and that of its node today.
    pub fn former_names(&self) -> impl Iterator<Item = (&str, &str)> {
        let ends: foldhash::HashSet<&str> =
            self.edges.iter().flat_map(|edge| [&*edge.from, &edge.to]).collect();
        let spellings = self.vocabulary.spellings.iter();
        let spelt = spellings.flat_map(|(name, others)| others.iter().map(move |other| (other, name)));
        let all = spelt.chain(&self.former_names).map(|(former, name)| (former.as_str(), name.as_str()));
        all.filter(move |(former, _)| !ends.contains(former))
    }

    /// The distinct pairs of modules of which one imports the other.
    pub fn inner_imports(&self) -> foldhash::HashSet<(&str, &str)> {
        self.edges.iter().filter(|edge| !edge.is_external).map(|edge| (&*edge.from, &*edge.to)).collect()
    }
}
