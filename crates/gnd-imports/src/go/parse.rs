//! The imports of one Go file.

use gnd_core::lossy_text;
use gnd_facts::SourceError;

use crate::tokens::Lexeme::{End, Mark, Quoted, Word};
use crate::tokens::Tokens;

#[derive(Default)]
pub(super) struct GoFile {
    /// Each path with its line.
    pub(super) imports: Vec<(String, u32)>,
    /// Whether `//go:build ignore` keeps it out of its package.
    pub(super) is_ignored: bool,
}

pub(super) fn source(_extension: &str, bytes: &[u8]) -> Result<GoFile, SourceError> {
    let text = lossy_text(bytes);
    if is_ignored(&text) {
        return Ok(GoFile { is_ignored: true, ..GoFile::default() });
    }
    let mut tokens = Tokens::new(&text)?;
    if !(tokens.eat(Word("package")) && matches!(tokens.take(), Word(_))) {
        return Err(tokens.expected("`package` and a name"));
    }
    let mut file = GoFile::default();
    tokens.eat(Mark(b';'));
    while tokens.eat(Word("import")) {
        if tokens.eat(Mark(b'(')) {
            while !tokens.eat(Mark(b')')) {
                file.imports.push(import(&mut tokens)?);
            }
            tokens.eat(Mark(b';'));
        } else {
            file.imports.push(import(&mut tokens)?);
        }
    }
    if !matches!(tokens.peek(0), End | Word("func" | "type" | "var" | "const")) {
        return Err(tokens.expected("a declaration"));
    }
    while tokens.peek(0) != End {
        if tokens.peek(0) == Word("import") {
            return Err(tokens.expected("every import before the declarations"));
        }
        tokens.take();
    }
    Ok(file)
}

/// A constraint counts only outside block comments, and one of the old form only above a blank line.
fn is_ignored(text: &str) -> bool {
    let header = text.lines().map(str::trim).take_while(|line| !line.starts_with("package "));
    let mut is_in_a_comment = false;
    let mut has_the_old_form = false;
    for line in header {
        match line {
            _ if is_in_a_comment || line.starts_with("/*") => is_in_a_comment = !line.contains("*/"),
            "//go:build ignore" => return true,
            "" if has_the_old_form => return true,
            _ => has_the_old_form |= line == "// +build ignore",
        }
    }
    false
}

fn import(tokens: &mut Tokens<'_>) -> Result<(String, u32), SourceError> {
    if matches!(tokens.peek(0), Word(_) | Mark(b'.')) {
        tokens.take();
    }
    let line = tokens.line();
    match tokens.peek(0) {
        Quoted(path) if !path.is_empty() && !path.contains(['\\', ' ']) => {
            tokens.take();
            tokens.eat(Mark(b';'));
            Ok((path.into(), line))
        }
        _ => Err(tokens.expected("the path of a package, in quotes")),
    }
}
