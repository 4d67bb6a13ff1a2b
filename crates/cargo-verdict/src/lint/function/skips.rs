//! Finds the returns by which a test skips its checks and still passes.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};

use super::super::catalogue::Kind;
use super::super::site::FileFacts;
use super::super::source::has;
use super::claims::is_claim_method;
use super::{Function, bare, is_assertion, is_panic, last_name, source_of};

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
    /// If it is the call of a macro, which may or may not return.
    call: Option<&'a syn::Macro>,
}

struct Walker<'a> {
    position: Position<'a>,
    exits: Vec<Exit<'a>>,
}

fn exits(body: &Block, rest: Rest) -> Vec<Exit<'_>> {
    let mut walker = Walker { position: Position { way: Way::Always, rest }, exits: Vec::new() };
    walker.visit_block(body);
    walker.exits
}

pub(super) fn check(function: &Function<'_>, facts: &mut FileFacts) {
    let is_a_discard =
        |exit: &Exit<'_>| function.is_property && exit.way.subject().is_some_and(reads_a_variable);
    for exit in exits(function.body, Rest::Nothing).into_iter().filter(|exit| !is_a_discard(exit)) {
        let instead = match facts.uses_verdict {
            true => "write `return v.skipped(Skip::environment(\"…\"), \"…\")`",
            false => "write `#[ignore = \"…\"]`, or `return v.skipped(…)` in a `#[verdict::test]`",
        };
        let site = |code: &str| function.site(Kind::SilentSkip, exit.at, code, instead.into());
        match exit.call.map(|call| last_name(&call.path)) {
            Some(name) => facts.macro_calls.push((name.clone(), site(&format!("{name}!(…)")))),
            None => facts.sites.push(site(&exit.way.words())),
        }
    }
}

/// Whether one of a macro's expansions returns in silence, and the macros that they call where those could.
pub(in crate::lint) fn ways_out(expansions: &[Block]) -> (bool, Vec<String>) {
    let exits: Vec<Exit<'_>> = expansions.iter().flat_map(|body| exits(body, Rest::Work)).collect();
    let calls = exits.iter().filter_map(|exit| Some(last_name(&exit.call?.path)));
    (exits.iter().any(|exit| exit.call.is_none()), calls.collect())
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

    fn words(self) -> String {
        let cut = |code: String| gnd_core::words::shortened(&code, 60).into_owned();
        match self {
            Self::Always => "return".into(),
            Self::If(condition) => format!("if {} {{ return }}", cut(source_of(condition))),
            Self::Else(condition) => format!("if {} {{ … }} else {{ return }}", cut(source_of(condition))),
            Self::Arm(subject, pattern) => {
                format!("match {} {{ {} => return }}", cut(source_of(subject)), source_of(pattern))
            }
            Self::LetElse(pattern, value) => {
                format!("let {} = {} else {{ return }}", source_of(pattern), cut(source_of(value)))
            }
        }
    }
}

/// A condition on a generated input drops one case of many. One on the machine calls a function, or `cfg!`.
fn reads_a_variable(condition: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr_call(&mut self, it: &syn::ExprCall) {
            it.args.iter().for_each(|argument| self.visit_expr(argument));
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

/// What some code does that bears on whether a return after it is silent.
#[derive(Default)]
struct Deeds {
    /// It asserts, makes a claim, or calls something whose name says that it does.
    checks: bool,
    can_panic: bool,
    records_a_skip: bool,
    speaks_of_skipping: bool,
}

impl Deeds {
    fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut deeds = Self::default();
        visit(&mut deeds);
        deeds
    }

    fn name(&mut self, name: &str) {
        const CHECKING: [&str; 10] =
            ["assert", "check", "verify", "validate", "expect", "ensure", "test", "run", "exec", "child"];
        self.records_a_skip |= name.contains("skipped") || name.contains("record_skip");
        self.can_panic |= name.starts_with("unwrap") && !name.starts_with("unwrap_or") || name == "expect";
        self.checks |=
            name != "expect" && name.split('_').any(|word| CHECKING.contains(&word)) || is_claim_method(name);
    }

    fn tokens(&mut self, stream: TokenStream) {
        for token in stream {
            if let TokenTree::Literal(text) = token {
                let text = text.to_string().to_lowercase();
                self.speaks_of_skipping |= has(&text, "skip") || has(&text, "ignor");
            }
        }
    }
}

impl Visit<'_> for Deeds {
    fn visit_macro(&mut self, it: &syn::Macro) {
        let name = last_name(&it.path);
        self.can_panic |= is_panic(&name);
        self.checks |= is_assertion(&name) || ["pf", "claimf", "pf_all2"].contains(&&*name);
        self.name(&name);
        if !is_assertion(&name) && !is_panic(&name) {
            self.tokens(it.tokens.clone());
        }
    }

    fn visit_expr_method_call(&mut self, it: &syn::ExprMethodCall) {
        self.name(&it.method.to_string());
        visit::visit_expr_method_call(self, it);
    }

    fn visit_expr_call(&mut self, it: &syn::ExprCall) {
        if let Expr::Path(function) = &*it.func {
            self.name(&last_name(&function.path));
        }
        visit::visit_expr_call(self, it);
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

    fn exit(&mut self, at: Span, call: Option<&'a syn::Macro>) {
        if self.position.rest == Rest::Work {
            self.exits.push(Exit { at, way: self.position.way, call });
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
            self.exit(it.return_token.span, None);
        }
    }

    fn visit_macro(&mut self, it: &'a syn::Macro) {
        let name = last_name(&it.path);
        if !is_assertion(&name) && !is_panic(&name) && !PLAIN_MACROS.contains(&&*name) {
            self.exit(it.bang_token.span, Some(it));
        }
    }

    /// The closure of a scope is the test itself.
    fn visit_expr_call(&mut self, it: &'a syn::ExprCall) {
        let is_scope = matches!(&*it.func, Expr::Path(function) if function.path.segments.len() == 2
            && function.path.segments[0].ident == "verdict"
            && ["scope", "main"].contains(&&*last_name(&function.path)));
        match it.args.first() {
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
