//! The nodes that a rule's patterns are matched against.

use foldhash::HashSet;
use gnd_core::{Pool, Table, Value};
use gnd_facts::{FactsSpec, KnownNames, Language, NodeName, Pattern};

/// Every node of some facts, whatever a rule's `where`.
pub(crate) struct Nodes<'a> {
    pub(crate) all: Vec<GraphNode>,
    pub(crate) vocabulary: &'a KnownNames,
    /// `None` for a table.
    pub(crate) language: Option<&'static Language>,
}

pub(crate) struct GraphNode {
    pub(crate) value: Value,
    pub(crate) text: String,
    /// False only for what an import graph shows to lie outside the scanned code.
    pub(crate) is_inside: bool,
    spellings: Vec<String>,
    separator: Option<&'static str>,
}

/// A node's own name, and then its other spellings.
pub(crate) struct Spelt<'n>(Vec<NodeName<'n>>);

impl GraphNode {
    pub(crate) fn name(&self) -> NodeName<'_> {
        NodeName::new(&self.text, self.separator)
    }

    pub(crate) fn names(&self) -> Spelt<'_> {
        let texts = [&self.text].into_iter().chain(&self.spellings);
        Spelt(texts.map(|text| NodeName::new(text, self.separator)).collect())
    }
}

impl<'n> Spelt<'n> {
    /// The first that `pattern` matches, and how many segments that takes.
    pub(crate) fn matched_by(&self, pattern: &Pattern) -> Option<(&NodeName<'n>, usize)> {
        self.0.iter().find_map(|name| Some((name, pattern.matched(name)?)))
    }

    pub(crate) fn any_matches(&self, patterns: &[Pattern]) -> bool {
        patterns.iter().any(|pattern| self.matched_by(pattern).is_some())
    }

    pub(crate) fn all(self) -> Vec<NodeName<'n>> {
        self.0
    }
}

impl<'a> Nodes<'a> {
    /// `edges` has the two ends and, for imports, whether the second is external.
    pub(crate) fn new(edges: &Table, spec: &FactsSpec, vocabulary: &'a KnownNames, pool: &Pool) -> Self {
        let language = spec.code().map(|code| code.language);
        let mut outside = HashSet::default();
        if let [_, targets, flags] = edges.columns() {
            let leaving = targets.iter().zip(flags.iter()).filter(|&(_, flag)| *flag == Value::TRUE);
            outside.extend(leaving.map(|(node, _)| *node));
            vocabulary.modules.iter().for_each(|module| _ = outside.remove(module));
        }
        let node = |value: Value| {
            let text = pool.spelling(value).into_owned();
            let spellings = vocabulary.spellings.get(&text).cloned().unwrap_or_default();
            let separator = language.map(|it| it.separator);
            GraphNode { value, is_inside: !outside.contains(&value), spellings, separator, text }
        };
        let mut seen = HashSet::default();
        let named = edges.columns().iter().take(2).flat_map(|ends| ends.iter()).chain(&vocabulary.modules);
        let all =
            named.copied().filter(|&value| value != Value::NULL && seen.insert(value)).map(node).collect();
        Self { all, vocabulary, language }
    }

    /// Whether the pattern must match a node, and does not.
    pub(crate) fn misses(&self, pattern: &Pattern) -> bool {
        !pattern.is_optional && self.all.iter().all(|node| node.names().matched_by(pattern).is_none())
    }

    /// A message for each of `patterns` that [misses](Self::misses).
    pub(crate) fn unmatched<'p>(&self, patterns: impl IntoIterator<Item = &'p Pattern>) -> Vec<String> {
        let missing = patterns.into_iter().filter(|pattern| self.misses(pattern));
        missing.map(|pattern| pattern.unmatched(self.all.iter().map(GraphNode::name))).collect()
    }
}
