//! What can be told of a macro without expanding it.

use std::sync::Arc;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Expr, Lit};

use super::attributes::path_setting;
use super::tokens::Branches;
use super::{ModItem, Module, PathRole, RustFinder, line, name};
use crate::ImportKind;

impl RustFinder {
    pub(super) fn macro_name(&mut self, path: &syn::Path) {
        match path.get_ident() {
            Some(alone) => self.mention_bare(alone, PathRole::CallsMacro),
            None => self.visit_path(path),
        }
    }

    /// Notes the file of an `include!` or its kin. Returns whether the call is one whose file is known.
    pub(super) fn inclusion(&mut self, call: &syn::Macro) -> bool {
        let list = match call.path.segments.last().map(|last| name(&last.ident)).as_deref() {
            Some("include") => &mut self.module.included,
            Some("include_str" | "include_bytes") => &mut self.module.quoted,
            _ => return false,
        };
        call.parse_body::<Expr>().ok().and_then(|path| constant(&path)).map(|path| list.push(path)).is_some()
    }

    /// Macros such as `cfg_if!` only wrap items. Returns whether any were found.
    fn wrapped_items(&mut self, stream: TokenStream, has_arms: bool) -> bool {
        let files = match syn::parse2::<syn::File>(stream.clone()) {
            Ok(file) => vec![(file, false)],
            Err(_) => {
                let tokens = Vec::from_iter(stream);
                let mut branches = Branches::new(has_arms);
                let block = |at: usize| match &tokens[at] {
                    TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(
                        syn::parse2(group.stream()).map(|file| (file, branches.is_for_tests(&tokens[..at]))),
                    ),
                    _ => None,
                };
                (0..tokens.len()).filter_map(block).collect::<Result<_, _>>().unwrap_or_default()
            }
        };
        let was_in_a_macro = std::mem::replace(&mut self.is_in_a_macro, true);
        for (file, is_for_tests) in &files {
            self.under(&[], if *is_for_tests { ImportKind::Test } else { ImportKind::Top }, |finder| {
                finder.visit_file(file)
            });
        }
        self.is_in_a_macro = was_in_a_macro;
        files.iter().any(|(file, _)| !file.items.is_empty())
    }

    pub(super) fn macro_item(&mut self, it: &syn::ItemMacro) {
        let called = it.mac.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default();
        if let Some(defined) = it.ident.as_ref().map(name) {
            let is_exported = it.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export"));
            let children = declarations(it.mac.tokens.clone());
            self.module.macro_names.push(defined.clone());
            self.module.exported.extend(is_exported.then(|| defined.clone()));
            self.module.macros.extend(
                (!children.is_empty()).then(|| (defined, Arc::new(Module { children, ..Module::default() }))),
            );
        } else if self.inclusion(&it.mac) {
            return;
        } else if self.wrapped_items(it.mac.tokens.clone(), called == "cfg_select") {
            self.module.generates_items = true;
            self.module.invoked.push(called);
            self.macro_name(&it.mac.path);
            // What stands between its blocks may name modules too.
            let is_no_block = |token: &TokenTree| !matches!(token, TokenTree::Group(it) if it.delimiter() != Delimiter::Parenthesis);
            let is_all_items = syn::parse2::<syn::File>(it.mac.tokens.clone()).is_ok();
            return self.tokens(
                it.mac.tokens.clone().into_iter().filter(|it| !is_all_items && is_no_block(it)).collect(),
            );
        } else {
            self.module.is_open = true;
        }
        self.module.invoked.push(called);
        self.visit_macro(&it.mac);
    }
}

/// A path that is known without building. The folder of the manifest is the empty text, so what follows it starts with `/`.
fn constant(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        Expr::Macro(syn::ExprMacro { mac, .. }) => {
            let parts = mac.parse_body_with(Punctuated::<Expr, syn::Token![,]>::parse_terminated).ok()?;
            let text = parts.iter().map(constant).collect::<Option<String>>()?;
            match mac.path.is_ident("env") {
                true => (text == "CARGO_MANIFEST_DIR").then(String::new),
                false => mac.path.is_ident("concat").then_some(text),
            }
        }
        _ => None,
    }
}

/// Each `mod name;` that the body of a macro spells out.
fn declarations(stream: TokenStream) -> Vec<ModItem> {
    let (tokens, mut found, mut path) = (Vec::from_iter(stream), Vec::new(), None);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [TokenTree::Ident(keyword), TokenTree::Ident(module), TokenTree::Punct(end), ..]
                if keyword == "mod" && end.as_char() == ';' =>
            {
                let paths = vec![path.take()];
                found.push(ModItem {
                    name: name(module),
                    line: line(module),
                    is_test: false,
                    shares_macros: true,
                    is_conditional: true,
                    paths,
                    inline: None,
                });
            }
            [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Bracket => {
                path = syn::parse2(group.stream()).ok().and_then(|meta| path_setting(&meta)).or(path)
            }
            [TokenTree::Group(group), ..] => found.extend(declarations(group.stream())),
            _ => {}
        }
    }
    found
}
