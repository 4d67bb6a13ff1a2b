//! `frequency`: values that occur in some roles at all occur there a bounded number of times.

use gnd_document::{NonEmpty, Spanned, records};
use gnd_engine::RowShape;

use super::count_bound::{Bound, CountBound};
use super::{External, Internal};
use crate::model::compiler::{ModelPlanner, Obligation};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;
use crate::model::sequence::{self, RoleRef, Sequence};

records! {
    pub(super) struct InternalFrequency {
        scope: Internal,
        /// The roles whose values are counted.
        roles: NonEmpty<Mentioned>,
        bound: Spanned<Bound>,
    }

    pub(super) struct ExternalFrequency {
        scope: External,
        /// The roles whose values are counted. Their fact types are joined on their other roles.
        role_refs: Spanned<NonEmpty<RoleRef, 2>>,
        bound: Spanned<Bound>,
    }
}

impl Family for InternalFrequency {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let roles = compiler.all(self.roles.iter(), ModelPlanner::host_role);
        let bound = CountBound::new(compiler, &self.bound);
        let counted = Sequence::new(compiler.vocabulary, compiler.span, roles?);
        let claim = compile(compiler, &counted, &bound?);
        compiler.unchecked_if_any_role_opaque(&counted.fact_types);
        Some(claim)
    }
}

impl Family for ExternalFrequency {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let counted = Sequence::from_list(compiler, &self.role_refs);
        let bound = CountBound::new(compiler, &self.bound);
        Some(compile(compiler, &counted?, &bound?))
    }
}

fn compile(compiler: &mut ModelPlanner<'_>, counted: &Sequence, bound: &CountBound) -> Obligation {
    sequence::add_preconditions(compiler, &[counted]);
    let rows = counted.rows(compiler);
    let groups = compiler.plan.count(rows);
    let beyond = compiler.plan.filter(groups, bound.broken_by(rows.width()));
    let phrase = counted.phrase(compiler.vocabulary).words(", counted ").cell(rows.width());
    let shape = RowShape::List(rows.width());
    compiler.offence(beyond, shape, phrase, ["count is out of bounds", "counts are out of bounds"]);
    sequence::vacuous_pass_if_unjoined(compiler, &[counted], &[rows]);
    let spoken = counted.spoken(compiler.vocabulary);
    Obligation::new(format!("the count of each {} must be {}", spoken, bound.spoken()), groups)
}
