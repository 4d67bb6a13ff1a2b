//! `gnd graph`: the edges as Mermaid or DOT, with those that break a rule marked.

use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;
use foldhash::HashMap;
use gnd_core::words::printable;
use gnd_core::{Diagnostic, ErrorCode, Place, Pool};
use gnd_engine::{Offenders, RowShape, Status};
use gnd_facts::FactsSpec;
use gnd_report::{Judgement, Report};
use gnd_rules::rule_file::RuleChoice;

use super::{NamedGraph, chosen};
use crate::job::{Job, Parsed};
use crate::rule_file::loaded::Loaded;

/// By default Mermaid draws no more.
const MERMAID_EDGES: usize = 500;
const RED: &str = "#d1242f";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum DrawingFormat {
    Mermaid,
    Dot,
}

/// What is to be drawn.
pub(crate) struct Sketch {
    pub(crate) facts: Option<String>,
    pub(crate) between: Vec<String>,
    pub(crate) has_externals: bool,
    pub(crate) format: DrawingFormat,
}

/// The names of the rules that something breaks.
type Broken = BTreeSet<String>;

#[derive(Default)]
pub(crate) struct Drawing {
    nodes: BTreeMap<String, Broken>,
    /// Each with the pairs of nodes that it stands for.
    arrows: BTreeMap<[String; 2], (BTreeSet<[usize; 2]>, Broken)>,
}

/// What the rules on a graph have found, by the positions of links and of nodes.
#[derive(Default)]
struct Marks {
    links: HashMap<usize, Broken>,
    nodes: HashMap<usize, Broken>,
}

impl Marks {
    fn new(loaded: &Loaded<'_>, spec: &FactsSpec, graph: &NamedGraph, report: &mut Report) -> Option<Self> {
        let own = loaded.file.rules.iter().filter(|rule| rule.facts == spec.id);
        let select = Vec::from_iter(own.map(|rule| format!("rule:{}", rule.name)));
        if select.is_empty() {
            return Some(Self::default());
        }
        let job = Job { choice: RuleChoice { select, exclude: Vec::new() }, ..loaded.job.clone() };
        // Reading the graph has given the warnings already.
        let mut aside = job.report();
        let judged = Loaded::new(&job, Parsed::new(&job), &mut aside)
            .and_then(|it| crate::suite::check(&it, Pool::default(), &mut aside));
        let judgement = report.issues.take(judged.ok_or(aside.issues))?;
        for verdict in judgement.verdicts.iter().filter(|it| !it.finding.is_judged()) {
            let message = format!(
                "the rule `{}` was not judged, so nothing is marked for it",
                verdict.rule.id.as_deref().unwrap_or_default()
            );
            report.issues.extend(
                loaded.placed([Diagnostic::warning(ErrorCode::RulesPattern, verdict.rule.span, message)
                    .help("`gnd check` says why")]),
            );
        }
        Some(Self::of(&judgement, graph))
    }

    fn of(judgement: &Judgement, graph: &NamedGraph) -> Self {
        let positions: HashMap<&str, usize> = graph.nodes.iter().map(String::as_str).zip(0..).collect();
        let mut by_ends = HashMap::<[usize; 2], Vec<usize>>::default();
        let mut by_place = HashMap::<&str, Vec<usize>>::default();
        for (at, link) in graph.links.iter().enumerate() {
            by_ends.entry(link.ends).or_default().push(at);
            by_place.entry(&link.place).or_default().push(at);
        }
        let node = |part: &Offenders, row: usize, column: usize| {
            positions.get(&*judgement.pool.spelling(part.rows.cell(row, column))).copied()
        };
        let links = |part: &Offenders, row: usize| -> Option<Vec<usize>> {
            if matches!(part.layout.shape, RowShape::List(2) | RowShape::LoopEdge) {
                return by_ends.get(&[node(part, row, 0)?, node(part, row, 1)?]).cloned();
            }
            let place = Place::from_value(part.rows.cell(row, part.layout.place?))?;
            let mut links =
                by_place.get(&*format!("{}:{}", judgement.files[place.file], place.line))?.clone();
            // One line may import several things.
            let target = part.layout.shape.names().iter().position(|name| name == "to");
            links.retain(|&link| {
                target.is_none_or(|column| node(part, row, column) == Some(graph.links[link].ends[1]))
            });
            Some(links)
        };
        let mut marks = Self::default();
        for verdict in judgement.verdicts.iter().filter(|it| it.finding.status == Status::Broken) {
            for (part, row) in
                verdict.finding.listed().flat_map(|part| (0..part.rows.len()).map(move |row| (part, row)))
            {
                let (marked, found) = match part.layout.shape {
                    RowShape::Single => (&mut marks.nodes, Vec::from_iter(node(part, row, 0))),
                    _ => (&mut marks.links, links(part, row).unwrap_or_default()),
                };
                found
                    .into_iter()
                    .for_each(|at| marked.entry(at).or_default().extend(verdict.rule.id.clone()));
            }
        }
        marks
    }
}

impl Drawing {
    pub(crate) fn new(job: &Job, sketch: &Sketch, report: &mut Report) -> Option<Self> {
        let loaded = Loaded::new(job, Parsed::new(job), report)?;
        let spec = chosen(&loaded, sketch.facts.as_deref(), report)?;
        let graph = NamedGraph::read(&loaded, spec, report)?;
        let merged = sketch
            .between
            .iter()
            .map(|text| graph.matching(text, &loaded, report))
            .collect::<Option<Vec<_>>>()?;
        let shown = |node: usize| match &merged[..] {
            _ if !graph.is_inside[node] && !sketch.has_externals => None,
            [] => Some(graph.nodes[node].as_str()),
            merged => merged.iter().filter_map(|names| names[node]).max_by_key(|name| name.len()),
        };
        let marks = Marks::new(&loaded, spec, &graph, report)?;
        let mut drawing = Self::default();
        for node in 0..graph.nodes.len() {
            let broken = marks.nodes.get(&node);
            // What offends is drawn even if no pattern matches it.
            if let Some(name) = shown(node).or(broken.map(|_| graph.nodes[node].as_str())) {
                drawing.nodes.entry(name.into()).or_default().extend(broken.into_iter().flatten().cloned());
            }
        }
        for (at, link) in graph.links.iter().enumerate() {
            let broken = marks.links.get(&at);
            let [Some(from), Some(to)] =
                link.ends.map(|end| shown(end).or(broken.map(|_| graph.nodes[end].as_str())))
            else {
                continue;
            };
            if from != to || broken.is_some() || merged.is_empty() {
                [from, to].into_iter().for_each(|name| _ = drawing.nodes.entry(name.into()).or_default());
                let (pairs, rules) = drawing.arrows.entry([from.into(), to.into()]).or_default();
                pairs.insert(link.ends);
                rules.extend(broken.into_iter().flatten().cloned());
            }
        }
        if sketch.format == DrawingFormat::Mermaid && drawing.arrows.len() > MERMAID_EDGES {
            let message = format!(
                "this has {} arrows, and by default Mermaid draws at most {MERMAID_EDGES}",
                drawing.arrows.len()
            );
            let warning = Diagnostic::warning(ErrorCode::InputTooLarge, None, message);
            report
                .issues
                .extend(loaded.placed([warning.help("merge nodes with --between, or use --format dot")]));
        }
        Some(drawing)
    }

    pub(crate) fn lines(&self, format: DrawingFormat) -> Vec<String> {
        let ids: HashMap<&String, usize> = self.nodes.keys().zip(0..).collect();
        let breaks = |rules: &Broken| {
            (!rules.is_empty())
                .then(|| format!("breaks {}", Vec::from_iter(rules.iter().cloned()).join(", ")))
        };
        let nodes = self.nodes.iter().map(|(name, rules)| {
            (
                ids[name],
                breaks(rules).map_or(name.clone(), |words| format!("{name} ({words})")),
                !rules.is_empty(),
            )
        });
        let arrows = self.arrows.iter().map(|([from, to], (pairs, rules))| {
            let count = (pairs.len() > 1).then(|| pairs.len().to_string());
            (
                [ids[from], ids[to]],
                Vec::from_iter(count.into_iter().chain(breaks(rules))).join(", "),
                !rules.is_empty(),
            )
        });
        match format {
            DrawingFormat::Mermaid => mermaid(nodes, arrows),
            DrawingFormat::Dot => dot(nodes, arrows),
        }
    }
}

/// Each node and arrow has its numbers, its label, and whether it offends.
fn mermaid(
    nodes: impl Iterator<Item = (usize, String, bool)>,
    arrows: impl Iterator<Item = ([usize; 2], String, bool)>,
) -> Vec<String> {
    // Mermaid reads HTML and Markdown in a label, unless those are written as entities.
    let text = |label: &str| {
        let label = printable(label);
        let is_emphasis =
            label.contains("__") || label.starts_with('_') || label.contains("/_") || label.contains("._");
        let is_plain = |c: char| {
            !c.is_ascii() || c.is_alphanumeric() || " .,/@-:()".contains(c) || c == '_' && !is_emphasis
        };
        label
            .chars()
            .map(|c| if is_plain(c) { c.into() } else { format!("#{};", u32::from(c)) })
            .collect::<String>()
    };
    let mut lines = vec!["flowchart LR".to_owned()];
    let mut styles = Vec::new();
    for (id, label, offends) in nodes {
        lines.push(format!("  n{id}[\"{}\"]", text(&label)));
        styles.extend(offends.then(|| format!("  style n{id} stroke:{RED},stroke-width:3px")));
    }
    for (at, ([from, to], label, offends)) in arrows.enumerate() {
        let label = if label.is_empty() { label } else { format!("|\"{}\"|", text(&label)) };
        lines.push(format!("  n{from} {}{label} n{to}", if offends { "==>" } else { "-->" }));
        styles.extend(offends.then(|| format!("  linkStyle {at} stroke:{RED},color:{RED}")));
    }
    [lines, styles].concat()
}

fn dot(
    nodes: impl Iterator<Item = (usize, String, bool)>,
    arrows: impl Iterator<Item = ([usize; 2], String, bool)>,
) -> Vec<String> {
    let text = |label: &str| {
        format!("\"{}\"", printable(label).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
    };
    let style = |offends: bool| if offends { ", color=red, fontcolor=red, penwidth=2" } else { "" };
    let mut lines = vec!["digraph {".to_owned(), "  rankdir=LR;".into(), "  node [shape=box];".into()];
    lines.extend(
        nodes.map(|(id, label, offends)| format!("  n{id} [label={}{}];", text(&label), style(offends))),
    );
    lines.extend(arrows.map(|([from, to], label, offends)| match label.is_empty() {
        true => format!("  n{from} -> n{to};"),
        false => format!("  n{from} -> n{to} [label={}{}];", text(&label), style(offends)),
    }));
    lines.push("}".into());
    lines
}
