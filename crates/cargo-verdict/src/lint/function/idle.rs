//! Finds the checks that cannot fail or may never run: a constant assertion, a `matches!` whose answer is dropped, and a loop
//! of assertions over what may be empty.

use syn::{Expr, Stmt};

use super::super::catalogue::Kind;
use super::bindings::{Lineage, Term};
use super::walk::{Need, Walker};
use super::{Function, last_name, remedies, source_of, values};

impl<'a> Walker<'a, '_> {
    pub(super) fn statement(&mut self, statement: &'a Stmt) {
        let call = match statement {
            Stmt::Macro(it) if it.semi_token.is_some() => &it.mac,
            Stmt::Expr(Expr::Macro(it), Some(_)) => &it.mac,
            _ => return,
        };
        if self.function.is_test_code && last_name(&call.path) == "matches" {
            let instead = "write `assert!(matches!(…))`".into();
            let site =
                self.function.site(Kind::DroppedMatch, call.bang_token.span, &source_of(call), instead);
            self.facts.sites.push(site);
        }
    }

    /// In a branch it only marks the outcome that is wanted, and another branch fails.
    pub(super) fn asserted(&mut self, call: &syn::Macro, value: Term<'a>) {
        let is_literal = matches!(value.expression, Expr::Lit(_) | Expr::Binary(_));
        if self.function.is_test
            && !self.is_beside_a_failure
            && is_literal
            && values::is_constant(value, true, &self.bindings)
        {
            let instead = "assert the fact itself, or delete the line".into();
            let site =
                self.function.site(Kind::ConstantClaim, call.bang_token.span, &source_of(call), instead);
            self.facts.sites.push(site);
        }
    }

    /// `checks` is how many assertions the loop over `items` holds.
    pub(super) fn looped(&mut self, at: proc_macro2::Span, written: &'a Expr, checks: usize) {
        let lineage = self.bindings.lineage(self.bindings.now(written));
        let Function { is_test, must_panic, .. } = *self.function;
        // The cases of a test that takes arguments are written above it, or generated.
        let has_cases =
            self.function.is_property || !self.function.inputs.is_empty() && !self.facts.uses_verdict;
        if is_test && !must_panic && !has_cases && self.loops == 0 && lineage.found_by.is_some() {
            let instead = format!("write `assert_ne!({}, 0)` first", remedies::size_of(written));
            let site = self.function.site(
                Kind::UnguardedLoop,
                at,
                &format!("for … in {}", source_of(written)),
                instead,
            );
            self.doubts.push((site, Need::Turn(Lineage { narrowed_at: None, ..lineage }, checks)));
        }
    }
}
