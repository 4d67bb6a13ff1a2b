//! A test that uses its handle only to skip, and keeps its own assertions. Where it does not skip, it has evaluated the
//! labels of its skips.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Macro, Stmt, parse_quote};

/// The code that goes before the test's body, and after it.
#[derive(Default)]
pub(crate) struct Crediting {
    pub(crate) before: TokenStream,
    pub(crate) after: TokenStream,
}

/// Makes each assertion in `body` note that it ran. Any other test is left as it is.
pub(crate) fn credit_skips(handle: &Ident, body: &mut Block) -> Crediting {
    let mut finder = Finder { handle, labels: Vec::new(), has_assertions: false };
    let mut noting = body.clone();
    finder.visit_block_mut(&mut noting);
    let Finder { labels, has_assertions, .. } = finder;
    // Without any `assert!`, the test may check through a helper or `unwrap`. But it must do more than skip.
    let does_more = has_assertions || body.stmts.iter().any(|statement| !only_skips(statement));
    if labels.is_empty() || labels.len() != uses(handle, body.to_token_stream()) || !does_more {
        return Crediting::default();
    }
    *body = noting;
    let before = quote! {
        static __ASSERTED: ::core::sync::atomic::AtomicBool = ::core::sync::atomic::AtomicBool::new(!#has_assertions);
    };
    let after = quote! {
        if __ASSERTED.load(::core::sync::atomic::Ordering::Relaxed) && ::verdict::__private::Returned::error(&__returned).is_none() {
            __running.credit(&[#(&#labels),*]);
        }
    };
    Crediting { before, after }
}

/// How often the handle's name stands in some code, other than as a field.
fn uses(handle: &Ident, code: TokenStream) -> usize {
    let tokens = Vec::from_iter(code);
    let count = |at: usize| match &tokens[at] {
        TokenTree::Group(group) => uses(handle, group.stream()),
        TokenTree::Ident(name) if name == handle => {
            usize::from(!matches!(tokens[..at].last(), Some(TokenTree::Punct(mark)) if mark.as_char() == '.'))
        }
        _ => 0,
    };
    (0..tokens.len()).map(count).sum()
}

fn only_skips(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(Expr::If(gate), _) => {
            gate.else_branch.is_none() && gate.then_branch.stmts.iter().all(only_skips)
        }
        Stmt::Expr(Expr::MethodCall(call), _) => call.method == "skipped",
        Stmt::Expr(Expr::Return(_), _) | Stmt::Item(_) => true,
        _ => false,
    }
}

fn is_an_assertion(call: &Macro) -> bool {
    let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    name.contains("assert") && !name.starts_with("const_")
        || name.starts_with("expect_")
        || name.starts_with("verify_")
}

struct Finder<'h> {
    handle: &'h Ident,
    labels: Vec<Expr>,
    has_assertions: bool,
}

impl Finder<'_> {
    fn note(&mut self) -> Stmt {
        self.has_assertions = true;
        parse_quote!(__ASSERTED.store(true, ::core::sync::atomic::Ordering::Relaxed);)
    }
}

impl VisitMut for Finder<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        for statement in std::mem::take(&mut block.stmts) {
            if matches!(&statement, Stmt::Macro(call) if is_an_assertion(&call.mac) && call.attrs.is_empty())
            {
                block.stmts.push(self.note());
            }
            block.stmts.push(statement);
        }
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        match expression {
            Expr::Macro(call) if is_an_assertion(&call.mac) => {
                let note = self.note();
                *expression = parse_quote!({ #note #call });
            }
            Expr::MethodCall(call) if call.method == "skipped" && call.args.len() == 2 => {
                // Only a literal can be repeated after the body.
                let is_on_the_handle =
                    matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident(self.handle));
                self.labels.extend(
                    call.args
                        .last()
                        .filter(|label| is_on_the_handle && matches!(label, Expr::Lit(_)))
                        .cloned(),
                );
            }
            _ => {}
        }
    }

    /// An assertion in a constant cannot note anything.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
}
