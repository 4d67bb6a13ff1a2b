//! A role that is derived from a redacted one is redacted too, or it would give the values away.

use foldhash::HashMap;

use super::syntax::Written;
use crate::model::logic::variable_name;
use crate::model::syntax::{DerivationRule, ModelDocument};
use crate::model::vocabulary::{FactTypeId, RoleId, Vocabulary};

pub(in crate::model) fn spread_redaction(document: &ModelDocument, vocabulary: &mut Vocabulary) {
    let mut feeds: HashMap<RoleId, Vec<RoleId>> = HashMap::default();
    for (at, written) in document.fact_types.iter().enumerate() {
        let Some(DerivationRule::Structured(rule)) = written.derivation_rule.as_deref() else { continue };
        for (source, target) in
            rule.clauses().iter().flatten().flat_map(|clause| flows(clause, FactTypeId(at), vocabulary))
        {
            feeds.entry(source).or_default().push(target);
        }
    }
    let mut pending: Vec<RoleId> =
        feeds.keys().copied().filter(|&role| vocabulary[role].is_redacted).collect();
    while let Some(role) = pending.pop() {
        vocabulary.fact_types[role.fact_type.0].roles[role.position].is_redacted = true;
        pending.extend(feeds.remove(&role).unwrap_or_default());
    }
}

/// Each role of the body, with a role of the head whose term reads it. Names that do not resolve are reported later.
fn flows(clause: &Written<'_>, of: FactTypeId, vocabulary: &Vocabulary) -> Vec<(RoleId, RoleId)> {
    let mut sites: HashMap<&str, Vec<RoleId>> = HashMap::default();
    for atom in clause.body {
        let Some(fact_type) = vocabulary.find_fact_type(&atom.fact_type) else { continue };
        for (name, position) in atom
            .bind
            .0
            .iter()
            .filter_map(|(role, term)| variable_name(term).zip(vocabulary[fact_type].role_position(role)))
        {
            sites.entry(name).or_default().push(fact_type.role(position));
        }
    }
    let read_by = |sites: &HashMap<&str, Vec<RoleId>>, names: Vec<&str>| -> Vec<RoleId> {
        names.into_iter().filter_map(|name| sites.get(name)).flatten().copied().collect()
    };
    if let Some(aggregate) = clause.aggregate {
        let inputs =
            aggregate.over.iter().map(|name| name.as_str()).chain(aggregate.of.variable_names()).collect();
        sites.insert(&aggregate.result, read_by(&sites, inputs));
    }
    let bound = clause.head.0.iter();
    let targets = bound.filter_map(|(role, term)| Some((of.role(vocabulary[of].role_position(role)?), term)));
    targets
        .flat_map(|(target, term)| {
            read_by(&sites, term.variable_names()).into_iter().map(move |source| (source, target))
        })
        .collect()
}
