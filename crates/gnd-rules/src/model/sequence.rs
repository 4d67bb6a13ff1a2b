//! Role sequences. Over one fact type a sequence is a projection. Over several it is a join on their
//! *anchors*: the roles that it leaves out, matched by object type.

use foldhash::{HashMap, HashSet};
use gnd_core::words::listed;
use gnd_core::{ErrorCode, Phrase, Span};
use gnd_document::{Spanned, records};
use gnd_engine::{Reason, Relation, Variable};

use super::compiler::{ModelPlanner, fact_types_of, joined};
use super::identifier::Mentioned;
use super::logic::connected_groups;
use super::vocabulary::{FactTypeId, ObjectTypeId, RoleId, Vocabulary};

records! {
    pub(super) struct RoleRef {
        fact_type: Mentioned,
        role: Mentioned,
    }
}

impl RoleRef {
    pub(super) fn resolve(&self, compiler: &mut ModelPlanner<'_>) -> Option<RoleId> {
        let fact_type =
            compiler.vocabulary.fact_type(&self.fact_type, ErrorCode::SemanticCrossRef, compiler.errors)?;
        compiler
            .vocabulary
            .role(fact_type, &self.role, ErrorCode::SemanticCrossRef, compiler.errors)
            .inspect(|&role| compiler.named_roles.push(role))
    }
}

pub(super) struct Sequence {
    pub(super) roles: Vec<RoleId>,
    pub(super) fact_types: Vec<FactTypeId>,
    span: Span,
    /// The variable of each role of each fact type.
    variables: Vec<Vec<Variable>>,
    output: Vec<Variable>,
}

impl Sequence {
    pub(super) fn resolve<'r>(
        compiler: &mut ModelPlanner<'_>,
        span: Span,
        refs: impl IntoIterator<Item = &'r RoleRef>,
    ) -> Option<Self> {
        let roles = compiler.all(refs, |compiler, role| role.resolve(compiler))?;
        let sequence = Self::new(compiler.vocabulary, span, roles);
        sequence.check_anchors(compiler).then_some(sequence)
    }

    pub(super) fn from_list<const MIN: usize>(
        compiler: &mut ModelPlanner<'_>,
        refs: &Spanned<gnd_document::NonEmpty<RoleRef, MIN>>,
    ) -> Option<Self> {
        Self::resolve(compiler, refs.span, refs.iter())
    }

    pub(super) fn new(vocabulary: &Vocabulary, span: Span, roles: Vec<RoleId>) -> Self {
        let fact_types = fact_types_of(&roles);
        // An anchor's variable is the number of its object type; those of the listed roles come after.
        let listed: HashMap<RoleId, Variable> =
            roles.iter().copied().zip(vocabulary.object_types.len()..).collect();
        let variable = |role: RoleId| listed.get(&role).copied().unwrap_or(vocabulary[role].player.0);
        let variables =
            fact_types.iter().map(|&each| vocabulary.roles(each).map(variable).collect()).collect();
        let output = roles.iter().map(|&role| variable(role)).collect();
        Self { roles, fact_types, span, variables, output }
    }

    pub(super) fn is_join(&self) -> bool {
        self.fact_types.len() > 1
    }

    fn check_anchors(&self, compiler: &mut ModelPlanner<'_>) -> bool {
        let repeated = self.fact_types.iter().zip(&self.variables).find_map(|(&fact_type, variables)| {
            let mut seen = HashSet::default();
            Some((fact_type, *variables.iter().find(|&&variable| !seen.insert(variable))?))
        });
        let Some((fact_type, player)) = repeated.filter(|_| self.is_join()) else { return true };
        let id = &compiler.vocabulary[fact_type].id;
        let name = &compiler.vocabulary[ObjectTypeId(player)].name;
        let message = format!("`{id}` has two {name} roles that this join could run through");
        let help = "write the rule as `guarded`, where variables say which roles are joined";
        compiler.error(ErrorCode::SemanticJoinAnchorAmbiguous, self.span, message, help);
        false
    }

    /// The sequence's tuples, duplicates kept.
    pub(super) fn rows(&self, compiler: &mut ModelPlanner<'_>) -> Relation {
        if let [fact_type] = self.fact_types[..] {
            let facts = compiler.facts(fact_type);
            return compiler.plan.project(facts, self.roles.iter().map(|role| role.position));
        }
        let inputs = self.inputs(compiler);
        compiler.plan.join(inputs, self.output.clone())
    }

    pub(super) fn distinct_rows(&self, compiler: &mut ModelPlanner<'_>) -> Relation {
        if self.is_join() {
            let inputs = self.inputs(compiler);
            return compiler.plan.join_distinct(inputs, self.output.clone());
        }
        let rows = self.rows(compiler);
        compiler.plan.distinct(rows)
    }

    fn inputs(&self, compiler: &mut ModelPlanner<'_>) -> Vec<(Relation, Vec<Variable>)> {
        let facts = self.fact_types.iter().map(|&fact_type| compiler.facts(fact_type));
        facts.zip(self.variables.clone()).collect()
    }

    /// What a tuple in the leading columns says, in the words of the readings.
    pub(super) fn phrase(&self, vocabulary: &Vocabulary) -> Phrase {
        let columns: HashMap<RoleId, usize> = self.roles.iter().copied().zip(0..).collect();
        let fact = |&of: &FactTypeId| {
            vocabulary.fact_phrase(of, |position| columns.get(&of.role(position)).copied())
        };
        joined(self.fact_types.iter().map(fact), " and ")
    }

    /// `importer in "Module imports Module"`.
    pub(super) fn spoken(&self, vocabulary: &Vocabulary) -> String {
        let names = listed(self.roles.iter().map(|&role| &vocabulary[role].name), "and");
        let readings =
            listed(self.fact_types.iter().map(|&fact_type| vocabulary.spoken(fact_type)), "joined with");
        format!("{}{names} in {readings}", if self.roles.len() > 1 { "combination of " } else { "" })
    }
}

/// Adds the preconditions that come before a rule over `sequences` can be judged.
pub(super) fn add_preconditions(compiler: &mut ModelPlanner<'_>, sequences: &[&Sequence]) {
    add_preconditions_with(compiler, sequences, Reason::OpaqueValue);
}

/// `opaque_anchor` is the reason to give when a join runs through an opaque value.
pub(super) fn add_preconditions_with(
    compiler: &mut ModelPlanner<'_>,
    sequences: &[&Sequence],
    opaque_anchor: Reason,
) {
    let roles: Vec<RoleId> = sequences.iter().flat_map(|sequence| sequence.roles.clone()).collect();
    compiler.vacuous_if_all_empty(&fact_types_of(&roles));
    compiler.unchecked_if_opaque(roles);
    for sequence in sequences.iter().filter(|sequence| sequence.is_join()) {
        if connected_groups(&sequence.variables).len() > 1 {
            let named = compiler.named(&sequence.fact_types, "and");
            let why = format!("{} have no object type in common to be joined on", named);
            compiler.unchecked_if(&[], Reason::JoinDisconnected, why);
        }
    }
    for sequence in sequences.iter().filter(|sequence| sequence.is_join()) {
        // After an empty fact type, the join is empty whatever the opaque values are.
        let facts: Vec<Relation> = sequence.fact_types.iter().map(|&each| compiler.facts(each)).collect();
        for (at, &fact_type) in sequence.fact_types.iter().enumerate() {
            compiler.unchecked_if_opaque_and(fact_type, &facts[..at], opaque_anchor);
        }
    }
}

/// A pass is vacuous if some sequence is a join and none has a row.
pub(super) fn vacuous_pass_if_unjoined(
    compiler: &mut ModelPlanner<'_>,
    sequences: &[&Sequence],
    rows: &[Relation],
) {
    if let Some(join) = sequences.iter().find(|sequence| sequence.is_join()) {
        let why = format!("no facts of {} join", compiler.named(&join.fact_types, "and"));
        compiler.vacuous_pass_without(rows, why);
    }
}

/// Sequences that are compared need the same length and, place by place, compatible types.
pub(super) fn check_comparable(compiler: &mut ModelPlanner<'_>, sequences: &[&Sequence]) -> Option<()> {
    let (vocabulary, first) = (compiler.vocabulary, sequences.first()?);
    if let Some(other) = sequences.iter().find(|other| other.roles.len() != first.roles.len()) {
        let message = format!("the sequences have {} and {} roles", first.roles.len(), other.roles.len());
        compiler.error(ErrorCode::SemanticRoleSeqArity, other.span, message, "list as many roles in each");
        return None;
    }
    for position in 0..first.roles.len() {
        let mut players: Vec<ObjectTypeId> = Vec::new();
        for sequence in sequences {
            let player = vocabulary[sequence.roles[position]].player;
            if players.contains(&player) {
                continue;
            }
            if let Some(&other) = players.iter().find(|&&other| !vocabulary.compatible(player, other)) {
                let (own, other) = (&vocabulary[player].name, &vocabulary[other].name);
                let message = format!(
                    "role {} is played by {own} here, but by {other} in another sequence",
                    position + 1
                );
                let help = "compare roles of one object type, or of types with a common supertype";
                compiler.error(ErrorCode::SemanticRoleSeqTypeCompat, sequence.span, message, help);
                return None;
            }
            players.push(player);
        }
    }
    Some(())
}
