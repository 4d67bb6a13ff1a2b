//! Finds the source code under a folder, and the layers that it keeps already.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gnd_core::Limits;
use gnd_core::words::{listed, quoted};
use gnd_facts::{Code, Language};
use gnd_imports::{Graph, ImportKind, ModuleNode, Scanner, Unknown};
use gnd_sources::store::Store;

use super::roots::{AUXILIARY, Roots};

const MAX_LAYERS: usize = 12;

pub(super) struct Scanned {
    pub(super) language: &'static Language,
    /// As they are written, and with their globs spelt out.
    pub(super) roots: Vec<String>,
    pub(super) folders: Vec<String>,
    /// What a configuration leaves out, and what leaves out the files that do not parse.
    pub(super) exclude: Vec<String>,
    pub(super) unparsed: Vec<String>,
    /// The imports that no configuration explains.
    pub(super) unknown: Vec<Unknown>,
    pub(super) modules: usize,
    pub(super) has_tests: bool,
    /// The patterns of its parts, and those of the packages of a workspace.
    pub(super) between: BTreeSet<String>,
    /// Each from the top down.
    pub(super) layers: Vec<Vec<String>>,
}

impl Scanned {
    /// Without `between` and `layers`.
    pub(super) fn new(
        folder: &Path,
        limits: &Limits,
        language: &'static Language,
        mut roots: Vec<String>,
        exclude: Vec<String>,
    ) -> Option<(Self, Graph)> {
        let store = Store::Folder(folder.into());
        let scanner = Scanner::new(folder, *limits, false);
        let code = |roots: &[String]| Code::at(language, roots).without(&exclude);
        let mut graph = scanner.scan(&code(&roots), &store, None).ok()?;
        graph.empty_roots.iter().rev().for_each(|&at| _ = roots.remove(at));
        let unknown = std::mem::take(&mut graph.gaps.unknown);
        let aliased = unknown.iter().filter(|it| !it.folders.is_empty());
        let aliases: Vec<_> = aliased.map(|it| (it.prefix.clone(), it.folders.clone())).collect();
        if !aliases.is_empty() {
            graph = scanner.scan(&Code { aliases, ..code(&roots) }, &store, None).ok()?;
        }
        let unparsed: BTreeSet<String> =
            graph.gaps.unread.iter().filter_map(|it| it.exclusion.clone()).collect();
        let scanned = Self {
            language,
            roots,
            exclude,
            unparsed: unparsed.into_iter().collect(),
            unknown,
            modules: graph.nodes.len(),
            has_tests: graph.edges.iter().any(|edge| edge.kind == ImportKind::Test),
            between: BTreeSet::new(),
            layers: Vec::new(),
            folders: graph.roots.clone(),
        };
        Some((scanned, graph))
    }

    /// Says which code is left out since it does not parse, if any is.
    pub(super) fn unread(&self) -> Option<String> {
        let globs = listed(self.unparsed.iter().map(|glob| quoted(glob)), "and");
        (!globs.is_empty())
            .then(|| format!("skipped {globs}: gnd cannot read that code, so no rule sees its imports"))
    }
}

pub(super) fn survey(folder: &Path, limits: &Limits) -> Vec<Scanned> {
    let scanned = |language: &'static Language, is_alone| {
        let Roots { paths, globs } = Roots::find(folder, language, is_alone);
        let (scanned, graph) = Scanned::new(folder, limits, language, paths, Vec::new())?;
        graph.edges.iter().find(|edge| edge.kind != ImportKind::Test)?;
        let has_several = |glob: &String| {
            let parts =
                graph.nodes.iter().filter_map(|node| node.name.strip_prefix(glob.trim_end_matches('*')));
            parts.filter_map(|rest| Some(rest.split_once('/')?.0)).collect::<BTreeSet<_>>().len() > 1
        };
        let (mut between, layers) = structure(&graph, language.separator);
        // Only in JavaScript is the glob of some packages a pattern of their nodes.
        between.extend(globs.into_iter().filter(|glob| language.key == "javascript" && has_several(glob)));
        Some(Scanned { between, layers, ..scanned })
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
    let importers = |is_a_test: bool| -> BTreeSet<&str> {
        graph
            .edges
            .iter()
            .filter(|edge| (edge.kind == ImportKind::Test) == is_a_test)
            .map(|edge| &*edge.from)
            .collect()
    };
    let of_tests = &importers(true) - &importers(false);
    let is_only_tested = |node: &ModuleNode| separator == "." && of_tests.contains(&*node.name);
    let mut names: Vec<Vec<&str>> = graph
        .nodes
        .iter()
        .filter(|node| !is_only_tested(node))
        .map(|node| short(graph, &node.name).split(separator).collect())
        .collect();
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
        orders.extend(Some(chain(&order(&weights), &weights)).filter(|it| it.len() > 1));
        // The modules of one crate commonly use each other.
        if separator == "::" || 2 * size <= sizes.values().sum::<usize>() {
            break;
        }
        names.retain(|name| name.starts_with(largest));
    }
    (patterns, orders)
}

/// A package of Go is known best by its folder.
fn short<'g>(graph: &'g Graph, name: &'g str) -> &'g str {
    let by_folder = graph
        .vocabulary
        .spellings
        .get(name)
        .filter(|_| graph.nodes.first().is_some_and(|it| it.first_file.is_some()));
    by_folder.and_then(|spellings| spellings.first()).map_or(name, String::as_str)
}

/// The longest run of `order` in which each part uses the next. Any other would order parts that have nothing to do with each other.
fn chain(order: &[String], weights: &Weights) -> Vec<String> {
    let mut ending_at: Vec<(Vec<String>, usize)> = Vec::new();
    for part in order {
        let prolonged = ending_at.iter().filter_map(|(chain, weight)| {
            Some((chain, weight + weights.get(&(chain.last()?.clone(), part.clone()))?))
        });
        let (above, weight) = prolonged
            .max_by_key(|(chain, weight)| (chain.len(), *weight))
            .map_or((&[][..], 0), |(chain, weight)| (chain, weight));
        ending_at.push(([above, std::slice::from_ref(part)].concat(), weight));
    }
    ending_at.into_iter().max_by_key(|(chain, weight)| (chain.len(), *weight)).unwrap_or_default().0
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
    let ends: BTreeSet<(&str, &str)> =
        edges.map(|edge| (short(graph, &edge.from), short(graph, &edge.to))).collect();
    let mut weights = Weights::new();
    for pair in
        ends.into_iter().filter_map(|(from, to)| part(from).zip(part(to))).filter(|(from, to)| from != to)
    {
        *weights.entry(pair).or_default() += 1;
    }
    weights
}

/// Orders the busiest parts so that no imports go up, and drops those that fit no order.
fn order(weights: &Weights) -> Vec<String> {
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
        if upward(&order) == 0 {
            return order.into_iter().cloned().collect();
        }
        let without = |at: usize| [&order[..at], &order[at + 1..]].concat();
        order = (0..order.len()).map(without).min_by_key(|order| upward(order)).unwrap_or_default();
    }
    Vec::new()
}
