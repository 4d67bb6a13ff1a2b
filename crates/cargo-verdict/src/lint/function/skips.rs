//! Finds the returns by which a test skips its checks and still passes.

use proc_macro2::{Span, TokenStream};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};
use typed_arena::Arena;

use super::super::catalogue::Kind;
use super::super::macro_body;
use super::super::macro_rule::{Call, Matcher};
use super::super::site::{FileFacts, MacroRule};
use super::super::source::has;
use super::deeds::Deeds;
use super::guards::is_zero;
use super::{Function, MACRO_DEPTH, bare, is_assertion, is_panic, last_name, source_of};

/// Macros of the standard library and of logging, none of which returns.
const PLAIN_MACROS: [&str; 14] = [
    "cfg", "dbg", "debug", "eprintln", "error", "format", "info", "matches", "println", "trace", "vec",
    "warn", "write", "writeln",
];

/// What a return would leave out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rest {
    Nothing,
    Work,
    /// The test fails unless it returns first, so returning is how it passes.
    Failure,
}

/// What leads to a branch.
#[derive(Clone, Copy)]
enum Way<'a> {
    Always,
    If(&'a Expr),
    Else(&'a Expr),
    Arm(&'a Expr, &'a syn::Pat),
    LetElse(&'a syn::Pat, &'a Expr),
}

#[derive(Clone, Copy)]
struct Position<'a> {
    way: Way<'a>,
    rest: Rest,
}

struct Exit<'a> {
    at: Span,
    way: Way<'a>,
    by: Means<'a>,
}

#[derive(Clone, Copy)]
enum Means<'a> {
    Return,
    ProcessExit,
    /// It may or may not return.
    Macro(&'a syn::Macro),
}

struct Walker<'a> {
    position: Position<'a>,
    exits: Vec<Exit<'a>>,
    /// Nothing, in the rule of a macro.
    test: Option<&'a Function<'a>>,
    parsed: &'a Arena<Vec<Expr>>,
    /// How many more levels of macros may be opened.
    macro_levels: usize,
}

fn exits<'a>(body: &'a Block, test: Option<&'a Function<'a>>, parsed: &'a Arena<Vec<Expr>>) -> Vec<Exit<'a>> {
    let position =
        Position { way: Way::Always, rest: if test.is_some() { Rest::Nothing } else { Rest::Work } };
    let macro_levels = if test.is_none_or(|test| has(test.text, "return")) { MACRO_DEPTH } else { 0 };
    let mut walker = Walker { position, exits: Vec::new(), test, parsed, macro_levels };
    walker.visit_block(body);
    walker.exits
}

pub(super) fn check(function: &Function<'_>, facts: &mut FileFacts) {
    let is_a_discard =
        |exit: &Exit<'_>| function.is_property && exit.way.subject().is_some_and(reads_a_variable);
    let parsed = Arena::new();
    for exit in exits(function.body, Some(function), &parsed).into_iter().filter(|exit| !is_a_discard(exit)) {
        let instead = remedy(function, facts.uses_verdict);
        let site = |code: &str| function.site(Kind::SilentSkip, exit.at, code, instead.clone());
        match exit.by {
            Means::Return => facts.sites.push(site(&exit.way.words("return"))),
            // That is how the child of a fork ends.
            Means::ProcessExit if has(function.text, "fork") => {}
            Means::ProcessExit => facts.sites.push(site(&exit.way.words("exit(0)"))),
            Means::Macro(call) => {
                facts.macro_calls.push((Call::new(call), site(&format!("{}!(…)", last_name(&call.path)))))
            }
        }
    }
}

fn remedy(function: &Function<'_>, uses_verdict: bool) -> String {
    let skip = "v.skipped(Skip::environment(\"…\"), \"…\")";
    let skip =
        if function.returns_a_value { format!("{skip}; return Ok(())") } else { format!("return {skip}") };
    match uses_verdict {
        true => format!("write `{skip}`"),
        false => format!("write `#[ignore = \"…\"]` in its place, or `{skip}` in a `#[verdict::test]`"),
    }
}

pub(in crate::lint) fn macro_rule(pattern: TokenStream, body: &Block) -> MacroRule {
    let (mut rule, parsed) =
        (MacroRule { matcher: Matcher::new(pattern), returns: false, calls: Vec::new() }, Arena::new());
    for exit in exits(body, None, &parsed) {
        match exit.by {
            Means::Return => rule.returns = true,
            Means::ProcessExit => {}
            Means::Macro(call) => rule.calls.push(Call::new(call)),
        }
    }
    rule
}

impl<'a> Way<'a> {
    fn subject(self) -> Option<&'a Expr> {
        match self {
            Self::Always => None,
            Self::If(subject) | Self::Else(subject) | Self::Arm(subject, _) | Self::LetElse(_, subject) => {
                Some(subject)
            }
        }
    }

    fn words(self, exit: &str) -> String {
        let cut = |code: String| gnd_core::words::shortened(&code, 60).into_owned();
        match self {
            Self::Always => exit.into(),
            Self::If(condition) => format!("if {} {{ {exit} }}", cut(source_of(condition))),
            Self::Else(condition) => format!("if {} {{ … }} else {{ {exit} }}", cut(source_of(condition))),
            Self::Arm(subject, pattern) => {
                format!("match {} {{ {} => {exit} }}", cut(source_of(subject)), source_of(pattern))
            }
            Self::LetElse(pattern, value) => {
                format!("let {} = {} else {{ {exit} }}", source_of(pattern), cut(source_of(value)))
            }
        }
    }
}

/// A condition on a generated input drops one case of many. One on the machine calls a function, or `cfg!`.
pub(super) fn reads_a_variable(condition: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr_call(&mut self, it: &syn::ExprCall) {
            it.args.iter().for_each(|argument| self.visit_expr(argument));
        }
        fn visit_macro(&mut self, it: &syn::Macro) {
            if last_name(&it.path) != "cfg" {
                macro_body::arguments(it).iter().for_each(|argument| self.visit_expr(argument));
            }
        }
        fn visit_expr_path(&mut self, it: &syn::ExprPath) {
            self.0 |=
                it.path.get_ident().is_some_and(|name| name.to_string().starts_with(char::is_lowercase));
        }
    }
    let mut search = Search(false);
    search.visit_expr(condition);
    search.0
}

fn called(expression: &Expr) -> Option<(String, &syn::ExprCall)> {
    let Expr::Call(call) = bare(expression) else { return None };
    if let Expr::Path(function) = &*call.func { Some((last_name(&function.path), call)) } else { None }
}

fn is_success(value: &Expr) -> bool {
    match bare(value) {
        Expr::Tuple(it) => it.elems.is_empty(),
        Expr::Path(it) => last_name(&it.path) == "SUCCESS",
        Expr::Macro(it) => ["println", "eprintln"].contains(&&*last_name(&it.mac.path)),
        _ => called(value).is_some_and(|(name, call)| name == "Ok" && call.args.iter().all(is_success)),
    }
}

/// Whether the block fails the test as soon as it is entered.
pub(super) fn fails(block: &Block) -> bool {
    let is_a_failure = |statement: &Stmt| match statement {
        Stmt::Expr(Expr::MethodCall(call), _) => call.method == "fail",
        Stmt::Expr(Expr::Return(it), _) => match it.expr.as_deref() {
            Some(Expr::MethodCall(call)) => call.method == "fail",
            value => value.and_then(called).is_some_and(|(name, _)| name == "Err"),
        },
        _ => rest_of(statement) == Rest::Failure,
    };
    block.stmts.iter().any(is_a_failure)
}

fn rest_of(statement: &Stmt) -> Rest {
    let of_macro = |call: &syn::Macro| match &*last_name(&call.path) {
        name if is_panic(name) => Rest::Failure,
        "assert" if call.tokens.clone().into_iter().next().is_some_and(|it| it.to_string() == "false") => {
            Rest::Failure
        }
        "println" | "eprintln" => Rest::Nothing,
        _ => Rest::Work,
    };
    match statement {
        Stmt::Item(_) => Rest::Nothing,
        Stmt::Macro(it) => of_macro(&it.mac),
        Stmt::Expr(Expr::Macro(it), _) => of_macro(&it.mac),
        Stmt::Expr(Expr::Return(it), _) if it.expr.as_deref().is_none_or(is_success) => Rest::Nothing,
        Stmt::Expr(value, None) if is_success(value) => Rest::Nothing,
        Stmt::Expr(value, None) if called(value).is_some_and(|(name, _)| name == "Err") => Rest::Failure,
        _ => Rest::Work,
    }
}

impl<'a> Walker<'a> {
    /// A branch also leaves out its siblings, if they check something.
    fn branch(&mut self, way: Way<'a>, has_checking_sibling: bool, visit: impl FnOnce(&mut Self)) {
        let outer = self.position;
        let rest = outer.rest.max(if has_checking_sibling { Rest::Work } else { Rest::Nothing });
        self.position = Position { way, rest };
        visit(self);
        self.position = outer;
    }

    fn exit(&mut self, at: Span, by: Means<'a>) {
        if self.position.rest == Rest::Work {
            self.exits.push(Exit { at, way: self.position.way, by });
        }
    }

    /// Siblings matter only at the very end of the test, so the search is seldom made.
    fn checks(&self, visit: impl FnOnce(&mut Deeds)) -> bool {
        self.position.rest == Rest::Nothing && Deeds::of(visit).checks
    }
}

impl<'a> Visit<'a> for Walker<'a> {
    fn visit_block(&mut self, block: &'a Block) {
        let (outer, mut rests) = (self.position, vec![self.position.rest; block.stmts.len()]);
        for at in (1..block.stmts.len()).rev() {
            rests[at - 1] = rests[at].max(rest_of(&block.stmts[at]));
        }
        let (mut deeds, mut seen) = (Deeds::default(), 0);
        for (at, statement) in block.stmts.iter().enumerate() {
            let before = self.exits.len();
            self.position.rest = rests[at];
            self.visit_stmt(statement);
            // What stands before a return is looked at only once there is one, and excuses only those of its own branch.
            if self.exits.len() > before {
                block.stmts[std::mem::replace(&mut seen, at)..at]
                    .iter()
                    .for_each(|earlier| deeds.visit_stmt(earlier));
                let subject = |way: Way<'_>| way.subject().map(std::ptr::from_ref);
                let has_checked = (deeds.checks || deeds.can_panic) && !deeds.speaks_of_skipping;
                if deeds.records_a_skip || has_checked && outer.way.subject().is_some() {
                    let later = self.exits.split_off(before);
                    self.exits
                        .extend(later.into_iter().filter(|exit| subject(exit.way) != subject(outer.way)));
                }
            }
        }
        self.position = outer;
    }

    fn visit_expr_if(&mut self, it: &'a syn::ExprIf) {
        self.visit_expr(&it.cond);
        let other = it.else_branch.as_ref().map(|(_, other)| &**other);
        let other_checks = other.is_some_and(|other| self.checks(|deeds| deeds.visit_expr(other)));
        self.branch(Way::If(&it.cond), other_checks, |walker| walker.visit_block(&it.then_branch));
        if let Some(other) = other {
            let first_checks = self.checks(|deeds| deeds.visit_block(&it.then_branch));
            self.branch(Way::Else(&it.cond), first_checks, |walker| walker.visit_expr(other));
        }
    }

    fn visit_expr_match(&mut self, it: &'a syn::ExprMatch) {
        self.visit_expr(&it.expr);
        let some_arm_checks = self.checks(|deeds| it.arms.iter().for_each(|arm| deeds.visit_expr(&arm.body)));
        for arm in &it.arms {
            self.branch(Way::Arm(&it.expr, &arm.pat), some_arm_checks, |walker| walker.visit_expr(&arm.body));
        }
    }

    fn visit_local(&mut self, it: &'a syn::Local) {
        let Some(init) = &it.init else { return };
        self.visit_expr(&init.expr);
        if let Some((_, otherwise)) = &init.diverge {
            self.branch(Way::LetElse(&it.pat, &init.expr), false, |walker| walker.visit_expr(otherwise));
        }
    }

    fn visit_expr_return(&mut self, it: &'a syn::ExprReturn) {
        if it.expr.as_deref().is_none_or(is_success) {
            self.exit(it.return_token.span, Means::Return);
        }
    }

    fn visit_macro(&mut self, it: &'a syn::Macro) {
        let name = last_name(&it.path);
        if !is_assertion(&name) && !is_panic(&name) && !PLAIN_MACROS.contains(&&*name) {
            self.exit(it.bang_token.span, Means::Macro(it));
            if self.macro_levels > 0 && !name.contains("quote") && name != "stringify" {
                let read =
                    if name.starts_with("cfg_") { macro_body::branches } else { macro_body::arguments };
                self.macro_levels -= 1;
                self.parsed.alloc(read(it)).iter().for_each(|code| self.visit_expr(code));
                self.macro_levels += 1;
            }
        }
    }

    /// The closure of a scope is the test itself.
    fn visit_expr_call(&mut self, it: &'a syn::ExprCall) {
        let ends_in = |names: &[&str]| {
            matches!(&*it.func, Expr::Path(function) if function.path.segments.len() >= names.len()
                && function.path.segments.iter().rev().zip(names.iter().rev()).all(|(part, name)| part.ident == name))
        };
        let is_scope = ends_in(&["verdict", "scope"])
            || ends_in(&["verdict", "main"])
            || self.test.is_some_and(|test| test.imports_scope)
                && matches!(&*it.func, Expr::Path(function) if function.path.is_ident("scope"));
        match it.args.first() {
            Some(code) if ends_in(&["process", "exit"]) && is_zero(code) => {
                self.exit(it.paren_token.span.open(), Means::ProcessExit)
            }
            Some(Expr::Closure(test)) if is_scope => {
                let outer = std::mem::replace(&mut self.position.rest, Rest::Nothing);
                self.visit_expr(&test.body);
                self.position.rest = outer;
            }
            _ => visit::visit_expr_call(self, it),
        }
    }

    fn visit_expr(&mut self, it: &'a Expr) {
        if !matches!(
            it,
            Expr::Closure(_) | Expr::Async(_) | Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)
        ) {
            visit::visit_expr(self, it);
        }
    }

    fn visit_item(&mut self, _: &'a syn::Item) {}
}
