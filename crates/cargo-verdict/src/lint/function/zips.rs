//! Finds comparisons through `zip`, which ends with the shorter side.

use syn::Expr;

use super::super::catalogue::Kind;
use super::bindings::Term;
use super::walk::{Need, Walker};
use super::{last_name, remedies, source_of};

/// What may stand between a `zip` and the use of its pairs.
const PASSING: [&str; 9] =
    ["by_ref", "cloned", "collect", "copied", "enumerate", "filter", "into_iter", "iter", "map"];

impl<'a> Walker<'a, '_> {
    /// Whether a loop counts its turns, which the test may then check.
    pub(super) fn is_counted(body: &syn::Block) -> bool {
        let counts = |statement: &syn::Stmt| matches!(statement, syn::Stmt::Expr(Expr::Binary(it), _) if matches!(it.op, syn::BinOp::AddAssign(_)));
        body.stmts.iter().any(counts)
    }

    /// Something is asserted of each of `items`.
    pub(super) fn compared_through_zip(&mut self, mut items: Term<'a>) {
        let sides = loop {
            items = self.bindings.resolved(items);
            match items.expression {
                Expr::MethodCall(it) if it.method == "zip" && it.args.len() == 1 => {
                    break [&*it.receiver, &it.args[0]];
                }
                Expr::MethodCall(it) if PASSING.iter().any(|name| it.method == name) => {
                    items = items.part(&it.receiver)
                }
                Expr::Call(it)
                    if it.args.len() == 2
                        && matches!(&*it.func, Expr::Path(it) if last_name(&it.path) == "zip") =>
                {
                    break [&it.args[0], &it.args[1]];
                }
                _ => return,
            }
        };
        let [one, other] = sides.map(|side| self.bindings.lineage(items.part(side)));
        let are_related =
            one.keys.iter().any(|key| other.keys.contains(key)) && !one.is_filtered && !other.is_filtered;
        if !self.function.is_test_code && self.claims == 0
            || are_related
            || one.is_endless
            || other.is_endless
        {
            return;
        }
        let at = if let Expr::MethodCall(it) = items.expression {
            it.method.span()
        } else {
            syn::spanned::Spanned::span(items.expression)
        };
        let [left, right] = sides.map(remedies::size_of);
        let instead = format!("write `assert_eq!({left}, {right})` first");
        let site = self.function.site(Kind::UncheckedZip, at, &source_of(items.expression), instead);
        self.doubts.push((site, Need::Lengths([one, other])));
    }
}
