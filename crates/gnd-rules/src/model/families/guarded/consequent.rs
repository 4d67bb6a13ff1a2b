//! What a guarded rule demands of each binding.

use gnd_core::{ErrorCode, Phrase, Span, Value};
use gnd_document::{NonEmpty, Spanned, records};
use gnd_engine::{Comparator, Condition, Layout, Offence, Precondition, Reason, Relation, RowShape};

use super::Bindings;
use super::exists::{Exists, ExistsSyntax};
use crate::model::compiler::{ModelPlanner, UNDECIDED, joined, words};
use crate::model::logic::{Atom, AtomSyntax, ComparisonSyntax, Setting, TermComparison, Variables};

records! {
    pub(in crate::model) struct ConsequentSyntax {
        /// This fact holds. A consequent has exactly one of its keys.
        atom: Option<AtomSyntax>,
        /// This fact does not hold.
        absence: Option<AtomSyntax>,
        comparison: Option<ComparisonSyntax>,
        exists: Option<ExistsSyntax>,
        /// At least one of these holds. They cannot be `any_of` themselves.
        any_of: Option<NonEmpty<Spanned<Alternative>, 2>>,
    }

    pub(in crate::model) struct Alternative {
        atom: Option<AtomSyntax>,
        absence: Option<AtomSyntax>,
        comparison: Option<ComparisonSyntax>,
        exists: Option<ExistsSyntax>,
    }
}

/// One demand, or the alternatives of an `any_of`.
pub(super) struct Consequent(Vec<Demand>);

struct Demand {
    test: Consequence,
    met: Phrase,
    unmet: Phrase,
}

enum Consequence {
    Fact { atom: Atom, must_hold: bool },
    Comparison(TermComparison),
    Exists(Exists),
}

type JoinKeys<'w> =
    (&'w Option<AtomSyntax>, &'w Option<AtomSyntax>, &'w Option<ComparisonSyntax>, &'w Option<ExistsSyntax>);

impl ConsequentSyntax {
    pub(super) fn resolve(
        written: &Spanned<Self>,
        compiler: &mut ModelPlanner<'_>,
        scope: &Variables,
    ) -> Option<Consequent> {
        let keys = (&written.atom, &written.absence, &written.comparison, &written.exists);
        let demands = match (&written.any_of, keys) {
            (None, keys) => vec![(keys, written.span)],
            (Some(any_of), (None, None, None, None)) => any_of
                .iter()
                .map(|it| ((&it.atom, &it.absence, &it.comparison, &it.exists), it.span))
                .collect(),
            (Some(_), _) => vec![((&None, &None, &None, &None), written.span)],
        };
        compiler
            .all(demands, |compiler, (keys, span)| Demand::resolve(keys, span, compiler, scope))
            .map(Consequent)
    }
}

impl Demand {
    fn resolve(
        keys: JoinKeys<'_>,
        span: Span,
        compiler: &mut ModelPlanner<'_>,
        scope: &Variables,
    ) -> Option<Self> {
        match keys {
            (Some(atom), None, None, None) | (None, Some(atom), None, None) => {
                let (atom, must_hold) = (atom.ground(compiler, scope)?, keys.0.is_some());
                let present = atom.phrase(compiler.vocabulary);
                let absent = words("no fact says that ").then(present.clone());
                let (met, unmet) = if must_hold { (present, absent) } else { (absent, present) };
                Some(Self { test: Consequence::Fact { atom, must_hold }, met, unmet })
            }
            (None, None, Some(comparison), None) => {
                let comparison = comparison.resolve(compiler, scope, Setting::Consequent)?;
                let met = comparison.phrase.clone();
                let test = Consequence::Comparison(comparison);
                Some(Self { test, unmet: words("not ").then(met.clone()), met })
            }
            (None, None, None, Some(exists)) => {
                let exists = exists.resolve(compiler, scope)?;
                let [met, unmet] = ["some facts say that ", "no facts say that "]
                    .map(|it| words(it).then(exists.phrase.clone()));
                Some(Self { test: Consequence::Exists(exists), met, unmet })
            }
            _ => {
                let help = "give one of `atom`, `absence`, `comparison`, `exists` and, outermost, `any_of`";
                compiler.error(ErrorCode::ShapeOneOf, span, "a consequent needs exactly one key", help);
                None
            }
        }
    }

    /// The bindings among `rows` for which the demand is not known to be true. Unless the demand `is_alone`, no
    /// precondition has ruled opaque values out.
    fn unmet(&self, compiler: &mut ModelPlanner<'_>, rows: Relation, is_alone: bool) -> Relation {
        let (atom, must_hold) = match &self.test {
            Consequence::Fact { atom, must_hold } => (atom, *must_hold),
            Consequence::Comparison(comparison) => {
                return compiler.plan.filter(rows, !comparison.condition.clone().is(true));
            }
            Consequence::Exists(exists) => return exists.unmet(compiler, rows, is_alone),
        };
        let (facts, variables) = atom.matches(compiler);
        let unmet =
            compiler.plan.semi_join(rows, facts, variables.into_iter().zip(0..).collect(), None, !must_hold);
        if must_hold || is_alone {
            return unmet;
        }
        // An opaque value might be the very fact that has to be absent.
        let values = compiler.values(compiler.vocabulary.roles(atom.fact_type));
        let opaque = compiler.plan.filter(values, Condition::column(0, Comparator::Equal, Value::OPAQUE));
        let either = [compiler.plan.only_if(rows, opaque), compiler.plan.outside(unmet, [], opaque)];
        compiler.plan.union(rows.width(), either)
    }

    /// Leaves the rule unchecked if the demand is undecided for one of `bindings`.
    fn add_preconditions(
        &self,
        compiler: &mut ModelPlanner<'_>,
        bindings: &Bindings<'_>,
        reason: Option<Reason>,
    ) {
        let atoms = match &self.test {
            Consequence::Fact { atom, .. } => std::slice::from_ref(atom),
            Consequence::Comparison(_) => &[],
            Consequence::Exists(exists) => &exists.atoms,
        };
        for atom in atoms.iter().filter(|_| matches!(self.test, Consequence::Exists(_))) {
            let cause = reason.unwrap_or(Reason::ExistsCoverageMissing);
            compiler.unchecked_if_uncovered(atom.fact_type, bindings.rows, cause);
        }
        for atom in atoms {
            let cause = reason.unwrap_or(Reason::OpaqueValue);
            compiler.unchecked_if_opaque_and(atom.fact_type, &[bindings.rows], cause);
        }
        let (rows, scope, comparisons) = match &self.test {
            Consequence::Comparison(comparison) => {
                (bindings.rows, bindings.scope, std::slice::from_ref(comparison))
            }
            Consequence::Exists(exists)
                if exists.comparisons.iter().any(|comparison| comparison.is_partial) =>
            {
                (exists.candidates(compiler, bindings.rows), &exists.scope, &exists.comparisons[..])
            }
            _ => return,
        };
        // Only a lone `exists` lists the rows that left it undecided.
        let is_listed = reason.is_none() && matches!(self.test, Consequence::Exists(_));
        let shape = if is_listed { RowShape::Object(scope.names.clone()) } else { RowShape::Unlisted };
        let tests = joined(comparisons.iter().map(|comparison| comparison.phrase.clone()), " and ");
        let layout = Layout::new(shape, bindings.phrase.clone().words(": ").then(tests), UNDECIDED);
        let conditions = comparisons.iter().map(|comparison| comparison.condition.clone()).collect();
        let rows = Offence { rows, layout }.into();
        compiler.preconditions.push(Precondition::Undecided { rows, conditions, reason });
    }
}

impl Consequent {
    /// The bindings that break the rule. Preconditions are added for those that leave it undecided.
    pub(super) fn broken(&self, compiler: &mut ModelPlanner<'_>, bindings: &Bindings<'_>) -> Relation {
        self.distrust_absences(compiler, bindings.rows);
        if let [only] = &self.0[..] {
            only.add_preconditions(compiler, bindings, None);
            return only.unmet(compiler, bindings.rows, true);
        }
        let rows =
            self.0.iter().fold(bindings.rows, |rows, alternative| alternative.unmet(compiler, rows, false));
        let remaining = Bindings { rows, scope: bindings.scope, phrase: bindings.phrase.clone() };
        for alternative in &self.0 {
            alternative.add_preconditions(compiler, &remaining, Some(Reason::DisjunctionUndecidable));
        }
        rows
    }

    /// A pass is vacuous if some binding owes it to the absence of a fact whose type the population says nothing of.
    fn distrust_absences(&self, compiler: &mut ModelPlanner<'_>, bindings: Relation) {
        let absent = |demand: &Demand| match &demand.test {
            Consequence::Fact { atom, must_hold: false } => Some(atom.fact_type),
            _ => None,
        };
        if self.0.iter().all(|demand| absent(demand).is_none()) {
            return;
        }
        let mut ambiguous = bindings;
        for demand in &self.0 {
            let unmet = demand.unmet(compiler, ambiguous, self.0.len() == 1);
            let Some(fact_type) = absent(demand) else {
                ambiguous = unmet;
                continue;
            };
            let facts = compiler.facts(fact_type);
            let any_fact = compiler.plan.project(facts, []);
            let uncovered = compiler.plan.incomplete(fact_type.table());
            let unknown = compiler.plan.outside(uncovered, [], any_fact);
            let unproven = compiler.plan.only_if(ambiguous, unknown);
            ambiguous = compiler.plan.union(bindings.width(), [unmet, unproven]);
        }
        for fact_type in self.0.iter().filter_map(absent) {
            compiler.vacuous_pass_if_unknown(fact_type, &[ambiguous]);
        }
    }

    pub(super) fn is_temporal(&self) -> bool {
        matches!(&self.0[..], [Demand { test: Consequence::Comparison(comparison), .. }] if comparison.is_temporal)
    }

    /// Says which roles the offending rows count as coming from, for redaction.
    pub(super) fn declare_roles(&self, compiler: &mut ModelPlanner<'_>, antecedent: &[Atom]) {
        let vocabulary = compiler.vocabulary;
        match &self.0[..] {
            // The language declares none here, so only values that occur in no other role are hidden.
            [Demand { test: Consequence::Fact { .. }, .. }] => {}
            [Demand { test: Consequence::Exists(exists), .. }] => {
                compiler.column_roles = Some(exists.scope.roles.clone())
            }
            _ => compiler
                .named_roles
                .extend(antecedent.iter().flat_map(|atom| vocabulary.roles(atom.fact_type))),
        }
    }

    pub(super) fn demand(&self) -> Phrase {
        joined(self.0.iter().map(|demand| demand.met.clone()), ", or ")
    }

    pub(super) fn failure(&self) -> Phrase {
        joined(self.0.iter().map(|demand| demand.unmet.clone()), ", and ")
    }
}
