//! The `#[verdict::test]` attribute. Use it through `verdict-claims`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, ItemFn};

#[proc_macro_attribute]
pub fn test(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(arguments.into(), item.into()).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`#[verdict::test]` takes no arguments"));
    }
    let ItemFn { attrs, vis, sig, block } = syn::parse2(item)?;
    let (name, asyncness, output) = (&sig.ident, &sig.asyncness, &sig.output);
    if sig.inputs.len() != 1 {
        return Err(Error::new_spanned(
            name,
            "a verdict test takes exactly one argument: write `(v: &Verdict)`",
        ));
    }
    // `#[tokio::test]` adds `#[test]` itself, and has already done so if it stands first.
    let has_runner = attrs
        .iter()
        .any(|attribute| attribute.path().segments.last().is_some_and(|last| last.ident == "test"));
    if asyncness.is_some() && !has_runner {
        return Err(Error::new_spanned(
            asyncness,
            "an async test needs a runtime: add `#[tokio::test]` or the like",
        ));
    }
    let runner = (!has_runner).then(|| quote!(#[::core::prelude::v1::test]));
    let wait = asyncness.map(|_| quote!(.await));
    // A failure that belongs to no claim then points at the test's name.
    let start = quote_spanned! {name.span()=>
        ::verdict::__private::start_test(::core::env!("CARGO_PKG_NAME"), ::core::module_path!(), ::core::stringify!(#name))
    };
    let finish = quote_spanned!(name.span()=> ::verdict::__private::finish_test);
    // The inner function has the test's name too, since snapshot tools name their files after it.
    Ok(quote! {
        #runner
        #(#attrs)*
        #vis #asyncness fn #name() #output {
            #sig #block
            let __running = #start;
            let __returned = #name(__running.verdict()) #wait;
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
