//! What the kinds of rule that judge edges share.

mod nodes;
pub(super) mod unused_ban;

use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Phrase, Table, Value, column};
use gnd_document::Spanned;
use gnd_engine::{CHAIN_COLUMNS, Comparator, Group, Relation, RowShape, Window};
use gnd_facts::{FactsOrigin, Form, Needs, Pattern};

pub(super) use self::nodes::{GraphNode, Nodes, Spelt};
use crate::LayerDrawing;
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::Word;

/// What a rule's patterns make of the nodes of one side.
#[derive(Default)]
pub struct Matches {
    /// The rows of the rule's parameters, in their order.
    pub(super) arguments: Vec<Table>,
    /// Why the rule could not fail as it is meant to.
    pub(super) faults: Vec<String>,
    /// What the text should say under it.
    pub notes: Vec<String>,
    pub layers: Option<LayerDrawing>,
}

impl Scope<'_, '_> {
    fn optional_patterns(&self) -> &[Spanned<Word>] {
        self.common.and_then(|it| it.allow_unmatched.as_ref()).map_or(&[], |names| &names.0)
    }

    pub(super) fn pattern(&self, text: &str) -> Pattern {
        let mut pattern = Pattern::new(text, self.spec().code().map(|code| code.language.separator));
        pattern.is_optional =
            self.optional_patterns().iter().any(|name| name.0.trim_start_matches('!') == text);
        pattern
    }
}

/// The columns that a rule reads as edges.
pub(super) struct Edges {
    ends: [Field; 2],
    /// In an import graph, the column that says whether an edge leaves the scanned code.
    pub(super) external: Option<Field>,
    has_patterns: bool,
    is_indirect: bool,
}

impl Edges {
    /// The columns of a [relation of them](Self::of): the two ends, and the place.
    pub(super) const WIDTH: usize = 3;

    /// `patterns` are all that the rule has.
    pub(super) fn declare<'p>(
        patterns: impl IntoIterator<Item = &'p Pattern>,
        scope: &mut Scope<'_, '_>,
    ) -> Option<Self> {
        let common = scope.common?;
        let patterns = Vec::from_iter(patterns.into_iter().cloned());
        for name in scope.optional_patterns().to_vec() {
            if patterns.iter().all(|pattern| pattern.text != name.0.trim_start_matches('!')) {
                let message = format!("{} is no pattern of this rule", quoted(&name.0));
                scope.error::<()>(ErrorCode::RulesPattern, name.span, message, "spell it as the rule does");
            }
        }
        let has_patterns = !patterns.is_empty();
        if let FactsOrigin::Code(code) = &mut scope.context.facts[scope.facts].origin {
            code.patterns.extend(patterns);
        }
        let named = scope.spec().edge.clone();
        scope.usage.identifying = named.iter().flatten().map(|name| name.value.clone()).collect();
        let usual = ["from", "to"].map(|name| Spanned { value: name.to_owned(), span: common.facts.span });
        let ends = named.unwrap_or(usual).map(|name| scope.field(&name, name.span, Form::Canonical));
        let has_imports = scope.spec().code().is_some() && ends[1].name.eq_ignore_ascii_case("to");
        let external = has_imports.then(|| scope.unwritten_field("external"));
        let is_indirect = common.indirect.as_ref().is_some_and(|it| it.value);
        Some(Self { ends, external, has_patterns, is_indirect })
    }

    /// The edges among `rows` that have both ends.
    pub(super) fn of(&self, planner: &mut Planner<'_>, rows: Relation) -> Relation {
        let placed = planner.plan.project(rows, [self.ends[0].at, self.ends[1].at, planner.place()]);
        planner.plan.present(placed, [0, 1])
    }

    /// `demand` follows the name of the facts.
    pub(super) fn claim(&self, planner: &mut Planner<'_>, subjects: Relation, demand: &str) -> Claim {
        let [from, to] = &self.ends;
        let columns = [from, to].into_iter().chain(&self.external).map(|field| field.at);
        let nodes = self.has_patterns.then(|| planner.plan.project(planner.all_rows, columns));
        let statement =
            format!("{} {demand}{}", planner.spoken, if self.is_indirect { ", directly or not" } else { "" });
        let without_subjects = format!("no row has {} and {}", from.name, to.name);
        let needs = Needs::Edges { ends: [from, to].map(|end| planner.own.views[end.at]), nodes };
        Claim { statement, subjects, without_subjects, needs }
    }

    /// The claim that no edge leads between the groups of a [`Grouping`] that may not be joined.
    pub(super) fn without_crossings(&self, planner: &mut Planner<'_>, demand: &str) -> Claim {
        let edges = self.of(planner, planner.rows);
        let [members, groups] = [2, Group::WIDTH].map(|width| planner.parameter(width));
        let crossing = planner.plan.crossings(edges, members, groups, self.is_indirect);
        let node = |phrase: Phrase, at| {
            phrase.if_present(if at == 0 { "in the chain " } else { " -> " }, Self::WIDTH + at)
        };
        list_edges(planner, crossing, (0..CHAIN_COLUMNS).fold(Phrase::default(), node), None);
        self.claim(planner, edges, demand)
    }
}

/// The groups of nodes between which a rule bans edges.
#[derive(Default)]
pub(super) struct Grouping {
    pub(super) groups: Vec<Group>,
    /// Each node with the position of a group that it is in.
    members: Vec<(Value, Value)>,
}

impl Grouping {
    pub(super) fn add(&mut self, group: Group, members: impl IntoIterator<Item = Value>) {
        let position = Value::count(self.groups.len());
        self.members.extend(members.into_iter().map(|node| (node, position)));
        self.groups.push(group);
    }

    pub(super) fn into_arguments(self) -> Vec<Table> {
        vec![table_of_pairs(self.members), Group::table(&self.groups)]
    }
}

pub(super) fn table_of_pairs(pairs: Vec<(Value, Value)>) -> Table {
    let rows = pairs.len();
    let (left, right): (Vec<Value>, Vec<Value>) = pairs.into_iter().unzip();
    Table::new(vec![column(left), column(right)], rows)
}

/// Lists each edge once, at its first place.
pub(super) fn list_edges(
    planner: &mut Planner<'_>,
    edges: Relation,
    aside: Phrase,
    loop_ends: Option<[usize; 2]>,
) {
    planner.offending.push(edges);
    let ranked = planner.plan.window(edges, [0, 1], Window::Rank);
    let first = planner.compared(ranked, Comparator::Equal, Value::count(1));
    let (shape, summary) = match loop_ends {
        Some(_) => (RowShape::LoopEdge, ["edge", "edges"]),
        None => (RowShape::List(2), ["edge breaks it", "edges break it"]),
    };
    let phrase = Phrase::default().cell(0).words(" -> ").cell(1);
    let layout = planner.offence(first, shape, phrase, summary, true);
    layout.headings = vec![("from".into(), 0), ("to".into(), 1)];
    layout.aside = aside;
    layout.loop_ends = loop_ends;
}
