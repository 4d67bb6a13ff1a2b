//! What to write in place of a finding. A test compiles and runs each form, so it must hold for any types.

use syn::Expr;

use super::values::{Form, Quantifier};
use super::{bare, briefly};

/// Methods that give an iterator whose items are `Copy`, whatever the collection holds.
const COPYING: [&str; 9] =
    ["bytes", "chars", "chunks", "copied", "iter", "keys", "lines", "values", "windows"];

/// The population and the predicate of a claim. Its predicate borrows each item, where that of `all` takes it.
fn arguments(quantifier: &Quantifier<'_>, is_negated: bool) -> String {
    let population = quantifier.population.expression;
    let not = if is_negated { "!" } else { "" };
    let is_copied = match population {
        Expr::MethodCall(it) => COPYING.iter().any(|name| it.method == name),
        other => matches!(other, Expr::Range(_)),
    };
    let code = briefly(population);
    match quantifier.predicate {
        Some(predicate) if quantifier.borrows && !is_negated => format!("{code}, {}", briefly(predicate)),
        Some(Expr::Closure(it))
            if is_copied && !is_negated && !matches!(it.inputs.first(), Some(syn::Pat::Type(_))) =>
        {
            format!("{code}, |&{}| {}", briefly(&it.inputs), briefly(&it.body))
        }
        Some(Expr::Path(function)) if is_copied && !quantifier.borrows => {
            format!("{code}, |&x| {not}{}(x)", briefly(function))
        }
        Some(predicate) if !quantifier.borrows => {
            format!("{}.map({}), |&holds| {not}holds", receiver(population), briefly(predicate))
        }
        _ => format!("{code}, |x| …"),
    }
}

/// As it must stand before a method.
fn receiver(expression: &Expr) -> String {
    if matches!(expression, Expr::Range(_)) {
        format!("({})", briefly(expression))
    } else {
        briefly(expression)
    }
}

pub(super) fn for_a_claim(quantifier: &Quantifier<'_>, label: &str, gate: Option<&Expr>) -> String {
    match (quantifier.form, gate.map(briefly)) {
        (Form::All, None) => format!("write `v.p_all({label}, {})`", arguments(quantifier, false)),
        (Form::None, None) => format!("write `v.p_none({label}, {})`", arguments(quantifier, false)),
        (Form::Empty, None) => format!(
            "write `v.p_empty({label}, …, …)` with what it was picked from or, if that is nothing, `v.may_be_empty().p({label}, …)`"
        ),
        (Form::Empty, Some(gate)) => {
            format!("write `v.may_be_empty().gated({gate}, …)` if it was picked from nothing")
        }
        (form, Some(gate)) => {
            format!("write `v.gated_all({gate}, …, {label}, {})`", arguments(quantifier, form == Form::None))
        }
    }
}

/// Methods that give as many items as they take.
const SIZE_KEEPING: [&str; 9] =
    ["cloned", "copied", "drain", "enumerate", "into_iter", "iter", "iter_mut", "map", "rev"];

/// The number of items in what a loop or a `zip` is given, without using it up if that can be helped.
pub(super) fn size_of(items: &Expr) -> String {
    let mut source = bare(items);
    let mut is_a_collection = false;
    while let Expr::MethodCall(it) = source
        && SIZE_KEEPING.iter().any(|name| it.method == name)
    {
        is_a_collection = it.method.to_string().contains("iter") || it.method == "drain";
        source = bare(&it.receiver);
    }
    match source {
        Expr::MethodCall(_) | Expr::Call(_) | Expr::Try(_) if !is_a_collection => {
            format!("{}.into_iter().count()", briefly(source))
        }
        _ => format!("{}.len()", receiver(source)),
    }
}

/// For a quantifier that is only a part of its claim's value, or whose claim has no form for collections.
pub(super) fn for_a_part(quantifier: &Quantifier<'_>) -> String {
    match quantifier.form {
        Form::Empty => "claim first that what it was picked from is not empty".into(),
        _ => format!("write `assert_ne!({}, 0)` first", size_of(quantifier.population.expression)),
    }
}
