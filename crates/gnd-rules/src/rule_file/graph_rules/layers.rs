//! `layers`: no edge leads up, or between siblings.

use std::cmp::Reverse;

use foldhash::HashMap;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Span, Value};
use gnd_engine::{CHAIN_COLUMNS, Group, Relation};

use super::nodes::Node;
use super::pattern::Pattern;
use super::{Grouping, Patterns};
use crate::rule_file::declare::Scope;
use crate::rule_file::planner::Planner;
use crate::rule_file::syntax::Level;

const MAX_LAYERS: usize = 1000;

#[derive(Debug)]
pub(super) struct Layers(Vec<Layer>);

#[derive(Debug)]
struct Layer {
    /// Counted from the top.
    level: usize,
    pattern: Pattern,
    /// Whether each match of its wildcard is a sibling of its own.
    is_split: bool,
}

impl Layers {
    pub(super) fn declare(
        levels: &[Level],
        span: Span,
        patterns: &Patterns<'_>,
        scope: &mut Scope<'_, '_>,
    ) -> Option<Self> {
        let mut layers = Vec::new();
        let mut seen = foldhash::HashSet::default();
        for (level, Level { names, is_a_list }) in levels.iter().enumerate() {
            for name in &names.0 {
                if !seen.insert(&name.0) {
                    let message = format!("the layer {} is given twice", quoted(&name.0));
                    return scope.error(ErrorCode::RulesRepeated, name.span, message, "remove one");
                }
                let pattern = patterns.read(&name.0);
                layers.push(Layer { level, is_split: *is_a_list && pattern.has_wildcard(), pattern });
            }
        }
        let has_several = layers.len() > 1 || layers.iter().any(|layer| layer.is_split);
        if !has_several || layers.len() > MAX_LAYERS {
            let message = format!("a rule has from 2 to {MAX_LAYERS} layers");
            let help = "list them from the top down or, to keep the matches of a wildcard apart, write `[[\"a/*\"]]`";
            return scope.error(ErrorCode::RulesPattern, span, message, help);
        }
        Some(Self(layers))
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.0.iter().map(|layer| &layer.pattern)
    }

    pub(super) fn spoken(&self) -> String {
        let level = |siblings: &[Layer]| {
            let name = |layer: &Layer| {
                format!("{}{}", if layer.is_split { "each " } else { "" }, layer.pattern.text)
            };
            siblings.iter().map(name).collect::<Vec<_>>().join(" | ")
        };
        self.0.chunk_by(|one, other| one.level == other.level).map(level).collect::<Vec<_>>().join(" > ")
    }

    /// The position of the longest layer that matches, and the name of the node's group in it.
    fn layer_of<'a>(&'a self, node: &'a Node) -> Option<(usize, &'a str)> {
        let names = node.names();
        let fit = |(at, layer): (usize, &Layer)| {
            Some((names.matched_by(&layer.pattern)?.1, layer.pattern.literal_segments(), Reverse(at)))
        };
        let (.., Reverse(at)) = self.0.iter().enumerate().filter_map(fit).max()?;
        let Layer { pattern, is_split, .. } = &self.0[at];
        let sibling =
            names.matched_by(pattern).filter(|_| *is_split).and_then(|(name, _)| pattern.merged(name));
        Some((at, sibling.unwrap_or(&pattern.text)))
    }

    pub(super) fn grouping(
        &self,
        planner: &mut Planner<'_, '_>,
        edges: Relation,
        nodes: &[Node],
    ) -> Grouping {
        let mut placed: Vec<((usize, &str), Value)> =
            nodes.iter().filter_map(|node| Some((self.layer_of(node)?, node.value))).collect();
        placed.sort_unstable_by_key(|&(group, _)| group);
        let mut grouping = Grouping::default();
        for members in placed.chunk_by(|one, other| one.0 == other.0) {
            let (at, name) = members[0].0;
            let name = planner.side.pool.text(name);
            let group = Group { name, level: self.0[at].level, is_source: true, is_target: true };
            grouping.add(group, members.iter().map(|&(_, node)| node));
        }
        if let [only] = &self.0[..]
            && grouping.groups.len() == 1
            && !only.pattern.is_optional
        {
            planner.unmatched.push(format!(
                "{} has only one match, so there is nothing to keep apart: if more are to come, list it in `allow_unmatched`",
                quoted(&only.pattern.text)
            ));
        }
        planner.layers = Some(crate::Layers {
            names: self.0.iter().map(|layer| (layer.level, layer.pattern.text.clone())).collect(),
            of_node: placed.iter().map(|&((at, _), node)| (node, at)).collect::<HashMap<_, _>>(),
            chain: edges.width()..edges.width() + CHAIN_COLUMNS,
        });
        grouping
    }
}
