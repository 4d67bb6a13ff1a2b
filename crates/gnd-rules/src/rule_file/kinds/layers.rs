//! `layers`: no edge leads up, or between siblings.

use foldhash::HashMap;

use gnd_core::words::quoted;
use gnd_core::{Diagnostics, ErrorCode, Pool, Value};
use gnd_document::{Definitions, Node, NonEmpty, Shape, Spanned};
use gnd_engine::{CHAIN_COLUMNS, Group};

use serde_json::Value as Json;

use crate::LayerDrawing;
use crate::rule_file::graph::{
    Edges, Exhaustive, Grouping, Matches, Member, Nodes, Patterns, only_one_match,
};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::Names;

/// One level of `layers`: a pattern, or a list of siblings.
pub(super) struct Level {
    names: Names,
    is_a_list: bool,
}

impl Shape for Level {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        Some(Self { names: Names::decode(node, errors)?, is_a_list: node.items().is_some() })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Names::schema(definitions)
    }
}

pub(super) struct Layers {
    layers: Vec<Layer>,
    /// The position of the layer of each pattern.
    of_pattern: HashMap<usize, usize>,
    exhaustive: Exhaustive,
    edges: Edges,
}

struct Layer {
    /// Counted from the top.
    level: usize,
    /// A pattern or a set, as it is written.
    name: String,
    /// Whether each match of its wildcard is a sibling of its own.
    is_split: bool,
}

impl RuleKind for Layers {
    const KEY: &str = "layers";
    const SYNTAX: &str = "Patterns from the top layer down. The siblings of an inner list, and the matches of a wildcard there, may not use each other.";
    const EXPLAINED: [&str; 2] = [
        "no edge leads to a higher layer, or to a sibling",
        "`{ in: imports, layers: [shop.web, [shop.orders, shop.billing], shop.db] }`",
    ];
    const OPTIONS: &[&str] = &["indirect", "allow_unmatched", "within", "exhaustive", "except"];
    type Written = NonEmpty<Level>;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut layers = Vec::new();
        let mut of_pattern = HashMap::default();
        let mut patterns = Patterns::new(scope);
        for (level, Level { names, is_a_list }) in written.iter().enumerate() {
            for name in &names.0 {
                // A set is one layer, as a wildcard is. In an inner list, each of its patterns is a sibling.
                if !is_a_list {
                    layers.push(Layer { level, name: name.0.clone(), is_split: false });
                }
                for text in scope.plain_patterns(name, "a layer")? {
                    let pattern = patterns.add(&text);
                    if *is_a_list {
                        layers.push(Layer {
                            level,
                            name: text.clone(),
                            is_split: patterns.all[pattern].has_wildcard(),
                        });
                    }
                    if of_pattern
                        .insert(pattern, layers.len() - 1)
                        .is_some_and(|known| known != layers.len() - 1)
                    {
                        let message = format!("the layer {} is given twice", quoted(&text));
                        return scope.error(ErrorCode::RulesRepeated, name.span, message, "remove one");
                    }
                }
            }
        }
        let exhaustive = Exhaustive::declare(&mut patterns, scope)?;
        if layers.len() == 1 && !layers[0].is_split && !exhaustive.is_on {
            let help =
                "list them from the top down or, to keep the matches of a wildcard apart, use `independent`";
            return scope.error(ErrorCode::RulesPattern, written.span, "a rule has 2 or more layers", help);
        }
        Some(Self { edges: Edges::declare(patterns, &[], scope)?, layers, of_pattern, exhaustive })
    }
}

impl RuleBody for Layers {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let name = |layer: &Layer| format!("{}{}", if layer.is_split { "each " } else { "" }, layer.name);
        let level = |siblings: &[Layer]| siblings.iter().map(name).collect::<Vec<_>>().join(" | ");
        let levels = Vec::from_iter(self.layers.chunk_by(|one, other| one.level == other.level).map(level));
        let demand = format!("must keep the layers {}{}", levels.join(" > "), self.exhaustive.spoken());
        let claim = self.edges.without_crossings(planner, &demand);
        self.exhaustive.plan(planner, ["module is in no layer", "modules are in no layer"], "is in no layer");
        claim
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let (containers, mut matches) = self.edges.place_all(nodes, pool);
        let mut grouping = Grouping::default();
        let mut of_node = HashMap::default();
        let mut most_groups = 0;
        for (container, members) in containers.0.iter().enumerate() {
            let mut placed: Vec<((usize, &str), Value)> = members
                .iter()
                .filter_map(|member| Some((self.layer_of(member)?, member.node.value)))
                .collect();
            placed.sort_unstable_by_key(|&(group, _)| group);
            let groups = Vec::from_iter(placed.chunk_by(|one, other| one.0 == other.0));
            most_groups = most_groups.max(groups.len());
            for members in groups {
                let (at, name) = members[0].0;
                let level = self.layers[at].level;
                let group =
                    Group { name: pool.text(name), container, level, is_source: true, is_target: true };
                grouping.add(group, members.iter().map(|&(_, node)| node));
            }
            of_node.extend(placed.iter().map(|&((at, _), node)| (node, at)));
        }
        let patterns = &self.edges.patterns;
        if matches!(self.layers[..], [Layer { is_split: true, .. }])
            && most_groups == 1
            && !patterns.all[0].is_optional
        {
            matches.faults.push(only_one_match(&patterns.all[0]));
        }
        matches.arguments.extend(grouping.into_arguments());
        matches
            .arguments
            .push(self.exhaustive.left_out(nodes, &containers, patterns, |it| self.layer_of(it).is_some()));
        let names = self.layers.iter().map(|layer| (layer.level, layer.name.clone())).collect();
        let drawing = LayerDrawing { names, of_node, chain: Edges::WIDTH..Edges::WIDTH + CHAIN_COLUMNS };
        Matches { layers: Some(drawing), ..matches }
    }
}

impl Layers {
    /// The position of the longest layer that matches, and the name of the node's group in it.
    fn layer_of<'a>(&'a self, member: &Member<'a>) -> Option<(usize, &'a str)> {
        let patterns = &self.edges.patterns;
        let hit =
            patterns.longest(member.hits.iter().filter(|hit| self.of_pattern.contains_key(&hit.pattern)))?;
        let at = self.of_pattern[&hit.pattern];
        let layer = &self.layers[at];
        Some((at, if layer.is_split { member.merged(hit, patterns) } else { &layer.name }))
    }
}
