//! `mandatory` and `mandatory-disjunctive`: every instance of a type plays a role, or one of several.

use gnd_core::words::listed;
use gnd_core::{ErrorCode, Span};
use gnd_document::{NonEmpty, Spanned, records};
use gnd_engine::{Relation, RowShape};

use crate::model::compiler::{ModelPlanner, Obligation, fact_types_of, joined, words};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;
use crate::model::sequence::RoleRef;
use crate::model::vocabulary::{ObjectTypeId, RoleId};

records! {
    pub(super) struct Mandatory {
        /// The role that every instance of its type must play.
        role: Mentioned,
    }

    pub(super) struct DisjunctiveMandatory {
        /// Roles of one object type. Every instance must play at least one.
        role_refs: Spanned<NonEmpty<RoleRef, 2>>,
    }
}

impl Family for Mandatory {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let role = compiler.host_role(&self.role)?;
        Some(compile(compiler, compiler.vocabulary[role].player, &[role]))
    }
}

impl Family for DisjunctiveMandatory {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let roles = compiler.all(self.role_refs.iter(), |compiler, role| role.resolve(compiler))?;
        let player = common_player(compiler, &roles, self.role_refs.span)?;
        Some(compile(compiler, player, &roles))
    }
}

fn compile(compiler: &mut ModelPlanner<'_>, player: ObjectTypeId, roles: &[RoleId]) -> Obligation {
    let (vocabulary, fact_types) = (compiler.vocabulary, fact_types_of(roles));
    compiler.vacuous_if_all_empty(&fact_types);
    compiler.unchecked_if_opaque(roles.iter().copied());
    compiler.vacuous_if_uncovered(&fact_types);
    let (instances, known_otherwise) = require_a_role(compiler, player, roles, RowShape::Single);

    let name = &vocabulary[player].name;
    let why = format!(
        "a {name} is known only by playing the role, so none could lack it; list them under `instances`"
    );
    compiler.vacuous_pass_without(&[known_otherwise], why);
    let places = listed(roles.iter().map(|&role| vocabulary.spoken_role(role)), "or");
    Obligation::new(format!("every {name} must appear as {places}"), instances)
}

/// Adds the offence of playing none of `roles`. Returns the distinct instances, and those known from elsewhere.
pub(super) fn require_a_role(
    compiler: &mut ModelPlanner<'_>,
    player: ObjectTypeId,
    roles: &[RoleId],
    shape: RowShape,
) -> (Relation, Relation) {
    let vocabulary = compiler.vocabulary;
    let columns = compiler.instance_columns(player);
    compiler.unchecked_if_opaque_among(columns.clone());
    let known_otherwise = compiler.plan.values(columns, roles.iter().map(|role| role.column()).collect());
    let playing = compiler.values(roles.iter().copied());
    let lacking = compiler.plan.except(known_otherwise, playing);
    let fact =
        |role: &RoleId| vocabulary.fact_phrase(role.fact_type, |at| (at == role.position).then_some(0));
    let phrase = words("no fact says that ").then(joined(roles.iter().map(fact), " or that "));
    compiler.offence(lacking, shape, phrase, ["instance does not", "instances do not"]);

    let all = compiler.plan.union(1, [known_otherwise, playing]);
    (compiler.plan.distinct(all), known_otherwise)
}

/// The one object type that plays all of `roles`.
pub(super) fn common_player(
    compiler: &mut ModelPlanner<'_>,
    roles: &[RoleId],
    span: Span,
) -> Option<ObjectTypeId> {
    let vocabulary = compiler.vocabulary;
    let mut players =
        roles.iter().map(|&role| vocabulary[role].player).filter(|&player| !vocabulary[player].is_unknown);
    let first = players.next()?;
    let Some(other) = players.find(|&player| player != first) else { return Some(first) };
    let message =
        format!("these roles are played by both {} and {}", vocabulary[first].name, vocabulary[other].name);
    let help = "list roles of exactly one object type";
    compiler.error(ErrorCode::SemanticDisjunctiveSubjectType, span, message, help);
    None
}
