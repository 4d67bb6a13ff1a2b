//! The attributes that bear on modules and on the kind of an edge.

use syn::{Expr, Meta};

use super::name;

/// Whether a `cfg` condition can only hold in a test build.
pub(super) fn needs_test(condition: &Meta) -> bool {
    let Meta::List(list) = condition else { return condition.path().is_ident("test") };
    let parts = arguments(list);
    match list.path.get_ident().map(name).as_deref() {
        Some("cfg" | "all") => parts.iter().any(needs_test),
        Some("not") => parts.iter().any(rules_out_test),
        Some("any") => !parts.is_empty() && parts.iter().all(needs_test),
        _ => false,
    }
}

/// Whether a `cfg` condition holds in every build that is no test, so that its `else` is for tests.
pub(super) fn rules_out_test(condition: &Meta) -> bool {
    let Meta::List(list) = condition else { return false };
    let parts = arguments(list);
    match list.path.get_ident().map(name).as_deref() {
        Some("cfg" | "any") => parts.iter().any(rules_out_test),
        Some("all") => parts.iter().all(rules_out_test),
        Some("not") => parts.iter().any(needs_test),
        _ => false,
    }
}

pub(super) fn has(attributes: &[syn::Attribute], word: &str) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            arguments(list).iter().any(|it| it.path().is_ident(word))
        }
        meta => meta.path().is_ident(word),
    })
}

pub(super) fn arguments(list: &syn::MetaList) -> Vec<Meta> {
    let parser = syn::punctuated::Punctuated::<Meta, syn::Token![,]>::parse_terminated;
    list.parse_args_with(parser).into_iter().flatten().collect()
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
