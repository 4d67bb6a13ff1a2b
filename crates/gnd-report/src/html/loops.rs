//! Draws loops. Nodes stand on a ring with their names outside it, so no name can cover another at any size.

use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use gnd_core::words::counted;
use gnd_core::{Table, Value};
use gnd_engine::{Cause, Novelty, Offenders, loop_groups, loop_through};

use super::markup::{Escaped, label, label_width};
use crate::{Judgement, Verdict, message};

const MAX_CULPRITS: usize = 2;
const MAX_GROUPS: usize = 100;
/// Of a larger group, one loop is drawn.
const MAX_NODES: usize = 300;
const MAX_EDGES: usize = 3000;
/// Of a longer loop, the start is drawn.
const MAX_LOOP_NODES: usize = 24;
/// Above this many nodes they stand close together.
const ROOMY_NODES: usize = 24;

/// The later is drawn over the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EdgeMark {
    Standing,
    DrawnIn,
    /// Or, where nothing is known to be to blame, any edge that is not standing.
    Added,
}

/// The loop edges of one verdict.
struct LoopEdges<'a> {
    judgement: &'a Judgement,
    ends: Table,
    marks: Vec<EdgeMark>,
    /// Where nodes were merged, several rows are one edge, with the gravest of their marks.
    merged: HashMap<[Value; 2], EdgeMark>,
    /// What its marks mean. Without a baseline there is only one.
    legend: &'static str,
}

impl<'a> LoopEdges<'a> {
    /// `None` if there are none, or if redaction has hidden which nodes they join.
    fn new(verdict: &'a Verdict, judgement: &'a Judgement) -> Option<Self> {
        let is_loops = |(_, part): &(usize, &Offenders)| part.layout.loop_ends.is_some();
        let part = verdict.finding.listed().enumerate().find(is_loops)?;
        let ends = part.1.rows.project(part.1.layout.loop_ends?);
        let blamed: HashSet<usize> = verdict.blame.culprits.iter().map(|culprit| culprit.row).collect();
        let mark = |at| match verdict.row(judgement, part, at).novelty {
            Some(Novelty::Standing) => EdgeMark::Standing,
            _ if blamed.is_empty() || blamed.contains(&at) => EdgeMark::Added,
            _ => EdgeMark::DrawnIn,
        };
        let legend = match (verdict.novelty(), blamed.is_empty()) {
            (None, _) => "",
            (_, true) => r#"<span class="added">new</span><span class="standing">known</span>"#,
            (_, false) => {
                r#"<span class="added">added</span><span class="new">drawn into the loop</span><span class="standing">known</span>"#
            }
        };
        let mut edges = Self {
            judgement,
            legend,
            marks: (0..ends.len()).map(mark).collect(),
            ends,
            merged: HashMap::default(),
        };
        for (at, &mark) in edges.marks.iter().enumerate() {
            let known = edges.merged.entry([0, 1].map(|end| edges.ends.cell(at, end))).or_insert(mark);
            *known = mark.max(*known);
        }
        (!edges.ends.columns().iter().any(|column| column.contains(&Value::OPAQUE))).then_some(edges)
    }

    /// `cycle` has its first node at both ends.
    fn one_loop(&self, cycle: &[Value], caption: &str, out: &mut dyn Write) -> io::Result<()> {
        let mut nodes = cycle[1..].to_vec();
        nodes.rotate_right(1);
        if nodes.len() > MAX_LOOP_NODES {
            nodes.splice(MAX_LOOP_NODES - 1.., [Value::ELLIPSIS]);
        }
        let edge = |at: usize| {
            let ends = [at, (at + 1) % nodes.len()];
            (self.merged.get(&ends.map(|end| nodes[end])).copied().unwrap_or(EdgeMark::Standing), ends)
        };
        self.aggregate(&nodes, (0..nodes.len()).map(edge).collect(), caption, out)
    }

    fn aggregate(
        &self,
        nodes: &[Value],
        mut edges: Vec<(EdgeMark, [usize; 2])>,
        caption: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let pool = &self.judgement.pool;
        let names: Vec<String> = nodes.iter().map(|&node| message::shown(node, pool)).collect();
        let shared = shared_start(&names);
        let labels: Vec<String> = names.iter().map(|name| label(&name[shared.len()..])).collect();
        let ring = Circle::new(&labels);
        let (width, height, density) = (ring.width, ring.height, if ring.is_dense { " dense" } else { "" });
        let caption = Escaped(caption);
        let legend = self.legend;
        write!(
            out,
            r#"<figure class="loop{density}"><p class="legend">{legend}</p><svg role="img" aria-label="{caption}" width="{width:.0}" viewBox="0 0 {width:.0} {height:.0}">"#
        )?;
        edges.sort_unstable();
        for (mark, [from, to]) in edges {
            let (class, path) = (["standing", "new", "added"][mark as usize], ring.path(from, to));
            let title = format!("{} → {}", Escaped(&labels[from]), Escaped(&labels[to]));
            write!(
                out,
                r#"<g class="edge {class}" data-from="{from}" data-to="{to}"><title>{title}</title><path d="{path}"/></g>"#
            )?;
        }
        for (at, (&(x, y), name)) in ring.points.iter().zip(&names).enumerate() {
            let (side, text_x) =
                if at < nodes.len().div_ceil(2) { ("right", x + 10.0) } else { ("left", x - 10.0) };
            let (name, label) = (Escaped(name), Escaped(&labels[at]));
            write!(
                out,
                r#"<g class="node {side}" data-node="{at}"><title>{name}</title><circle cx="{x:.0}" cy="{y:.0}" r="3.5"/><text x="{text_x:.0}" y="{y:.0}">{label}</text></g>"#
            )?;
        }
        let start = || format!(" Names start with <code>{}</code>", Escaped(shared));
        let within = if shared.is_empty() { String::new() } else { start() };
        writeln!(out, "</svg><figcaption>{caption}{within}</figcaption></figure>")
    }
}

/// The whole segments that all the names start with.
fn shared_start(names: &[String]) -> &str {
    let starts = names[0].match_indices(['.', '/', ':']).map(|(at, _)| &names[0][..=at]);
    let is_shared =
        |start: &&str| names.iter().all(|name| name.len() > start.len() && name.starts_with(start));
    let is_a_name = names.len() > 1 && names[0].starts_with(char::is_alphabetic);
    starts.take_while(is_shared).last().filter(|_| is_a_name).unwrap_or_default()
}

/// The first half of the nodes go down the right side at even steps, and the rest up the left.
struct Circle {
    points: Vec<(f64, f64)>,
    centre: (f64, f64),
    width: f64,
    height: f64,
    is_dense: bool,
}

impl Circle {
    fn new(labels: &[String]) -> Self {
        let is_dense = labels.len() > ROOMY_NODES;
        let (right, left) = labels.split_at(labels.len().div_ceil(2));
        let height = (right.len() as f64 * if is_dense { 14.0 } else { 40.0 }).max(64.0);
        let radius = (height * 0.42).clamp(44.0, 270.0);
        let room = |side: &[String]| side.iter().map(|it| label_width(it)).fold(0.0, f64::max) + 14.0;
        let centre = (room(left) + radius, height / 2.0 + 4.0);
        let side = |count: usize, sign: f64| {
            (0..count).map(move |at| {
                let down = (2 * at + 1) as f64 / count as f64 - 1.0;
                let across = centre.0 + sign * radius * (1.0 - 0.9 * down * down).sqrt();
                (across, centre.1 + sign * down * height / 2.0)
            })
        };
        let points = side(right.len(), 1.0).chain(side(left.len(), -1.0)).collect();
        Self { points, centre, width: centre.0 + radius + room(right), height: height + 8.0, is_dense }
    }

    /// Bends to its own left, so that an edge and its reverse lie apart.
    fn path(&self, from: usize, to: usize) -> String {
        let ((x1, y1), (x2, y2)) = (self.points[from], self.points[to]);
        if from == to {
            let out = if x1 > self.centre.0 { -44.0 } else { 44.0 };
            return format!("M{x1:.0} {y1:.0}c{out} -26 {out} 26 {:.0} 3", out / 9.0);
        }
        let (length, middle) = ((x2 - x1).hypot(y2 - y1), ((x1 + x2) / 2.0, (y1 + y2) / 2.0));
        let (pull, bend) = if self.is_dense { ((length / 400.0).clamp(0.12, 0.7), 8.0) } else { (0.0, 14.0) };
        let x = middle.0 + (self.centre.0 - middle.0) * pull + (y2 - y1) / length * bend;
        let y = middle.1 + (self.centre.1 - middle.1) * pull - (x2 - x1) / length * bend;
        // The arrow stops short of the node's dot.
        let short = 5.0 / (x2 - x).hypot(y2 - y).max(5.0);
        format!("M{x1:.0} {y1:.0}Q{x:.0} {y:.0} {:.0} {:.0}", x2 + (x - x2) * short, y2 + (y - y2) * short)
    }
}

/// The shortest loops through the edges that are most to blame.
pub(super) fn draw_culprits(verdict: &Verdict, judgement: &Judgement, out: &mut dyn Write) -> io::Result<()> {
    let Some(edges) = verdict.blame.culprits.first().and_then(|_| LoopEdges::new(verdict, judgement)) else {
        return Ok(());
    };
    writeln!(out, r#"<div class="drawings">"#)?;
    for row in verdict.fresh_rows(judgement).take(MAX_CULPRITS) {
        let Some(Cause::Loop { freed, cycle }) = row.culprit.map(|culprit| &culprit.cause) else { continue };
        if cycle.is_empty() {
            continue;
        }
        let freed = freed.filter(|&freed| freed > 1);
        let weight =
            freed.map(|freed| format!(" Without it, {freed} new edges leave the loop.")).unwrap_or_default();
        edges.one_loop(cycle, &format!("{} was added.{weight}", row.words().replace(" -> ", " → ")), out)?;
    }
    writeln!(out, "</div>")
}

/// Each strongly connected group, those with new edges first.
pub(super) fn draw_groups(verdict: &Verdict, judgement: &Judgement, out: &mut dyn Write) -> io::Result<()> {
    let Some(edges) = LoopEdges::new(verdict, judgement) else { return Ok(()) };
    let gravest = |rows: &[usize]| {
        rows.iter().copied().min_by_key(|&row| std::cmp::Reverse(edges.marks[row])).unwrap_or(0)
    };
    let mut groups = loop_groups(&edges.ends);
    groups.sort_by_cached_key(|it| std::cmp::Reverse((edges.marks[gravest(&it.edges)], it.nodes.len())));
    let heading = counted(groups.len(), "group of loops", "groups of loops");
    writeln!(out, r#"<details open><summary>{heading}</summary><div class="drawings">"#)?;
    for group in groups.iter_mut().take(MAX_GROUPS) {
        let nodes = counted(group.nodes.len(), "node", "nodes");
        let size = format!("{} and {}", nodes, counted(group.edges.len(), "edge", "edges"));
        let ends = |&row: &usize| [0, 1].map(|end| edges.ends.cell(row, end));
        let distinct: HashSet<[Value; 2]> = group.edges.iter().map(ends).collect();
        if group.nodes.len() > MAX_NODES || distinct.len() > MAX_EDGES {
            let cycle = loop_through(&edges.ends, gravest(&group.edges));
            edges.one_loop(&cycle, &format!("One loop of a group too large to draw: {size}."), out)?;
            continue;
        }
        group.nodes.sort_by(|&one, &other| judgement.pool.compare(one, other));
        let position: HashMap<Value, usize> = group.nodes.iter().copied().zip(0..).collect();
        let marked: BTreeMap<_, _> =
            distinct.iter().map(|ends| (ends.map(|end| position[&end]), edges.merged[ends])).collect();
        let marks = marked.into_iter().map(|(ends, mark)| (mark, ends)).collect();
        edges.aggregate(&group.nodes, marks, &format!("{size}."), out)?;
    }
    let left_out = groups.get(MAX_GROUPS..).filter(|rest| !rest.is_empty());
    let left_out = left_out.map(|rest| format!(r#"<p class="note">Groups not drawn: {}.</p>"#, rest.len()));
    writeln!(out, "</div>{}</details>", left_out.unwrap_or_default())
}
