//! The imports in comments: those of JSDoc, and TypeScript's references.

use std::sync::LazyLock;

use regex::Regex;

use super::{File, ImportForm, as_relative};
use crate::ImportKind;
use crate::javascript::LazyRegex;

static REFERENCE: LazyRegex =
    LazyLock::new(|| Regex::new(r#"^///\s*<reference\s+(path|types)\s*=\s*["']([^"']+)"#).ok());
static IMPORT_TAG: LazyRegex =
    LazyLock::new(|| Regex::new(r#"(?m)^[\s/*]*(@import)\s[^"'@]*?\bfrom[\s*]*["']([^"'\n]+)["']"#).ok());
/// A tag that takes a type, up to the brace that opens it.
static TYPE_TAG: LazyRegex = LazyLock::new(|| {
    let tags = "type|typedef|param|arg|argument|returns?|property|prop|template|satisfies|extends|augments|implements|this|throws|enum|yields";
    Regex::new(&format!(r"@(?:{tags})[\s*]*\{{")).ok()
});
static IMPORT_TYPE: LazyRegex = LazyLock::new(|| Regex::new(r#"\bimport\(\s*["']([^"'\n]+)["']"#).ok());

impl File<'_> {
    /// `comment` stands at `start` in the file.
    pub(super) fn comment(&mut self, comment: &str, start: usize) {
        if comment.starts_with("///")
            && let Some(found) = REFERENCE.as_ref().and_then(|it| it.captures(comment))
        {
            match &found[1] {
                "types" if !found[2].starts_with('.') => {
                    self.add(&found[2], ImportForm::Types, ImportKind::Type, start)
                }
                _ => self.add(&as_relative(&found[2]), ImportForm::Import, ImportKind::Type, start),
            }
        }
        if comment.starts_with("/**") && comment.contains("import") {
            self.jsdoc(comment, start);
        }
    }

    fn jsdoc(&mut self, comment: &str, start: usize) {
        // What stands between fences is an example.
        let mut offset = start;
        for (at, part) in comment.split("```").enumerate() {
            if at.is_multiple_of(2) {
                self.tags(part, offset);
            }
            offset += part.len() + "```".len();
        }
    }

    fn tags(&mut self, text: &str, start: usize) {
        for found in IMPORT_TAG.iter().flat_map(|it| it.captures_iter(text)) {
            let offset = start + found.get(1).map_or(0, |tag| tag.start());
            self.add(&found[2], ImportForm::Import, ImportKind::Type, offset);
        }
        let mut end = 0;
        while let Some(tag) = TYPE_TAG.as_ref().and_then(|it| it.find_at(text, end)) {
            let mut depth = 1;
            let closes = |c: char| {
                depth += i64::from(c == '{') - i64::from(c == '}');
                depth == 0
            };
            end = text[tag.end()..].find(closes).map_or(text.len(), |at| tag.end() + at);
            for found in IMPORT_TYPE.iter().flat_map(|it| it.captures_iter(&text[tag.end()..end])) {
                let offset = start + tag.end() + found.get_match().start();
                self.add(&found[1], ImportForm::Import, ImportKind::Type, offset);
            }
        }
    }
}
