//! The scripts of a Vue, Svelte or Astro component, and the markup between them.

use gnd_sources::Flaw;

use super::{File, Form};
use crate::Kind;
use crate::scan::unparsed;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framework {
    Vue,
    Svelte,
    Astro,
}

const FENCE: &str = "---";

/// An opening tag, from its `<` to its `>`.
struct Tag<'t>(&'t str);

impl<'t> Tag<'t> {
    fn at(rest: &'t str) -> Option<Self> {
        // An attribute may hold a `>`.
        let mut closer = None;
        let ends = |c: char| {
            match (closer, c) {
                (None, '"' | '\'') => closer = Some(c),
                (None, '{') => closer = Some('}'),
                (None, '>') => return true,
                (Some(expected), _) if c == expected => closer = None,
                _ => {}
            }
            false
        };
        rest.find(ends).map(|end| Self(&rest[..=end]))
    }

    fn attribute(&self, name: &str) -> Option<&'t str> {
        let value = |(at, _): (usize, &str)| {
            let after = self.0[at + name.len()..].trim_start().strip_prefix('=')?.trim_start();
            let value = match after.strip_prefix(['"', '\'']) {
                Some(quoted) => quoted.split(&after[..1]).next(),
                None => after.split([' ', '\t', '\r', '\n', '>']).next(),
            };
            value.filter(|_| self.0[..at].ends_with(char::is_whitespace))
        };
        self.0.match_indices(name).find_map(value)
    }
}

/// Which of the tags that matter `rest` starts with.
fn tag_name(rest: &str) -> Option<&'static str> {
    let is_named = |name: &&str| {
        rest[1..]
            .strip_prefix(*name)
            .is_some_and(|after| after.starts_with(['>', '/', ' ', '\t', '\r', '\n']))
    };
    ["script", "style", "template"].into_iter().find(is_named)
}

impl File<'_> {
    pub(super) fn component(&mut self, framework: Framework) -> Result<(), Flaw> {
        let text = self.text;
        let is_vue = framework == Framework::Vue;
        let mut markup_start = if framework == Framework::Astro { self.frontmatter()? } else { 0 };
        let mut at = markup_start;
        while let Some(start) = text[at..].find('<').map(|found| at + found) {
            let rest = &text[start..];
            at = start + 1;
            if rest.starts_with("<!--") {
                // One that is never closed may stand in a string, and must not hide what follows.
                let Some(length) = rest.find("-->") else { continue };
                at = start + length;
            } else {
                let Some(name) = tag_name(rest) else { continue };
                let Some(tag) = Tag::at(rest) else {
                    return Err(unparsed(self.lines.at(start), format!("this `<{name}` is never closed")));
                };
                self.source_attribute(&tag, name, framework, start);
                let body = start + tag.0.len();
                if name == "template" || tag.0.ends_with("/>") {
                    continue;
                }
                // Only the component's own blocks must be whole. Others may be text, or stand in a string.
                let is_own = text[..start].trim_ascii_end().is_empty() || text[..start].ends_with('\n');
                let Some(length) = text[body..].find(&format!("</{name}")) else {
                    if is_own {
                        return Err(unparsed(
                            self.lines.at(start),
                            format!("this `<{name}>` is never closed"),
                        ));
                    }
                    continue;
                };
                if name == "script"
                    && let Err(flaw) = self.script_block(&tag, body..body + length, framework)
                {
                    if is_own || has_import_lines(&text[body..body + length]) {
                        return Err(flaw);
                    }
                    continue;
                }
                at = body + length;
            }
            self.markup(text, markup_start..start, is_vue);
            markup_start = at;
        }
        self.markup(text, markup_start..text.len(), is_vue);
        Ok(())
    }

    /// Returns where the markup starts.
    fn frontmatter(&mut self) -> Result<usize, Flaw> {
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
                .or_else(|flaw| self.script(&rest[..length], start, "tsx").map_err(|_| flaw))
            {
                Ok(()) => return Ok(start + length + FENCE.len()),
                Err(flaw) => failure = failure.or(Some(flaw)),
            }
        }
        Err(failure.unwrap_or_else(|| unparsed(self.lines.at(start), "this `---` is never closed")))
    }

    fn source_attribute(&mut self, tag: &Tag<'_>, name: &str, framework: Framework, start: usize) {
        let Some(source) = tag.attribute("src").filter(|source| !source.starts_with('{')) else { return };
        // Elsewhere than in Vue's own blocks it may be an address that the browser loads.
        let is_bundled = match framework {
            Framework::Vue => true,
            Framework::Astro => name == "script" && source.starts_with('.') && !tag.0.contains("is:inline"),
            Framework::Svelte => false,
        };
        let is_bundled = is_bundled && !source.starts_with('/') && !source.contains("://");
        self.add(source, if is_bundled { Form::Import } else { Form::Possible }, Kind::Top, start);
    }

    fn script_block(
        &mut self,
        tag: &Tag<'_>,
        body: std::ops::Range<usize>,
        framework: Framework,
    ) -> Result<(), Flaw> {
        let language = tag.attribute("lang").or(tag.attribute("type")).unwrap_or("js");
        let extension = match language.rsplit('/').next().unwrap_or_default() {
            "js" | "module" if framework == Framework::Astro => "mts",
            "ts" | "typescript" => "ts",
            "tsx" => "tsx",
            "js" | "jsx" | "javascript" | "module" | "babel" => "js",
            _ if tag.attribute("lang").is_none() && !language.contains("coffee")
                || language.contains("json") =>
            {
                return Ok(());
            }
            other => {
                return Err(unparsed(
                    self.lines.at(body.start),
                    format!("gnd cannot read scripts in `{other}`"),
                ));
            }
        };
        let code = &self.text[body.clone()];
        // A plain script beside a typed one is compiled as TypeScript too.
        self.script(code, body.start, extension)
            .or_else(|flaw| self.script(code, body.start, "ts").map_err(|_| flaw))
    }
}

fn has_import_lines(code: &str) -> bool {
    code.lines().any(|line| line.trim_start().starts_with("import ") || line.contains("require("))
}
