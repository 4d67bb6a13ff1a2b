//! The nodes that a rule's patterns are matched against.

use foldhash::{HashMap, HashSet};
use gnd_core::{TableId, Value};

use super::GraphRule;
use super::pattern::{Name, Pattern};
use crate::rule_file::planner::Planner;

/// What a scan of source code knows of names, beyond its edges. A table has none of it.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The scanned modules, which are nodes even if no edge names them.
    pub modules: Vec<Value>,
    /// The other names that some nodes answer to, as `fs` does to `node:fs`.
    pub spellings: HashMap<String, Vec<String>>,
    /// Whether the language has a package built in.
    pub is_built_in: Option<fn(&str) -> bool>,
    /// The outside packages that a manifest names.
    pub declared: Vec<String>,
    /// Names that look like those of packages, each with what it stands for in the graph.
    pub aliases: Vec<(String, String)>,
}

pub(super) struct Node {
    pub(super) value: Value,
    pub(super) text: String,
    /// False only for what an import graph shows to lie outside the scanned code.
    pub(super) is_inside: bool,
    spellings: Vec<String>,
    separator: Option<&'static str>,
}

/// A node's own name, and then its other spellings.
pub(super) struct Names<'n>(Vec<Name<'n>>);

impl Node {
    pub(super) fn name(&self) -> Name<'_> {
        Name::new(&self.text, self.separator)
    }

    pub(super) fn names(&self) -> Names<'_> {
        let texts = [&self.text].into_iter().chain(&self.spellings);
        Names(texts.map(|text| Name::new(text, self.separator)).collect())
    }
}

impl<'n> Names<'n> {
    /// The first that `pattern` matches, and how many segments that takes.
    pub(super) fn matched_by(&self, pattern: &Pattern) -> Option<(&Name<'n>, usize)> {
        self.0.iter().find_map(|name| Some((name, pattern.matched(name)?)))
    }

    pub(super) fn any_matches(&self, patterns: &[Pattern]) -> bool {
        patterns.iter().any(|pattern| self.matched_by(pattern).is_some())
    }

    pub(super) fn all(self) -> Vec<Name<'n>> {
        self.0
    }
}

impl GraphRule {
    /// Every node of the facts, whatever the rule's `where`.
    pub(super) fn nodes(&self, planner: &Planner<'_, '_>) -> Vec<Node> {
        let Planner { side, rule, answer, .. } = planner;
        let answered = answer.nodes.as_ref().or(answer.rows.as_ref());
        let table = answered.unwrap_or(&side.facts[TableId(rule.facts)].rows);
        let cells = |at: usize| table.columns()[rule.views[at]].iter().copied();
        let vocabulary = &side.vocabularies[rule.facts];
        let [from, to] = &self.ends;
        let mut outside = HashSet::default();
        if let Some(external) = &self.external {
            let leaving = cells(to.at).zip(cells(external.at)).filter(|&(_, flag)| flag == Value::TRUE);
            outside.extend(leaving.map(|(node, _)| node));
            vocabulary.modules.iter().for_each(|module| _ = outside.remove(module));
        }
        let node = |value: Value| {
            let text = side.pool.spelling(value).into_owned();
            Node {
                value,
                is_inside: !outside.contains(&value),
                spellings: vocabulary.spellings.get(&text).cloned().unwrap_or_default(),
                separator: side.specs[rule.facts].separator(),
                text,
            }
        };
        let mut seen = HashSet::default();
        let all = cells(from.at).chain(cells(to.at)).chain(vocabulary.modules.iter().copied());
        all.filter(|&value| value != Value::NULL && seen.insert(value)).map(node).collect()
    }
}
