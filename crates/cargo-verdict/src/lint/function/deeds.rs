//! What some code does, as far as the names in it tell.

use proc_macro2::{TokenStream, TokenTree};
use syn::Expr;
use syn::visit::{self, Visit};

use super::super::source::has;
use super::claims::is_claim_method;
use super::{is_assertion, is_panic, last_name};

/// What some code does that bears on whether a skip beside it is silent.
#[derive(Default)]
pub(super) struct Deeds {
    /// It asserts, makes a claim, or calls something whose name says that it does.
    pub(super) checks: bool,
    pub(super) claims: bool,
    pub(super) can_panic: bool,
    pub(super) records_a_skip: bool,
    pub(super) speaks_of_skipping: bool,
}

impl Deeds {
    pub(super) fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut deeds = Self::default();
        visit(&mut deeds);
        deeds
    }

    fn name(&mut self, name: &str) {
        const CHECKING: [&str; 10] =
            ["assert", "check", "verify", "validate", "expect", "ensure", "test", "run", "exec", "child"];
        self.records_a_skip |= name.contains("skipped") || name.contains("record_skip");
        self.can_panic |= name.starts_with("unwrap") && !name.starts_with("unwrap_or") || name == "expect";
        self.claims |= is_claim_method(name) || ["pf", "claimf", "pf_all2"].contains(&name);
        self.checks |=
            name != "expect" && name.split('_').any(|word| CHECKING.contains(&word)) || self.claims;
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
        self.can_panic |= is_panic(&name) || name == "assert" && it.tokens.to_string().starts_with("false");
        self.checks |= is_assertion(&name);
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
