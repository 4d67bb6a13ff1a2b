//! Atoms: a fact type with a variable or a literal in each role.

use foldhash::HashMap;
use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, Phrase, Span, Value};
use gnd_document::{Literal, Pairs, Spanned, records};
use gnd_engine::{Comparator, Condition, Relation, Variable};

use crate::model::compiler::{Compiler, cell, words};
use crate::model::identifier::Name;
use crate::model::primitive::Primitive;
use crate::model::vocabulary::{FactTypeId, ObjectTypeId, Vocabulary};

records! {
    pub(in crate::model) struct AtomSyntax {
        fact_type: Name,
        /// For each role, a `$variable` or a literal.
        bind: Spanned<Pairs<Spanned<Literal<'static>>>>,
    }
}

/// The variable that `literal` spells, with its `$`.
pub(in crate::model) fn variable_name<'l>(literal: &'l Literal<'_>) -> Option<&'l str> {
    literal.as_text().filter(|text| text.len() > 1 && text.starts_with('$'))
}

/// A literal that no value of `primitive` can equal would make a filter do nothing, without a word.
pub(super) fn check_spelling(
    compiler: &mut Compiler<'_>,
    literal: &Literal<'_>,
    span: Span,
    primitive: Primitive,
    code: &'static str,
) -> Option<()> {
    let primitive = if primitive.is_numeric() { Primitive::Number } else { primitive };
    if !primitive.accepts(literal) {
        let message = format!("{} is no {}", literal.scalar(), primitive.word());
        compiler.error(code, span, message, format!("write {}", primitive.spelling()));
    }
    primitive.accepts(literal).then_some(())
}

/// Variables, numbered in the order in which they are first written.
#[derive(Clone, Default)]
pub(in crate::model) struct Scope {
    pub(in crate::model) names: Vec<String>,
    /// The types of the roles that each variable stands in.
    players: Vec<Vec<ObjectTypeId>>,
    numbers: HashMap<String, Variable>,
}

impl Scope {
    pub(in crate::model) fn len(&self) -> usize {
        self.names.len()
    }

    fn introduce(&mut self, name: &str) -> Variable {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.players.push(Vec::new());
            self.names.len() - 1
        })
    }

    /// Finds a variable that must already be bound.
    pub(super) fn bound(
        &self,
        compiler: &mut Compiler<'_>,
        name: &str,
        span: Span,
        code: &'static str,
    ) -> Option<Variable> {
        let found = self.numbers.get(name).copied();
        if found.is_none() {
            compiler.errors.push_error_with(|| {
                let error = Diagnostic::error(
                    code,
                    span,
                    format!("no positive atom before this binds {}", quoted(name)),
                );
                error.suggest(name, self.names.iter().map(String::as_str))
            });
        }
        found
    }

    pub(super) fn players(&self, variable: Variable) -> &[ObjectTypeId] {
        &self.players[variable]
    }
}

#[derive(Clone)]
enum Argument {
    Variable(Variable),
    /// The value, and how it is shown.
    Literal(Value, String),
}

pub(in crate::model) struct Atom {
    pub(in crate::model) fact_type: FactTypeId,
    /// One for each role.
    arguments: Vec<Argument>,
}

impl AtomSyntax {
    /// Resolves an atom that may introduce variables.
    pub(in crate::model) fn binding(&self, compiler: &mut Compiler<'_>, scope: &mut Scope) -> Option<Atom> {
        // Introduced even if the atom is faulty, or each use of them would be one more error.
        self.bind
            .0
            .iter()
            .filter_map(|(_, term)| variable_name(term))
            .for_each(|name| _ = scope.introduce(name));
        let atom = self.ground(compiler, scope)?;
        for (role, argument) in compiler.vocabulary[atom.fact_type].roles.iter().zip(&atom.arguments) {
            if let Argument::Variable(variable) = argument {
                scope.players[*variable].push(role.player);
            }
        }
        Some(atom)
    }

    /// Reports the literals that no fact could hold in their roles.
    pub(in crate::model) fn check_literals(&self, compiler: &mut Compiler<'_>, resolved: &Atom) {
        let (vocabulary, fact_type) = (compiler.vocabulary, resolved.fact_type);
        for (role, term) in self.bind.0.iter().filter(|(_, term)| variable_name(term).is_none()) {
            let position = vocabulary[fact_type].role_position(role);
            if let Some(primitive) =
                position.and_then(|position| vocabulary.player(fact_type.role(position)).primitive)
            {
                check_spelling(compiler, term, term.span, primitive, "semantic:guarded-comparison-type");
            }
        }
    }

    /// Resolves an atom whose variables are all bound already.
    pub(in crate::model) fn ground(&self, compiler: &mut Compiler<'_>, scope: &Scope) -> Option<Atom> {
        const CODE: &str = "semantic:guarded-term-ref";
        let vocabulary = compiler.vocabulary;
        let fact_type = vocabulary.fact_type(&self.fact_type, CODE, compiler.errors);
        let bound = compiler.all(&self.bind.0, |compiler, (role, term)| {
            let argument = match variable_name(term) {
                Some(name) => scope
                    .bound(compiler, name, term.span, "semantic:guarded-consequent-ground")
                    .map(Argument::Variable),
                None => {
                    Some(Argument::Literal(compiler.pool.intern(&term.scalar()), term.scalar().to_string()))
                }
            };
            Some((vocabulary.role(fact_type?, role, CODE, compiler.errors)?.position, argument?))
        });
        let (fact_type, roles) = (fact_type?, &vocabulary[fact_type?].roles);
        let mut arguments = vec![None; roles.len()];
        bound?.into_iter().for_each(|(position, argument)| arguments[position] = Some(argument));
        let unbound = roles.iter().zip(&arguments).filter(|(_, argument)| argument.is_none());
        let unbound: Vec<String> = unbound.map(|(role, _)| quoted(&role.name)).collect();
        if !unbound.is_empty() {
            let message = format!("this atom does not bind {}", listed(unbound, "or"));
            compiler.error(
                "semantic:guarded-role-claim",
                self.bind.span,
                message,
                "give every role a `$variable` or a literal",
            );
        }
        Some(Atom { fact_type, arguments: arguments.into_iter().collect::<Option<_>>()? })
    }
}

impl Atom {
    /// The facts that match, with one column for each variable.
    pub(in crate::model) fn matches(&self, compiler: &mut Compiler<'_>) -> (Relation, Vec<Variable>) {
        let (mut tests, mut columns, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        let mut first_positions = HashMap::default();
        for (position, argument) in self.arguments.iter().enumerate() {
            match argument {
                Argument::Literal(value, _) => {
                    tests.push(Condition::column(position, Comparator::Equal, *value))
                }
                Argument::Variable(variable) => match *first_positions.entry(variable).or_insert(position) {
                    first if first != position => tests.push(Condition::same(first, position)),
                    _ => {
                        columns.push(position);
                        variables.push(*variable);
                    }
                },
            }
        }
        let facts = compiler.facts(self.fact_type);
        let matching =
            if tests.is_empty() { facts } else { compiler.plan.filter(facts, Condition::All(tests)) };
        (compiler.plan.project(matching, columns), variables)
    }

    /// The atom in words, with a cell for each variable.
    pub(in crate::model) fn phrase(&self, vocabulary: &Vocabulary) -> Phrase {
        vocabulary[self.fact_type].reading.phrase(|position| match &self.arguments[position] {
            Argument::Variable(variable) => cell(*variable),
            Argument::Literal(_, shown) => words(shown),
        })
    }
}
