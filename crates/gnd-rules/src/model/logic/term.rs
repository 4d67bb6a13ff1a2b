//! Terms: variables, literals, and functions of terms.

use gnd_core::calendar::day_number;
use gnd_core::words::counted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Phrase, Span};
use gnd_document::{Definitions, Fields, Literal, Node, Shape, Within, decode_keyword, records};
use gnd_engine::{Function, Term};
use serde_json::{Value as Json, json};

use super::atom::{Variables, variable_name};
use crate::model::compiler::{ModelPlanner, cell, joined, words};
use crate::model::primitive::{MAX_DAYS, Primitive};

/// Terms are walked recursively, which these two limits make safe.
const MAX_DEPTH: usize = 32;
const MAX_NODES: usize = 256;

/// Each function's name and number of arguments.
const FUNCTIONS: [(&str, Function, usize); 14] = [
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
    ("date_add", Function::DateAdd, 2),
    ("date_sub", Function::DateSub, 2),
];

#[derive(Debug)]
pub(in crate::model) struct TermSyntax {
    pub(in crate::model) span: Span,
    form: TermForm,
}

#[derive(Debug)]
enum TermForm {
    Scalar(Literal<'static>),
    Calendar(CalendarLiteral),
    Call(&'static str, Function, Vec<TermSyntax>),
}

records! {
    struct CalendarLiteral {
        /// `YYYY-MM-DD`. Give this or `duration_days`.
        date: Option<String>,
        duration_days: Option<Within<0, MAX_DAYS>>,
    }
}

impl CalendarLiteral {
    /// A date is the number of its day.
    fn resolve(&self, compiler: &mut ModelPlanner<'_>, span: Span) -> Option<TypedTerm> {
        let (days, primitive, shown) = match (&self.date, self.duration_days) {
            (Some(date), None) if let Some(day) = day_number(date) => (day, Primitive::Date, date.clone()),
            (None, Some(Within(days))) => {
                (days as i64, Primitive::Duration, counted(days as usize, "day", "days"))
            }
            _ => {
                let help = "write `{ date: 2026-01-31 }` with a real day, or `{ duration_days: 7 }`";
                let message = "this is no date and no duration";
                compiler.error(ErrorCode::SemanticTermDateLiteral, span, message, help);
                return None;
            }
        };
        compiler.declarations.temporal_term.get_or_insert(span);
        let term = Term::Literal(compiler.pool.number(&days.into()));
        Some(TypedTerm { term, sort: TermSort::Computed(primitive), phrase: words(shown), span })
    }
}

impl Shape for TermSyntax {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let (mut pending, mut nodes) = (vec![(node, 1)], 0);
        while let Some((term, depth)) = pending.pop() {
            nodes += 1;
            let (code, message) = if depth > MAX_DEPTH {
                (
                    ErrorCode::SemanticTermDepthBudget,
                    format!("this term is nested more than {MAX_DEPTH} deep"),
                )
            } else if nodes > MAX_NODES {
                (ErrorCode::SemanticTermNodeBudget, format!("this term has more than {MAX_NODES} parts"))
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
            json!({ "anyOf": [Literal::schema(definitions), CalendarLiteral::schema(definitions), {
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
            return Some(Self { span, form: TermForm::Scalar(Literal::decode(node, errors)?) });
        }
        let name = node.get("fn");
        if node.get("date").or(node.get("duration_days")).is_some() {
            return Some(Self { span, form: TermForm::Calendar(CalendarLiteral::decode(node, errors)?) });
        }
        Fields::new(node, &["fn", "args"], errors)?;
        let (Some(name), Some(arguments)) = (name, node.get("args")) else {
            let message = "a function needs both `fn` and `args`";
            let error = Diagnostic::error(ErrorCode::SemanticTermShape, span, message);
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
                Diagnostic::error(ErrorCode::SemanticTermFunctionArity, arguments.span(), message)
                    .help("correct the list"),
            );
            return None;
        }
        Some(Self { span, form: TermForm::Call(name, function, terms.into_iter().collect::<Option<_>>()?) })
    }

    pub(in crate::model) fn variable_names(&self) -> Vec<&str> {
        match &self.form {
            TermForm::Scalar(literal) => variable_name(literal).into_iter().collect(),
            TermForm::Calendar(_) => Vec::new(),
            TermForm::Call(_, _, arguments) => arguments.iter().flat_map(Self::variable_names).collect(),
        }
    }

    /// `unbound` is the code of a variable that nothing binds: at the top of the term, and inside a function.
    pub(in crate::model) fn resolve(
        &self,
        compiler: &mut ModelPlanner<'_>,
        scope: &Variables,
        unbound: [ErrorCode; 2],
    ) -> Option<TypedTerm> {
        let (name, function, arguments) = match &self.form {
            TermForm::Call(name, function, arguments) => (*name, *function, arguments),
            TermForm::Calendar(literal) => return literal.resolve(compiler, self.span),
            TermForm::Scalar(literal) => {
                let Some(name) = variable_name(literal) else {
                    let term = Term::Literal(compiler.pool.intern(&literal.scalar()));
                    let phrase = words(literal.scalar().to_string());
                    let sort = TermSort::Literal(literal.clone());
                    return Some(TypedTerm { term, sort, phrase, span: self.span });
                };
                let variable = scope.bound(compiler, name, self.span, unbound[0])?;
                let sort = TermSort::Variable(scope.primitives(variable, compiler.vocabulary));
                let term = Term::Column(variable);
                return Some(TypedTerm { term, sort, phrase: cell(variable), span: self.span });
            }
        };
        let arguments = compiler
            .all(arguments, |compiler, argument| argument.resolve(compiler, scope, [unbound[1]; 2]))?;
        let is_calendar = matches!(function, Function::DateAdd | Function::DateSub);
        if is_calendar {
            compiler.declarations.temporal_term.get_or_insert(self.span);
        }
        let primitives = compiler.all(arguments.iter().enumerate(), |compiler, (position, argument)| {
            let needs_integer = function == Function::Mod || (function, position) == (Function::Round, 1);
            let primitive = argument.settled(compiler, ErrorCode::SemanticTermArgumentType)?;
            let (fits, needed) = match (is_calendar, position) {
                (true, 0) => (primitive == Primitive::Date, "a Date, such as `{ date: 2026-01-31 }`"),
                (true, _) => (primitive == Primitive::Duration, "a Duration, such as `{ duration_days: 7 }`"),
                _ if needs_integer => (primitive == Primitive::Integer, "an Integer"),
                _ => (primitive.is_numeric(), "a number"),
            };
            if fits {
                return Some(primitive);
            }
            let message = format!("`{name}` cannot take a {} here", primitive.word());
            let help = format!("give it {needed}");
            compiler.error(ErrorCode::SemanticTermArgumentType, argument.span, message, help);
            None
        })?;
        let result = match function {
            Function::Floor | Function::Ceil => Primitive::Integer,
            Function::Div | Function::Sqrt | Function::Round | Function::Haversine => Primitive::Number,
            _ if is_calendar => Primitive::Date,
            _ if primitives.iter().all(|&primitive| primitive == Primitive::Integer) => Primitive::Integer,
            _ => Primitive::Number,
        };
        let (terms, phrases): (Vec<Term>, Vec<Phrase>) =
            arguments.into_iter().map(TypedTerm::with_day_numbers).map(|it| (it.term, it.phrase)).unzip();
        let term = Term::Call(function, terms);
        let phrase = words(format!("{name}(")).then(joined(phrases, ", ")).words(")");
        Some(TypedTerm { term, sort: TermSort::Computed(result), phrase, span: self.span })
    }
}

/// A term whose columns are the variables of a scope.
pub(in crate::model) struct TypedTerm {
    pub(in crate::model) term: Term,
    pub(in crate::model) sort: TermSort,
    pub(in crate::model) phrase: Phrase,
    pub(in crate::model) span: Span,
}

pub(in crate::model) enum TermSort {
    Literal(Literal<'static>),
    /// The primitive of each role that the variable stands in, where the model settles it.
    Variable(Vec<Option<Primitive>>),
    Computed(Primitive),
}

impl TypedTerm {
    /// The primitive, as far as the model settles it.
    pub(in crate::model) fn known_primitive(&self) -> Option<Primitive> {
        match &self.sort {
            TermSort::Literal(literal) => Some(plain_primitive(literal)),
            TermSort::Variable(sites) => sites.iter().flatten().next().copied(),
            TermSort::Computed(primitive) => Some(*primitive),
        }
    }

    /// The same term where it meets values of `primitive`.
    pub(in crate::model) fn meeting(
        self,
        primitive: Option<Primitive>,
        compiler: &mut ModelPlanner<'_>,
    ) -> Self {
        match (&self.sort, primitive) {
            (TermSort::Literal(literal), Some(Primitive::DateTime)) => {
                Self { term: Term::Literal(compiler.literal(literal, primitive)), ..self }
            }
            _ => self,
        }
    }

    /// Whether this is a date term or a duration, and not merely a variable that holds a date.
    pub(super) fn is_temporal(&self) -> bool {
        matches!(self.sort, TermSort::Computed(Primitive::Date))
            || self.known_primitive() == Some(Primitive::Duration)
    }

    pub(in crate::model) fn refuse_temporal(&self, compiler: &mut ModelPlanner<'_>) {
        if matches!(self.sort, TermSort::Computed(Primitive::Date | Primitive::Duration)) {
            let help = "use it in a guarded rule's `comparison`, or in that rule's own `where`";
            compiler.error(ErrorCode::SemanticTemporalSite, self.span, "a date term cannot stand here", help);
        }
    }

    /// Turns a variable that holds a date into the number of its day, which date terms work on.
    pub(super) fn with_day_numbers(self) -> Self {
        let holds_a_date =
            matches!(self.sort, TermSort::Variable(_)) && self.known_primitive() == Some(Primitive::Date);
        if holds_a_date { Self { term: Term::Call(Function::Day, vec![self.term]), ..self } } else { self }
    }

    /// The one primitive of the term. `conflict` is the code of a variable that has several.
    pub(in crate::model) fn settled(
        &self,
        compiler: &mut ModelPlanner<'_>,
        conflict: ErrorCode,
    ) -> Option<Primitive> {
        let sites = match &self.sort {
            TermSort::Literal(literal) => return Some(plain_primitive(literal)),
            TermSort::Computed(primitive) => return Some(*primitive),
            // Without a site, its atom has been reported.
            TermSort::Variable(sites) if sites.is_empty() => return None,
            TermSort::Variable(sites) => sites,
        };
        let mut known = sites.iter().flatten().copied();
        let Some(first) = known.next() else {
            let help = "bind it to a role whose object type has a primitive";
            let message = "the model gives this variable no primitive";
            compiler.error(ErrorCode::SemanticTermUnbound, self.span, message, help);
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
pub(in crate::model) fn plain_primitive(literal: &Literal<'_>) -> Primitive {
    match literal {
        Literal::Boolean(_) => Primitive::Boolean,
        Literal::Integer(_) => Primitive::Integer,
        Literal::Float(_) => Primitive::Float,
        Literal::Text(_) => Primitive::String,
    }
}
