//! `gnd why`: the shortest chains from one pattern to another.

use gnd_core::words::counted;
use gnd_report::Report;

use super::{Link, NamedGraph, chosen};
use crate::job::{Job, Parsed};
use crate::rule_file::loaded::Loaded;

pub(crate) struct Question {
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) facts: Option<String>,
    /// How many chains to show.
    pub(crate) limit: usize,
}

pub(crate) struct Chains {
    pub(crate) lines: Vec<String>,
    /// 1 if there is none, and 4 if one may lie in what could not be read.
    pub(crate) exit_code: u8,
}

/// For each node, how many edges it is from a target, and how many chains are that short.
struct Distances {
    steps: Vec<Option<usize>>,
    chains: Vec<u64>,
}

impl Distances {
    fn new(graph: &NamedGraph, links: &[&Link], is_target: &[bool]) -> Self {
        let mut predecessors = vec![Vec::new(); graph.nodes.len()];
        links.iter().for_each(|link| predecessors[link.ends[1]].push(link.ends[0]));
        let mut steps = Vec::from_iter(is_target.iter().map(|&is_target| is_target.then_some(0)));
        let mut chains = Vec::from_iter(is_target.iter().map(|&is_target| u64::from(is_target)));
        let mut queue =
            std::collections::VecDeque::from_iter((0..steps.len()).filter(|&node| is_target[node]));
        while let Some(node) = queue.pop_front() {
            let further = steps[node].map(|count| count + 1);
            for &before in &predecessors[node] {
                if steps[before].is_none() {
                    steps[before] = further;
                    queue.push_back(before);
                }
                if steps[before] == further {
                    chains[before] = chains[before].saturating_add(chains[node]);
                }
            }
        }
        Self { steps, chains }
    }

    /// The first `limit` of the shortest chains that start with one of `first`.
    fn listed<'g>(&self, first: &[&'g Link], links: &[&'g Link], limit: usize) -> Vec<Vec<&'g Link>> {
        let mut onward = vec![Vec::new(); self.steps.len()];
        for &link in
            links.iter().filter(|link| self.steps[link.ends[0]] == self.steps[link.ends[1]].map(|it| it + 1))
        {
            onward[link.ends[0]].push(link);
        }
        let mut found = Vec::new();
        let mut chain = Vec::new();
        let mut pending = Vec::from_iter(first.iter().rev().map(|&link| (0, link)));
        while let Some((depth, link)) = pending.pop().filter(|_| found.len() < limit) {
            chain.truncate(depth);
            chain.push(link);
            match self.steps[link.ends[1]] {
                Some(0) => found.push(chain.clone()),
                _ => pending.extend(onward[link.ends[1]].iter().rev().map(|&next| (depth + 1, next))),
            }
        }
        found
    }
}

impl Chains {
    pub(crate) fn new(job: &Job, question: &Question, report: &mut Report) -> Option<Self> {
        let loaded = Loaded::new(job, Parsed::new(job), report)?;
        let graph = NamedGraph::read(&loaded, chosen(&loaded, question.facts.as_deref(), report)?, report)?;
        let Question { from, to, limit, .. } = question;
        let [sources, targets] = [from, to].map(|text| graph.matching(text, &loaded, report));
        let [mut is_source, mut is_target] =
            [sources?, targets?].map(|merged| Vec::from_iter(merged.iter().map(Option::is_some)));
        // Where one pattern holds the other, the question is about the rest of it.
        let holds = |outer: &[bool], inner: &[bool]| {
            outer != inner && outer.iter().zip(inner).all(|(outer, inner)| outer >= inner)
        };
        if holds(&is_source, &is_target) {
            is_source.iter_mut().zip(&is_target).for_each(|(own, other)| *own &= !other);
        } else if holds(&is_target, &is_source) {
            is_target.iter_mut().zip(&is_source).for_each(|(own, other)| *own &= !other);
        }
        let mut links = Vec::from_iter(&graph.links);
        links.sort_by_key(|link| (link.ends.map(|end| &graph.nodes[end]), !link.kind.is_empty()));
        links.dedup_by_key(|link| link.ends);
        let distances = Distances::new(&graph, &links, &is_target);
        let mut first = Vec::from_iter(links.iter().copied().filter(|link| is_source[link.ends[0]]));
        let Some(rest) = first.iter().filter_map(|link| distances.steps[link.ends[1]]).min() else {
            let doubt = graph.gap.as_ref().map(|why| format!(", but one may have been missed, since {why}"));
            let exit_code = if doubt.is_some() { 4 } else { 1 };
            return Some(Self {
                lines: vec![format!("no chain leads from {from} to {to}{}", doubt.unwrap_or_default())],
                exit_code,
            });
        };
        first.retain(|link| distances.steps[link.ends[1]] == Some(rest));
        let count =
            first.iter().fold(0u64, |sum, link| sum.saturating_add(distances.chains[link.ends[1]])) as usize;
        let (edge, verb) = if graph.separator.is_some() {
            (["import", "imports"], "imports")
        } else {
            (["edge", "edges"], "->")
        };
        let length = counted(rest + 1, edge[0], edge[1]);
        let mut lines =
            vec![format!("{from} reaches {to} in {length}, by {}", counted(count, "chain", "chains"))];
        for chain in distances.listed(&first, &links, *limit) {
            lines.push(String::new());
            let width = chain.iter().map(|link| link.place.chars().count()).max().unwrap_or(0);
            lines.extend(chain.iter().map(|Link { ends: [start, end], place, kind }| {
                let kind = if kind.is_empty() { String::new() } else { format!(" ({kind})") };
                format!("  {place:width$}  {} {verb} {}{kind}", graph.nodes[*start], graph.nodes[*end])
            }));
        }
        if count > *limit {
            lines.extend([String::new(), format!("{} more are as short; --limit shows them", count - limit)]);
        }
        Some(Self { lines, exit_code: 0 })
    }
}
