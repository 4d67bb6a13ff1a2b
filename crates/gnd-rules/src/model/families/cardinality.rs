//! `cardinality`: how many distinct instances a type has, or how many play a role.

use gnd_core::ErrorCode;
use gnd_document::{Spanned, keywords, records};
use gnd_engine::{Reason, RowShape};

use super::count_bound::{Bound, CountBound};
use crate::model::compiler::{ModelPlanner, Obligation, cell, words};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;
use crate::model::sequence::RoleRef;

keywords! { pub(super) enum Counted as "scope" { Object = "object", Role = "role" } }

records! {
    pub(super) struct Cardinality {
        scope: Spanned<Counted>,
        /// With `scope: object`.
        object_type: Option<Mentioned>,
        /// With `scope: role`.
        role_ref: Option<RoleRef>,
        bound: Spanned<Bound>,
    }
}

impl Family for Cardinality {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let (vocabulary, bound) = (compiler.vocabulary, CountBound::new(compiler, &self.bound));
        let (values, what) = match (self.scope.value, &self.object_type, &self.role_ref) {
            (Counted::Object, Some(name), None) => {
                let object_type = compiler.object_type(name)?;
                compiler.unchecked_if_opaque_beside(object_type);
                let instances = compiler.universe(object_type, Reason::OpaqueValue);
                (instances, format!("instances of {}", vocabulary[object_type].name))
            }
            (Counted::Role, None, Some(role)) => {
                let role = role.resolve(compiler)?;
                compiler.vacuous_if_all_empty(&[role.fact_type]);
                compiler.unchecked_if_opaque([role]);
                (compiler.values([role]), format!("distinct values of {}", vocabulary.spoken_role(role)))
            }
            (scope, ..) => {
                let [needed, other] = if scope == Counted::Object {
                    ["object_type", "role_ref"]
                } else {
                    ["role_ref", "object_type"]
                };
                let message = format!("`scope: {}` needs `{needed}`, and takes no `{other}`", scope.word());
                let help = "give the one key that goes with the scope";
                compiler.error(ErrorCode::ShapeMissingKey, self.scope.span, message, help);
                return None;
            }
        };
        let bound = bound?;
        let distinct = compiler.plan.distinct(values);
        let nothing = compiler.plan.project(distinct, []);
        let count = compiler.plan.count(nothing);
        let beyond = compiler.plan.filter(count, bound.broken_by(0));
        let listed = compiler.plan.only_if(distinct, beyond);
        compiler.offence(listed, RowShape::Single, cell(0), ["was found", "were found"]);
        // A minimum can be missed with no value to list.
        let missed_with_none = compiler.plan.outside(beyond, [], distinct);
        let summary = ["count is too low"; 2];
        compiler.offence(missed_with_none, RowShape::Unlisted, words("none was found"), summary);
        Some(Obligation::new(format!("the number of {what} must be {}", bound.spoken()), distinct))
    }
}
