//! Atoms: a fact type with a variable or a literal in each role.

use std::collections::BTreeSet;

use foldhash::HashMap;
use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, ErrorCode, Phrase, Span, TableId, Value};
use gnd_document::{Literal, Pairs, Spanned, records};
use gnd_engine::{Comparator, Condition, Relation, Variable};

use crate::model::compiler::{ModelPlanner, cell, words};
use crate::model::identifier::Mentioned;
use crate::model::primitive::Primitive;
use crate::model::vocabulary::{FactTypeId, RoleId, Vocabulary};

records! {
    pub(in crate::model) struct AtomSyntax {
        fact_type: Mentioned,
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
    compiler: &mut ModelPlanner<'_>,
    literal: &Literal<'_>,
    span: Span,
    primitive: Primitive,
    code: ErrorCode,
) -> Option<()> {
    let primitive = if primitive.is_numeric() { Primitive::Number } else { primitive };
    if !primitive.accepts(literal) {
        let message = format!("{} is no {}", literal.scalar(), primitive.word());
        compiler.error(code, span, message, format!("write {}", primitive.spelling()));
    }
    primitive.accepts(literal).then_some(())
}

/// The codes of an atom's errors, which depend on where it stands.
#[derive(Clone, Copy)]
pub(in crate::model) struct AtomCodes {
    pub(in crate::model) reference: ErrorCode,
    pub(in crate::model) role_claim: ErrorCode,
    pub(in crate::model) unbound: ErrorCode,
}

/// Variables, numbered in the order in which they are first written.
#[derive(Clone)]
pub(in crate::model) struct Variables {
    codes: AtomCodes,
    pub(in crate::model) names: Vec<String>,
    /// The roles that each variable stands in.
    pub(in crate::model) roles: Vec<Vec<RoleId>>,
    /// The primitives of variables that stand in none.
    computed: HashMap<Variable, Primitive>,
    numbers: HashMap<String, Variable>,
}

impl Variables {
    pub(in crate::model) fn new(codes: AtomCodes) -> Self {
        let (names, roles, computed, numbers) = Default::default();
        Self { codes, names, roles, computed, numbers }
    }

    pub(in crate::model) fn add_computed(&mut self, name: &str, primitive: Primitive) -> Variable {
        let variable = self.introduce(name);
        self.computed.insert(variable, primitive);
        variable
    }

    pub(in crate::model) fn add_sites(&mut self, atom: &Atom) {
        for (position, argument) in atom.arguments.iter().enumerate() {
            if let Argument::Variable(variable) = argument {
                self.roles[*variable].push(atom.fact_type.role(position));
            }
        }
    }

    /// Reports each variable that joins roles which no one thing could play.
    pub(in crate::model) fn check_players(&self, compiler: &mut ModelPlanner<'_>, code: ErrorCode) {
        let vocabulary = compiler.vocabulary;
        for (name, roles) in self.names.iter().zip(&self.roles) {
            let players = BTreeSet::from_iter(roles.iter().map(|&role| vocabulary[role].player));
            let mut pairs = players.iter().flat_map(|&a| players.iter().map(move |&b| (a, b)));
            if let Some((a, b)) = pairs.find(|&(a, b)| !vocabulary.compatible(a, b)) {
                let message =
                    format!("{} is both a {} and a {}", quoted(name), vocabulary[a].name, vocabulary[b].name);
                let help = "join roles of one type, or of types with a common supertype";
                compiler.error(code, compiler.span, message, help);
            }
        }
    }

    pub(in crate::model) fn len(&self) -> usize {
        self.names.len()
    }

    fn introduce(&mut self, name: &str) -> Variable {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.roles.push(Vec::new());
            self.names.len() - 1
        })
    }

    /// Finds a variable that must already be bound.
    pub(in crate::model) fn bound(
        &self,
        compiler: &mut ModelPlanner<'_>,
        name: &str,
        span: Span,
        code: ErrorCode,
    ) -> Option<Variable> {
        let found = self.numbers.get(name).copied();
        if found.is_none() {
            compiler.errors.push_error_with(|| {
                let message = format!("no positive atom before this binds {}", quoted(name));
                let error = Diagnostic::error(code, span, message);
                error.suggest(name, self.names.iter().map(String::as_str))
            });
        }
        found
    }

    pub(super) fn primitives(&self, variable: Variable, vocabulary: &Vocabulary) -> Vec<Option<Primitive>> {
        let of_roles = self.roles[variable].iter().map(|&role| vocabulary.player(role).primitive);
        of_roles.chain(self.computed.get(&variable).map(|&primitive| Some(primitive))).collect()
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
    pub(in crate::model) fn binding(
        &self,
        compiler: &mut ModelPlanner<'_>,
        scope: &mut Variables,
    ) -> Option<Atom> {
        // Introduced even if the atom is faulty, or each use of them would be one more error.
        let terms = self.bind.0.iter();
        terms.filter_map(|(_, term)| variable_name(term)).for_each(|name| _ = scope.introduce(name));
        let atom = self.ground(compiler, scope)?;
        scope.add_sites(&atom);
        Some(atom)
    }

    /// Reports the literals that no fact could hold in their roles.
    pub(in crate::model) fn check_literals(&self, compiler: &mut ModelPlanner<'_>, resolved: &Atom) {
        let (vocabulary, fact_type) = (compiler.vocabulary, resolved.fact_type);
        for (role, term) in self.bind.0.iter().filter(|(_, term)| variable_name(term).is_none()) {
            let position = vocabulary[fact_type].role_position(role);
            if let Some(primitive) =
                position.and_then(|position| vocabulary.player(fact_type.role(position)).primitive)
            {
                let code = ErrorCode::SemanticGuardedComparisonType;
                check_spelling(compiler, term, term.span, primitive, code);
            }
        }
    }

    /// Resolves an atom whose variables are all bound already.
    pub(in crate::model) fn ground(
        &self,
        compiler: &mut ModelPlanner<'_>,
        scope: &Variables,
    ) -> Option<Atom> {
        let vocabulary = compiler.vocabulary;
        let fact_type = vocabulary.fact_type(&self.fact_type, scope.codes.reference, compiler.errors);
        let bound = compiler.all(&self.bind.0, |compiler, (role, term)| {
            let variable =
                variable_name(term).map(|name| scope.bound(compiler, name, term.span, scope.codes.unbound));
            let role = vocabulary.role(fact_type?, role, scope.codes.reference, compiler.errors)?;
            let argument = match variable {
                Some(variable) => Argument::Variable(variable?),
                None => {
                    let value = compiler.literal(term, vocabulary.player(role).primitive);
                    Argument::Literal(value, term.scalar().to_string())
                }
            };
            Some((role.position, argument))
        });
        let (fact_type, roles) = (fact_type?, &vocabulary[fact_type?].roles);
        let mut arguments = vec![None; roles.len()];
        bound?.into_iter().for_each(|(position, argument)| arguments[position] = Some(argument));
        let unbound = roles.iter().zip(&arguments).filter(|(_, argument)| argument.is_none());
        let unbound: Vec<String> = unbound.map(|(role, _)| quoted(&role.name)).collect();
        if !unbound.is_empty() {
            let message = format!("this atom does not bind {}", listed(unbound, "or"));
            let help = "give every role a `$variable` or a literal";
            compiler.error(scope.codes.role_claim, self.bind.span, message, help);
        }
        Some(Atom { fact_type, arguments: arguments.into_iter().collect::<Option<_>>()? })
    }
}

impl Atom {
    /// The facts that match, with one column for each variable.
    pub(in crate::model) fn matches(&self, compiler: &mut ModelPlanner<'_>) -> (Relation, Vec<Variable>) {
        self.matches_in(compiler, self.fact_type.table())
    }

    pub(in crate::model) fn matches_in(
        &self,
        compiler: &mut ModelPlanner<'_>,
        table: TableId,
    ) -> (Relation, Vec<Variable>) {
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
        let facts = compiler.plan.scan(table, self.arguments.len());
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
