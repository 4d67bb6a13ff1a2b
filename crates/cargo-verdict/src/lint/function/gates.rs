//! Finds the checks that stand under a condition with no other branch, so that the test passes where that is false.

use proc_macro2::Span;
use syn::visit::Visit;
use syn::{Block, Expr, Stmt};

use super::super::catalogue::Kind;
use super::super::site::FileFacts;
use super::super::source::has;
use super::deeds::Deeds;
use super::skips::{fails, reads_a_variable};
use super::{Function, bare, is_ok, last_name, source_of};

struct Gate<'a> {
    at: Span,
    condition: &'a Expr,
    code: String,
    claims: bool,
    /// In a loop, a condition most often picks some of the items.
    is_in_a_loop: bool,
}

#[derive(Default)]
struct Survey<'a> {
    gates: Vec<Gate<'a>>,
    /// Whether anything is checked under no gate.
    checks_elsewhere: bool,
    is_in_a_loop: bool,
    /// What each plain `let` so far has bound.
    values: Vec<(&'a syn::Ident, &'a Expr)>,
}

/// What one branch does.
#[derive(PartialEq)]
enum Branch {
    Checks,
    /// It fails, leaves, records a skip, or does work of its own that may fail.
    Answers,
    Idle,
}

fn of_block(block: &Block) -> Branch {
    let is_idle = |statement: &Stmt| match statement {
        Stmt::Macro(it) => is_a_note(&it.mac),
        Stmt::Expr(it, _) => of_expression(it) == Branch::Idle,
        _ => false,
    };
    let deeds = Deeds::of(|deeds| deeds.visit_block(block));
    let leaves = matches!(block.stmts.last(), Some(Stmt::Expr(Expr::Return(_), _)));
    match () {
        () if fails(block) || deeds.records_a_skip || leaves => Branch::Answers,
        () if deeds.checks => Branch::Checks,
        () if block.stmts.iter().all(is_idle) => Branch::Idle,
        () => Branch::Answers,
    }
}

fn of_expression(expression: &Expr) -> Branch {
    match bare(expression) {
        Expr::Block(it) => of_block(&it.block),
        Expr::Tuple(it) if it.elems.is_empty() => Branch::Idle,
        other if is_ok(other) => Branch::Idle,
        Expr::Macro(it) if is_a_note(&it.mac) => Branch::Idle,
        Expr::Macro(it) if it.mac.tokens.to_string().starts_with("false") => Branch::Answers,
        other if Deeds::of(|deeds| deeds.visit_expr(other)).checks => Branch::Checks,
        _ => Branch::Answers,
    }
}

fn is_a_note(call: &syn::Macro) -> bool {
    ["println", "eprintln", "dbg", "debug", "info", "trace", "warn"].contains(&&*last_name(&call.path))
}

/// The branches of an `if` and of each `else if` after it. A missing `else` is idle.
fn branches(mut choice: &syn::ExprIf) -> Vec<Branch> {
    let mut all = Vec::new();
    loop {
        all.push(of_block(&choice.then_branch));
        match choice.else_branch.as_ref().map(|(_, other)| &**other) {
            Some(Expr::If(next)) => choice = next,
            last => {
                all.push(last.map_or(Branch::Idle, of_expression));
                return all;
            }
        }
    }
}

/// Whether it asks the machine at run time. Beside other checks, a `cfg!` is no more a skip than a `#[cfg]` is.
fn asks_the_machine(condition: &Expr) -> bool {
    const WORDS: [&str; 8] =
        ["available", "detected", "enabled", "env::var", "has_", "have_", "is_root", "support"];
    let code = source_of(condition).to_lowercase();
    !reads_a_variable(condition) && !has(&code, "cfg!") && WORDS.iter().any(|word| has(&code, word))
}

impl<'a> Survey<'a> {
    fn block(&mut self, block: &'a Block) {
        for statement in &block.stmts {
            match statement {
                Stmt::Expr(expression, _) => self.expression(expression),
                Stmt::Item(_) => {}
                Stmt::Local(syn::Local { pat, init: Some(init), .. }) if init.diverge.is_none() => {
                    if let syn::Pat::Ident(name) = pat {
                        self.values.push((&name.ident, &init.expr));
                    }
                    match test_inside(&init.expr) {
                        Some(body) => self.expression(body),
                        None => {
                            self.checks_elsewhere |= Deeds::of(|deeds| deeds.visit_expr(&init.expr)).checks
                        }
                    }
                }
                other => self.checks_elsewhere |= Deeds::of(|deeds| deeds.visit_stmt(other)).checks,
            }
        }
    }

    fn resolved(&self, condition: &'a Expr) -> &'a Expr {
        let Expr::Path(name) = bare(condition) else { return condition };
        self.values
            .iter()
            .rfind(|(bound, _)| name.path.is_ident(*bound))
            .map_or(condition, |(_, value)| value)
    }

    fn expression(&mut self, expression: &'a Expr) {
        let (at, condition, code, branches) = match expression {
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. })
            | Expr::Async(syn::ExprAsync { block, .. }) => return self.block(block),
            Expr::ForLoop(syn::ExprForLoop { body, .. }) | Expr::While(syn::ExprWhile { body, .. }) => {
                self.checks_elsewhere |= Deeds::of(|deeds| deeds.visit_expr(expression)).checks;
                let outer = std::mem::replace(&mut self.is_in_a_loop, true);
                self.block(body);
                return self.is_in_a_loop = outer;
            }
            _ if let Some(body) = test_inside(expression) => return self.expression(body),
            Expr::If(it) => (it.if_token.span, &*it.cond, "if", branches(it)),
            Expr::Match(it) => (
                it.match_token.span,
                &*it.expr,
                "match",
                it.arms.iter().map(|arm| of_expression(&arm.body)).collect(),
            ),
            _ => return self.checks_elsewhere |= Deeds::of(|deeds| deeds.visit_expr(expression)).checks,
        };
        let deeds = Deeds::of(|deeds| deeds.visit_expr(expression));
        let is_a_gate = branches.contains(&Branch::Checks) && branches.contains(&Branch::Idle);
        // Where some outcome fails, the condition is a check itself.
        if is_a_gate && !branches.contains(&Branch::Answers) && !is_repeated_inside(expression) {
            let code = format!("{code} {} {{ … }}", gnd_core::words::shortened(&source_of(condition), 80));
            let condition = self.resolved(condition);
            self.gates.push(Gate {
                at,
                condition,
                code,
                claims: deeds.claims,
                is_in_a_loop: self.is_in_a_loop,
            });
        } else {
            self.checks_elsewhere |= deeds.checks || deeds.can_panic;
        }
    }
}

/// In `if got != want { assert_eq!(got, want) }` the condition is the check, and the assertion only shows the values.
fn is_repeated_inside(choice: &Expr) -> bool {
    let Expr::If(choice) = choice else { return false };
    let is_a_difference =
        matches!(bare(&choice.cond), Expr::Binary(it) if matches!(it.op, syn::BinOp::Ne(_)));
    let Some(Stmt::Macro(last)) = choice.then_branch.stmts.last() else { return false };
    let sides = source_of(&choice.cond);
    let arguments = last.mac.tokens.to_string().replace(' ', "");
    is_a_difference
        && last_name(&last.mac.path).ends_with("_eq")
        && sides.split("!=").all(|side| has(&arguments, &side.replace(' ', "")))
}

/// The closure of `verdict::scope` or of a case, or the future of `block_on`.
fn test_inside(expression: &Expr) -> Option<&Expr> {
    let (name, argument) = match expression {
        Expr::Try(it) => return test_inside(&it.expr),
        Expr::Call(call) if let Expr::Path(function) = &*call.func => {
            (last_name(&function.path), call.args.last()?)
        }
        Expr::MethodCall(call) => (call.method.to_string(), call.args.last()?),
        _ => return None,
    };
    match (&*name, argument) {
        ("scope" | "main" | "case" | "asserts", Expr::Closure(closure)) => Some(&closure.body),
        ("block_on", Expr::Async(_)) => Some(argument),
        _ => None,
    }
}

pub(super) fn check(function: &Function<'_>, facts: &mut FileFacts) {
    let mut survey = Survey::default();
    survey.block(function.body);
    let is_alone = !survey.checks_elsewhere && survey.gates.len() == 1;
    for Gate { at, condition, code, claims, is_in_a_loop } in survey.gates {
        let is_a_discard = function.is_property && reads_a_variable(condition);
        let holds_the_checks = !is_in_a_loop && (is_alone || claims && facts.uses_verdict);
        if !is_a_discard && (holds_the_checks || asks_the_machine(condition)) {
            let (other, place) =
                if code.starts_with("if") { ("else", "") } else { ("_ =>", " in place of the empty arm") };
            let attribute = if facts.uses_verdict { "" } else { " in a `#[verdict::test]`" };
            let instead = format!(
                "write `{other} {{ panic!(\"…\") }}`{place}, or `{other} {{ v.skipped(Skip::environment(\"…\"), \"…\") }}`{attribute}"
            );
            facts.sites.push(function.site(Kind::SilentSkip, at, &code, instead));
        }
    }
}
