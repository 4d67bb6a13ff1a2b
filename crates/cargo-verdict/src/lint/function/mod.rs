//! The checks on one function.

mod bindings;
mod claims;
mod deeds;
mod dialects;
mod gates;
mod guards;
mod idle;
mod prints;
mod remedies;
mod skips;
mod values;
mod walk;
mod zips;

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Block, Expr, FnArg, Lit};

pub(super) use self::dialects::Dialects;
pub(super) use self::skips::macro_rule;
use super::catalogue::Kind;
use super::site::{FileFacts, Site, excerpt};
use super::source::has;

/// How deep the arguments of macros inside macros are parsed. Each level reads the inner ones again.
const MACRO_DEPTH: usize = 16;

pub(super) struct Function<'a> {
    /// Its path within the file.
    pub(super) name: String,
    pub(super) inputs: Vec<&'a FnArg>,
    pub(super) body: &'a Block,
    /// The source of the body.
    pub(super) text: &'a str,
    pub(super) is_test: bool,
    /// A test, or a helper of tests.
    pub(super) is_test_code: bool,
    /// Whether it is run many times, on generated inputs.
    pub(super) is_property: bool,
    pub(super) must_panic: bool,
    pub(super) returns_a_value: bool,
    /// Whether it has no attribute but a plain `#[test]`, or a runtime's, and so nothing but its body.
    pub(super) is_plain: bool,
    /// Whether a bare `scope` is that of `verdict`.
    pub(super) imports_scope: bool,
    pub(super) checks_asserts: bool,
}

pub(super) fn check(function: &Function<'_>, facts: &mut FileFacts, dialects: &mut Dialects) {
    if function.is_test && !function.must_panic {
        skips::check(function, facts);
        gates::check(function, facts);
    }
    if function.is_test && function.is_plain && function.inputs.is_empty() && is_empty(function.body) {
        let at = function.body.brace_token.span.open();
        let instead = "write `#[ignore = \"…\"]` until it checks something".into();
        facts.sites.push(function.site(Kind::EmptyTest, at, "{}", instead));
    }
    // Following values means parsing the arguments of macros, which costs as much again as the file did.
    let mentions = |words: &[&str]| words.iter().any(|word| has(function.text, word));
    if facts.uses_verdict
        || mentions(&[
            "zip",
            "print",
            "@\"",
            "@r",
            "expect!",
            "matches!",
            "true",
            "for",
            "_eq!(1, 1",
            "_eq!(0, 0",
        ])
        || function.checks_asserts && mentions(&["all", "any", "is_", "count"])
    {
        walk::check(function, facts, dialects);
    }
}

fn is_empty(body: &Block) -> bool {
    body.stmts.is_empty() || body.stmts.len() == 1 && tail(body).is_some_and(is_ok)
}

/// Whether it is `Ok(())`.
fn is_ok(value: &Expr) -> bool {
    matches!(value, Expr::Call(_)) && source_of(value) == "Ok(())"
}

impl Function<'_> {
    fn site(&self, kind: Kind, at: Span, code: &str, instead: String) -> Site {
        Site { kind, test: self.name.clone(), line: at.start().line as u32, code: excerpt(code), instead }
    }
}

pub(super) fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn source_of(node: &impl Spanned) -> String {
    excerpt(&node.span().source_text().unwrap_or_default())
}

/// The source of a part of a suggestion, if it is short enough to repeat.
fn briefly(node: &impl Spanned) -> String {
    Some(source_of(node)).filter(|code| (1..=40).contains(&code.len())).unwrap_or("…".into())
}

/// Without brackets, borrows and casts.
fn bare(mut expression: &Expr) -> &Expr {
    loop {
        expression = match expression {
            Expr::Paren(it) => &it.expr,
            Expr::Group(it) => &it.expr,
            Expr::Reference(it) => &it.expr,
            Expr::Cast(it) => &it.expr,
            Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => &it.expr,
            _ => return expression,
        }
    }
}

fn literal(expression: &Expr) -> Option<&Lit> {
    if let Expr::Lit(it) = bare(expression) { Some(&it.lit) } else { None }
}

fn string(expression: &Expr) -> Option<String> {
    if let Lit::Str(text) = literal(expression)? { Some(text.value()) } else { None }
}

fn negated(expression: &Expr) -> Option<&Expr> {
    match bare(expression) {
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Not(_)) => Some(&it.expr),
        _ => None,
    }
}

fn is_assertion(name: &str) -> bool {
    name.contains("assert") || ["ensure", "check", "expect_that", "verify_that"].contains(&name)
}

fn is_panic(name: &str) -> bool {
    ["panic", "unreachable", "unimplemented", "todo", "bail"].contains(&name)
}

pub(super) fn tail(block: &Block) -> Option<&Expr> {
    if let Some(syn::Stmt::Expr(last, None)) = block.stmts.last() { Some(last) } else { None }
}
