//! Finds the source code under a folder, and the layers that it nearly keeps already.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gnd_core::Limits;
use gnd_facts::{Code, Language};
use gnd_imports::{Graph, ImportKind, Scanner, Unknown};
use gnd_sources::store::Store;

use super::roots::{AUXILIARY, Roots};

const MAX_LAYERS: usize = 12;
/// The share of the imports between layers, in percent, that may go the wrong way.
const TOLERANCE: usize = 5;

pub(super) struct Scanned {
    pub(super) language: &'static Language,
    /// As they are written, and with their globs spelt out.
    pub(super) roots: Vec<String>,
    pub(super) folders: Vec<String>,
    /// Leaves out the files that do not parse.
    pub(super) exclude: Vec<String>,
    /// The imports that no configuration explains.
    pub(super) unknown: Vec<Unknown>,
    pub(super) modules: usize,
    pub(super) has_tests: bool,
    /// The patterns of its parts, and those of the packages of a workspace.
    pub(super) between: BTreeSet<String>,
    /// Each from the top down: those that it nearly keeps and, if that is only nearly, those that it keeps.
    pub(super) layers: Vec<Vec<String>>,
}

pub(super) fn survey(folder: &Path, limits: &Limits) -> Vec<Scanned> {
    let store = Store::Folder(folder.into());
    let scanner = Scanner::new(folder, *limits, false);
    let scanned = |language: &'static Language, is_alone| {
        let Roots { paths: mut roots, globs } = Roots::find(folder, language, is_alone);
        let mut graph = scanner.scan(&Code::at(language, &roots), &store, None).ok()?;
        graph.empty_roots.iter().rev().for_each(|&at| _ = roots.remove(at));
        let unknown = std::mem::take(&mut graph.gaps.unknown);
        let aliased = unknown.iter().filter(|it| !it.folders.is_empty());
        let aliases: Vec<_> = aliased.map(|it| (it.prefix.clone(), it.folders.clone())).collect();
        if !aliases.is_empty() {
            graph = scanner.scan(&Code { aliases, ..Code::at(language, &roots) }, &store, None).ok()?;
        }
        graph.edges.iter().find(|edge| edge.kind != ImportKind::Test)?;
        let exclude: BTreeSet<String> =
            graph.gaps.unread.iter().filter_map(|it| it.exclusion.clone()).collect();
        let has_several = |glob: &String| {
            let parts =
                graph.nodes.iter().filter_map(|node| node.name.strip_prefix(glob.trim_end_matches('*')));
            parts.filter_map(|rest| Some(rest.split_once('/')?.0)).collect::<BTreeSet<_>>().len() > 1
        };
        let (mut between, mut layers) = structure(&graph, language.separator);
        // Only in JavaScript is the glob of some packages a pattern of their nodes.
        between.extend(globs.into_iter().filter(|glob| language.key == "javascript" && has_several(glob)));
        layers.dedup();
        Some(Scanned {
            language,
            roots,
            exclude: exclude.into_iter().collect(),
            unknown,
            modules: graph.nodes.len(),
            has_tests: graph.edges.iter().any(|edge| edge.kind == ImportKind::Test),
            between,
            layers,
            folders: graph.roots,
        })
    };
    let all = |is_alone| {
        let languages = gnd_imports::languages().into_iter();
        languages.filter_map(|language| scanned(language, is_alone)).collect::<Vec<_>>()
    };
    Some(all(false)).filter(|found| !found.is_empty()).unwrap_or_else(|| all(true))
}

type Weights = BTreeMap<(String, String), usize>;

/// The patterns of the graph's parts, and their layers. A part that holds much of the code is split in turn.
fn structure(graph: &Graph, separator: &str) -> (BTreeSet<String>, Vec<Vec<String>>) {
    let mut names: Vec<Vec<&str>> =
        graph.nodes.iter().map(|node| node.name.split(separator).collect()).collect();
    let mut patterns = BTreeSet::new();
    let mut orders = Vec::new();
    for _ in 0..2 {
        let branches =
            |depth: usize| names.iter().filter_map(|name| name.get(..=depth)).collect::<BTreeSet<_>>().len();
        let depth = (0..).find(|&depth| branches(depth) != 1).unwrap_or(0);
        let mut sizes = BTreeMap::<Vec<&str>, usize>::new();
        let own = names.iter().filter(|name| name.get(depth).is_some_and(|part| is_the_products(part)));
        own.for_each(|name| *sizes.entry(name[..=depth].into()).or_default() += 1);
        let weights =
            weights(graph, separator, &sizes.keys().map(|part| part.join(separator)).collect(), depth);
        let Some((largest, &size)) = sizes.iter().max_by_key(|(_, size)| **size) else { break };
        patterns.extend((!weights.is_empty()).then(|| [&largest[..depth], &["*"]].concat().join(separator)));
        let both = [true, false].map(|is_tolerant| layers(&weights, is_tolerant));
        orders.extend(both.into_iter().filter(|it| !it.is_empty()));
        // The modules of one crate commonly use each other.
        if separator == "::" || 2 * size <= sizes.values().sum::<usize>() {
            break;
        }
        names.retain(|name| name.starts_with(largest));
    }
    (patterns, orders)
}

fn is_the_products(part: &str) -> bool {
    !AUXILIARY.contains(&part) && !part.starts_with(['.', '-'])
}

/// How many imports lead from each of `parts` to each other. Their last segment is at `depth`.
fn weights(graph: &Graph, separator: &str, parts: &BTreeSet<String>, depth: usize) -> Weights {
    let part = |name: &str| {
        let end = name.match_indices(separator).nth(depth).map_or(name.len(), |(at, _)| at);
        parts.get(&name[..end]).cloned()
    };
    let edges = graph.edges.iter().filter(|edge| !edge.is_external && edge.kind != ImportKind::Test);
    let ends: BTreeSet<(&str, &str)> = edges.map(|edge| (&*edge.from, &*edge.to)).collect();
    let mut weights = Weights::new();
    for pair in
        ends.into_iter().filter_map(|(from, to)| part(from).zip(part(to))).filter(|(from, to)| from != to)
    {
        *weights.entry(pair).or_default() += 1;
    }
    weights
}

/// Orders the busiest parts so that no imports go up, or few if it `is_tolerant`, and drops those that fit no order.
fn layers(weights: &Weights, is_tolerant: bool) -> Vec<String> {
    let mut traffic = BTreeMap::<&String, usize>::new();
    weights.iter().for_each(|((from, to), count)| {
        [from, to].into_iter().for_each(|part| *traffic.entry(part).or_default() += count)
    });
    let mut order: Vec<&String> = traffic.keys().copied().collect();
    order.sort_by_key(|part| std::cmp::Reverse(traffic[part]));
    order.truncate(MAX_LAYERS);
    let weight = |from: &String, to: &String| weights.get(&(from.clone(), to.clone())).copied().unwrap_or(0);
    let upward = |order: &[&String]| {
        (0..order.len())
            .map(|at| order[..at].iter().map(|above| weight(order[at], above)).sum::<usize>())
            .sum::<usize>()
    };
    while order.len() >= 2 {
        // Moves one part at a time to its best place, for as long as that helps.
        loop {
            let moved = |(from, to): (usize, usize)| {
                let mut moved = order.clone();
                let part = moved.remove(from);
                moved.insert(to, part);
                moved
            };
            let places = (0..order.len()).flat_map(|from| (0..order.len()).map(move |to| (from, to)));
            let Some(better) = places
                .map(moved)
                .min_by_key(|order| upward(order))
                .filter(|best| upward(best) < upward(&order))
            else {
                break;
            };
            order = better;
        }
        let (wrong, right) = (upward(&order), upward(&order.iter().rev().copied().collect::<Vec<_>>()));
        let is_nearly_kept = wrong * 100 <= (wrong + right) * TOLERANCE || wrong == 1 && right > 2;
        if right > 0 && (wrong == 0 || is_tolerant && is_nearly_kept) {
            return order.into_iter().cloned().collect();
        }
        let without = |at: usize| [&order[..at], &order[at + 1..]].concat();
        order = (0..order.len()).map(without).min_by_key(|order| upward(order)).unwrap_or_default();
    }
    Vec::new()
}
