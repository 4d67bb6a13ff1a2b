//! `layers`: no edge leads up, or between siblings.

use std::cmp::Reverse;

use gnd_core::words::quoted;
use gnd_core::{Diagnostics, ErrorCode, Pool, Value};
use gnd_document::{Definitions, Node, NonEmpty, Shape, Spanned};
use gnd_engine::{CHAIN_COLUMNS, Group};
use gnd_facts::Pattern;
use serde_json::Value as Json;

use crate::LayerDrawing;
use crate::rule_file::graph::{Edges, GraphNode, Grouping, Matches, Nodes};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::Names;

const MAX_LAYERS: usize = 1000;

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
    edges: Edges,
}

struct Layer {
    /// Counted from the top.
    level: usize,
    pattern: Pattern,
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
    const OPTIONS: &[&str] = &["indirect", "allow_unmatched"];
    type Written = NonEmpty<Level>;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut layers = Vec::new();
        let mut seen = foldhash::HashSet::default();
        for (level, Level { names, is_a_list }) in written.iter().enumerate() {
            for name in &names.0 {
                if !seen.insert(&name.0) {
                    let message = format!("the layer {} is given twice", quoted(&name.0));
                    return scope.error(ErrorCode::RulesRepeated, name.span, message, "remove one");
                }
                let pattern = scope.pattern(&name.0);
                layers.push(Layer { level, is_split: *is_a_list && pattern.has_wildcard(), pattern });
            }
        }
        let has_several = layers.len() > 1 || layers.iter().any(|layer| layer.is_split);
        if !has_several || layers.len() > MAX_LAYERS {
            let message = format!("a rule has from 2 to {MAX_LAYERS} layers");
            let help = "list them from the top down or, to keep the matches of a wildcard apart, write `[[\"a/*\"]]`";
            return scope.error(ErrorCode::RulesPattern, written.span, message, help);
        }
        Some(Self { edges: Edges::declare(layers.iter().map(|layer| &layer.pattern), scope)?, layers })
    }
}

impl RuleBody for Layers {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let name =
            |layer: &Layer| format!("{}{}", if layer.is_split { "each " } else { "" }, layer.pattern.text);
        let level = |siblings: &[Layer]| siblings.iter().map(name).collect::<Vec<_>>().join(" | ");
        let levels = Vec::from_iter(self.layers.chunk_by(|one, other| one.level == other.level).map(level));
        self.edges.without_crossings(planner, &format!("must keep the layers {}", levels.join(" > ")))
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let mut faults = nodes.unmatched(self.layers.iter().map(|layer| &layer.pattern));
        let mut placed: Vec<((usize, &str), Value)> =
            nodes.all.iter().filter_map(|node| Some((self.layer_of(node)?, node.value))).collect();
        placed.sort_unstable_by_key(|&(group, _)| group);
        let mut grouping = Grouping::default();
        for members in placed.chunk_by(|one, other| one.0 == other.0) {
            let (at, name) = members[0].0;
            let name = pool.text(name);
            let group = Group { name, level: self.layers[at].level, is_source: true, is_target: true };
            grouping.add(group, members.iter().map(|&(_, node)| node));
        }
        if let [only] = &self.layers[..]
            && grouping.groups.len() == 1
            && !only.pattern.is_optional
        {
            faults.push(format!(
                "{} has only one match, so there is nothing to keep apart: if more are to come, list it in `allow_unmatched`",
                quoted(&only.pattern.text)
            ));
        }
        let names = self.layers.iter().map(|layer| (layer.level, layer.pattern.text.clone())).collect();
        let of_node = placed.iter().map(|&((at, _), node)| (node, at)).collect();
        let drawing = LayerDrawing { names, of_node, chain: Edges::WIDTH..Edges::WIDTH + CHAIN_COLUMNS };
        Matches { arguments: grouping.into_arguments(), faults, notes: Vec::new(), layers: Some(drawing) }
    }
}

impl Layers {
    /// The position of the longest layer that matches, and the name of the node's group in it.
    fn layer_of<'a>(&'a self, node: &'a GraphNode) -> Option<(usize, &'a str)> {
        let names = node.names();
        let fit = |(at, layer): (usize, &Layer)| {
            Some((names.matched_by(&layer.pattern)?.1, layer.pattern.literal_segments(), Reverse(at)))
        };
        let (.., Reverse(at)) = self.layers.iter().enumerate().filter_map(fit).max()?;
        let Layer { pattern, is_split, .. } = &self.layers[at];
        let sibling =
            names.matched_by(pattern).filter(|_| *is_split).and_then(|(name, _)| pattern.merged(name));
        Some((at, sibling.unwrap_or(&pattern.text)))
    }
}
