//! Walks a function in order, keeping track of its names. What may be a finding waits for the end, since its guard
//! may come later.

use foldhash::HashSet;
use syn::visit::{self, Visit};
use syn::{Expr, FnArg, Stmt};
use typed_arena::Arena;

use super::super::macro_body;
use super::super::site::{FileFacts, Site};
use super::bindings::{Bindings, Lineage, Term};
use super::claims::Claim;
use super::deeds::Deeds;
use super::guards::Guards;
use super::skips::fails;
use super::{Dialects, Function, MACRO_DEPTH, bare, is_assertion, is_panic, last_name, values};

/// What would excuse a site.
pub(super) enum Need {
    Element(Lineage),
    /// That the label with this key is claimed as `false` too, as the other arm of a `match` does.
    Refutation(String),
    Lengths([Lineage; 2]),
    /// That a loop has an element, or that the test checks something outside the loops that may be empty.
    Turn(Lineage),
    /// That the value with this key is claimed or asserted too.
    Claim(Option<String>),
}

pub(super) struct Walker<'a, 'f> {
    pub(super) function: &'f Function<'a>,
    pub(super) facts: &'f mut FileFacts,
    pub(super) dialects: &'f mut Dialects,
    pub(super) bindings: Bindings<'a>,
    pub(super) guards: Guards,
    pub(super) doubts: Vec<(Site, Need)>,
    /// The conditions of the `if`s round this place whose other branch does not fail.
    pub(super) conditions: Vec<Term<'a>>,
    pub(super) claims: usize,
    assertions: usize,
    /// How many of the claims and assertions stand in loops that may be empty, or only wrap others.
    pub(super) checks_in_doubt: usize,
    /// How many loops this place is in.
    pub(super) loops: usize,
    pub(super) is_in_a_control: bool,
    /// Whether this place is in a branch, and another fails or checks something.
    pub(super) is_beside_a_failure: bool,
    /// Whether it unwraps, uses `?`, or calls what may assert.
    can_fail: bool,
    pub(super) refuted: HashSet<String>,
    prints: bool,
    checked_values: HashSet<String>,
    parsed: &'a Arena<Vec<Expr>>,
    macro_depth: usize,
}

pub(super) fn check(function: &Function<'_>, facts: &mut FileFacts, dialects: &mut Dialects) {
    let parsed = &Arena::new();
    let (bindings, guards, doubts, conditions, checked_values) = Default::default();
    let (claims, assertions, can_fail, macro_depth) = Default::default();
    let mut walker = Walker {
        function,
        facts,
        dialects,
        bindings,
        guards,
        doubts,
        conditions,
        claims,
        assertions,
        can_fail,
        checks_in_doubt: 0,
        loops: 0,
        is_in_a_control: false,
        is_beside_a_failure: false,
        refuted: HashSet::default(),
        prints: super::has(function.text, "print"),
        checked_values,
        parsed,
        macro_depth,
    };
    for input in &function.inputs {
        if let FnArg::Typed(input) = input {
            walker.bindings.bind_typed(input, None);
        }
    }
    walker.visit_block(function.body);
    walker.finish();
}

impl<'a> Walker<'a, '_> {
    pub(super) fn arguments(&self, call: &syn::Macro) -> &'a [Expr] {
        self.parsed.alloc(macro_body::arguments(call))
    }

    pub(super) fn keep(&self, expression: Expr) -> &'a Expr {
        &self.parsed.alloc(vec![expression])[0]
    }

    /// Notes that a value is checked, so that printing it too is no finding.
    pub(super) fn mention(&mut self, value: Term<'a>) {
        if self.prints {
            let parts = values::leaves(value, &self.bindings).into_iter().map(|(leaf, _)| leaf);
            let keys = parts.chain([self.bindings.resolved(value)]).map(|it| self.bindings.key(it));
            self.checked_values.extend(keys);
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.bindings.depth();
        visit(self);
        self.bindings.close(depth);
    }

    /// `survey` goes over the whole `if` or `match` that `visit` does.
    fn among_branches(&mut self, survey: impl FnOnce(&mut Deeds), visit: impl FnOnce(&mut Self)) {
        let outer = self.is_beside_a_failure;
        self.is_beside_a_failure =
            outer || super::has(self.function.text, "(true") && Deeds::of(survey).can_panic;
        visit(self);
        self.is_beside_a_failure = outer;
    }

    /// How many things were claimed or asserted.
    fn checks(&mut self, visit: impl FnOnce(&mut Self)) -> usize {
        let before = self.claims + self.assertions;
        visit(self);
        self.claims + self.assertions - before
    }

    fn finish(mut self) {
        self.guards.settle();
        let has_handle = self.claims > 0
            || self
                .function
                .inputs
                .iter()
                .any(|it| matches!(it, FnArg::Typed(it) if super::source_of(&it.ty).contains("Verdict")))
            || super::has(self.function.text, "verdict::");
        // Elsewhere a printed boolean is most often a note for whoever debugs the test.
        let only_prints =
            self.function.is_test && !self.function.must_panic && self.assertions == 0 && !self.can_fail;
        let has_a_turn = self
            .doubts
            .iter()
            .any(|(_, need)| matches!(need, Need::Turn(items) if self.guards.has_element(items)));
        let is_met = |need: &Need| match need {
            Need::Element(population) => self.guards.has_element(population),
            Need::Turn(_) => self.claims + self.assertions > self.checks_in_doubt || has_a_turn,
            Need::Refutation(label) => self.refuted.contains(label),
            Need::Lengths(sides) => sides.iter().all(|side| side.is_fixed || self.guards.is_measured(side)),
            Need::Claim(Some(value)) if self.checked_values.contains(value) => true,
            Need::Claim(_) => !(has_handle && self.facts.uses_verdict || only_prints),
        };
        let mut seen = HashSet::default();
        let mut doubts = self.doubts;
        doubts.retain(|(site, need)| !is_met(need) && seen.insert((site.kind, site.line, site.code.clone())));
        for (site, need) in doubts {
            match need {
                Need::Turn(Lineage { found_by: Some(source), .. }) => self.facts.loops.push((source, site)),
                _ => self.facts.sites.push(site),
            }
        }
    }
}

impl<'a> Visit<'a> for Walker<'a, '_> {
    fn visit_block(&mut self, it: &'a syn::Block) {
        self.scoped(|walker| visit::visit_block(walker, it));
    }

    fn visit_stmt(&mut self, it: &'a Stmt) {
        self.statement(it);
        visit::visit_stmt(self, it);
    }

    fn visit_expr_match(&mut self, it: &'a syn::ExprMatch) {
        self.among_branches(|deeds| deeds.visit_expr_match(it), |walker| visit::visit_expr_match(walker, it));
    }

    fn visit_local(&mut self, it: &'a syn::Local) {
        it.init.iter().for_each(|init| self.visit_local_init(init));
        self.bindings.bind(&it.pat, it.init.as_ref().map(|init| self.bindings.now(&init.expr)));
    }

    fn visit_item(&mut self, it: &'a syn::Item) {
        if let syn::Item::Const(it) = it {
            self.bindings.bind_name(it.ident.to_string(), Some(self.bindings.now(&it.expr)), false);
        }
    }

    fn visit_expr_let(&mut self, it: &'a syn::ExprLet) {
        self.visit_expr(&it.expr);
        self.bindings.bind(&it.pat, None);
    }

    fn visit_arm(&mut self, it: &'a syn::Arm) {
        self.scoped(|walker| {
            walker.bindings.bind(&it.pat, None);
            visit::visit_arm(walker, it);
        });
    }

    fn visit_expr_closure(&mut self, it: &'a syn::ExprClosure) {
        self.scoped(|walker| {
            it.inputs.iter().for_each(|input| walker.bindings.bind(input, None));
            walker.visit_expr(&it.body);
        });
    }

    fn visit_expr_if(&mut self, it: &'a syn::ExprIf) {
        let (condition, other) =
            (self.bindings.now(&it.cond), it.else_branch.as_ref().map(|(_, other)| &**other));
        let failing =
            [fails(&it.then_branch), matches!(other, Some(Expr::Block(other)) if fails(&other.block))];
        if failing[0] != failing[1] {
            self.guards.learn(condition, failing[1], &self.bindings);
            self.mention(condition);
        }
        let depth = self.conditions.len();
        let branches = |walker: &mut Self| {
            walker.scoped(|walker| {
                walker.visit_expr(&it.cond);
                walker.conditions.extend((failing == [false; 2]).then_some(condition));
                walker.visit_block(&it.then_branch);
            });
            other.into_iter().for_each(|other| walker.visit_expr(other));
        };
        self.among_branches(|deeds| deeds.visit_expr_if(it), branches);
        self.conditions.truncate(depth);
    }

    fn visit_expr_for_loop(&mut self, it: &'a syn::ExprForLoop) {
        self.visit_expr(&it.expr);
        let items = self.bindings.now(&it.expr);
        let body = |walker: &mut Self| {
            walker.bindings.bind(&it.pat, None);
            walker.visit_block(&it.body);
        };
        self.loops += 1;
        let checks = self.checks(|walker| walker.scoped(body));
        self.loops -= 1;
        if checks > 0 {
            if !Self::is_counted(&it.body) {
                self.compared_through_zip(items);
            }
            self.looped(it.for_token.span, &it.expr, checks);
        }
    }

    fn visit_expr_index(&mut self, it: &'a syn::ExprIndex) {
        if super::literal(&it.index).is_some() {
            self.guards.fill(self.bindings.lineage(self.bindings.now(&it.expr)));
        }
        visit::visit_expr_index(self, it);
    }

    fn visit_expr_try(&mut self, it: &'a syn::ExprTry) {
        self.can_fail = true;
        visit::visit_expr_try(self, it);
    }

    fn visit_expr_call(&mut self, it: &'a syn::ExprCall) {
        let was_in_a_control = self.is_in_a_control;
        if let Expr::Path(function) = bare(&it.func) {
            let name = last_name(&function.path);
            self.is_in_a_control |= name.starts_with("control");
            self.assertions += usize::from(is_assertion(&name));
            self.can_fail |= ["check", "verify", "test", "run"].iter().any(|word| name.contains(word));
        }
        visit::visit_expr_call(self, it);
        self.is_in_a_control = was_in_a_control;
    }

    fn visit_expr_method_call(&mut self, it: &'a syn::ExprMethodCall) {
        self.visit_expr(&it.receiver);
        let is_a_loop = it.method == "for_each" || it.method == "try_for_each";
        self.loops += usize::from(is_a_loop);
        let checks = self.checks(|walker| it.args.iter().for_each(|argument| walker.visit_expr(argument)));
        self.loops -= usize::from(is_a_loop);
        match &*it.method.to_string() {
            _ if is_a_loop && checks > 0 => {
                self.compared_through_zip(self.bindings.now(&it.receiver));
                self.looped(it.method.span(), &it.receiver, checks);
            }
            name if name.starts_with("unwrap")
                || name.starts_with("expect")
                || is_assertion(name) && name != "asserts" =>
            {
                self.can_fail = true
            }
            _ if self.facts.uses_verdict => Claim::of_method(it).iter().for_each(|claim| self.claim(claim)),
            _ => {}
        }
    }

    fn visit_macro(&mut self, it: &'a syn::Macro) {
        let name = last_name(&it.path);
        self.assertions += usize::from(is_assertion(&name) || is_panic(&name));
        if name.contains("snapshot") || name == "expect" {
            return self.inline_golden(&name, it);
        } else if self.macro_depth == MACRO_DEPTH
            || name.contains("quote")
            || ["stringify", "json", "vec"].contains(&&*name)
        {
            return;
        }
        let arguments = self.arguments(it);
        self.macro_depth += 1;
        arguments.iter().for_each(|argument| self.visit_expr(argument));
        self.macro_depth -= 1;
        match &*name {
            "println" | "print" | "eprintln" => self.print(it, arguments),
            _ if is_assertion(&name) => self.assertion(it, arguments),
            _ if let Some(claim) = Claim::of_macro(it, arguments) => self.claim(&claim),
            "format" | "matches" | "dbg" | "cfg" => {}
            _ => self.can_fail = true,
        }
    }
}
