//! Compares what a rule found in the head with what it found in the base.
//!
//! Head and base share one pool, so a row's key is simply its values.

use std::collections::BTreeMap;
use std::sync::Arc;

use gnd_core::{Column, Pool, Table, Value};

use crate::ops::{Index, NO_ROW, concatenate, leaders};
use crate::{Finding, Measure, Offenders, Reach, RowShape, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Novelty {
    New,
    Standing,
}

/// One rule against its baseline. The counts are of distinct keys.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// `None` unless the head broke the rule.
    pub novelty: Option<Novelty>,
    /// A mark for each row of each listed part.
    pub rows: Vec<Vec<Novelty>>,
    pub new: usize,
    pub standing: usize,
    pub resolved: usize,
    /// For each group that is new because it got worse, by its part and row: its aggregates in the base.
    pub worse: BTreeMap<(usize, usize), Vec<Measure>>,
    /// For each first edge of a chain that is new because it leads further, by its row: the groups that it has gained.
    pub further: BTreeMap<usize, Vec<Value>>,
}

pub fn compare(head: &Finding, base: &Finding) -> Comparison {
    let (head_parts, base_parts) = (keyed_parts(head), keyed_parts(base));
    let mut comparison = Comparison { rows: vec![Vec::new(); head_parts.len()], ..Comparison::default() };
    // For each shape, the positions of the head's parts and of the base's that have it.
    let mut shapes = BTreeMap::<_, [Vec<usize>; 2]>::new();
    for (side, parts) in [&head_parts, &base_parts].into_iter().enumerate() {
        parts
            .iter()
            .enumerate()
            .for_each(|(at, part)| shapes.entry(part.layout.shape.identity()).or_default()[side].push(at));
    }
    for ((width, _), [in_head, in_base]) in shapes {
        let head_index = Index::new(keys(&head_parts, &in_head, width));
        let base_index = Index::new(keys(&base_parts, &in_base, width));
        let in_base = base_index.find_all(head_index.keys());
        let standing = leaders(head_index.leader_of()).filter(|&row| in_base[row as usize] != NO_ROW).count();
        comparison.standing += standing;
        comparison.new += leaders(head_index.leader_of()).count() - standing;
        comparison.resolved += leaders(base_index.leader_of()).count() - standing;
        let mut marks =
            in_base.iter().map(|&row| if row == NO_ROW { Novelty::New } else { Novelty::Standing });
        in_head
            .into_iter()
            .for_each(|at| comparison.rows[at].extend(marks.by_ref().take(head_parts[at].rows.len())));
    }
    let without_rows =
        |finding: &Finding| finding.status == Status::Broken && finding.listed().next().is_none();
    match (without_rows(head), &base.status) {
        (true, Status::Broken) => comparison.standing += 1,
        (true, _) => comparison.new += 1,
        (false, _) => comparison.resolved += usize::from(without_rows(base)),
    }
    if head.status == Status::Broken {
        comparison.novelty = Some(if comparison.new > 0 { Novelty::New } else { Novelty::Standing });
    }
    comparison
}

impl Comparison {
    /// Marks as new each standing group whose aggregates got worse. Its key in the base is not resolved by that.
    pub fn compare_aggregates(&mut self, head: &Finding, base: &Finding, pool: &Pool) {
        let mut before = foldhash::HashMap::default();
        for (_, part, row, group) in groups(base) {
            before.insert(group, (Vec::from_iter(part.measures(row)), &part.layout.aggregates));
        }
        for (at, part, row, group) in groups(head) {
            let Some((before, _)) =
                before.remove(&group).filter(|(before, base)| part.is_worse(row, before, base, pool))
            else {
                continue;
            };
            if part.layout.shape != RowShape::Unlisted {
                self.rows[at][row] = Novelty::New;
            }
            self.standing -= 1;
            self.new += 1;
            self.novelty = Some(Novelty::New);
            self.worse.insert((at, row), before);
        }
    }

    /// Marks as new each standing edge of `head` whose chains reach a group that they did not in the base.
    pub fn compare_reach(&mut self, head: &Finding, now: &Reach, before: &Reach) {
        let Some((part, marks)) = head.edges().zip(self.rows.first_mut()).filter(|_| !now.is_empty()) else {
            return;
        };
        for (row, mark) in marks.iter_mut().enumerate().filter(|(_, mark)| **mark == Novelty::Standing) {
            let edge = [0, 1].map(|end| part.rows.cell(row, end));
            let Some((now, before)) = now.get(&edge).zip(before.get(&edge)) else { continue };
            let before: foldhash::HashSet<&Value> = before.iter().collect();
            let gained: Vec<Value> = now.iter().filter(|group| !before.contains(group)).copied().collect();
            if !gained.is_empty() {
                *mark = Novelty::New;
                self.standing -= 1;
                self.new += 1;
                self.novelty = Some(Novelty::New);
                self.further.insert(row, gained);
            }
        }
    }
}

/// Each row that has aggregates: the position of its part, that part, its own position, and its key.
fn groups(finding: &Finding) -> impl Iterator<Item = (usize, &Offenders, usize, Vec<Value>)> {
    let parts = finding.parts.iter().enumerate();
    let parts = parts.filter(|(_, part)| !part.layout.aggregates.labels.is_empty());
    parts.flat_map(|(at, part)| {
        let width = part.layout.shape.width();
        (0..part.rows.len()).map(move |row| (at, part, row, part.rows.row(row).take(width).collect()))
    })
}

/// For each row, which copy of its cells it is, from one.
pub fn copies(rows: &Table) -> Column {
    crate::ops::window(rows, &Vec::from_iter(0..rows.width()), crate::Window::Rank).columns()[rows.width()]
        .clone()
}

/// Rows of the base, with each of `names` as the head has it.
pub fn renamed(rows: &Table, names: &foldhash::HashMap<Value, Value>) -> Table {
    if names.is_empty() {
        return rows.clone();
    }
    let column =
        |column: &Column| Arc::new(column.iter().map(|value| *names.get(value).unwrap_or(value)).collect());
    Table::new(rows.columns().iter().map(column).collect(), rows.len())
}

fn keyed_parts(finding: &Finding) -> Vec<&Offenders> {
    finding.listed().filter(|_| finding.status == Status::Broken).collect()
}

fn keys(parts: &[&Offenders], positions: &[usize], width: usize) -> Table {
    let tables: Vec<Table> = positions.iter().map(|&at| parts[at].rows.project(0..width)).collect();
    concatenate(&tables.iter().collect::<Vec<_>>(), width)
}
