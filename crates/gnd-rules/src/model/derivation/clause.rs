//! Validates one clause of a derivation, and compiles it.

use gnd_core::ErrorCode;
use gnd_core::words::{listed, quoted};
use gnd_engine::{Clause, Fold, Function, Reduction, Term, Variable};

use super::strata::{Dependency, Polarity};
use super::syntax::{AggregateSyntax, FoldName, Head, Written};
use crate::model::compiler::ModelPlanner;
use crate::model::identifier::check_distinct;
use crate::model::logic::{Atom, AtomCodes, Setting, TermSort, TypedTerm, Variables, connected_groups};
use crate::model::primitive::Primitive;
use crate::model::vocabulary::{FactTypeId, RoleId};

const CODES: AtomCodes = AtomCodes {
    reference: ErrorCode::SemanticDerivationTermRef,
    role_claim: ErrorCode::SemanticDerivationRoleClaim,
    unbound: ErrorCode::SemanticDerivationNegateUnbound,
};

/// Adds the fact types that the clause reads to `reads`.
pub(super) fn compile(
    written: &Written<'_>,
    of: FactTypeId,
    mut compiler: ModelPlanner<'_>,
    reads: &mut Vec<Dependency>,
) -> Option<Clause> {
    let (vocabulary, mut scope) = (compiler.vocabulary, Variables::new(CODES));
    let body = compiler.all(written.body, |compiler, atom| atom.binding(compiler, &mut scope));
    let negated = compiler.all(written.negate, |compiler, atom| atom.ground(compiler, &scope));
    let (body, negated, body_variables) = (body?, negated?, scope.len());
    negated.iter().for_each(|atom| scope.add_sites(atom));
    scope.check_players(&mut compiler, ErrorCode::SemanticDerivationTermType);

    let aggregate =
        written.aggregate.map(|aggregate| resolve_aggregate(aggregate, &mut compiler, &mut scope));
    let mut aggregate = aggregate.map_or(Some(None), |resolved| resolved.map(Some))?;
    let setting = if aggregate.is_some() { Setting::Reduction } else { Setting::Derivation };
    let filters =
        compiler.all(&written.filters, |compiler, filter| filter.resolve(compiler, &scope, setting));
    let head = resolve_head(written.head, of, &mut compiler, &scope, aggregate.as_ref());
    let (filters, head) = (filters?, head?);

    let positive = if aggregate.is_some() { Polarity::Reduction } else { Polarity::Positive };
    for (atoms, written, polarity) in
        [(&body, written.body, positive), (&negated, written.negate, Polarity::Negative)]
    {
        reads.extend(atoms.iter().zip(written).map(|(atom, written)| Dependency {
            on: atom.fact_type,
            span: written.fact_type.span,
            polarity,
        }));
    }
    let mut fed = sorted(head.iter().flat_map(Term::columns).filter(|&variable| variable < body_variables));
    if let Some(aggregate) = &mut aggregate {
        aggregate.group = fed.clone();
        for (filter, written) in filters.iter().zip(&written.filters) {
            if let Some(&stray) =
                filter.variables.iter().find(|&&it| it != aggregate.result && !fed.contains(&it))
            {
                let message = format!("{} has no one value in a group", quoted(&scope.names[stray]));
                let help =
                    "after an aggregate, `where` can read only its result and the variables of the head";
                compiler.error(ErrorCode::SemanticAggregateWhereScope, written.right.span, message, help);
            }
        }
        fed.extend(aggregate.over.iter().copied().chain(aggregate.of.columns()));
    }
    let mut compiled = |atom: &Atom| {
        let read = atom.fact_type;
        let table = if vocabulary[read].is_computed { vocabulary.computed(read) } else { read.table() };
        let (rows, variables) = atom.matches_in(&mut compiler, table);
        gnd_engine::BodyAtom { table, rows, variables }
    };
    let [body, negated] = [body, negated].map(|atoms| atoms.iter().map(&mut compiled).collect::<Vec<_>>());
    for group in connected_groups(&body.iter().map(|atom| atom.variables.clone()).collect::<Vec<_>>()) {
        if !group.iter().flat_map(|&atom| &body[atom].variables).any(|variable| fed.contains(variable)) {
            let span = written.body[group[0]].fact_type.span;
            let help = "link it to the others by a variable, or use one of its variables in the head";
            let message = "nothing of this atom reaches the head";
            compiler.error(ErrorCode::SemanticDerivationBodyComponentUnused, span, message, help);
        }
    }
    let in_atoms = negated.iter().map(|atom| &atom.variables);
    let read = in_atoms.chain(filters.iter().map(|filter| &filter.variables)).flatten();
    let needed = sorted(read.copied().chain(fed).filter(|&variable| variable < body_variables));
    let filters = filters.into_iter().map(|filter| filter.condition).collect();
    let plan = compiler.plan;
    Some(Clause { plan, variables: scope.len(), needed, body, negated, aggregate, filters, head })
}

fn sorted(variables: impl Iterator<Item = Variable>) -> Vec<Variable> {
    std::collections::BTreeSet::from_iter(variables).into_iter().collect()
}

/// Adds the result to `scope`. The group is left for the head to settle.
fn resolve_aggregate(
    written: &AggregateSyntax,
    compiler: &mut ModelPlanner<'_>,
    scope: &mut Variables,
) -> Option<Reduction> {
    let of = written.of.resolve(compiler, scope, [ErrorCode::SemanticAggregateOfUnbound; 2]);
    let over = compiler.all(written.over.iter(), |compiler, name| {
        scope.bound(compiler, name, name.span, ErrorCode::SemanticAggregateOverUnbound)
    });
    let named = written.over.iter();
    check_distinct(named, ErrorCode::SemanticAggregateOverDuplicate, "remove one", compiler.errors);
    let name = &written.result;
    if !name.starts_with('$') || scope.names.contains(name) {
        let message = format!("{} is no new variable", quoted(name));
        compiler.error(ErrorCode::SemanticAggregateAsNotFresh, name.span, message, "choose another `$name`");
        return None;
    }
    let (fold, primitive) = match written.function {
        FoldName::Count => (Fold::Count, Primitive::Integer),
        FoldName::Sum => (Fold::Sum, Primitive::Integer),
        FoldName::Min => (Fold::Min, Primitive::Integer),
        FoldName::Max => (Fold::Max, Primitive::Integer),
        FoldName::Avg => (Fold::Average, Primitive::Number),
    };
    let (of, over, code) = (of?, over?, ErrorCode::SemanticAggregateInputType);
    if fold != Fold::Count && of.known_primitive() != Some(Primitive::Integer) {
        let message = format!("`{}` needs an Integer", written.function.word());
        compiler.error(code, of.span, message, "scale the value and `floor` it");
    }
    let result = scope.add_computed(name, primitive);
    Some(Reduction { fold, of: of.term, over, group: Vec::new(), result })
}

/// A term for each role, in the order of the roles.
fn resolve_head(
    head: &Head,
    of: FactTypeId,
    compiler: &mut ModelPlanner<'_>,
    scope: &Variables,
    aggregate: Option<&Reduction>,
) -> Option<Vec<Term>> {
    let vocabulary = compiler.vocabulary;
    let unbound = if aggregate.is_some() {
        [ErrorCode::SemanticAggregateHeadScope; 2]
    } else {
        [ErrorCode::SemanticDerivationHeadUnbound, ErrorCode::SemanticTermUnbound]
    };
    let mut terms = compiler.all(&head.0, |compiler, (role, term)| {
        let role = vocabulary.role(of, role, CODES.reference, compiler.errors);
        let term = term.resolve(compiler, scope, unbound);
        let (role, term) = (role?, term?);
        check_head_term(compiler, scope, role, &term, aggregate);
        Some((role.position, term.meeting(vocabulary.player(role).primitive, compiler).term))
    })?;
    terms.sort_by_key(|&(position, _)| position);
    if terms.len() < vocabulary[of].roles.len() {
        let missing =
            vocabulary[of].roles.iter().filter(|role| head.0.iter().all(|(name, _)| name.value != role.name));
        let message = format!("the head gives no {}", listed(missing.map(|role| quoted(&role.name)), "or"));
        let help = "give every role a term";
        compiler.error(ErrorCode::SemanticDerivationHeadRoleClaim, head.span, message, help);
        return None;
    }
    Some(terms.into_iter().map(|(_, term)| term).collect())
}

fn check_head_term(
    compiler: &mut ModelPlanner<'_>,
    scope: &Variables,
    role: RoleId,
    term: &TypedTerm,
    aggregate: Option<&Reduction>,
) {
    let (vocabulary, player) = (compiler.vocabulary, compiler.vocabulary.player(role));
    term.refuse_temporal(compiler);
    let is_rounded = matches!(term.term, Term::Call(Function::Round, _));
    let reads_an_average =
        aggregate.is_some_and(|it| it.fold == Fold::Average && term.term.columns().contains(&it.result));
    let needs_round = match (&term.term, term.known_primitive()) {
        _ if is_rounded => None,
        _ if reads_an_average => Some(ErrorCode::SemanticAggregateHeadNeedsRound),
        (Term::Call(Function::Div | Function::Sqrt | Function::Haversine, _), _) => {
            Some(ErrorCode::SemanticDerivationFloatHeadUnquantized)
        }
        (Term::Call(..), primitive) if primitive != Some(Primitive::Integer) => {
            Some(ErrorCode::SemanticDerivationHeadNeedsRound)
        }
        _ => None,
    };
    if let Some(code) = needs_round {
        let message = "this may be a fraction that no population can spell";
        return compiler.error(code, term.span, message, "wrap it in `round`");
    }
    let (fits, code) = match (&term.sort, &term.term, player.primitive) {
        (_, Term::Column(variable), _) if !scope.roles[*variable].is_empty() => {
            let fits = |&own: &RoleId| vocabulary.compatible(vocabulary[own].player, vocabulary[role].player);
            (scope.roles[*variable].iter().all(fits), ErrorCode::SemanticDerivationTermType)
        }
        (TermSort::Literal(literal), _, Some(primitive)) => {
            (primitive.accepts(literal), ErrorCode::SemanticDerivationHeadTermType)
        }
        (_, Term::Call(..), Some(primitive)) => {
            (primitive.is_numeric(), ErrorCode::SemanticDerivationHeadTermType)
        }
        _ => return,
    };
    if !fits {
        let message = format!("this is no {}", player.name);
        compiler.error(code, term.span, message, "give the role a value of its own type");
    }
}
