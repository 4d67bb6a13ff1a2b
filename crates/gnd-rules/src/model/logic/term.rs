//! Terms: variables, literals, and functions of terms.

use gnd_core::words::counted;
use gnd_core::{Diagnostic, Diagnostics, Phrase, Span};
use gnd_document::{Definitions, Fields, Literal, Node, Shape, decode_keyword};
use gnd_engine::{Function, Term, Variable};
use serde_json::{Value as Json, json};

use super::atom::{Scope, variable_name};
use crate::model::compiler::{Compiler, cell, joined, words};
use crate::model::primitive::Primitive;
use crate::model::unsupported::unsupported;

/// Terms are walked recursively, which these two limits make safe.
const MAX_DEPTH: usize = 32;
const MAX_NODES: usize = 256;

/// Each function's name and number of arguments.
const FUNCTIONS: [(&str, Function, usize); 12] = [
    ("add", Function::Add, 2),
    ("sub", Function::Sub, 2),
    ("mul", Function::Mul, 2),
    ("div", Function::Div, 2),
    ("mod", Function::Mod, 2),
    ("neg", Function::Neg, 1),
    ("abs", Function::Abs, 1),
    ("sqrt", Function::Sqrt, 1),
    ("round", Function::Round, 2),
    ("floor", Function::Floor, 1),
    ("ceil", Function::Ceil, 1),
    ("haversine", Function::Haversine, 4),
];

#[derive(Debug)]
pub(in crate::model) struct TermSyntax {
    pub(super) span: Span,
    form: Form,
}

#[derive(Debug)]
enum Form {
    Scalar(Literal<'static>),
    Call(&'static str, Function, Vec<TermSyntax>),
}

impl Shape for TermSyntax {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let (mut pending, mut nodes) = (vec![(node, 1)], 0);
        while let Some((term, depth)) = pending.pop() {
            nodes += 1;
            let (code, message) = if depth > MAX_DEPTH {
                ("semantic:term-depth-budget", format!("this term is nested more than {MAX_DEPTH} deep"))
            } else if nodes > MAX_NODES {
                ("semantic:term-node-budget", format!("this term has more than {MAX_NODES} parts"))
            } else {
                pending.extend(
                    term.get("args").and_then(Node::items).into_iter().flatten().map(|it| (it, depth + 1)),
                );
                continue;
            };
            errors.push(
                Diagnostic::error(code, node.span(), message).help("compute part of it in the population"),
            );
            return None;
        }
        Self::decode_bounded(node, errors)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        definitions.named("Term", |definitions| {
            let arguments =
                json!({ "type": "array", "minItems": 1, "maxItems": 4, "items": Self::schema(definitions) });
            json!({ "anyOf": [Literal::schema(definitions), {
                "type": "object",
                "additionalProperties": false,
                "required": ["fn", "args"],
                "properties": { "fn": { "enum": FUNCTIONS.map(|(name, ..)| name) }, "args": arguments },
            }] })
        })
    }
}

impl TermSyntax {
    fn decode_bounded(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let span = node.span();
        if node.entries().is_none() {
            return Some(Self { span, form: Form::Scalar(Literal::decode(node, errors)?) });
        }
        let name = node.get("fn");
        if node.get("date").or(node.get("duration_days")).is_some()
            || matches!(name.and_then(Node::text), Some("date_add" | "date_sub"))
        {
            errors.push(unsupported("temporal terms", span));
            return None;
        }
        Fields::new(node, &["fn", "args"], errors)?;
        let (Some(name), Some(arguments)) = (name, node.get("args")) else {
            let error =
                Diagnostic::error("semantic:term-shape", span, "a function needs both `fn` and `args`");
            errors.push(error.help("write it as `{ fn: add, args: [$a, 1] }`"));
            return None;
        };
        let (name, function, arity) =
            FUNCTIONS[decode_keyword(name, "function", &FUNCTIONS.map(|(name, ..)| name), errors)?];
        let items = arguments.or_report(arguments.items(), "a list", errors)?;
        let terms: Vec<Option<Self>> = items.map(|item| Self::decode_bounded(item, errors)).collect();
        if terms.len() != arity {
            let message =
                format!("`{name}` takes {}, not {}", counted(arity, "argument", "arguments"), terms.len());
            errors.push(
                Diagnostic::error("semantic:term-function-arity", arguments.span(), message)
                    .help("correct the list"),
            );
            return None;
        }
        Some(Self { span, form: Form::Call(name, function, terms.into_iter().collect::<Option<_>>()?) })
    }

    /// `unbound` is the code of a variable that nothing binds: at the top of the term, and inside a function.
    pub(super) fn resolve(
        &self,
        compiler: &mut Compiler<'_>,
        scope: &Scope,
        unbound: [&'static str; 2],
    ) -> Option<Typed> {
        let (name, function, arguments) = match &self.form {
            Form::Call(name, function, arguments) => (*name, *function, arguments),
            Form::Scalar(literal) => {
                let Some(name) = variable_name(literal) else {
                    let term = Term::Literal(compiler.pool.intern(&literal.scalar()));
                    let phrase = words(literal.scalar().to_string());
                    return Some(Typed {
                        term,
                        sort: Sort::Literal(literal.clone()),
                        phrase,
                        span: self.span,
                    });
                };
                let variable = scope.bound(compiler, name, self.span, unbound[0])?;
                let primitives =
                    scope.players(variable).iter().map(|&player| compiler.vocabulary[player].primitive);
                let sort = Sort::Variable(primitives.collect());
                return Some(Typed {
                    term: Term::Column(variable),
                    sort,
                    phrase: cell(variable),
                    span: self.span,
                });
            }
        };
        let arguments = compiler
            .all(arguments, |compiler, argument| argument.resolve(compiler, scope, [unbound[1]; 2]))?;
        let primitives = compiler.all(arguments.iter().enumerate(), |compiler, (position, argument)| {
            let needs_integer = function == Function::Mod || (function, position) == (Function::Round, 1);
            let primitive = argument.settled(compiler, "semantic:term-argument-type")?;
            let (code, needed) = match primitive {
                Primitive::Integer => return Some(primitive),
                _ if needs_integer => ("semantic:term-argument-type", "an Integer"),
                _ if primitive.is_numeric() => return Some(primitive),
                _ => ("semantic:term-argument-type", "a number"),
            };
            let message = format!("`{name}` needs {needed} here, and this is a {}", primitive.word());
            compiler.error(code, argument.span, message, format!("give it {needed}"));
            None
        })?;
        let is_integer = match function {
            Function::Floor | Function::Ceil => true,
            Function::Div | Function::Sqrt | Function::Round | Function::Haversine => false,
            _ => primitives.iter().all(|&primitive| primitive == Primitive::Integer),
        };
        let (terms, phrases): (Vec<Term>, Vec<Phrase>) =
            arguments.into_iter().map(|it| (it.term, it.phrase)).unzip();
        Some(Typed {
            term: Term::Call(function, terms),
            sort: Sort::Computed(if is_integer { Primitive::Integer } else { Primitive::Number }),
            phrase: words(format!("{name}(")).then(joined(phrases, ", ")).words(")"),
            span: self.span,
        })
    }
}

/// A term whose columns are the variables of a scope.
pub(super) struct Typed {
    pub(super) term: Term,
    pub(super) sort: Sort,
    pub(super) phrase: Phrase,
    pub(super) span: Span,
}

pub(super) enum Sort {
    Literal(Literal<'static>),
    /// The primitive of each role that the variable stands in, where the model settles it.
    Variable(Vec<Option<Primitive>>),
    Computed(Primitive),
}

impl Typed {
    /// The one primitive of the term. `conflict` is the code of a variable that has several.
    pub(super) fn settled(&self, compiler: &mut Compiler<'_>, conflict: &'static str) -> Option<Primitive> {
        let sites = match &self.sort {
            Sort::Literal(literal) => return Some(plain_primitive(literal)),
            Sort::Computed(primitive) => return Some(*primitive),
            // Without a site, its atom has been reported.
            Sort::Variable(sites) if sites.is_empty() => return None,
            Sort::Variable(sites) => sites,
        };
        let mut known = sites.iter().flatten().copied();
        let Some(first) = known.next() else {
            let help = "bind it to a role whose object type has a primitive";
            compiler.error(
                "semantic:term-unbound",
                self.span,
                "the model gives this variable no primitive",
                help,
            );
            return None;
        };
        known.try_fold(first, |settled, next| {
            if !settled.agrees_with(next) {
                let message = format!("this variable is both a {} and a {}", settled.word(), next.word());
                compiler.error(conflict, self.span, message, "bind it to roles of one primitive");
                return None;
            }
            Some(if settled == next { settled } else { Primitive::Number })
        })
    }
}

/// The primitive of a literal that no role gives a type to.
pub(super) fn plain_primitive(literal: &Literal<'_>) -> Primitive {
    match literal {
        Literal::Boolean(_) => Primitive::Boolean,
        Literal::Integer(_) => Primitive::Integer,
        Literal::Float(_) => Primitive::Float,
        Literal::Text(_) => Primitive::String,
    }
}

/// Adds the variables of `term` to `variables`, and says whether some numbers leave it without a value.
pub(super) fn survey(term: &Term, variables: &mut Vec<Variable>) -> bool {
    match term {
        Term::Column(variable) => variables.push(*variable),
        Term::Literal(_) => {}
        Term::Call(function, arguments) => {
            return arguments
                .iter()
                .fold(function.is_partial(), |partial, argument| survey(argument, variables) | partial);
        }
    }
    false
}
