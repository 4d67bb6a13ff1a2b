//! The patterns of one rule, and the lists of them that pick nodes.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use gnd_core::words::listed;
use gnd_core::{ErrorCode, Span};
use gnd_document::Spanned;
use gnd_facts::{Hit, Pattern};

use crate::rule_file::scope::Scope;
use crate::rule_file::syntax::Names;

/// Those that are matched against the same names. Each is known by its position.
pub(crate) struct Patterns {
    pub(crate) all: Vec<Pattern>,
    positions: HashMap<String, usize>,
    separator: Option<&'static str>,
    optional: HashSet<String>,
}

/// A list of patterns, in which one that starts with `!` takes nodes out.
#[derive(Default)]
pub(crate) struct NodeSet {
    pub(crate) included: Vec<usize>,
    pub(crate) excluded: Vec<usize>,
    /// By a pattern and whether it takes nodes out, its last place in the list.
    places: HashMap<(usize, bool), usize>,
    written: Vec<String>,
}

impl Scope<'_, '_> {
    /// All that `allow_unmatched` lists, each with the place of its entry.
    pub(super) fn optional_patterns(&self) -> Vec<(String, Span)> {
        let written = self.common.iter().flat_map(|it| &it.allow_unmatched).flat_map(|names| &names.0);
        let spelt = written
            .flat_map(|name| self.context.sets.spelt_out(&name.0).into_iter().map(|it| (it, name.span)));
        spelt.map(|(text, span)| (text.trim_start_matches('!').into(), span)).collect()
    }
}

impl Patterns {
    pub(crate) fn new(scope: &Scope<'_, '_>) -> Self {
        Self {
            all: Vec::new(),
            positions: HashMap::default(),
            separator: scope.spec().code().map(|code| code.language.separator),
            optional: scope.optional_patterns().into_iter().map(|(text, _)| text).collect(),
        }
    }

    pub(super) fn is_optional(&self, text: &str) -> bool {
        self.optional.contains(text)
    }

    pub(crate) fn add(&mut self, text: &str) -> usize {
        if let Some(&known) = self.positions.get(text) {
            return known;
        }
        let mut pattern = Pattern::new(text, self.separator);
        pattern.is_optional = self.is_optional(text);
        self.all.push(pattern);
        self.positions.insert(text.into(), self.all.len() - 1);
        self.all.len() - 1
    }

    /// Adds to `set` all that `text` stands for.
    pub(crate) fn extend(&mut self, set: &mut NodeSet, text: &str, scope: &mut Scope<'_, '_>) {
        set.written.push(text.into());
        for text in scope.spelt_out(text) {
            let taken_out = text.strip_prefix('!');
            let pattern = self.add(taken_out.unwrap_or(&text));
            set.places.insert((pattern, taken_out.is_some()), set.included.len() + set.excluded.len());
            if taken_out.is_some() { &mut set.excluded } else { &mut set.included }.push(pattern);
        }
    }

    /// A set that must be able to hold a node.
    pub(crate) fn set(&mut self, names: &Spanned<Names>, scope: &mut Scope<'_, '_>) -> Option<NodeSet> {
        let mut set = NodeSet::default();
        names.0.iter().for_each(|name| self.extend(&mut set, &name.0, scope));
        set.filled(names.span, scope)
    }

    /// Those that must match, and are in none of `hits`.
    pub(crate) fn missing<'h>(&self, hits: impl Iterator<Item = &'h Hit>) -> Vec<&Pattern> {
        let matched = HashSet::from_iter(hits.map(|hit| hit.pattern));
        let missing = self.all.iter().enumerate().filter(|(at, it)| !it.is_optional && !matched.contains(at));
        missing.map(|(_, pattern)| pattern).collect()
    }

    /// The hit that reaches furthest. Of equals it is the most literal one, and then the first.
    pub(crate) fn longest<'h>(&self, hits: impl Iterator<Item = &'h Hit>) -> Option<&'h Hit> {
        hits.max_by_key(|hit| {
            let pattern = &self.all[hit.pattern];
            (Reverse(hit.rest), pattern.is_exact, pattern.literals().count(), Reverse(hit.pattern))
        })
    }
}

impl NodeSet {
    pub(super) fn filled(self, span: Span, scope: &mut Scope<'_, '_>) -> Option<Self> {
        if self.included.is_empty() {
            let help = "put `\"**\"` in front to start from every node";
            return scope.error(
                ErrorCode::RulesPattern,
                span,
                "this only takes nodes out, so it holds none",
                help,
            );
        }
        Some(self)
    }

    /// Whether the `!` pattern `taker` takes out what `pattern` brings. One that follows it and spells its start brings it back.
    pub(crate) fn overrules(&self, taker: usize, pattern: usize, patterns: &Patterns) -> bool {
        self.places.get(&(taker, true)).is_some_and(|taken_at| {
            *taken_at > self.places[&(pattern, false)] || !patterns.all[taker].covers(&patterns.all[pattern])
        })
    }

    /// Those of a node's hits that bring it in.
    pub(crate) fn bringing<'h>(&self, hits: &'h [Hit], patterns: &Patterns) -> impl Iterator<Item = &'h Hit> {
        let included = hits.iter().filter(|hit| self.places.contains_key(&(hit.pattern, false)));
        included
            .filter(move |hit| !hits.iter().any(|other| self.overrules(other.pattern, hit.pattern, patterns)))
    }

    pub(crate) fn holds(&self, hits: &[Hit], patterns: &Patterns) -> bool {
        self.bringing(hits, patterns).next().is_some()
    }

    pub(crate) fn spoken(&self, conjunction: &str) -> String {
        let included = listed(self.written.iter().filter(|text| !text.starts_with('!')), conjunction);
        let excluded = listed(self.written.iter().filter_map(|text| text.strip_prefix('!')), "or");
        if excluded.is_empty() { included } else { format!("{included} (but not {excluded})") }
    }
}
