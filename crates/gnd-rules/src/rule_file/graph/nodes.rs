//! The nodes that a rule's patterns are matched against.

use foldhash::{HashMap, HashSet};
use gnd_core::{Pool, Table, Value};
use gnd_facts::{FactsSpec, KnownNames, Language, NodeName};

/// Every node of some facts, whatever a rule's `where`.
pub(crate) struct Nodes<'a> {
    pub(crate) all: Vec<GraphNode>,
    pub(crate) vocabulary: &'a KnownNames,
    /// `None` for a table.
    pub(crate) language: Option<&'static Language>,
    edges: &'a Table,
    positions: HashMap<Value, usize>,
}

pub(crate) struct GraphNode {
    pub(crate) value: Value,
    pub(crate) text: String,
    /// False only for what an import graph shows to lie outside the scanned code.
    pub(crate) is_inside: bool,
    /// `None` unless it is a scanned module. Each node of a table counts as one, whose place is null.
    pub(crate) place: Option<Value>,
}

impl<'a> Nodes<'a> {
    /// `edges` has the two ends and, for imports, whether the second is external.
    pub(crate) fn new(edges: &'a Table, spec: &FactsSpec, vocabulary: &'a KnownNames, pool: &Pool) -> Self {
        let language = spec.code().map(|code| code.language);
        let places = HashMap::from_iter(vocabulary.modules.iter().copied());
        let mut outside = HashSet::default();
        if let [_, targets, flags] = edges.columns() {
            let leaving = targets.iter().zip(flags.iter()).filter(|&(_, flag)| *flag == Value::TRUE);
            outside.extend(leaving.map(|(node, _)| *node).filter(|node| !places.contains_key(node)));
        }
        let mut nodes = Self { all: Vec::new(), vocabulary, language, edges, positions: HashMap::default() };
        let ends = edges.columns().iter().take(2).flat_map(|ends| ends.iter());
        for &value in ends.chain(vocabulary.modules.iter().map(|it| &it.0)).filter(|&&it| it != Value::NULL) {
            nodes.positions.entry(value).or_insert_with(|| {
                let place = if language.is_some() { places.get(&value).copied() } else { Some(Value::NULL) };
                let text = pool.spelling(value).into_owned();
                nodes.all.push(GraphNode { value, text, is_inside: !outside.contains(&value), place });
                nodes.all.len() - 1
            });
        }
        nodes
    }

    pub(crate) fn separator(&self) -> Option<&'static str> {
        self.language.map(|language| language.separator)
    }

    /// A node's own name, and then its other spellings.
    pub(crate) fn names<'n>(&'n self, node: &'n GraphNode) -> Vec<NodeName<'n>> {
        self.vocabulary.names(&node.text, self.separator())
    }

    /// The positions of the ends of each edge.
    pub(crate) fn edges(&self) -> impl Iterator<Item = [usize; 2]> {
        let end = |row: usize, column: usize| self.positions.get(&self.edges.cell(row, column)).copied();
        (0..self.edges.len()).filter_map(move |row| Some([end(row, 0)?, end(row, 1)?]))
    }

    /// Each module that lies below another, and the nearest such.
    pub(crate) fn parents(&self) -> Vec<[Value; 2]> {
        let modules = || self.all.iter().filter(|node| node.place.is_some());
        let by_name = HashMap::from_iter(modules().map(|node| (node.text.as_str(), node.value)));
        let parent = |node: &GraphNode| {
            let name = NodeName::new(&node.text, self.separator());
            Some([node.value, *(1..name.depth()).rev().find_map(|depth| by_name.get(name.prefix(depth)))?])
        };
        modules().filter_map(parent).collect()
    }

    /// The same, where a module is in use once any below it is.
    pub(crate) fn implied_edges(&self) -> Vec<[Value; 2]> {
        if self.language.is_some_and(|language| language.has_parents) { self.parents() } else { Vec::new() }
    }

    /// The modules that stand for a scanned folder, or for a package that lies in no other.
    pub(crate) fn roots(&self) -> HashSet<Value> {
        let parents = if self.separator() == Some("/") { Vec::new() } else { self.parents() };
        let inner = HashSet::from_iter(parents.iter().map(|&[child, _]| child));
        let outermost = parents.iter().map(|&[_, parent]| parent).filter(|parent| !inner.contains(parent));
        outermost.chain(self.vocabulary.root_modules.iter().copied()).collect()
    }
}
