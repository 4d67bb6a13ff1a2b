//! The scripts of a page or a Vue, Svelte or Astro component, and the markup between them.

use gnd_facts::SourceError;

use super::tags::{Markup, Tag, Tags};
use super::{File, ImportForm};
use crate::ImportKind;
use crate::scan::unparsed;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framework {
    Vue,
    Svelte,
    Astro,
    /// Only its modules are read. A plain script cannot import.
    Html,
}

/// A block that cannot be read. Unless that `is_certain`, it is taken for text.
struct BadBlock {
    error: SourceError,
    is_certain: bool,
}

const FENCE: &str = "---";
/// Each block that turns out to be text has been read to the end of the file at worst.
const MAX_FALSE_STARTS: usize = 100;

impl File<'_> {
    pub(super) fn component(&mut self, framework: Framework) -> Result<(), SourceError> {
        let start = if framework == Framework::Astro { self.frontmatter()? } else { 0 };
        self.blocks(self.text, start, framework)
    }

    /// Reads `text` from `markup_start`. It has the offsets of the file.
    pub(super) fn blocks(
        &mut self,
        text: &str,
        mut markup_start: usize,
        framework: Framework,
    ) -> Result<(), SourceError> {
        let has_expressions = framework != Framework::Html;
        let mut tags = Tags::new(text, markup_start, has_expressions);
        let mut between = Vec::new();
        let mut false_starts = 0;
        while let Some(found) = tags.next() {
            let skipped = match found {
                Markup::Comment(comment) => comment,
                Markup::Block(start, name) => match self.block(text, start, name, framework, &mut tags) {
                    Ok(Some(end)) => start..end,
                    Ok(None) => continue,
                    Err(BadBlock { error, is_certain }) if is_certain || false_starts == MAX_FALSE_STARTS => {
                        return Err(error);
                    }
                    Err(_) => {
                        false_starts += 1;
                        continue;
                    }
                },
            };
            between.push(markup_start..skipped.start);
            markup_start = skipped.end;
            tags.at = skipped.end;
        }
        between.push(markup_start..text.len());
        for range in between.into_iter().filter(|_| has_expressions) {
            self.markup(text, range, framework == Framework::Vue);
        }
        Ok(())
    }

    /// Reads the block at `start`, and returns where its body ends. One that holds markup, or nothing, has none.
    fn block(
        &mut self,
        text: &str,
        start: usize,
        name: &str,
        framework: Framework,
        tags: &mut Tags<'_>,
    ) -> Result<Option<usize>, BadBlock> {
        // Only the component's own blocks must be whole. Others may be text, or stand in a string.
        let is_own = text[..start].trim_ascii_end().is_empty() || text[..start].ends_with('\n');
        let unclosed = |is_certain| BadBlock {
            error: unparsed(self.lines.at(start), format!("this `<{name}>` is never closed")),
            is_certain,
        };
        let tag = Tag::at(&text[start..]).ok_or_else(|| unclosed(true))?;
        let body = start + tag.0.len();
        let has_a_body = name != "template" && !tag.0.ends_with("/>");
        let length =
            has_a_body.then(|| text[body..].find(&format!("</{name}")).ok_or_else(|| unclosed(is_own)));
        let length = length.transpose()?;
        let hides_a_script = length.is_some_and(|length| tags.script_line_after(start) < body + length);
        let hiding = hides_a_script.then(|| unclosed(false));
        self.source_attribute(&tag, name, framework, start);
        let Some(end) = length.map(|length| body + length) else {
            tags.at = body;
            return Ok(None);
        };
        let read = if name == "script" { self.script_block(&tag, body..end, framework) } else { Ok(false) };
        match (read, hiding) {
            (Ok(false), Some(failure)) => Err(failure),
            (Ok(_), _) => Ok(Some(end)),
            (Err(error), _) => {
                Err(BadBlock { error, is_certain: is_own || has_import_lines(&text[body..end]) })
            }
        }
    }

    /// Returns where the markup starts.
    fn frontmatter(&mut self) -> Result<usize, SourceError> {
        let text = self.text;
        let mut before = text.trim_start();
        while let Some((_, after)) = before.strip_prefix("<!--").and_then(|rest| rest.split_once("-->")) {
            before = after.trim_start();
        }
        let Some(rest) = before.strip_prefix(FENCE) else { return Ok(0) };
        let start = text.len() - rest.len();
        let is_a_fence =
            |&(at, _): &(usize, &str)| rest[..at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
        let mut failure = None;
        // A string in the script may hold a fence of its own.
        for (length, _) in
            rest.match_indices(FENCE).filter(is_a_fence).take(16).chain(rest.match_indices(FENCE).take(1))
        {
            match self
                .script(&rest[..length], start, "mts")
                .or_else(|error| self.script(&rest[..length], start, "tsx").map_err(|_| error))
            {
                Ok(()) => return Ok(start + length + FENCE.len()),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.unwrap_or_else(|| unparsed(self.lines.at(start), "this `---` is never closed")))
    }

    fn source_attribute(&mut self, tag: &Tag<'_>, name: &str, framework: Framework, start: usize) {
        let Some(source) = tag.attribute("src").filter(|source| !source.starts_with('{')) else { return };
        // Elsewhere than in Vue's own blocks it may be an address that the browser loads.
        let is_bundled = match framework {
            Framework::Vue => true,
            Framework::Astro => {
                name == "script" && source.starts_with(['.', '@', '~', '#']) && !tag.0.contains("is:inline")
            }
            Framework::Svelte => false,
            Framework::Html => return,
        };
        let is_bundled = is_bundled && !source.starts_with('/') && !source.contains("://");
        let form = if is_bundled { ImportForm::Import } else { ImportForm::Possible };
        self.add(source, form, ImportKind::Top, start);
    }

    /// Returns whether it is a script at all, and no data.
    fn script_block(
        &mut self,
        tag: &Tag<'_>,
        body: std::ops::Range<usize>,
        framework: Framework,
    ) -> Result<bool, SourceError> {
        let language = tag.attribute("lang").or(tag.attribute("type")).unwrap_or("js");
        let extension = match language.rsplit('/').next().unwrap_or_default() {
            other if framework == Framework::Html && other != "module" => return Ok(false),
            "js" | "module" if framework == Framework::Astro => "mts",
            "ts" | "typescript" => "ts",
            "tsx" => "tsx",
            "js" | "jsx" | "javascript" | "module" | "babel" => "js",
            _ if tag.attribute("lang").is_none() && !language.contains("coffee")
                || language.contains("json") =>
            {
                return Ok(false);
            }
            other => {
                let line = self.lines.at(body.start);
                return Err(unparsed(line, format!("gnd cannot read scripts in `{other}`")));
            }
        };
        let code = &self.text[body.clone()];
        // A plain script beside a typed one is compiled as TypeScript too.
        self.script(code, body.start, extension)
            .or_else(|error| self.script(code, body.start, "ts").map_err(|_| error))
            .map(|()| true)
    }
}

fn has_import_lines(code: &str) -> bool {
    code.lines().any(|line| line.trim_start().starts_with("import ") || line.contains("require("))
}
