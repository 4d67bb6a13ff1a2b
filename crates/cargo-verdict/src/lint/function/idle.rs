//! Finds the checks that cannot fail or may never run: a constant assertion, a `matches!` whose answer is dropped, and a loop
//! of assertions over what may be empty.

use syn::{Expr, Stmt};

use super::super::catalogue::Kind;
use super::bindings::{Lineage, Term};
use super::walk::{Need, Walker};
use super::{Function, last_name, source_of, values};

impl<'a> Walker<'a, '_> {
    pub(super) fn statement(&mut self, statement: &'a Stmt) {
        let call = match statement {
            Stmt::Macro(it) if it.semi_token.is_some() => &it.mac,
            Stmt::Expr(Expr::Macro(it), Some(_)) => &it.mac,
            Stmt::Local(syn::Local { pat: syn::Pat::Wild(_), init: Some(init), .. })
                if let Expr::Macro(it) = &*init.expr =>
            {
                &it.mac
            }
            _ => return,
        };
        if self.function.is_test_code && last_name(&call.path) == "matches" {
            let instead = "write `assert!(matches!(…))`".into();
            let site =
                self.function.site(Kind::DroppedMatch, call.bang_token.span, &source_of(call), instead);
            self.facts.sites.push(site);
        }
    }

    pub(super) fn asserted(&mut self, call: &syn::Macro, value: Term<'a>) {
        let is_literal = matches!(value.expression, Expr::Lit(_) | Expr::Binary(_));
        if is_literal && values::is_constant(value, true, &self.bindings) {
            self.constant(call);
        }
    }

    /// In a branch it only marks the outcome that is wanted, and another branch fails.
    pub(super) fn constant(&mut self, call: &syn::Macro) {
        if self.function.is_test && !self.is_beside_a_failure {
            let instead = "assert the fact itself, or delete the line".into();
            let site =
                self.function.site(Kind::ConstantClaim, call.bang_token.span, &source_of(call), instead);
            self.facts.sites.push(site);
        }
    }

    /// `checks` is how many assertions the loop over `written` holds.
    pub(super) fn looped(&mut self, at: proc_macro2::Span, written: &'a Expr, checks: usize) {
        let lineage = self.bindings.lineage(self.bindings.now(written));
        let Function { is_test, must_panic, .. } = *self.function;
        // The cases of a test that takes arguments are written above it, or generated.
        let has_cases =
            self.function.is_property || !self.function.inputs.is_empty() && !self.facts.uses_verdict;
        if is_test && !must_panic && !has_cases && self.loops == 0 && lineage.found_by.is_some() {
            // Counting works for any iterator, which a look at its size might use up.
            let instead = "count its turns: `let mut turns = 0;` before, `turns += 1;` inside, `assert_ne!(turns, 0);` after".into();
            let site = self.function.site(
                Kind::UnguardedLoop,
                at,
                &format!("for … in {}", source_of(written)),
                instead,
            );
            self.checks_in_doubt += checks;
            self.doubts.push((site, Need::Turn(Lineage { narrowed_at: None, ..lineage })));
        }
    }
}
