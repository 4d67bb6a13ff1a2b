//! `allow`: each part of the code uses only what is listed for it.

use foldhash::HashMap;
use gnd_core::words::{listed, quoted};
use gnd_core::{Phrase, Pool};
use gnd_document::{Pairs, Spanned};

use crate::rule_file::graph::{
    Edges, Exhaustive, Matches, Member, NodeSet, Nodes, Patterns, list_edges, table_of,
};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::{AnyNumber, Word};

pub(super) struct Allow {
    /// What each key lists, by its pattern.
    lists: HashMap<usize, NodeSet>,
    written_keys: Vec<String>,
    exhaustive: Exhaustive,
    edges: Edges,
}

impl RuleKind for Allow {
    const KEY: &str = "allow";
    const SYNTAX: &str = "For each pattern, the other scanned code that its nodes may use.";
    const EXPLAINED: [&str; 2] = [
        "no edge leads from the nodes of a key to other scanned code, unless the key lists it",
        "`{ in: imports, allow: { apps/web: [libs/ui, libs/api], libs/ui: [] } }`",
    ];
    const OPTIONS: &[&str] = &["allow_unmatched", "within", "exhaustive", "except"];
    type Written = Pairs<AnyNumber<Word>>;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut patterns = Patterns::new(scope);
        let mut lists = HashMap::<usize, NodeSet>::default();
        for (key, allowed) in &written.0 {
            for text in
                scope.plain_patterns(&Spanned { value: Word(key.value.clone()), span: key.span }, "a key")?
            {
                let list = lists.entry(patterns.add(&text)).or_default();
                allowed.0.iter().for_each(|name| patterns.extend(list, &name.0, scope));
            }
        }
        let exhaustive = Exhaustive::declare(&mut patterns, scope)?;
        let written_keys = written.0.iter().map(|(key, _)| key.value.clone()).collect();
        Some(Self { edges: Edges::declare(patterns, &[], scope)?, lists, written_keys, exhaustive })
    }
}

impl RuleBody for Allow {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }

    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let edges = self.edges.of(planner, planner.rows);
        let unlisted = planner.parameter(3);
        let unlisted = planner.plan.distinct(unlisted);
        let involved =
            planner.plan.join(vec![(edges, vec![0, 1, 2]), (unlisted, vec![0, 1, 3])], vec![0, 1, 2, 3]);
        let offending = self.edges.unexcused(planner, involved, involved);
        list_edges(planner, offending, Phrase::default().words("not listed for ").verbatim(3), None);
        self.exhaustive.plan(
            planner,
            ["module is under no key", "modules are under no key"],
            "is under no key",
        );
        let keys = listed(&self.written_keys, "and");
        self.edges.claim(
            planner,
            edges,
            &format!("may lead from {keys} only to what each lists{}", self.exhaustive.spoken()),
        )
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let (containers, mut matches) = self.edges.place_all(nodes, pool);
        let patterns = &self.edges.patterns;
        let mut unlisted = Vec::new();
        containers.edges(nodes, |from, to| {
            if let Some(key) = self.key_of(from)
                && to.node.is_inside
                && self.key_of(to) != Some(key)
                && !self.lists[&key].holds(&to.hits, patterns)
            {
                unlisted.push([from.node.value, to.node.value, pool.text(&patterns.all[key].text)]);
            }
        });
        let inside = containers.members().filter(|member| member.node.is_inside);
        let is_a_key = |text: &str| self.lists.keys().any(|&key| patterns.all[key].text == text);
        if matches.faults.is_empty() && !containers.0.is_empty() {
            for outside in patterns
                .missing(inside.flat_map(|member| &member.hits))
                .iter()
                .filter(|it| is_a_key(&it.text))
            {
                let key = quoted(&outside.text);
                matches.faults.push(format!("the key {key} lies outside the scanned code, where no import starts: name a scanned module"));
            }
        }
        let mut keys = containers.members().filter(|it| it.node.is_inside).map(|it| self.key_of(it));
        if let Some(Some(key)) = keys.next()
            && keys.all(|other| other == Some(key))
            && self.lists.len() == 1
            && !self.exhaustive.is_on
        {
            let key = quoted(&patterns.all[key].text);
            matches.faults.push(format!("the key {key} holds all the scanned code, so no edge could leave it: name its parts, or use `independent`"));
        }
        matches.arguments.push(table_of(&unlisted));
        matches
            .arguments
            .push(self.exhaustive.left_out(nodes, &containers, patterns, |it| self.key_of(it).is_some()));
        matches
    }
}

impl Allow {
    fn key_of(&self, member: &Member<'_>) -> Option<usize> {
        let keys = member.hits.iter().filter(|hit| self.lists.contains_key(&hit.pattern));
        Some(self.edges.patterns.longest(keys)?.pattern)
    }
}
