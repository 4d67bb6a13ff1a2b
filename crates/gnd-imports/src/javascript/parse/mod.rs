//! The imports of one JavaScript or TypeScript file, or of a component that holds some.

mod comments;
mod component;
mod finder;
mod glimmer;
mod markup;
mod mdx;
mod tags;

use gnd_core::lossy_text;
use gnd_facts::SourceError;
use gnd_sources::code::{Lexer, LineIndex};
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use self::component::Framework;
use crate::ImportKind;
use crate::scan::{refuse_too_deep, unparsed};

pub(crate) struct JsImport {
    pub(super) specifier: String,
    pub(super) form: ImportForm,
    pub(super) kind: ImportKind,
    pub(super) line: u32,
}

#[derive(Clone, PartialEq)]
pub(super) enum ImportForm {
    Import,
    /// A package may export other files for it.
    Require,
    /// A bare name may start from any folder above the file, which the loader is told at run time.
    Amd,
    /// It may be an address or a word of prose, so it counts only if it finds a file.
    Possible,
    /// `/// <reference types>`, whose package needs no declaration.
    Types,
    /// `import.meta.glob`, with the patterns that take files out.
    Glob {
        except: Vec<String>,
    },
    /// `require.context`, with the regular expression that its files match.
    Context {
        is_recursive: bool,
        filter: String,
    },
    /// Its name is known only at run time.
    Computed,
}

/// One file, and the imports that have been found in its parts.
struct File<'t> {
    text: &'t str,
    lines: LineIndex,
    imports: Vec<JsImport>,
}

pub(super) fn imports(extension: &str, bytes: &[u8]) -> Result<Vec<JsImport>, SourceError> {
    // Node reads any bytes as UTF-8, and so an accent in an old comment does no harm.
    let text = lossy_text(bytes);
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
    let extension = &extension.to_lowercase();
    let mut file = File { text: &text, lines: LineIndex::new(text.as_bytes()), imports: Vec::new() };
    match extension.rsplit('.').next().unwrap_or_default() {
        "vue" => file.component(Framework::Vue)?,
        "svelte" => file.component(Framework::Svelte)?,
        "astro" => file.component(Framework::Astro)?,
        "html" => file.component(Framework::Html)?,
        "mdx" => file.mdx(true)?,
        "md" => file.mdx(false)?,
        // A script without an extension may be in either language.
        "" => file.script(&text, 0, "js").or_else(|error| file.script(&text, 0, "ts").map_err(|_| error))?,
        "gjs" => file.script(&glimmer::without_templates(&text), 0, "js")?,
        "gts" => file.script(&glimmer::without_templates(&text), 0, "ts")?,
        _ => file.script(&text, 0, extension)?,
    }
    file.imports.sort_by_key(|import| import.line);
    Ok(file.imports)
}

/// An error is an offset and its cause. `text` must not be too deep.
pub(super) fn program<'a>(
    allocator: &'a Allocator,
    text: &'a str,
    source_type: SourceType,
) -> Result<Program<'a>, (usize, String)> {
    let source_type = source_type.with_jsx(source_type.is_jsx() || source_type.is_javascript());
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(allocator, text, source_type).with_options(options).parse();
    match parsed.diagnostics.iter().next() {
        Some(error) => {
            Err((error.labels.first().map_or(0, |label| label.offset() as usize), error.message.to_string()))
        }
        None => Ok(parsed.program),
    }
}

impl File<'_> {
    fn add(&mut self, specifier: &str, form: ImportForm, kind: ImportKind, offset: usize) {
        self.imports.push(JsImport { specifier: specifier.into(), form, kind, line: self.lines.at(offset) });
    }

    /// Reads `code`, which stands at `start` in the file, in the language of `extension`.
    fn script(&mut self, code: &str, start: usize, extension: &str) -> Result<(), SourceError> {
        let source_type =
            SourceType::from_path(format!("file.{extension}")).unwrap_or(SourceType::unambiguous());
        refuse_too_deep(code, Lexer::JavaScript, source_type.is_typescript()).map_err(|error| {
            SourceError { line: error.line.map(|line| line + self.lines.at(start) - 1), ..error }
        })?;
        let allocator = Allocator::default();
        let program = program(&allocator, code, source_type)
            .map_err(|(offset, cause)| unparsed(self.lines.at(start + offset), cause))?;
        finder::find(&program, start, self);
        for comment in &program.comments {
            self.comment(comment.span.source_text(code), start + comment.span.start as usize);
        }
        Ok(())
    }
}

/// A name that is always relative to its file, written so that it cannot be taken for a package.
fn as_relative(path: &str) -> String {
    if path.starts_with(['.', '/']) || path.contains(':') { path.into() } else { format!("./{path}") }
}
