//! `except`: the edges that a rule ignores. An entry must excuse something, so that it cannot outlive its reason.

use foldhash::{HashMap, HashSet};
use gnd_core::words::{printable, quoted};
use gnd_core::{ErrorCode, Pool, Table, Value};

use super::{Containers, Matches, NodeSet, Nodes, Patterns, table_of};
use crate::rule_file::scope::Scope;

pub(super) struct Exceptions {
    pub(super) patterns: Patterns,
    /// Each as it is written, and its two ends.
    pub(super) all: Vec<(String, [NodeSet; 2])>,
}

impl Exceptions {
    pub(super) fn declare(scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut patterns = Patterns::new(scope);
        let mut all = Vec::new();
        for entry in scope.common?.except.iter().flat_map(|names| &names.0) {
            let ends = Vec::from_iter(entry.0.split("->").map(str::trim));
            if ends.len() != 2 || ends.contains(&"") {
                let message = format!("{} is no edge", quoted(&entry.0));
                let help =
                    "write two patterns with an arrow between them, as in `shop.db.signals -> shop.web`";
                return scope.error(ErrorCode::RulesPattern, entry.span, message, help);
            }
            let [from, to] = [ends[0], ends[1]].map(|text| {
                let mut set = NodeSet::default();
                patterns.extend(&mut set, text, scope);
                set.filled(entry.span, scope)
            });
            all.push((entry.0.clone(), [from?, to?]));
        }
        Some(Self { patterns, all })
    }

    /// Each edge that an entry matches, and the text of that entry.
    pub(super) fn matched(&self, nodes: &Nodes<'_>, pool: &mut Pool, matches: &mut Matches) -> Table {
        let texts = Vec::from_iter(self.all.iter().map(|(text, _)| pool.text(text)));
        let mut by_start = HashMap::<usize, Vec<usize>>::default();
        for (at, (_, [from, _])) in self.all.iter().enumerate() {
            from.included.iter().for_each(|&pattern| by_start.entry(pattern).or_default().push(at));
        }
        let mut rows = Vec::new();
        Containers::whole(nodes, &self.patterns).edges(nodes, |from, to| {
            for &at in from.hits.iter().filter_map(|hit| by_start.get(&hit.pattern)).flatten() {
                let [start, end] = &self.all[at].1;
                if end.holds(&to.hits, &self.patterns) && start.holds(&from.hits, &self.patterns) {
                    rows.push([from.node.value, to.node.value, texts[at]]);
                }
            }
        });
        let matching = HashSet::from_iter(rows.iter().map(|row| row[2]));
        for ((text, _), value) in
            self.all.iter().zip(texts).filter(|((text, _), _)| !self.patterns.is_optional(text))
        {
            match matching.contains(&value) {
                true => matches.idle.push(text.clone()),
                false => matches.miss(text, || format!("{} matches no edge: {MENDING}", exception(text))),
            }
        }
        table_of(&rows)
    }
}

const MENDING: &str = "remove it from `except`, or correct it";

/// Both ends are needed to know it, however long they are.
fn exception(text: &str) -> String {
    format!("the exception `{}`", printable(text))
}

impl Matches {
    /// `excusing` has the texts of the entries that excuse something. The others stay `idle`.
    pub(in crate::rule_file) fn require_excuses(&mut self, excusing: &Table, pool: &mut Pool) {
        let excusing = HashSet::<Value>::from_iter(excusing.columns()[0].iter().copied());
        self.idle.retain(|text| !excusing.contains(&pool.text(text)));
        // While a pattern is wrong, that may be why nothing needs an excuse.
        if self.faults.is_empty() {
            let fault = |text: &String| {
                format!(
                    "{} excuses nothing, since the rule allows what it matches: {MENDING}",
                    exception(text)
                )
            };
            self.faults.extend(self.idle.iter().take(super::MAX_FAULTS).map(fault));
        }
    }
}
