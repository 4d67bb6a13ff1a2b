//! What one Rust file declares and names, whatever module it turns out to be.

mod attributes;
mod blocks;
mod locals;
mod macros;
mod tokens;

use std::sync::Arc;

use gnd_facts::SourceError;
use gnd_sources::code::Lexer;
use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ForeignItem, ImplItem, Item, Meta, Stmt, TraitItem, UseTree};

use self::attributes::{arguments, has, needs_test, path_setting};
use self::blocks::BlockNames;
pub(super) use self::blocks::as_written;
use self::locals::Locals;
use crate::ImportKind;
use crate::scan::{refuse_too_deep, unparsed, utf8};

const MAX_SEGMENTS: usize = 256;
const STANDARD_DERIVES: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];

#[derive(Default)]
pub(crate) struct Module {
    pub(super) items: Vec<String>,
    /// The items and `use`s that are there only under some `cfg`, and so hide no name of a glob.
    pub(super) conditional: Vec<String>,
    /// Each method of a trait, with the trait.
    pub(super) methods: Vec<(String, String)>,
    /// Macros that the root of the crate has too.
    pub(super) exported: Vec<String>,
    pub(super) mentions: Vec<PathUse>,
    pub(super) children: Vec<ModItem>,
    /// Whether a macro may declare anything more, and whether one may declare more items.
    pub(super) is_open: bool,
    pub(super) generates_items: bool,
    /// The files of its `include!`s, and those that it includes as text or bytes.
    pub(super) included: Vec<String>,
    pub(super) quoted: Vec<String>,
    /// Each `macro_rules!`.
    pub(super) macro_names: Vec<String>,
    /// Whether it starts with `#![macro_use]`.
    pub(super) shares_macros: bool,
    /// Each `extern crate` under `#[macro_use]`.
    pub(super) macro_crates: Vec<String>,
    /// Each `macro_rules!` that declares modules, with those.
    pub(super) macros: Vec<(String, Arc<Module>)>,
    /// The macros that it calls in place of an item.
    pub(super) invoked: Vec<String>,
}

/// A `mod`.
pub(super) struct ModItem {
    pub(super) name: String,
    pub(super) line: u32,
    pub(super) is_test: bool,
    pub(super) shares_macros: bool,
    /// Whether it is only there under some condition.
    pub(super) is_conditional: bool,
    /// Each `#[path]`. `None` is the usual place, which stays possible if they are all conditional.
    pub(super) paths: Vec<Option<String>>,
    pub(super) inline: Option<Arc<Module>>,
}

/// A path, which starts with an empty segment if it is written with a leading `::`.
pub(super) struct PathUse {
    pub(super) path: Vec<String>,
    pub(super) role: PathRole,
    pub(super) is_public: bool,
    pub(super) kind: ImportKind,
    pub(super) line: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum PathRole {
    /// A `use`, and the name that it gives.
    Binds(String),
    Glob,
    Qualifies,
    /// A macro by its name alone.
    CallsMacro,
    /// It may be one of a trait that a glob brings in.
    CallsMethod,
}

pub(super) fn module(_: &str, bytes: &[u8]) -> Result<Module, SourceError> {
    let text = &*utf8(bytes, "it is not UTF-8")?;
    refuse_too_deep(text, Lexer::Rust, true)?;
    let mut finder = RustFinder::default();
    let parsed = match syn::parse_file(text) {
        Ok(file) => {
            finder.module.shares_macros = has(&file.attrs, "macro_use");
            finder.under(&file.attrs, ImportKind::Top, |finder| finder.visit_file(&file));
            Ok(finder.module)
        }
        // `include!` may stand for an expression.
        Err(_) if let Ok(expression) = syn::parse_str::<Expr>(text) => {
            finder.visit_expr(&expression);
            Ok(finder.module)
        }
        Err(error) => Err(unparsed(error.span().start().line as u32, error)),
    };
    // The text of every file would otherwise be kept for its spans.
    proc_macro2::extra::invalidate_current_thread_spans();
    parsed
}

#[derive(Default)]
struct RustFinder {
    module: Module,
    kind: ImportKind,
    is_in_a_macro: bool,
    is_in_a_public_use: bool,
    /// Whether the next tokens are the arms of a `cfg_select!`.
    is_at_a_selection: bool,
    /// The names that have been mentioned alone.
    bare: foldhash::HashSet<(String, PathRole, ImportKind)>,
    locals: Locals,
    in_blocks: BlockNames,
}

fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

fn line(ident: &Ident) -> u32 {
    ident.span().start().line as u32
}

/// An item's attributes, and the name that it defines.
fn attributes_and_name(item: &Item) -> (&[Attribute], Option<&Ident>) {
    match item {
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
    }
}

impl RustFinder {
    fn under(&mut self, attributes: &[Attribute], kind: ImportKind, visit: impl FnOnce(&mut Self)) {
        let is_test = |it: &Attribute| {
            it.path().segments.last().is_some_and(|last| last.ident == "test")
                || it.path().is_ident("cfg") && needs_test(&it.meta)
        };
        let outer = self.kind;
        self.kind = outer.max(if attributes.iter().any(is_test) { ImportKind::Test } else { kind });
        visit(self);
        self.kind = outer;
    }

    fn mention(&mut self, mut path: Vec<String>, mut role: PathRole, line: u32) {
        self.in_blocks.apply(&mut path, &mut role);
        let is_public = self.is_in_a_public_use;
        self.module.mentions.push(PathUse { path, role, is_public, kind: self.kind, line });
    }

    /// A name alone may come through a glob or, for a macro, from an earlier module.
    fn mention_bare(&mut self, ident: &Ident, role: PathRole) {
        let name = name(ident);
        let is_local = role == PathRole::Qualifies && self.locals.holds(&name);
        if !is_local && self.bare.insert((self.in_blocks.unique(&name), role.clone(), self.kind)) {
            self.mention(vec![name], role, line(ident));
        }
    }

    /// The variables that `visit` meets end with it.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.locals.count();
        visit(self);
        self.locals.keep(outer);
    }

    fn use_tree(&mut self, tree: &UseTree, path: &[String]) {
        let is_a_segment = |last: &Ident| last != "self" || path.is_empty();
        let with =
            |last: &Ident| Vec::from_iter(path.iter().cloned().chain(is_a_segment(last).then(|| name(last))));
        match tree {
            UseTree::Path(_) if path.len() > MAX_SEGMENTS => {}
            UseTree::Path(step) => self.use_tree(&step.tree, &[path, &[name(&step.ident)]].concat()),
            UseTree::Name(last) => self.mention(
                with(&last.ident),
                PathRole::Binds(with(&last.ident).pop().unwrap_or_default()),
                line(&last.ident),
            ),
            UseTree::Rename(last) => {
                self.mention(with(&last.ident), PathRole::Binds(name(&last.rename)), line(&last.ident))
            }
            UseTree::Glob(glob) => {
                self.mention(path.into(), PathRole::Glob, glob.star_token.span.start().line as u32)
            }
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.use_tree(tree, path)),
        }
    }

    fn declaration(&mut self, it: &syn::ItemMod) {
        let mut paths: Vec<Option<String>> =
            it.attrs.iter().filter_map(|attribute| path_setting(&attribute.meta)).map(Some).collect();
        if paths.is_empty() {
            let conditional = it.attrs.iter().filter(|it| it.path().is_ident("cfg_attr"));
            let conditional = conditional.filter_map(|it| it.meta.require_list().ok());
            let settings = conditional.flat_map(arguments);
            paths = settings.filter_map(|meta| path_setting(&meta)).map(Some).chain([None]).collect();
        }
        let inline = it.content.as_ref().map(|(_, items)| {
            let mut inner = Self { is_in_a_macro: self.is_in_a_macro, ..Self::default() };
            items.iter().for_each(|item| inner.visit_item(item));
            inner.module.into()
        });
        let is_conditional =
            self.is_in_a_macro || it.attrs.iter().any(|attribute| attribute.path().is_ident("cfg"));
        self.module.children.push(ModItem {
            name: name(&it.ident),
            line: line(&it.ident),
            is_test: self.kind == ImportKind::Test,
            shares_macros: has(&it.attrs, "macro_use"),
            is_conditional,
            paths,
            inline,
        });
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Mod(it) => self.declaration(it),
            Item::Use(it) => {
                self.is_in_a_public_use = !matches!(it.vis, syn::Visibility::Inherited);
                self.use_tree(&it.tree, &Vec::from_iter(it.leading_colon.as_ref().map(|_| String::new())));
            }
            Item::ExternCrate(it) => {
                self.module.macro_crates.extend(has(&it.attrs, "macro_use").then(|| name(&it.ident)));
                let external = || vec![String::new(), name(&it.ident)];
                let path = if it.ident == "self" { vec!["crate".into()] } else { external() };
                let bound_name = name(it.rename.as_ref().map_or(&it.ident, |(_, alias)| alias));
                self.mention(path, PathRole::Binds(bound_name), line(&it.ident));
            }
            Item::Macro(it) => self.macro_item(it),
            _ => visit::visit_item(self, item),
        }
    }
}

impl<'ast> Visit<'ast> for RustFinder {
    fn visit_item(&mut self, item: &'ast Item) {
        let (attributes, declared) = attributes_and_name(item);
        // A `macro_rules!` is seen by its place in the text, whatever block it is in.
        let is_a_macro = matches!(item, Item::Macro(_));
        self.module
            .items
            .extend(declared.map(name).map(|it| if is_a_macro { it } else { self.in_blocks.unique(&it) }));
        if has(attributes, "cfg") {
            self.module.conditional.extend(blocks::names_of(item));
        }
        if let Item::Trait(it) = item {
            let methods =
                it.items.iter().filter_map(|item| if let TraitItem::Fn(it) = item { Some(it) } else { None });
            self.module.methods.extend(methods.map(|method| (name(&method.sig.ident), name(&it.ident))));
        }
        let outer = std::mem::take(&mut self.locals);
        self.under(attributes, ImportKind::Top, |finder| finder.item(item));
        self.locals = outer;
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
        self.under(attributes, ImportKind::Top, |finder| {
            finder.scoped(|it| visit::visit_impl_item(it, item))
        });
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        let attributes = if let TraitItem::Fn(function) = item { &function.attrs[..] } else { &[] };
        self.under(attributes, ImportKind::Top, |finder| {
            finder.scoped(|it| visit::visit_trait_item(it, item))
        });
    }

    fn visit_field(&mut self, field: &'ast syn::Field) {
        self.under(&field.attrs, ImportKind::Top, |finder| visit::visit_field(finder, field));
    }

    fn visit_variant(&mut self, variant: &'ast syn::Variant) {
        self.under(&variant.attrs, ImportKind::Top, |finder| visit::visit_variant(finder, variant));
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        self.under(&arm.attrs, ImportKind::Top, |finder| finder.scoped(|it| visit::visit_arm(it, arm)));
    }

    fn visit_field_value(&mut self, field: &'ast syn::FieldValue) {
        self.under(&field.attrs, ImportKind::Top, |finder| visit::visit_field_value(finder, field));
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
        self.under(attributes, ImportKind::Lazy, |finder| visit::visit_stmt(finder, statement));
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        let entered = self.in_blocks.enter(block);
        self.scoped(|finder| visit::visit_block(finder, block));
        self.in_blocks.leave(entered);
    }

    fn visit_generics(&mut self, generics: &'ast syn::Generics) {
        generics.type_params().for_each(|it| self.locals.add(name(&it.ident)));
        generics.const_params().for_each(|it| self.locals.add(name(&it.ident)));
        visit::visit_generics(self, generics);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        self.mention_bare(&call.method, PathRole::CallsMethod);
        visit::visit_expr_method_call(self, call);
    }

    /// What a pattern binds is not yet seen by the value that it is matched with.
    fn visit_local(&mut self, local: &'ast syn::Local) {
        local.init.iter().for_each(|value| self.visit_local_init(value));
        self.visit_pat(&local.pat);
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        match expression {
            Expr::Let(binding) => {
                self.visit_expr(&binding.expr);
                self.visit_pat(&binding.pat);
            }
            Expr::ForLoop(each) => self.scoped(|finder| {
                finder.visit_expr(&each.expr);
                finder.visit_pat(&each.pat);
                finder.visit_block(&each.body);
            }),
            Expr::If(choice) => {
                self.scoped(|finder| {
                    finder.visit_expr(&choice.cond);
                    finder.visit_block(&choice.then_branch);
                });
                choice.else_branch.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
            }
            Expr::Closure(_) | Expr::While(_) => self.scoped(|finder| visit::visit_expr(finder, expression)),
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        match name(&pattern.ident) {
            constant if constant.starts_with(char::is_uppercase) => {
                self.mention_bare(&pattern.ident, PathRole::Qualifies)
            }
            variable => self.locals.add(variable),
        }
        visit::visit_pat_ident(self, pattern);
    }

    /// The name of a built-in attribute is no item's.
    fn visit_meta(&mut self, meta: &'ast Meta) {
        match meta {
            Meta::Path(path) if path.get_ident().is_some() => {}
            Meta::NameValue(pair) => self.visit_expr(&pair.value),
            _ => visit::visit_meta(self, meta),
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        match (path.segments.first(), path.segments.len()) {
            (Some(only), 1) if path.leading_colon.is_none() => {
                self.mention_bare(&only.ident, PathRole::Qualifies)
            }
            (Some(first), _) => {
                let global = path.leading_colon.as_ref().map(|_| String::new());
                let segments =
                    global.into_iter().chain(path.segments.iter().map(|segment| name(&segment.ident)));
                self.mention(segments.collect(), PathRole::Qualifies, line(&first.ident));
            }
            (None, _) => {}
        }
        visit::visit_path(self, path);
    }

    /// `pub(in a::b)` uses nothing.
    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.macro_name(&call.path);
        if !self.inclusion(call) {
            self.is_at_a_selection = call.path.segments.last().is_some_and(|last| last.ident == "cfg_select");
            self.scoped(|finder| finder.tokens(call.tokens.clone()));
        }
    }

    fn visit_meta_list(&mut self, list: &'ast syn::MetaList) {
        if list.path.get_ident().is_none() {
            self.visit_path(&list.path);
        }
        if list.path.is_ident("derive") || list.path.is_ident("cfg_attr") {
            let is_standard = |meta: &Meta| STANDARD_DERIVES.iter().any(|name| meta.path().is_ident(name));
            self.module.generates_items |= !arguments(list).iter().all(is_standard);
            // A condition names features, and no items.
            let conditions = usize::from(list.path.is_ident("cfg_attr"));
            for meta in arguments(list).iter().skip(conditions) {
                match meta {
                    Meta::Path(path) if conditions == 0 => self.visit_path(path),
                    meta => self.visit_meta(meta),
                }
            }
        }
    }
}
