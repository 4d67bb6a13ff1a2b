//! What one Rust file declares and names, whatever module it turns out to be.

use std::sync::Arc;

use gnd_rules::rule_file::Language;
use gnd_sources::Flaw;
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ForeignItem, ImplItem, Item, Meta, Stmt, TraitItem, UseTree};

use crate::Kind;
use crate::nesting::refuse_too_deep;
use crate::scan::{unparsed, utf8};

const MAX_SEGMENTS: usize = 256;
const STANDARD_DERIVES: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];

#[derive(Default)]
pub(crate) struct Module {
    pub(super) items: Vec<String>,
    /// Macros that the root of the crate has too.
    pub(super) exported: Vec<String>,
    pub(super) mentions: Vec<Mention>,
    pub(super) children: Vec<Declaration>,
    /// Whether a macro may declare anything more, and whether one may declare more items.
    pub(super) is_open: bool,
    pub(super) generates_items: bool,
    /// The files of its `include!`s.
    pub(super) included: Vec<String>,
    /// Each `macro_rules!` that declares modules, with those.
    pub(super) macros: Vec<(String, Arc<Module>)>,
    /// The macros that it calls in place of an item.
    pub(super) invoked: Vec<String>,
}

/// A `mod`.
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) line: u32,
    pub(super) is_test: bool,
    /// Whether it is only there under some condition.
    pub(super) is_conditional: bool,
    /// Each `#[path]`. `None` is the usual place, which stays possible if they are all conditional.
    pub(super) paths: Vec<Option<String>>,
    pub(super) inline: Option<Arc<Module>>,
}

/// A path, which starts with an empty segment if it is written with a leading `::`.
pub(super) struct Mention {
    pub(super) path: Vec<String>,
    pub(super) role: Role,
    pub(super) is_public: bool,
    pub(super) kind: Kind,
    pub(super) line: u32,
}

#[derive(PartialEq)]
pub(super) enum Role {
    /// A `use`, and the name that it gives.
    Binds(String),
    Glob,
    Qualifies,
}

pub(super) fn module(_: &str, bytes: &[u8]) -> Result<Module, Flaw> {
    let text = utf8(bytes, "it is not UTF-8")?;
    refuse_too_deep(text, Language::Rust, true)?;
    let parsed = syn::parse_file(text)
        .map_err(|error| unparsed(error.span().start().line as u32, error))
        .map(|file| {
            let mut finder = Finder::default();
            finder.under(&file.attrs, Kind::Top, |finder| finder.visit_file(&file));
            finder.module
        });
    // The text of every file would otherwise be kept for its spans.
    proc_macro2::extra::invalidate_current_thread_spans();
    parsed
}

#[derive(Default)]
struct Finder {
    module: Module,
    kind: Kind,
    is_in_a_macro: bool,
    is_in_a_public_use: bool,
    /// The names that have been mentioned alone.
    bare: foldhash::HashSet<(String, Kind)>,
}

fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

fn line(ident: &Ident) -> u32 {
    ident.span().start().line as u32
}

/// Whether a `cfg` condition can only hold in a test build.
fn needs_test(condition: &Meta) -> bool {
    let Meta::List(list) = condition else { return condition.path().is_ident("test") };
    let parts = arguments(list);
    match list.path.get_ident().map(name).as_deref() {
        Some("cfg" | "all") => parts.iter().any(needs_test),
        Some("any") => !parts.is_empty() && parts.iter().all(needs_test),
        _ => false,
    }
}

fn arguments(list: &syn::MetaList) -> Vec<Meta> {
    list.parse_args_with(syn::punctuated::Punctuated::<Meta, syn::Token![,]>::parse_terminated)
        .into_iter()
        .flatten()
        .collect()
}

fn path_setting(meta: &Meta) -> Option<String> {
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

impl Finder {
    fn under(&mut self, attributes: &[Attribute], kind: Kind, visit: impl FnOnce(&mut Self)) {
        let is_test = |it: &Attribute| {
            it.path().segments.last().is_some_and(|last| last.ident == "test")
                || it.path().is_ident("cfg") && needs_test(&it.meta)
        };
        let outer = self.kind;
        self.kind = outer.max(if attributes.iter().any(is_test) { Kind::Test } else { kind });
        visit(self);
        self.kind = outer;
    }

    fn mention(&mut self, path: Vec<String>, role: Role, line: u32) {
        self.module.mentions.push(Mention {
            path,
            role,
            is_public: self.is_in_a_public_use,
            kind: self.kind,
            line,
        });
    }

    fn use_tree(&mut self, tree: &UseTree, path: &[String]) {
        let with = |last: &Ident| {
            path.iter()
                .cloned()
                .chain((last != "self" || path.is_empty()).then(|| name(last)))
                .collect::<Vec<_>>()
        };
        match tree {
            UseTree::Path(_) if path.len() > MAX_SEGMENTS => {}
            UseTree::Path(step) => self.use_tree(&step.tree, &[path, &[name(&step.ident)]].concat()),
            UseTree::Name(last) => self.mention(
                with(&last.ident),
                Role::Binds(with(&last.ident).pop().unwrap_or_default()),
                line(&last.ident),
            ),
            UseTree::Rename(last) => {
                self.mention(with(&last.ident), Role::Binds(name(&last.rename)), line(&last.ident))
            }
            UseTree::Glob(glob) => {
                self.mention(path.into(), Role::Glob, glob.star_token.span.start().line as u32)
            }
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.use_tree(tree, path)),
        }
    }

    /// The paths among the arguments of a macro or an attribute.
    fn tokens(&mut self, stream: TokenStream) {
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

    fn declaration(&mut self, it: &syn::ItemMod) {
        let mut paths: Vec<Option<String>> =
            it.attrs.iter().filter_map(|attribute| path_setting(&attribute.meta)).map(Some).collect();
        if paths.is_empty() {
            let conditional = it
                .attrs
                .iter()
                .filter(|it| it.path().is_ident("cfg_attr"))
                .filter_map(|it| it.meta.require_list().ok());
            paths = conditional
                .flat_map(arguments)
                .filter_map(|meta| path_setting(&meta))
                .map(Some)
                .chain([None])
                .collect();
        }
        let inline = it.content.as_ref().map(|(_, items)| {
            let mut inner = Self { is_in_a_macro: self.is_in_a_macro, ..Self::default() };
            items.iter().for_each(|item| inner.visit_item(item));
            inner.module.into()
        });
        let is_conditional =
            self.is_in_a_macro || it.attrs.iter().any(|attribute| attribute.path().is_ident("cfg"));
        self.module.children.push(Declaration {
            name: name(&it.ident),
            line: line(&it.ident),
            is_test: self.kind == Kind::Test,
            is_conditional,
            paths,
            inline,
        });
    }

    fn macro_item(&mut self, it: &syn::ItemMacro) {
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

    fn item(&mut self, item: &Item) {
        match item {
            Item::Mod(it) => self.declaration(it),
            Item::Use(it) => {
                self.is_in_a_public_use = !matches!(it.vis, syn::Visibility::Inherited);
                self.use_tree(&it.tree, &Vec::from_iter(it.leading_colon.as_ref().map(|_| String::new())));
            }
            Item::ExternCrate(it) => {
                let path = if it.ident == "self" {
                    vec!["crate".into()]
                } else {
                    vec![String::new(), name(&it.ident)]
                };
                self.mention(
                    path,
                    Role::Binds(name(it.rename.as_ref().map_or(&it.ident, |(_, alias)| alias))),
                    line(&it.ident),
                );
            }
            Item::Macro(it) => self.macro_item(it),
            _ => visit::visit_item(self, item),
        }
    }
}

impl<'ast> Visit<'ast> for Finder {
    fn visit_item(&mut self, item: &'ast Item) {
        let (attributes, declared): (&[Attribute], _) = match item {
            Item::Const(it) => (&it.attrs, Some(&it.ident)),
            Item::Enum(it) => (&it.attrs, Some(&it.ident)),
            Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
            Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
            Item::Static(it) => (&it.attrs, Some(&it.ident)),
            Item::Struct(it) => (&it.attrs, Some(&it.ident)),
            Item::Trait(it) => (&it.attrs, Some(&it.ident)),
            Item::Type(it) => (&it.attrs, Some(&it.ident)),
            Item::Union(it) => (&it.attrs, Some(&it.ident)),
            Item::ExternCrate(it) => (&it.attrs, None),
            Item::ForeignMod(it) => (&it.attrs, None),
            Item::Impl(it) => (&it.attrs, None),
            Item::Mod(it) => (&it.attrs, None),
            Item::Use(it) => (&it.attrs, None),
            _ => (&[], None),
        };
        self.module.items.extend(declared.map(name));
        self.under(attributes, Kind::Top, |finder| finder.item(item));
    }

    fn visit_foreign_item(&mut self, item: &'ast ForeignItem) {
        self.module.is_open = true;
        visit::visit_foreign_item(self, item);
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        let attributes = match item {
            ImplItem::Fn(syn::ImplItemFn { attrs, .. })
            | ImplItem::Const(syn::ImplItemConst { attrs, .. }) => &attrs[..],
            _ => &[],
        };
        self.under(attributes, Kind::Top, |finder| visit::visit_impl_item(finder, item));
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        let attributes = if let TraitItem::Fn(function) = item { &function.attrs[..] } else { &[] };
        self.under(attributes, Kind::Top, |finder| visit::visit_trait_item(finder, item));
    }

    fn visit_field(&mut self, field: &'ast syn::Field) {
        self.under(&field.attrs, Kind::Top, |finder| visit::visit_field(finder, field));
    }

    fn visit_variant(&mut self, variant: &'ast syn::Variant) {
        self.under(&variant.attrs, Kind::Top, |finder| visit::visit_variant(finder, variant));
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        self.under(&arm.attrs, Kind::Top, |finder| visit::visit_arm(finder, arm));
    }

    fn visit_field_value(&mut self, field: &'ast syn::FieldValue) {
        self.under(&field.attrs, Kind::Top, |finder| visit::visit_field_value(finder, field));
    }

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        let attributes = match statement {
            Stmt::Local(syn::Local { attrs, .. })
            | Stmt::Macro(syn::StmtMacro { attrs, .. })
            | Stmt::Expr(
                Expr::Block(syn::ExprBlock { attrs, .. })
                | Expr::Call(syn::ExprCall { attrs, .. })
                | Expr::If(syn::ExprIf { attrs, .. }),
                _,
            ) => &attrs[..],
            _ => &[],
        };
        self.under(attributes, Kind::Lazy, |finder| visit::visit_stmt(finder, statement));
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        // A name alone may come through a glob. One in lower case is more likely a variable.
        let bare = path
            .segments
            .first()
            .map(|only| name(&only.ident))
            .filter(|name| name.starts_with(char::is_uppercase));
        if path.segments.len() > 1 || bare.is_some_and(|name| self.bare.insert((name, self.kind))) {
            let segments = path
                .leading_colon
                .as_ref()
                .map(|_| String::new())
                .into_iter()
                .chain(path.segments.iter().map(|segment| name(&segment.ident)));
            self.mention(segments.collect(), Role::Qualifies, line(&path.segments[0].ident));
        }
        visit::visit_path(self, path);
    }

    /// `pub(in a::b)` uses nothing.
    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.visit_path(&call.path);
        self.tokens(call.tokens.clone());
    }

    fn visit_meta_list(&mut self, list: &'ast syn::MetaList) {
        self.visit_path(&list.path);
        if list.path.is_ident("derive") || list.path.is_ident("cfg_attr") {
            let is_standard = |meta: &Meta| STANDARD_DERIVES.iter().any(|name| meta.path().is_ident(name));
            self.module.generates_items |= !arguments(list).iter().all(is_standard);
            self.tokens(list.tokens.clone());
        }
    }
}
