//! Atoms, variables, terms and comparisons: the small logic in which guarded rules and derivations are written.

mod atom;
mod comparison;
mod term;

use foldhash::HashMap;
use gnd_engine::Variable;

pub(super) use self::atom::{Atom, AtomCodes, AtomSyntax, Variables, variable_name};
pub(super) use self::comparison::{ComparisonSyntax, Relationship, Setting, TermComparison};
pub(super) use self::term::{TermSort, TermSyntax, TypedTerm};

/// Splits items into the groups that shared variables connect. Items and groups keep their order.
pub(super) fn connected_groups(items: &[Vec<Variable>]) -> Vec<Vec<usize>> {
    let mut users: HashMap<Variable, Vec<usize>> = HashMap::default();
    for (item, variables) in items.iter().enumerate() {
        variables.iter().for_each(|&variable| users.entry(variable).or_default().push(item));
    }
    let (mut groups, mut is_grouped) = (Vec::new(), vec![false; items.len()]);
    for first in 0..items.len() {
        let (mut group, mut pending) = (Vec::new(), vec![first]);
        while let Some(item) = pending.pop() {
            if !std::mem::replace(&mut is_grouped[item], true) {
                group.push(item);
                pending.extend(items[item].iter().filter_map(|variable| users.remove(variable)).flatten());
            }
        }
        group.sort_unstable();
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}
