//! Parses one Rust file, and hands each of its functions to the checks.

use gnd_sources::code::Lexer;
use gnd_sources::code::{Unparsed, refuse_too_deep, utf8};
use memchr::memmem;
use proc_macro2::TokenStream;
use proc_macro2::extra::DelimSpan;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, FnArg, Meta, Signature};

use super::function::{self, Dialects, Function, last_name};
use super::macro_body::{self, Written};
use super::site::{FileFacts, MacroDefinition};
use super::{doctests, exemption};

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub(super) checks_asserts: bool,
    /// Whether the file's path says that all of it is test code.
    pub(super) is_test_code: bool,
}

pub(super) fn read(bytes: &[u8], settings: Settings) -> Result<FileFacts, Unparsed> {
    let text = &*utf8(bytes, "it is not UTF-8")?;
    let without_shebang;
    let text = match text.strip_prefix("#!").filter(|rest| !rest.trim_start().starts_with('[')) {
        Some(rest) => {
            without_shebang = format!("//{rest}");
            &without_shebang
        }
        None => text,
    };
    // The compiler ends no line there, and so would take all that follows a comment for part of it.
    if text.contains('\r') && !text.contains('\n') && text.trim().contains('\r') {
        return Err(Unparsed { line: 1, cause: "its lines end in a bare carriage return".into() });
    }
    refuse_too_deep(text, Lexer::Rust, true)?;
    let facts = parsed(text, settings);
    // The text of every file would otherwise be kept for its spans.
    proc_macro2::extra::invalidate_current_thread_spans();
    facts
}

fn parsed(text: &str, settings: Settings) -> Result<FileFacts, Unparsed> {
    let uses_verdict = ["verdict::", "Verdict"].iter().any(|word| has(text, word));
    let facts = FileFacts { uses_verdict, ..FileFacts::default() };
    let imported = text.split("use verdict::").skip(1).filter_map(|rest| rest.split(';').next());
    let imports_scope = uses_verdict && { imported }.any(|names| has(names, "scope") || has(names, "*"));
    let mut finder =
        Finder { text, settings, imports_scope, facts, path: Vec::new(), dialects: Dialects::default() };
    match syn::parse_str::<syn::File>(text) {
        Ok(file) => finder.within(None, &file.attrs, |finder| finder.visit_file(&file)),
        // What `include!` reads may be an expression.
        Err(_) if syn::parse_str::<syn::Expr>(text).is_ok() => {}
        Err(error) => {
            return Err(Unparsed { line: error.span().start().line as u32, cause: error.to_string() });
        }
    }
    let Finder { mut facts, dialects, .. } = finder;
    facts.sites.extend(dialects.mixed());
    facts.sites.extend(doctests::expecting_a_panic(text));
    facts.exits_as_negative_control = uses_verdict && has(text, ".exit_negative_control(");
    facts.exemptions = exemption::read(text, &mut facts.sites);
    Ok(facts)
}

pub(super) fn has(text: &str, word: &str) -> bool {
    memmem::find(text.as_bytes(), word.as_bytes()).is_some()
}

/// The names of an attribute, or of those inside a `cfg_attr`.
fn names(attribute: &Attribute) -> Vec<String> {
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let inner =
                list.parse_args_with(syn::punctuated::Punctuated::<Meta, syn::Token![,]>::parse_terminated);
            inner.iter().flatten().skip(1).map(|meta| last_name(meta.path())).collect()
        }
        Meta::NameValue(_) => Vec::new(),
        other => vec![last_name(other.path())],
    }
}

fn marks_a_test(name: &str) -> bool {
    ["test", "rstest", "test_case", "test_matrix", "quickcheck", "proptest"].contains(&name)
        || name.ends_with("_test")
}

/// Whether it neither marks the test as ignored nor adds anything to it.
fn is_plain(attribute: &Attribute) -> bool {
    ["test", "cfg", "doc", "allow"].contains(&&*last_name(attribute.path()))
}

/// Whether a function's text makes items of its own, and does not look for them in files.
fn spells_out_items(text: &str) -> bool {
    let has_a_list = text.match_indices('[').any(|(at, _)| !text[at + 1..].trim_start().starts_with(']'));
    let makes_items = has_a_list || ["..", "push(", "once(", "include_"].iter().any(|word| has(text, word));
    makes_items && !["read_dir", "glob(", "WalkDir"].iter().any(|word| has(text, word))
}

fn needs_test(attribute: &Attribute) -> bool {
    matches!(&attribute.meta, Meta::List(list) if list.path.is_ident("cfg") && {
        let condition = list.tokens.to_string();
        condition == "test" || condition.starts_with("all") && condition.contains("test") && !condition.contains("not (test")
    })
}

struct Finder<'t> {
    text: &'t str,
    settings: Settings,
    imports_scope: bool,
    facts: FileFacts,
    /// The modules and functions that are open.
    path: Vec<String>,
    dialects: Dialects,
}

impl Finder<'_> {
    fn within(&mut self, name: Option<String>, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let (depth, was_test_code) = (self.path.len(), self.settings.is_test_code);
        self.path.extend(name);
        self.settings.is_test_code |= attributes.iter().any(needs_test);
        visit(self);
        self.path.truncate(depth);
        self.settings.is_test_code = was_test_code;
    }

    fn source(&self, span: proc_macro2::Span) -> &str {
        self.text.get(span.byte_range()).unwrap_or(self.text)
    }

    fn function(
        &mut self,
        name: String,
        attributes: &[Attribute],
        inputs: Vec<&FnArg>,
        body: &Block,
        by: &str,
    ) {
        let marks: Vec<String> = attributes.iter().flat_map(names).collect();
        let text = self.text.get(body.brace_token.span.join().byte_range()).unwrap_or(self.text);
        let is_main = name == "main" && self.path.is_empty() && has(text, "verdict::main");
        let is_property =
            |name: &str| name.contains("proptest") || name.contains("quickcheck") || name == "property_test";
        let is_test = is_main || by == "quickcheck" || marks.iter().any(|mark| marks_a_test(mark));
        self.facts.tests += usize::from(is_test);
        if !is_test && self.settings.is_test_code && spells_out_items(text) {
            self.facts.fixtures.push(name.clone());
        }
        self.within(Some(name), attributes, |finder| {
            finder.settings.is_test_code |= is_test;
            if finder.settings.is_test_code || finder.facts.uses_verdict {
                let function = Function {
                    name: finder.path.join("::"),
                    inputs,
                    body,
                    text,
                    is_test,
                    is_test_code: finder.settings.is_test_code,
                    is_property: is_property(by) || has(text, "prop_assert") || marks.iter().any(|mark| is_property(mark)),
                    must_panic: marks.iter().any(|mark| mark == "should_panic"),
                    returns_a_value: matches!(function::tail(body), Some(syn::Expr::Call(call)) if has(finder.source(call.func.span()), "Ok")),
                    is_plain: by.is_empty() && attributes.iter().all(is_plain),
                    imports_scope: finder.imports_scope,
                    checks_asserts: finder.settings.checks_asserts,
                };
                function::check(&function, &mut finder.facts, &mut finder.dialects);
            }
            // Only an item or a macro's definition inside it can hold more.
            if has(text, "fn ") || has(text, "macro_rules") {
                finder.visit_block(body);
            }
        });
    }

    fn declared(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        self.function(signature.ident.to_string(), attributes, signature.inputs.iter().collect(), body, "");
    }

    fn definition(&mut self, name: String, rules: TokenStream, place: DelimSpan) {
        let text = self.source(place.join());
        // A macro that only passes on to one that returns is short.
        let may_return = self.settings.is_test_code
            || text.len() < 1000 && text.contains('!')
            || ["return", "skip", "require"].iter().any(|word| has(text, word));
        let expansions = if may_return { macro_body::expansions(rules) } else { Vec::new() };
        let rules =
            expansions.into_iter().map(|(pattern, body)| function::macro_rule(pattern, &body)).collect();
        self.facts.macros.push(MacroDefinition { name, rules });
    }

    /// The functions that a macro's body or arguments spell out.
    fn functions_in(&mut self, name: &str, call: &syn::Macro) {
        let text = self.source(call.delimiter.span().join());
        let may_matter = self.settings.is_test_code
            || self.facts.uses_verdict
            || name == "quickcheck"
            || has(text, "test");
        if !may_matter || !has(text, "fn ") {
            return;
        }
        for Written { modules, name: own, attributes, inputs, body } in
            macro_body::functions(call.tokens.clone())
        {
            let name_in_file = modules.into_iter().chain([own]).collect::<Vec<_>>().join("::");
            self.function(name_in_file, &attributes, inputs.iter().collect(), &body, name);
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item_mod(&mut self, it: &syn::ItemMod) {
        self.within(Some(it.ident.to_string()), &it.attrs, |finder| visit::visit_item_mod(finder, it));
    }

    fn visit_item_impl(&mut self, it: &syn::ItemImpl) {
        let name = if let syn::Type::Path(own) = &*it.self_ty { Some(last_name(&own.path)) } else { None };
        self.within(name, &it.attrs, |finder| it.items.iter().for_each(|item| finder.visit_impl_item(item)));
    }

    fn visit_item_fn(&mut self, it: &syn::ItemFn) {
        self.declared(&it.attrs, &it.sig, &it.block);
    }

    fn visit_impl_item_fn(&mut self, it: &syn::ImplItemFn) {
        self.declared(&it.attrs, &it.sig, &it.block);
    }

    fn visit_trait_item_fn(&mut self, it: &syn::TraitItemFn) {
        it.default.iter().for_each(|body| self.declared(&it.attrs, &it.sig, body));
    }

    fn visit_item_macro(&mut self, it: &syn::ItemMacro) {
        let Some(name) = it.ident.as_ref().map(ToString::to_string) else {
            return self.within(None, &it.attrs, |finder| finder.visit_macro(&it.mac));
        };
        self.definition(name.clone(), it.mac.tokens.clone(), *it.mac.delimiter.span());
        self.within(Some(format!("{name}!")), &it.attrs, |finder| finder.functions_in(&name, &it.mac));
    }

    fn visit_macro(&mut self, it: &syn::Macro) {
        let name = last_name(&it.path);
        // These hold code that is data, or is only made later.
        if !name.contains("quote") && name != "stringify" {
            if has(self.source(it.delimiter.span().join()), "macro_rules") {
                for (name, rules) in macro_body::definitions(it.tokens.clone()) {
                    self.definition(name, rules.stream(), rules.delim_span());
                }
            }
            self.functions_in(&name, it);
        }
    }

    fn visit_attribute(&mut self, _: &Attribute) {}
}
