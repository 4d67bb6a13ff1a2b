//! The attributes that bear on modules and on the kind of an edge.

use syn::{Expr, Meta};

use super::name;

/// Whether a `cfg` condition can only hold in a test build.
pub(super) fn needs_test(condition: &Meta) -> bool {
    let Meta::List(list) = condition else { return condition.path().is_ident("test") };
    let parts = arguments(list);
    match list.path.get_ident().map(name).as_deref() {
        Some("cfg" | "all") => parts.iter().any(needs_test),
        Some("any") => !parts.is_empty() && parts.iter().all(needs_test),
        _ => false,
    }
}

pub(super) fn arguments(list: &syn::MetaList) -> Vec<Meta> {
    list.parse_args_with(syn::punctuated::Punctuated::<Meta, syn::Token![,]>::parse_terminated)
        .into_iter()
        .flatten()
        .collect()
}

pub(super) fn path_setting(meta: &Meta) -> Option<String> {
    match meta {
        Meta::NameValue(pair)
            if pair.path.is_ident("path")
                && let Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) = &pair.value =>
        {
            Some(path.value())
        }
        _ => None,
    }
}
