//! What can be told of a macro without expanding it.

use std::sync::Arc;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::visit::Visit;

use super::attributes::path_setting;
use super::{Declaration, Finder, Module, Role, line, name};

impl Finder {
    /// The paths among the arguments of a macro or an attribute.
    pub(super) fn tokens(&mut self, stream: TokenStream) {
        let (mut path, mut start, mut colons, mut is_a_variable) = (Vec::new(), 0, 0, false);
        for token in stream.into_iter().map(Some).chain([None]) {
            match &token {
                Some(TokenTree::Punct(mark)) if mark.as_char() == ':' => colons += 1,
                Some(TokenTree::Ident(next)) if colons == 2 && !path.is_empty() => {
                    path.push(name(next));
                    colons = 0;
                }
                _ => {
                    if path.len() > 1 {
                        self.mention(path.clone(), Role::Qualifies, start);
                    }
                    path.clear();
                    match &token {
                        Some(TokenTree::Ident(first)) => {
                            path.push(if is_a_variable && first != "crate" {
                                "$".into()
                            } else {
                                name(first)
                            });
                            start = line(first);
                        }
                        Some(TokenTree::Group(group)) => self.tokens(group.stream()),
                        _ => {}
                    }
                    (colons, is_a_variable) =
                        (0, matches!(&token, Some(TokenTree::Punct(mark)) if "$#".contains(mark.as_char())));
                }
            }
        }
    }

    /// Macros such as `cfg_if!` only wrap items. Returns whether any were found.
    fn wrapped_items(&mut self, stream: TokenStream) -> bool {
        let (was_in_a_macro, blocks) =
            (std::mem::replace(&mut self.is_in_a_macro, true), stream.clone().into_iter());
        let blocks = blocks.filter_map(|token| {
            if let TokenTree::Group(group) = token
                && group.delimiter() == Delimiter::Brace
            {
                Some(group.stream())
            } else {
                None
            }
        });
        let files = syn::parse2::<syn::File>(stream)
            .map(|file| vec![file])
            .or_else(|_| blocks.map(syn::parse2).collect())
            .unwrap_or_default();
        files.iter().for_each(|file| self.visit_file(file));
        self.is_in_a_macro = was_in_a_macro;
        files.iter().any(|file| !file.items.is_empty())
    }

    pub(super) fn macro_item(&mut self, it: &syn::ItemMacro) {
        let called = it.mac.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default();
        if let Some(defined) = it.ident.as_ref().map(name) {
            let (is_exported, children) = (
                it.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export")),
                declarations(it.mac.tokens.clone()),
            );
            self.module.exported.extend(is_exported.then(|| defined.clone()));
            self.module.macros.extend(
                (!children.is_empty()).then(|| (defined, Arc::new(Module { children, ..Module::default() }))),
            );
        } else if called == "include"
            && let Ok(path) = it.mac.parse_body::<syn::LitStr>()
        {
            self.module.included.push(path.value());
        } else if self.wrapped_items(it.mac.tokens.clone()) {
            self.module.generates_items = true;
            self.module.invoked.push(called);
            return self.visit_path(&it.mac.path);
        } else {
            self.module.is_open = true;
        }
        self.module.invoked.push(called);
        self.visit_macro(&it.mac);
    }
}

/// Each `mod name;` that the body of a macro spells out.
fn declarations(stream: TokenStream) -> Vec<Declaration> {
    let (tokens, mut found, mut path) = (Vec::from_iter(stream), Vec::new(), None);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [TokenTree::Ident(keyword), TokenTree::Ident(module), TokenTree::Punct(end), ..]
                if keyword == "mod" && end.as_char() == ';' =>
            {
                let paths = vec![path.take()];
                found.push(Declaration {
                    name: name(module),
                    line: line(module),
                    is_test: false,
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
