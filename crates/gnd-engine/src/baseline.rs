//! Compares what a rule found in the head with what it found in the base.
//!
//! Head and base share one pool, so a row's key is simply its values.

use std::collections::BTreeSet;

use gnd_core::Table;

use crate::ops::{Index, NO_ROW, concatenate, leaders};
use crate::{Finding, Offenders, Status};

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
}

pub fn compare(head: &Finding, base: &Finding) -> Comparison {
    let (head_parts, base_parts) = (keyed_parts(head), keyed_parts(base));
    let mut comparison = Comparison { rows: vec![Vec::new(); head_parts.len()], ..Comparison::default() };
    let shapes: BTreeSet<_> =
        head_parts.iter().chain(&base_parts).map(|part| part.layout.shape.identity()).collect();
    for shape in shapes {
        let (head_index, base_index) =
            (Index::new(keys(&head_parts, shape)), Index::new(keys(&base_parts, shape)));
        let in_base = base_index.find_all(head_index.keys());
        let standing = leaders(head_index.leader_of()).filter(|&row| in_base[row as usize] != NO_ROW).count();
        comparison.standing += standing;
        comparison.new += leaders(head_index.leader_of()).count() - standing;
        comparison.resolved += leaders(base_index.leader_of()).count() - standing;
        let mut marks =
            in_base.iter().map(|&row| if row == NO_ROW { Novelty::New } else { Novelty::Standing });
        for (part, rows) in head_parts.iter().zip(&mut comparison.rows) {
            if part.layout.shape.identity() == shape {
                rows.extend(marks.by_ref().take(part.rows.len()));
            }
        }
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

fn keyed_parts(finding: &Finding) -> Vec<&Offenders> {
    finding.listed().filter(|_| finding.status == Status::Broken).collect()
}

fn keys(parts: &[&Offenders], shape @ (width, _): (usize, &[String])) -> Table {
    let matching = parts.iter().filter(|part| part.layout.shape.identity() == shape);
    let tables: Vec<Table> = matching.map(|part| part.rows.project(0..width)).collect();
    concatenate(&tables.iter().collect::<Vec<_>>(), width)
}
