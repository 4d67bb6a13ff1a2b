//! A test that skips through its handle, and keeps its own assertions. Where it does not skip, a check that runs after
//! the gate has evaluated the skip's label.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Block, Expr, ExprClosure, ExprLit, Item, Lit, LitStr, Macro, Stmt, parse_quote};

/// A function or method whose name has one of these words is taken to fail the test when it should.
const CHECKING: [&str; 9] =
    ["assert", "check", "ensure", "expect", "run", "test", "unwrap", "validate", "verify"];

/// The code that goes before the test's body, and after it.
#[derive(Default)]
pub(crate) struct Crediting {
    pub(crate) before: TokenStream,
    pub(crate) after: TokenStream,
}

/// Makes each gate and each check in `body` note that it ran. A test without a skip is left as it is.
pub(crate) fn credit_skips(handle: &Ident, body: &mut Block) -> Crediting {
    let mut finder = Finder { handle, labels: Vec::new(), has_assertions: false, is_checking: false };
    let mut noting = Vec::new();
    let mut has_gates = false;
    for mut statement in body.stmts.clone() {
        noting.extend(finder.note_for(&mut statement));
        has_gates |= !finder.labels.is_empty();
        noting.extend(finder.labels.drain(..).map(|label| -> Stmt { parse_quote!(__TALLY.gate(#label);) }));
        noting.push(statement);
    }
    if !has_gates {
        return Crediting::default();
    }
    body.stmts = noting;
    let has_assertions = finder.has_assertions;
    let before = quote! {
        static __TALLY: ::verdict::__private::Tally = ::verdict::__private::Tally::new();
        __TALLY.start();
    };
    let after = quote! {
        if ::verdict::__private::Returned::error(&__returned).is_none() {
            __running.credit(__TALLY.evaluated(), #has_assertions);
        }
    };
    Crediting { before, after }
}

fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn is_an_assertion(call: &Macro) -> bool {
    let name = last_name(&call.path);
    name.contains("assert") && !name.starts_with("const_")
        || name.starts_with("expect_")
        || name.starts_with("verify_")
}

fn names_a_check(name: &str) -> bool {
    !name.starts_with("unwrap_or") && name.split('_').any(|word| CHECKING.contains(&word))
}

struct Finder<'h> {
    handle: &'h Ident,
    /// Only a literal label can be repeated outside the skip.
    labels: Vec<LitStr>,
    has_assertions: bool,
    /// Whether the statement, arm or closure that is being visited holds a check, outside those within it.
    is_checking: bool,
}

impl Finder<'_> {
    fn holds_a_check(&mut self, visit: impl FnOnce(&mut Self)) -> bool {
        let outer = std::mem::take(&mut self.is_checking);
        visit(self);
        std::mem::replace(&mut self.is_checking, outer)
    }

    /// What goes before the statement. One with an attribute may be compiled out.
    fn note_for(&mut self, statement: &mut Stmt) -> Option<Stmt> {
        let has_attribute =
            statement.to_token_stream().into_iter().next().is_some_and(|it| it.to_string() == "#");
        let is_checking = self.holds_a_check(|finder| finder.visit_stmt_mut(statement));
        (is_checking && !has_attribute).then(|| parse_quote!(__TALLY.check();))
    }

    fn note_in(&mut self, body: &mut Expr) {
        if self.holds_a_check(|finder| finder.visit_expr_mut(body)) {
            *body = parse_quote!(match __TALLY.check() { () => #body });
        }
    }
}

impl VisitMut for Finder<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(&mut block.stmts) {
            block.stmts.extend(self.note_for(&mut statement));
            block.stmts.push(statement);
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.note_in(&mut arm.body);
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        self.note_in(&mut closure.body);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.has_assertions |= is_an_assertion(call);
        self.is_checking |= is_an_assertion(call) || names_a_check(&last_name(&call.path));
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        match expression {
            Expr::Try(_) => self.is_checking = true,
            Expr::Call(call) => {
                self.is_checking |=
                    matches!(&*call.func, Expr::Path(it) if names_a_check(&last_name(&it.path)))
            }
            Expr::MethodCall(call) if call.method == "skipped" && call.args.len() == 2 => {
                let is_on_the_handle =
                    matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident(self.handle));
                if let (true, Expr::Lit(ExprLit { lit: Lit::Str(label), .. })) =
                    (is_on_the_handle, &call.args[1])
                {
                    self.labels.push(label.clone());
                }
            }
            Expr::MethodCall(call) => self.is_checking |= names_a_check(&call.method.to_string()),
            _ => {}
        }
    }

    /// An assertion in a constant cannot note anything.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
}
