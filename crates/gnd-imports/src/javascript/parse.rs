//! The imports of one JavaScript or TypeScript file.

use std::borrow::Cow;

use gnd_rules::rule_file::Language;
use gnd_sources::Flaw;
use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{SourceType, Span};
use oxc_syntax::scope::ScopeFlags;

use super::COMPONENTS;
use crate::Kind;
use crate::scan::refuse_too_deep;
use crate::scan::unparsed;
use gnd_sources::code::Lines;

pub(crate) struct Import {
    pub(super) specifier: String,
    /// Whether it is a `require`, for which a package may export other files.
    pub(super) is_required: bool,
    pub(super) kind: Kind,
    pub(super) line: u32,
}

pub(super) fn imports(extension: &str, bytes: &[u8]) -> Result<Vec<Import>, Flaw> {
    // Node reads any bytes as UTF-8, and so an accent in an old comment does no harm.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let (text, extension) = if COMPONENTS.iter().any(|it| extension.ends_with(&it[1..])) {
        scripts(&text)
    } else {
        (text, extension)
    };
    let source_type = SourceType::from_path(format!("file.{extension}")).unwrap_or_default();
    refuse_too_deep(&text, Language::JavaScript, source_type.is_typescript())?;
    let (allocator, lines) = (Allocator::default(), Lines::new(text.as_bytes()));
    let source_type = source_type.with_jsx(source_type.is_jsx() || source_type.is_javascript());
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(&allocator, &text, source_type).with_options(options).parse();
    if let Some(error) = parsed.diagnostics.iter().next() {
        return Err(unparsed(
            lines.at(error.labels.first().map_or(0, |label| label.offset() as usize)),
            &error.message,
        ));
    }
    let mut finder = Finder { lines, kind: Kind::Top, imports: Vec::new() };
    finder.visit_program(&parsed.program);
    for comment in &parsed.program.comments {
        let reference = comment
            .span
            .source_text(&text)
            .strip_prefix("///")
            .and_then(|rest| rest.trim_start().strip_prefix("<reference path="));
        if let Some(path) = reference.and_then(|rest| rest.split(['"', '\'']).nth(1)) {
            finder.add(
                &if path.starts_with('.') { path.into() } else { format!("./{path}") },
                comment.span,
                Kind::Type,
                false,
            );
        }
    }
    Ok(finder.imports)
}

/// The `<script>` blocks of a component, each on its own lines, and the extension of their language.
fn scripts(component: &str) -> (Cow<'static, str>, &'static str) {
    let (mut kept, mut rest, mut extension) = (String::new(), component, "js");
    while let Some(start) = rest
        .match_indices("<script")
        .map(|(at, _)| at)
        .find(|&at| at == 0 || rest[..at].trim_end_matches([' ', '\t']).ends_with('\n'))
    {
        // An attribute may hold a `>`.
        let mut is_quoted = false;
        let closes = |c: char| {
            is_quoted ^= c == '"';
            c == '>' && !is_quoted
        };
        let Some(body) = rest[start..].find(closes).map(|at| start + at + 1) else { break };
        let (tag, (script, after)) =
            (rest[start..body].replace('\'', "\""), rest[body..].split_once("</script").unwrap_or_default());
        extension = ["tsx", "ts"]
            .into_iter()
            .find(|language| tag.contains(&format!("lang=\"{language}\"")))
            .unwrap_or(extension);
        kept.extend(rest[..body].matches('\n'));
        kept.extend(if tag.contains("json") { script.matches('\n').collect() } else { vec![script, ";"] });
        rest = after;
    }
    (kept.into(), extension)
}

struct Finder {
    lines: Lines,
    kind: Kind,
    imports: Vec<Import>,
}

/// A statement is for types alone if it says so, or if each of its names does.
fn kind_of(statement: ImportOrExportKind, mut names: impl ExactSizeIterator<Item = bool>) -> Kind {
    if statement.is_type() || names.len() > 0 && names.all(|is_type| is_type) {
        Kind::Type
    } else {
        Kind::Top
    }
}

fn constant<'e>(expression: &'e Expression<'_>) -> Option<&'e str> {
    match expression {
        Expression::StringLiteral(text) => Some(&text.value),
        Expression::TemplateLiteral(template) if template.expressions.is_empty() => {
            template.quasis.first()?.value.cooked.as_deref()
        }
        _ => None,
    }
}

impl Finder {
    fn add(&mut self, specifier: &str, span: Span, kind: Kind, is_required: bool) {
        self.imports.push(Import {
            specifier: specifier.into(),
            is_required,
            kind: kind.max(self.kind),
            line: self.lines.at(span.start as usize),
        });
    }

    fn lazily(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.kind, Kind::Lazy);
        visit(self);
        self.kind = outer;
    }
}

impl<'a> Visit<'a> for Finder {
    fn visit_import_declaration(&mut self, it: &ImportDeclaration<'a>) {
        let is_type = |name: &ImportDeclarationSpecifier<'_>| matches!(name, ImportDeclarationSpecifier::ImportSpecifier(name) if name.import_kind.is_type());
        let names = it.specifiers.as_ref().map_or(&[][..], |names| names);
        self.add(&it.source.value, it.span, kind_of(it.import_kind, names.iter().map(is_type)), false);
    }

    fn visit_export_from_declaration(&mut self, it: &ExportFromDeclaration<'a>) {
        self.add(
            &it.source.value,
            it.span,
            kind_of(it.export_kind, it.specifiers.iter().map(|name| name.export_kind.is_type())),
            false,
        );
    }

    fn visit_export_all_declaration(&mut self, it: &ExportAllDeclaration<'a>) {
        self.add(&it.source.value, it.span, kind_of(it.export_kind, [].into_iter()), false);
    }

    fn visit_ts_import_equals_declaration(&mut self, it: &TSImportEqualsDeclaration<'a>) {
        if let TSModuleReference::ExternalModuleReference(reference) = &it.module_reference {
            self.add(&reference.expression.value, it.span, kind_of(it.import_kind, [].into_iter()), true);
        }
    }

    fn visit_ts_import_type(&mut self, it: &TSImportType<'a>) {
        self.add(&it.source.value, it.span, Kind::Type, false);
        walk::walk_ts_import_type(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        constant(&it.source)
            .into_iter()
            .for_each(|specifier| self.add(specifier, it.span, Kind::Lazy, false));
        walk::walk_import_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if let (Expression::Identifier(callee), [argument]) = (&it.callee, &it.arguments[..])
            && callee.name == "require"
            && let Some(specifier) = argument.as_expression().and_then(constant)
        {
            self.add(specifier, it.span, Kind::Top, true);
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.lazily(|finder| walk::walk_function(finder, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.lazily(|finder| walk::walk_arrow_function_expression(finder, it));
    }
}
