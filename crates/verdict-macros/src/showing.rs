//! Hands each claim about a collection the means to show its offender.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, ExprMethodCall, parse_quote};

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

pub(crate) fn show_offenders(body: &mut Block) {
    Rewriter.visit_block_mut(body);
}

struct Rewriter;

impl VisitMut for Rewriter {
    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        visit_mut::visit_expr_method_call_mut(self, call);
        let claim =
            CLAIMS.iter().find(|(name, arguments, _)| call.method == name && call.args.len() == *arguments);
        if let Some(&(.., values)) = claim.filter(|_| call.turbofish.is_none()) {
            let receiver = &call.receiver;
            *call.receiver = parse_quote!(#receiver.__showing());
            (0..values).for_each(|_| call.args.push(parse_quote!(::verdict::__shower!())));
        }
    }
}
