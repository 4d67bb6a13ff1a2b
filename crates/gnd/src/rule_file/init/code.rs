//! Finds the source code under a folder, and the layers that it nearly keeps already.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gnd_core::{Limits, Span};
use gnd_imports::{Graph, Kind, Scanner};
use gnd_rules::rule_file::{Code, Language};
use gnd_sources::store::Store;

/// Packages of these names are about the product, not part of it.
const AUXILIARY: [&str; 8] = ["tests", "test", "docs", "doc", "examples", "scripts", "benchmarks", "tools"];
const MAX_LAYERS: usize = 12;
/// The share of the imports between layers, in percent, that may go the wrong way.
const TOLERANCE: usize = 5;

pub(super) struct Scanned {
    pub(super) language: Language,
    pub(super) roots: Vec<String>,
    /// The files that do not parse.
    pub(super) exclude: Vec<String>,
    pub(super) modules: usize,
    pub(super) has_tests: bool,
    /// The pattern of its parts, if it has several.
    pub(super) between: Option<String>,
    /// From the top down. Empty if there are none.
    pub(super) layers: Vec<String>,
}

pub(super) fn survey(folder: &Path, limits: &Limits) -> Vec<Scanned> {
    let (store, scanner) = (Store::Folder(folder.into()), Scanner::new(folder, *limits));
    let scanned = |language| {
        let mut roots = roots(folder, language);
        let scan = |roots: &[String]| {
            let roots = roots.iter().map(|root| (root.clone(), Span::default())).collect();
            scanner.scan(&Code { language, roots, exclude: Default::default() }, &store).ok()
        };
        scan(&roots)?.empty_roots.into_iter().rev().for_each(|at| _ = roots.remove(at));
        let graph = scan(&roots).filter(|graph| graph.edges.iter().any(|edge| edge.kind != Kind::Test))?;
        let exclude: Vec<String> = graph.unparsed.iter().map(|(path, _)| path.clone()).collect();
        let (between, weights) = parts(&graph, language.separator());
        let has_tests = graph.edges.iter().any(|edge| edge.kind == Kind::Test);
        Some(Scanned {
            language,
            roots,
            modules: graph.nodes.len(),
            exclude,
            has_tests,
            between,
            layers: layers(&weights),
        })
    };
    [Language::Python, Language::JavaScript, Language::Rust].into_iter().filter_map(scanned).collect()
}

fn roots(folder: &Path, language: Language) -> Vec<String> {
    let marker = ["__init__.py", "package.json", "Cargo.toml"][language as usize];
    let mut walk = ignore::WalkBuilder::new(folder);
    let is_own = |entry: &ignore::DirEntry| {
        !AUXILIARY.iter().chain(&super::survey::FOREIGN).any(|name| entry.file_name() == *name)
    };
    walk.require_git(false).parents(false).git_global(false).max_depth(Some(4)).filter_entry(is_own);
    let marked = walk.build().flatten().filter(|entry| entry.file_name() == marker);
    let found: BTreeSet<String> =
        marked.filter_map(|entry| super::survey::portable(entry.path().parent()?, folder)).collect();
    let holds = |outer: &str, inner: &str| {
        outer != inner && (outer.is_empty() || inner.starts_with(&format!("{outer}/")))
    };
    // A JavaScript workspace is scanned by its members, so that its own scripts stay out.
    let is_kept = |own: &&String| match language {
        Language::JavaScript => {
            !found.iter().any(|inner| holds(own, inner)) || folder.join(own).join("src").is_dir()
        }
        _ => !found.iter().any(|outer| holds(outer, own)),
    };
    let source = |own: &String| {
        let inside = ["src", "lib"]
            .into_iter()
            .find(|name| language == Language::JavaScript && folder.join(own).join(name).is_dir());
        match [own.as_str(), inside.unwrap_or_default()].join("/").trim_matches('/') {
            "" => ".".to_owned(),
            path => path.to_owned(),
        }
    };
    found.iter().filter(is_kept).map(source).collect()
}

type Weights = BTreeMap<(String, String), usize>;

/// Splits the modules where their names first differ. Returns the pattern of those parts, and the imports between them.
fn parts(graph: &Graph, separator: &str) -> (Option<String>, Weights) {
    let names: Vec<Vec<&str>> = graph.nodes.iter().map(|node| node.name.split(separator).collect()).collect();
    let branches =
        |depth: usize| names.iter().filter_map(|name| name.get(..=depth)).collect::<BTreeSet<_>>().len();
    let depth = (0..).find(|&depth| branches(depth) != 1).unwrap_or(0);
    let part = |name: &str| {
        name.split(separator).collect::<Vec<_>>().get(..=depth).map(|segments| segments.join(separator))
    };
    let (mut weights, mut seen) = (Weights::new(), BTreeSet::new());
    let edges = graph
        .edges
        .iter()
        .filter(|edge| !edge.is_external && edge.kind != Kind::Test && seen.insert((&edge.from, &edge.to)));
    for pair in edges.filter_map(|edge| part(&edge.from).zip(part(&edge.to))).filter(|(from, to)| from != to)
    {
        *weights.entry(pair).or_default() += 1;
    }
    let pattern = names
        .iter()
        .find(|name| name.len() > depth)
        .map(|name| [&name[..depth], &["*"]].concat().join(separator));
    (pattern.filter(|_| !weights.is_empty()), weights)
}

/// Orders the busiest parts so that few imports go up, and drops those that fit no order.
fn layers(weights: &Weights) -> Vec<String> {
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
        if right > 0 && (wrong * 100 <= (wrong + right) * TOLERANCE || wrong == 1 && right > 2) {
            return order.into_iter().cloned().collect();
        }
        let without = |at: usize| [&order[..at], &order[at + 1..]].concat();
        order = (0..order.len()).map(without).min_by_key(|order| upward(order)).unwrap_or_default();
    }
    Vec::new()
}
