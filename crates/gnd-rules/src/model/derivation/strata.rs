//! The order in which derived fact types are computed, and the loops among them that have no meaning.

use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_engine::{Definition, Term, groups_in_dependency_order};

use crate::model::vocabulary::{FactTypeId, Vocabulary};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Polarity {
    Positive,
    Negative,
    Reduction,
}

pub(super) struct Dependency {
    pub(super) on: FactTypeId,
    pub(super) span: Span,
    pub(super) polarity: Polarity,
}

/// The derived fact types, in groups that depend on each other. `dependencies` has an entry for every fact type.
pub(super) fn order(
    dependencies: &[Vec<Dependency>],
    definitions: &[Definition],
    vocabulary: &Vocabulary,
    errors: &mut Diagnostics,
) -> Vec<Vec<FactTypeId>> {
    let edges = (0..)
        .zip(dependencies)
        .flat_map(|(from, reads)| reads.iter().map(move |read| (from, read.on.0 as u32)));
    let groups = groups_in_dependency_order(dependencies.len(), edges);
    for group in &groups {
        let within = |read: &&Dependency| group.binary_search(&read.on.0).is_ok();
        for (member, read) in group
            .iter()
            .flat_map(|&member| dependencies[member].iter().filter(within).map(move |read| (member, read)))
        {
            let (code, how) = match read.polarity {
                Polarity::Positive if !invents(&definitions[member]) => continue,
                Polarity::Positive => {
                    (ErrorCode::SemanticDerivationRecursiveValueInvention, "computes new values from")
                }
                Polarity::Negative => (ErrorCode::SemanticDerivationUnstratified, "negates"),
                Polarity::Reduction => (ErrorCode::SemanticDerivationUnstratified, "aggregates"),
            };
            let (reader, read_id) = (&vocabulary.fact_types[member].id, &vocabulary[read.on].id);
            let message = format!("`{reader}` {how} `{read_id}`, which depends on it in turn");
            let error = Diagnostic::error(code, read.span, message);
            errors.push(error.help("move this step into a fact type outside the loop"));
        }
    }
    let derived = groups.into_iter().filter(|group| vocabulary.fact_types[group[0]].is_computed);
    derived.map(|group| group.into_iter().map(FactTypeId).collect()).collect()
}

/// Whether a head computes a value that no fact need hold.
fn invents(definition: &Definition) -> bool {
    definition.clauses.iter().flat_map(|clause| &clause.head).any(|term| matches!(term, Term::Call(..)))
}
