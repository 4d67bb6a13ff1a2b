//! The roles whose values a report must not show.

use super::syntax::ModelDocument;
use super::vocabulary::{RoleId, Vocabulary};

/// One `redact: true` of the model.
#[derive(Clone, Debug)]
pub struct Redaction {
    pub fact_type: String,
    /// Whether it stands on the fact type, and not on one role.
    pub is_whole: bool,
    /// Sorted.
    pub roles: Vec<String>,
}

/// Sorted by fact type and roles.
pub(super) fn declared(document: &ModelDocument) -> Vec<Redaction> {
    let mut all = Vec::new();
    for fact_type in &document.fact_types {
        let redaction = |is_whole, mut roles: Vec<String>| {
            roles.sort();
            Redaction { fact_type: fact_type.id.to_string(), is_whole, roles }
        };
        let roles = fact_type.roles.iter();
        all.extend(
            (fact_type.redact == Some(true))
                .then(|| redaction(true, roles.clone().map(|role| role.role_name.to_string()).collect())),
        );
        let redacted = roles.filter(|role| role.redact == Some(true));
        all.extend(redacted.map(|role| redaction(false, vec![role.role_name.to_string()])));
    }
    all.sort_by_key(|it| (it.fact_type.clone(), !it.is_whole, it.roles.clone()));
    all
}

impl Vocabulary {
    /// Those of `roles` that are redacted, each as `fact_type.role`, sorted.
    pub fn redacted_among(&self, roles: impl IntoIterator<Item = RoleId>) -> Vec<String> {
        let redacted = roles.into_iter().filter(|&role| self[role].is_redacted);
        let names = redacted.map(|role| format!("{}.{}", self[role.fact_type].id, self[role].name));
        std::collections::BTreeSet::from_iter(names).into_iter().collect()
    }
}
