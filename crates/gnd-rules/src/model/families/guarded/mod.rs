//! `guarded`: wherever some facts hold together, something else must hold too.

mod consequent;
mod exists;

use gnd_core::{ErrorCode, Phrase};
use gnd_document::{NonEmpty, Spanned, records};
use gnd_engine::{Condition, Precondition, Reason, Relation, RowShape, Test};

use self::consequent::ConsequentSyntax;
use crate::model::compiler::{ModelPlanner, Obligation, joined, words};
use crate::model::constraint::Family;
use crate::model::logic::{
    Atom, AtomCodes, AtomSyntax, ComparisonSyntax, Setting, TermComparison, Variables, connected_groups,
};
use crate::model::primitive::Primitive;
use crate::model::vocabulary::RoleId;

records! {
    pub(super) struct Guarded {
        /// Facts that hold together. Each way in which they do is a binding of the variables.
        antecedent: NonEmpty<AtomSyntax>,
        /// Leaves out the bindings for which one of these facts holds.
        negate: Option<NonEmpty<AtomSyntax>>,
        /// Keeps only the bindings for which all of these are true.
        filters as "where": Option<NonEmpty<ComparisonSyntax>>,
        consequent: Spanned<ConsequentSyntax>,
    }
}

const CODES: AtomCodes = AtomCodes {
    reference: ErrorCode::SemanticGuardedTermRef,
    role_claim: ErrorCode::SemanticGuardedRoleClaim,
    unbound: ErrorCode::SemanticGuardedConsequentGround,
};

/// The bindings of an antecedent. Column `n` of `rows` is variable `n` of `scope`.
struct Bindings<'s> {
    rows: Relation,
    scope: &'s Variables,
    /// One binding in words.
    phrase: Phrase,
}

impl Family for Guarded {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let (vocabulary, mut scope) = (compiler.vocabulary, Variables::new(CODES));
        let antecedent =
            compiler.all(self.antecedent.iter(), |compiler, atom| atom.binding(compiler, &mut scope));
        let negated = compiler.all(self.negate.iter().flat_map(|all| all.iter()), |compiler, atom| {
            atom.ground(compiler, &scope).inspect(|resolved| atom.check_literals(compiler, resolved))
        });
        let filters = self.filters.iter().flat_map(|all| all.iter());
        let filters =
            compiler.all(filters, |compiler, filter| filter.resolve(compiler, &scope, Setting::Filter));
        let consequent = ConsequentSyntax::resolve(&self.consequent, compiler, &scope);
        let (antecedent, negated, filters, consequent) = (antecedent?, negated?, filters?, consequent?);

        let facts = joined(antecedent.iter().map(|atom| atom.phrase(vocabulary)), ", ");
        let rows = join(compiler, &antecedent, &scope, consequent.is_temporal());
        let all = Bindings { rows, scope: &scope, phrase: facts.clone() };
        let kept = Bindings { rows: filter(compiler, &all, &negated, &filters), ..all };
        consequent.declare_roles(compiler, &antecedent);
        let broken = consequent.broken(compiler, &kept);
        let phrase = facts.clone().words(", but ").then(consequent.failure());
        let shape = RowShape::Object(scope.names.clone());
        compiler.offence(broken, shape, phrase, ["binding breaks it", "bindings break it"]);

        let absences = negated.iter().map(|atom| words("no fact says that ").then(atom.phrase(vocabulary)));
        let conditions =
            [facts].into_iter().chain(absences).chain(filters.into_iter().map(|filter| filter.phrase));
        let statement =
            words("if ").then(joined(conditions, ", ")).words(", then ").then(consequent.demand());
        let claim = Obligation::new(statement.fill(|variable| &scope.names[variable]), kept.rows);
        let why = "each atom of its antecedent matches a fact, but they never hold together";
        Some(claim.without_subjects(why))
    }
}

fn join(
    compiler: &mut ModelPlanner<'_>,
    antecedent: &[Atom],
    scope: &Variables,
    is_temporal: bool,
) -> Relation {
    let fact_types: Vec<_> = antecedent.iter().map(|atom| atom.fact_type).collect();
    fact_types.iter().for_each(|&fact_type| compiler.vacuous_if_all_empty(&[fact_type]));
    if is_temporal {
        let vocabulary = compiler.vocabulary;
        let roles = fact_types.iter().flat_map(|&fact_type| vocabulary.roles(fact_type));
        let calendar = roles.filter(|&role| {
            matches!(vocabulary.player(role).primitive, Some(Primitive::Date | Primitive::Duration))
        });
        let among = calendar.map(RoleId::column).collect();
        let reason = Reason::OpaqueDateOperand;
        compiler.preconditions.push(Precondition::Opaque { among, when: Vec::new(), reason });
    }
    compiler.unchecked_if_any_role_opaque(&fact_types);
    let inputs: Vec<_> = antecedent.iter().map(|atom| atom.matches(compiler)).collect();
    for (atom, (matches, _)) in antecedent.iter().zip(&inputs) {
        let fact = atom.phrase(compiler.vocabulary).fill(|variable| &scope.names[variable]);
        compiler.vacuous_pass_without(&[*matches], format!("no fact says that {fact}; check its literals"));
    }
    let variables: Vec<_> = inputs.iter().map(|(_, variables)| variables.clone()).collect();
    let groups = connected_groups(&variables);
    let [first, second, ..] = &groups[..] else {
        return compiler.plan.join_distinct(inputs, (0..scope.len()).collect());
    };
    // Unlinked atoms are never crossed. Only if some of them match nothing are the bindings known: none.
    let matched = |group: &Vec<usize>| {
        compiler.plan.join_distinct(group.iter().map(|&atom| inputs[atom].clone()).collect(), Vec::new())
    };
    let matched: Vec<Relation> = groups.iter().map(matched).collect();
    let atoms = format!("atoms {} and {}", first[0] + 1, second[0] + 1);
    let why = format!("no chain of shared variables links {atoms} of the antecedent");
    compiler.unchecked_if(&matched, Reason::JoinDisconnected, why);
    compiler.plan.union(scope.len(), [])
}

/// The bindings that no filter removes. If one of them might have been removed, the rule is unchecked.
fn filter(
    compiler: &mut ModelPlanner<'_>,
    all: &Bindings<'_>,
    negated: &[Atom],
    filters: &[TermComparison],
) -> Relation {
    if negated.is_empty() && filters.is_empty() {
        return all.rows;
    }
    let conditions: Vec<Condition> = filters.iter().map(|filter| filter.condition.clone()).collect();
    let mut kept = compiler.plan.filter(all.rows, !Condition::All(conditions.clone()).is(false));
    for atom in negated {
        let (facts, variables) = atom.matches(compiler);
        kept = compiler.plan.outside(kept, variables, facts);
    }
    let when = vec![Test::Rows(all.rows), Test::NoRows(kept)];
    compiler
        .preconditions
        .push(Precondition::Vacuous { when, why: "its `negate` and `where` remove every binding".into() });
    for atom in negated {
        compiler.unchecked_if_uncovered(atom.fact_type, kept, Reason::NegateCoverageMissing);
        compiler.unchecked_if_opaque_and(atom.fact_type, &[kept], Reason::OpaqueValue);
    }
    let tests = joined(filters.iter().map(|filter| filter.phrase.clone()), " and ");
    compiler.unchecked_if_undecided(kept, conditions, all.phrase.clone().words(": ").then(tests), None);
    kept
}
