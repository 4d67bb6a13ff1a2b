//! `uniqueness`: no two facts, or no two rows of a join, have the same values in some roles.

use gnd_core::Value;
use gnd_document::{NonEmpty, Spanned, records};
use gnd_engine::{Comparator, Condition, Reason, Relation, RowShape};

use super::{External, Internal};
use crate::model::compiler::{ModelPlanner, Obligation};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;
use crate::model::sequence::{self, RoleRef, Sequence};

records! {
    pub(super) struct InternalUniqueness {
        scope: Option<Internal>,
        /// The roles that make up the key.
        roles: NonEmpty<Mentioned>,
        preferred: Option<bool>,
    }

    pub(super) struct ExternalUniqueness {
        scope: External,
        /// The roles that make up the key. Their fact types are joined on their other roles.
        role_refs: Spanned<NonEmpty<RoleRef, 2>>,
        preferred: Option<bool>,
    }
}

impl Family for InternalUniqueness {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let (vocabulary, host) = (compiler.vocabulary, compiler.host?);
        let roles = compiler.all(self.roles.iter(), ModelPlanner::host_role)?;
        compiler.declarations.internal_keys.push(roles.clone());
        let key = Sequence::new(vocabulary, compiler.span, roles);
        sequence::add_preconditions(compiler, &[&key]);

        let (facts, keys) = (compiler.facts(host), key.rows(compiler));
        let repeated = repeated(compiler, keys);
        let sharing = compiler.plan.within(facts, key.roles.iter().map(|role| role.position), repeated);
        // Whole facts are listed, and an opaque value cannot be.
        compiler.unchecked_if_opaque_and(host, &[sharing], Reason::OpaqueValue);
        let shape = RowShape::Object(vocabulary[host].roles.iter().map(|role| role.name.clone()).collect());
        let summary = ["fact shares its key", "facts share their keys"];
        compiler.offence(sharing, shape, vocabulary.fact_phrase(host, Some), summary);
        Some(Obligation::new(format!("each {} must occur once", key.spoken(vocabulary)), facts))
    }
}

impl Family for ExternalUniqueness {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let vocabulary = compiler.vocabulary;
        let named = self.role_refs.iter().filter_map(|role| vocabulary.find_fact_type(&role.fact_type));
        compiler.declarations.external_keys.push(named.collect());
        let key = Sequence::from_list(compiler, &self.role_refs)?;
        sequence::add_preconditions(compiler, &[&key]);

        let keys = key.rows(compiler);
        let repeated = repeated(compiler, keys);
        let phrase = key.phrase(vocabulary).words(", ").cell(keys.width()).words(" times");
        compiler.offence(repeated, RowShape::List(keys.width()), phrase, ["key repeats", "keys repeat"]);
        sequence::vacuous_pass_if_unjoined(compiler, &[&key], &[keys]);
        Some(Obligation::new(format!("each {} must occur once", key.spoken(vocabulary)), keys))
    }
}

/// Each row that occurs more than once, followed by how often.
pub(super) fn repeated(compiler: &mut ModelPlanner<'_>, rows: Relation) -> Relation {
    let counted = compiler.plan.count(rows);
    compiler.plan.filter(counted, Condition::column(rows.width(), Comparator::Greater, Value::count(1)))
}
