//! The attributes of `verdict`. Use them through `verdict-claims`.

mod assertions;
mod showing;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Attribute, Error, FnArg, ItemFn, Pat, PatType, parse_quote};

use self::assertions::{Crediting, credit_skips};
use self::showing::{is_the_handle, show_offenders};

/// The attributes that make tests of a function, by the last part of their name.
const RUNNERS: [&str; 7] = ["test", "rstest", "gtest", "proptest", "test_case", "test_matrix", "quickcheck"];

#[proc_macro_attribute]
pub fn test(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(arguments.into(), item.into()).unwrap_or_else(Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn show_values(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    syn::parse_macro_input!(arguments as syn::parse::Nothing);
    let mut function = syn::parse_macro_input!(item as ItemFn);
    let handles = function.sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(input) if is_the_handle(input) => Some(&*input.pat),
        _ => None,
    });
    show_offenders(handles, &mut function.block);
    function.into_token_stream().into()
}

/// `#[tokio::test]` adds `#[test]` itself, and has already done so if it stands first.
fn is_a_runner(attribute: &Attribute) -> bool {
    let name = attribute.path().segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    RUNNERS.contains(&name.as_str())
}

fn expand(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`#[verdict::test]` takes no arguments"));
    }
    let ItemFn { attrs, vis, mut sig, mut block } = syn::parse2(item)?;
    let mut outer = sig.clone();
    let has_runner = attrs.iter().any(is_a_runner);
    if sig.asyncness.is_some() && !has_runner {
        let message = "an async test needs a runtime: add `#[tokio::test]` or the like";
        return Err(Error::new_spanned(sig.asyncness, message));
    }
    let mut inputs: Vec<&mut PatType> = sig
        .inputs
        .iter_mut()
        .filter_map(|input| if let FnArg::Typed(input) = input { Some(input) } else { None })
        .collect();
    let handle =
        if inputs.len() == 1 { Some(0) } else { inputs.iter().position(|input| is_the_handle(input)) };
    let Some(handle) = handle.filter(|_| inputs.len() == 1 || has_runner) else {
        let message = "write `(v: &Verdict)`; any further argument needs an attribute below this one, such as `#[rstest]`";
        return Err(Error::new_spanned(&outer.ident, message));
    };
    let Crediting { before, after } = match &*inputs[handle].pat {
        Pat::Ident(name) => credit_skips(&name.ident, &mut block),
        _ => Crediting::default(),
    };
    show_offenders([&*inputs[handle].pat], &mut block);

    // The other arguments, with their attributes, are the outer function's, which passes them on.
    outer.inputs.clear();
    let mut passed = Vec::new();
    for (at, input) in inputs.iter_mut().enumerate() {
        let name = if let Pat::Ident(own) = &*input.pat {
            own.ident.clone()
        } else {
            format_ident!("argument_{at}")
        };
        let attrs = std::mem::take(&mut input.attrs);
        if at == handle {
            passed.push(quote!(__running.verdict()));
        } else {
            outer.inputs.push(FnArg::Typed(PatType { attrs, pat: parse_quote!(#name), ..input.clone() }));
            passed.push(name.into_token_stream());
        }
    }
    let name = &sig.ident;
    let runner = (!has_runner).then(|| quote!(#[::core::prelude::v1::test]));
    let wait = sig.asyncness.map(|_| quote!(.await));
    // A failure that belongs to no claim then points at the test's name.
    let start = quote_spanned! {name.span()=>
        ::verdict::__private::start_test(::core::env!("CARGO_PKG_NAME"), ::core::module_path!(), ::core::stringify!(#name))
    };
    let finish = quote_spanned!(name.span()=> ::verdict::__private::finish_test);
    // The inner function has the test's name too, since snapshot tools name their files after it.
    Ok(quote! {
        #runner
        #(#attrs)*
        #vis #outer {
            #before
            #sig #block
            let __running = #start;
            let __returned = #name(#(#passed),*) #wait;
            #after
            #finish(__running, __returned)
        }
    })
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::expand;

    #[test]
    fn misuse_is_a_compile_error_that_names_the_fix() {
        let error = |arguments, item| expand(arguments, item).unwrap_err().to_string();
        assert!(error(quote!(), quote! { fn t() {} }).contains("(v: &Verdict)"));
        assert!(error(quote!(), quote! { async fn t(v: &Verdict) {} }).contains("#[tokio::test]"));
        assert!(error(quote!(fast), quote! { fn t(v: &Verdict) {} }).contains("takes no arguments"));
    }
}
