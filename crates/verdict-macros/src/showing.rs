//! Hands each claim about a collection the means to show its offender.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprCall, ExprMethodCall, Ident, Local, Pat, PatType, parse_quote};

/// Each such method, how many arguments it takes, and how many values it can show.
const CLAIMS: [(&str, usize, usize); 8] = [
    ("gated_all", 5, 1),
    ("gated_alli", 5, 1),
    ("p_all", 3, 1),
    ("p_all2", 4, 2),
    ("p_alli", 3, 1),
    ("p_empty", 3, 1),
    ("p_none", 3, 1),
    ("pass_fail_all2", 4, 2),
];

/// The methods of a handle that give a handle, or options for its next claim.
const OPTIONS: [&str; 4] = ["clone", "detail", "may_be_empty", "min"];

/// The functions that hand a handle to a closure.
const ENTRIES: [&str; 4] = ["control", "control_refusal", "main", "scope"];

pub(crate) fn show_offenders<'p>(parameters: impl IntoIterator<Item = &'p Pat>, body: &mut Block) {
    let mut rewriter = Rewriter { handles: Vec::new() };
    parameters.into_iter().for_each(|parameter| rewriter.bind(parameter));
    rewriter.visit_block_mut(body);
}

pub(crate) fn is_the_handle(parameter: &PatType) -> bool {
    parameter.ty.to_token_stream().to_string().contains("Verdict")
}

/// A user's own type may have a `p_all` too, so only the claims on a known handle are rewritten.
struct Rewriter {
    handles: Vec<Ident>,
}

impl Rewriter {
    fn bind(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Ident(it) => self.handles.push(it.ident.clone()),
            Pat::Type(it) => self.bind(&it.pat),
            _ => {}
        }
    }

    fn is_a_handle(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Path(it) => self.handles.iter().any(|handle| it.path.is_ident(handle)),
            Expr::MethodCall(it) => {
                OPTIONS.iter().any(|name| it.method == name) && self.is_a_handle(&it.receiver)
            }
            _ => false,
        }
    }
}

impl VisitMut for Rewriter {
    fn visit_pat_type_mut(&mut self, parameter: &mut PatType) {
        if is_the_handle(parameter) {
            self.bind(&parameter.pat);
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        if local.init.as_ref().is_some_and(|init| self.is_a_handle(&init.expr)) {
            self.bind(&local.pat);
        }
    }

    fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
        if let (Expr::Path(function), Some(Expr::Closure(body))) = (&*call.func, call.args.first()) {
            if function.path.segments.last().is_some_and(|last| ENTRIES.iter().any(|name| last.ident == name))
            {
                body.inputs.iter().for_each(|parameter| self.bind(parameter));
            }
        }
        visit_mut::visit_expr_call_mut(self, call);
    }

    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        visit_mut::visit_expr_method_call_mut(self, call);
        let claim =
            CLAIMS.iter().find(|(name, arguments, _)| call.method == name && call.args.len() == *arguments);
        if let Some(&(.., values)) =
            claim.filter(|_| call.turbofish.is_none() && self.is_a_handle(&call.receiver))
        {
            let receiver = &call.receiver;
            *call.receiver = parse_quote!(#receiver.__showing());
            (0..values).for_each(|_| call.args.push(parse_quote!(::verdict::__shower!())));
        }
    }
}
