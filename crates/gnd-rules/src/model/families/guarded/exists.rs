//! The `exists` consequent: some further facts hold together, for some values of their own variables.

use foldhash::HashMap;
use gnd_core::{Phrase, Value};
use gnd_document::{NonEmpty, records};
use gnd_engine::{Comparator, Condition, Relation, Variable};

use crate::model::compiler::{ModelPlanner, joined};
use crate::model::logic::{
    Atom, AtomSyntax, ComparisonSyntax, Setting, TermComparison, Variables, connected_groups,
};

records! {
    pub(in crate::model) struct ExistsSyntax {
        atoms: NonEmpty<AtomSyntax>,
        filters as "where": Option<NonEmpty<ComparisonSyntax>>,
    }
}

pub(super) struct Exists {
    pub(super) atoms: Vec<Atom>,
    pub(super) comparisons: Vec<TermComparison>,
    /// The antecedent's variables, then those of the atoms.
    pub(super) scope: Variables,
    /// What has to exist, in terms of the antecedent's variables.
    pub(super) phrase: Phrase,
}

impl ExistsSyntax {
    pub(super) fn resolve(&self, compiler: &mut ModelPlanner<'_>, outer: &Variables) -> Option<Exists> {
        let mut scope = outer.clone();
        let atoms = compiler.all(self.atoms.iter(), |compiler, atom| atom.binding(compiler, &mut scope));
        let filters = self.filters.iter().flat_map(|all| all.iter());
        let comparisons =
            compiler.all(filters, |compiler, filter| filter.resolve(compiler, &scope, Setting::Exists));
        let (atoms, comparisons) = (atoms?, comparisons?);
        let facts = atoms.iter().map(|atom| atom.phrase(compiler.vocabulary));
        let whole =
            joined(facts.chain(comparisons.iter().map(|comparison| comparison.phrase.clone())), " and ");
        let phrase =
            whole.with_words_for(|variable| (variable >= outer.len()).then(|| scope.names[variable].clone()));
        Some(Exists { atoms, comparisons, scope, phrase })
    }
}

impl Exists {
    /// Every way to extend one of `bindings` so that the atoms hold.
    pub(super) fn candidates(&self, compiler: &mut ModelPlanner<'_>, bindings: Relation) -> Relation {
        let mut inputs = vec![(bindings, (0..bindings.width()).collect())];
        inputs.extend(self.atoms.iter().map(|atom| atom.matches(compiler)));
        compiler.plan.join_distinct(inputs, (0..self.scope.len()).collect())
    }

    /// The `bindings` without a witness. Parts that share no variable of their own are sought apart, so that
    /// their witnesses are never multiplied.
    pub(super) fn unmet(
        &self,
        compiler: &mut ModelPlanner<'_>,
        bindings: Relation,
        is_alone: bool,
    ) -> Relation {
        let outer = bindings.width();
        let mut matches: Vec<_> = self.atoms.iter().map(|atom| atom.matches(compiler)).collect();
        // An opaque value is no witness.
        for (facts, _) in matches.iter_mut().filter(|_| !is_alone) {
            let is_readable = |column| Condition::column(column, Comparator::Unequal, Value::OPAQUE);
            *facts =
                compiler.plan.filter(*facts, Condition::All((0..facts.width()).map(is_readable).collect()));
        }
        let in_atoms = matches.iter().map(|(_, variables)| variables);
        let variables = in_atoms.chain(self.comparisons.iter().map(|it| &it.variables));
        let own: Vec<Vec<Variable>> =
            variables.map(|all| all.iter().copied().filter(|&it| it >= outer).collect()).collect();
        let mut met = bindings;
        for group in connected_groups(&own) {
            let (atoms, comparisons) = group.split_at(group.partition_point(|&item| item < matches.len()));
            let comparisons: Vec<&TermComparison> =
                comparisons.iter().map(|item| &self.comparisons[item - matches.len()]).collect();
            let matched = atoms.iter().map(|&atom| matches[atom].clone()).collect();
            met = witnessed(compiler, met, matched, &comparisons);
        }
        compiler.plan.outside(bindings, 0..outer, met)
    }
}

/// The `bindings` for which `atoms` hold together with `comparisons`.
fn witnessed(
    compiler: &mut ModelPlanner<'_>,
    bindings: Relation,
    mut atoms: Vec<(Relation, Vec<Variable>)>,
    comparisons: &[&TermComparison],
) -> Relation {
    let outer = bindings.width();
    let all_hold =
        Condition::All(comparisons.iter().map(|comparison| comparison.condition.clone()).collect());
    let (witnesses, variables) = match atoms.len() {
        0 => return compiler.plan.filter(bindings, all_hold),
        1 => atoms.remove(0),
        _ => {
            let sorted = |mut variables: Vec<Variable>| {
                variables.sort_unstable();
                variables.dedup();
                variables
            };
            let shared =
                sorted(atoms.iter().flat_map(|(_, all)| all).copied().filter(|&it| it < outer).collect());
            let compared = comparisons.iter().flat_map(|it| &it.variables).copied().filter(|&it| it >= outer);
            let output = sorted(compared.chain(shared.iter().copied()).collect());
            // Only the witnesses that some binding asks for are built.
            atoms.push((compiler.plan.project(bindings, shared.iter().copied()), shared));
            (compiler.plan.join_distinct(atoms, output.clone()), output)
        }
    };
    let columns: HashMap<Variable, usize> = variables.iter().copied().zip(outer..).collect();
    let on = variables.into_iter().zip(0..).filter(|&(variable, _)| variable < outer).collect();
    let such_that =
        all_hold.with_columns(&|variable| if variable < outer { variable } else { columns[&variable] });
    compiler.plan.semi_join(bindings, witnesses, on, (!comparisons.is_empty()).then_some(such_that), true)
}
