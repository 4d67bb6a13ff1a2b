//! `exclusive-or`: every instance plays exactly one of several roles.

use gnd_core::words::listed;
use gnd_document::{NonEmpty, Spanned, records};
use gnd_engine::{Precondition, Reason, RowShape};

use super::mandatory::{common_player, require_a_role};
use super::uniqueness::repeated;
use crate::model::compiler::{ModelPlanner, Obligation, cell, joined};
use crate::model::constraint::Family;
use crate::model::sequence::{self, RoleRef, Sequence};

records! {
    pub(super) struct ExclusiveOr {
        /// The alternatives. If they have several roles each, only their exclusion can be judged.
        role_seqs: Spanned<NonEmpty<Spanned<NonEmpty<RoleRef>>, 2>>,
    }
}

impl Family for ExclusiveOr {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let vocabulary = compiler.vocabulary;
        let alternatives = compiler.all(self.role_seqs.iter(), Sequence::from_list)?;
        let alternatives: Vec<&Sequence> = alternatives.iter().collect();
        let roles: Vec<_> = alternatives.iter().flat_map(|alternative| alternative.roles.clone()).collect();
        let player =
            (roles.len() == alternatives.len()).then(|| common_player(compiler, &roles, self.role_seqs.span));
        sequence::check_comparable(compiler, &alternatives)?;
        sequence::add_preconditions_with(compiler, &alternatives, Reason::XorDisjunctiveUndefined);

        let width = roles.len() / alternatives.len();
        let each: Vec<_> =
            alternatives.iter().map(|alternative| alternative.distinct_rows(compiler)).collect();
        let all = compiler.plan.union(width, each);
        let overlap = repeated(compiler, all);
        let phrase = joined((0..width).map(cell), ", ").words(" is in ").cell(width).words(" of them");
        compiler.offence(overlap, RowShape::List(width), phrase, ["appears as several", "appear as several"]);

        let places = listed(alternatives.iter().map(|alternative| alternative.spoken(vocabulary)), "and");
        let Some(player) = player else {
            let why =
                "nothing overlaps, but tuples of several roles have no set of instances that each must be in"
                    .into();
            let reason = Reason::XorDisjunctiveUndefined;
            compiler.preconditions_of_a_pass.push(Precondition::Unchecked { when: Vec::new(), reason, why });
            let statement = format!("each tuple must be in exactly one of {places}");
            return Some(Obligation::new(statement, compiler.plan.distinct(all)));
        };
        let (instances, _) = require_a_role(compiler, player?, &roles, RowShape::List(1));
        let statement = format!("every {} must appear as exactly one of {places}", vocabulary[player?].name);
        Some(Obligation::new(statement, instances))
    }
}
