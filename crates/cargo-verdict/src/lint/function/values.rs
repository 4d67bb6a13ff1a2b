//! The ways in which a boolean can hold without anything having been checked.

use syn::{BinOp, Expr, Lit};

use super::bindings::{Bindings, Term};
use super::guards::{is_zero, sized};
use super::{bare, last_name, literal, negated, tail};

/// How many parts of one value are looked at. Names that are each used twice could make them countless.
const PARTS: usize = 256;
const OPEN: [&str; 6] = ["open", "gate", "supported", "supports", "available", "enabled"];
const CLOSED: [&str; 6] = ["skip", "skipped", "closed", "unsupported", "unavailable", "disabled"];

/// The parts of a condition, each with the value that it is to have. `splits` says whether to go into an operator,
/// given whether all its operands must then have that value.
fn parts<'a>(
    whole: Term<'a>,
    holds: bool,
    bindings: &Bindings<'a>,
    splits: fn(bool) -> bool,
) -> Vec<(Term<'a>, bool)> {
    let (mut pending, mut found) = (vec![(whole, holds)], Vec::new());
    for _ in 0..PARTS {
        let Some((term, holds)) = pending.pop() else { break };
        let term = bindings.resolved(term);
        match term.expression {
            _ if let Some(inner) = negated(term.expression) => pending.push((term.part(inner), !holds)),
            Expr::Binary(it)
                if matches!(it.op, BinOp::And(_) | BinOp::BitAnd(_)) && splits(holds)
                    || matches!(it.op, BinOp::Or(_) | BinOp::BitOr(_)) && splits(!holds) =>
            {
                pending.extend([&it.right, &it.left].map(|side| (term.part(side), holds)))
            }
            Expr::Binary(it)
                if matches!(it.op, BinOp::Eq(_) | BinOp::Ne(_))
                    && let Some(Lit::Bool(truth)) = literal(&it.right) =>
            {
                pending.push((term.part(&it.left), holds == (truth.value == matches!(it.op, BinOp::Eq(_)))))
            }
            Expr::Block(it) if let Some(last) = tail(&it.block) => pending.push((term.part(last), holds)),
            _ => found.push((term, holds)),
        }
    }
    found
}

/// What must all be so.
pub(super) fn conjuncts<'a>(whole: Term<'a>, holds: bool, bindings: &Bindings<'a>) -> Vec<(Term<'a>, bool)> {
    parts(whole, holds, bindings, |needs_all| needs_all)
}

/// What is enough, each alone.
fn disjuncts<'a>(whole: Term<'a>, holds: bool, bindings: &Bindings<'a>) -> Vec<(Term<'a>, bool)> {
    parts(whole, holds, bindings, |needs_all| !needs_all)
}

pub(super) fn leaves<'a>(whole: Term<'a>, bindings: &Bindings<'a>) -> Vec<(Term<'a>, bool)> {
    parts(whole, true, bindings, |_| true)
}

/// A float differs from itself if it is NaN, and a cast may change a number, so only plain literals count.
pub(super) fn are_one_literal<'a>(sides: [Term<'a>; 2], bindings: &Bindings<'a>) -> bool {
    sides.iter().all(|side| matches!(side.expression, Expr::Lit(_)))
        && bindings.key(sides[0]) == bindings.key(sides[1])
}

/// Whether it always has the value `holds`.
pub(super) fn is_constant<'a>(whole: Term<'a>, holds: bool, bindings: &Bindings<'a>) -> bool {
    let is_fixed = |&(term, holds): &(Term<'a>, bool)| match term.expression {
        Expr::Binary(it) if matches!(it.op, BinOp::Eq(_)) && holds => {
            are_one_literal([&it.left, &it.right].map(|side| term.part(side)), bindings)
        }
        other => matches!(literal(other), Some(Lit::Bool(truth)) if truth.value == holds),
    };
    conjuncts(whole, holds, bindings)
        .into_iter()
        .all(|(term, holds)| disjuncts(term, holds, bindings).iter().any(is_fixed))
}

/// The gate of a value that is true wherever that is closed, and whether it is written as open.
pub(super) fn folded_gate<'a>(whole: Term<'a>, bindings: &Bindings<'a>) -> Option<(&'a Expr, bool)> {
    let gate = |(term, holds): (Term<'a>, bool)| {
        let is_true = |block: &'a syn::Block| {
            tail(block).is_some_and(|last| is_constant(term.part(last), true, bindings))
        };
        match term.expression {
            Expr::If(it) if holds && is_true(&it.then_branch) => Some((&*it.cond, false)),
            Expr::If(it)
                if holds
                    && matches!(it.else_branch.as_ref().map(|it| &*it.1), Some(Expr::Block(other)) if is_true(&other.block)) =>
            {
                Some((&*it.cond, true))
            }
            Expr::Binary(it) if holds && matches!(it.op, BinOp::Or(_)) => {
                let (first, mut first_written) =
                    (disjuncts(term, true, bindings).into_iter().next()?, &*it.left);
                while let Expr::Binary(inner) = bare(first_written)
                    && matches!(inner.op, BinOp::Or(_))
                {
                    first_written = &inner.left;
                }
                match (negated(first_written), negated(&it.right)) {
                    // `!a || !b` most often says that two things are never both so.
                    (Some(open), Some(_)) => is_named(open, &OPEN).then_some((open, true)),
                    (Some(open), _) => Some((open, true)),
                    _ if !first.1 || is_named(first_written, &CLOSED) => Some((first_written, false)),
                    (_, Some(open)) if is_a_switch(open) => Some((open, true)),
                    _ => is_named(&it.right, &CLOSED).then_some((&*it.right, false)),
                }
            }
            _ => None,
        }
    };
    // Beside a conjunct that can fail, the gated part still goes unchecked and unrecorded.
    conjuncts(whole, true, bindings).into_iter().find_map(gate)
}

/// A name, a field, a call without arguments or a `cfg!`.
fn is_a_switch(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Call(it) => it.args.is_empty(),
        Expr::Macro(it) => last_name(&it.mac.path) == "cfg",
        other => matches!(other, Expr::Path(_) | Expr::Field(_)),
    }
}

/// Whether it is a `cfg!`, or its name holds one of the words.
fn is_named(expression: &Expr, words: &[&str]) -> bool {
    let name = match bare(expression) {
        Expr::Macro(it) => return last_name(&it.mac.path) == "cfg",
        Expr::Path(it) => last_name(&it.path),
        Expr::Call(it) if let Expr::Path(function) = &*it.func => last_name(&function.path),
        _ => return false,
    };
    name.split('_').any(|word| words.contains(&word))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    All,
    None,
    Empty,
}

/// A part of a value that holds for an empty collection.
#[derive(Clone, Copy)]
pub(super) struct Quantifier<'a> {
    pub(super) form: Form,
    pub(super) population: Term<'a>,
    pub(super) predicate: Option<&'a Expr>,
    /// Whether the predicate is given a reference to each item, as that of `find` is.
    pub(super) borrows: bool,
}

pub(super) fn quantifier<'a>(term: Term<'a>, holds: bool, bindings: &Bindings<'a>) -> Option<Quantifier<'a>> {
    let of = |form, call: &'a syn::ExprMethodCall, term: Term<'a>| {
        Some(Quantifier {
            form,
            population: term.part(&call.receiver),
            predicate: call.args.first(),
            borrows: call.method == "find",
        })
    };
    match term.expression {
        Expr::MethodCall(call) => match (&*call.method.to_string(), holds, call.args.len()) {
            ("all", true, 1) => of(Form::All, call, term),
            ("any", false, 1) => of(Form::None, call, term),
            ("is_empty", true, 0) => of(Form::Empty, call, term),
            ("is_none", true, 0) | ("is_some", false, 0) => {
                let search = bindings.resolved(term.part(&call.receiver));
                let Expr::MethodCall(call) = search.expression else { return None };
                let is_a_search = (call.method == "find" || call.method == "position")
                    && matches!(call.args.first(), Some(Expr::Closure(_)));
                of(Form::None, call, search).filter(|_| is_a_search)
            }
            _ => None,
        },
        Expr::Binary(it) if matches!((&it.op, holds), (BinOp::Eq(_), true) | (BinOp::Ne(_), false)) => {
            none_of([term.part(&it.left), term.part(&it.right)], bindings)
        }
        _ => None,
    }
}

/// For a size that equals zero.
pub(super) fn none_of<'a>([one, other]: [Term<'a>; 2], bindings: &Bindings<'a>) -> Option<Quantifier<'a>> {
    let size = [(one, other), (other, one)].into_iter().find(|(_, it)| is_zero(it.expression))?.0;
    Some(Quantifier {
        form: Form::Empty,
        population: sized(size, bindings)?,
        predicate: None,
        borrows: false,
    })
}

pub(super) fn is_boolean<'a>(term: Term<'a>, bindings: &Bindings<'a>) -> bool {
    const TESTS: [&str; 9] =
        ["all", "any", "contains", "contains_key", "ends_with", "eq", "exists", "ne", "starts_with"];
    let is_a_test = |name: &str| TESTS.contains(&name) || name.starts_with("is_") || name.starts_with("has_");
    let term = bindings.resolved(term);
    match term.expression {
        Expr::Binary(it) => {
            use BinOp::*;
            matches!(it.op, And(_) | Or(_) | Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
        }
        Expr::MethodCall(it) => is_a_test(&it.method.to_string()),
        Expr::Call(it) => matches!(&*it.func, Expr::Path(function) if is_a_test(&last_name(&function.path))),
        Expr::Macro(it) => last_name(&it.mac.path) == "matches",
        Expr::Path(it) => {
            ["ok", "passed", "holds"].contains(&&*last_name(&it.path)) || is_a_test(&last_name(&it.path))
        }
        other => negated(other).is_some() || matches!(literal(other), Some(Lit::Bool(_))),
    }
}
