//! The classes of one Java file, and the names that each mentions.

use std::borrow::Cow;

use foldhash::HashSet;
use gnd_core::lossy_text;
use gnd_facts::SourceError;

use crate::tokens::Lexeme::{End, Mark, Word};
use crate::tokens::Tokens;

#[derive(Default)]
pub(super) struct JavaFile {
    pub(super) package: String,
    pub(super) imports: Vec<JavaImport>,
    /// Those at the top level. There is always one, which has no name in `package-info.java` and its kin.
    pub(super) classes: Vec<Class>,

    /// The names that stand alone somewhere, and so are no start of a package.
    pub(super) variables: HashSet<String>,
}

pub(super) struct JavaImport {
    /// With its `.*`, if it has one.
    pub(super) written: String,
    pub(super) line: u32,
}

#[derive(Default)]
pub(super) struct Class {
    pub(super) name: String,
    /// Each simple name, and each dotted one that starts as a package would, at its first line.
    pub(super) mentions: Vec<(String, u32)>,
}

/// Java reads `\u0041` as `A` anywhere. Only names and the marks of comments matter here.
fn unescaped(text: &str) -> Cow<'_, str> {
    let mut pieces = text.split("\\u");
    let mut whole = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digits = piece.trim_start_matches('u');
        let letter = digits.get(..4).and_then(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?));
        let is_escaped = whole.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
        match letter.filter(|&c| !is_escaped && (c.is_alphanumeric() || "._$*/".contains(c))) {
            Some(letter) => whole.to_mut().extend([letter].into_iter().chain(digits[4..].chars())),
            None => whole.to_mut().extend(["\\u", piece]),
        }
    }
    whole
}

pub(super) fn source(_extension: &str, bytes: &[u8]) -> Result<JavaFile, SourceError> {
    let text = lossy_text(bytes);
    let text = unescaped(&text);
    let mut reader = JavaReader {
        tokens: Tokens::new(&text)?,
        file: JavaFile::default(),
        name: "",
        mentions: Vec::new(),
        blocks: Vec::new(),
    };
    reader.read()?;
    let class = reader.class();
    let mut file = reader.file;
    match file.classes.last_mut() {
        Some(last) => last.mentions.extend(class.mentions),
        None => file.classes.push(class),
    }
    Ok(file)
}

struct JavaReader<'t> {
    tokens: Tokens<'t>,
    file: JavaFile,
    /// The one that is being read, and what it has mentioned.
    name: &'t str,
    mentions: Vec<(Vec<&'t str>, u32)>,
    /// For each open bracket, how many mentions came before it, and the types that are declared in it.
    blocks: Vec<(usize, HashSet<&'t str>)>,
}

impl<'t> JavaReader<'t> {
    fn read(&mut self) -> Result<(), SourceError> {
        loop {
            let is_in_the_header =
                self.blocks.is_empty() && self.file.classes.is_empty() && self.name.is_empty();
            match self.tokens.peek(0) {
                End if matches!(self.tokens.peek(-1), End | Mark(b';' | b'}')) && self.name.is_empty() => {
                    return Ok(());
                }
                End => return Err(self.tokens.expected("a class and its body")),
                Word("package") if is_in_the_header => self.file.package = self.declaration()?.written,
                Word("import") if is_in_the_header => {
                    let import = self.declaration()?;
                    self.file.imports.push(import);
                }
                Word("import" | "package") => {
                    return Err(self.tokens.expected("every import before the classes"));
                }
                Word(_) if let Some(name) = self.declared_type() => match self.blocks.last_mut() {
                    None => self.name = name,
                    Some((_, declared)) => _ = declared.insert(name),
                },
                Word(_) => self.mention(),
                _ => match self.tokens.take() {
                    Mark(b'{' | b'(') => self.blocks.push((self.mentions.len(), HashSet::default())),
                    Mark(closing @ (b'}' | b')')) => self.close(closing),
                    _ => {}
                },
            }
        }
    }

    fn close(&mut self, closing: u8) {
        // A nested type hides others of its name, but only inside the block that declares it.
        if let Some((start, declared)) = self.blocks.pop().filter(|(_, declared)| !declared.is_empty()) {
            self.mentions.extract_if(start.., |(segments, _)| declared.contains(segments[0])).for_each(drop);
        }
        if self.blocks.is_empty() && closing == b'}' && !self.name.is_empty() {
            let class = self.class();
            self.file.classes.push(class);
        }
    }

    /// Ends the one that is being read.
    fn class(&mut self) -> Class {
        let mut seen = HashSet::default();
        let mentions = std::mem::take(&mut self.mentions);
        let first = mentions.iter().filter(|(segments, _)| seen.insert(segments));
        Class {
            name: std::mem::take(&mut self.name).into(),
            mentions: first.map(|(segments, line)| (segments.join("."), *line)).collect(),
        }
    }

    fn dotted(&mut self) -> Vec<&'t str> {
        let mut segments = Vec::new();
        while let Word(word) = self.tokens.peek(0) {
            segments.push(word);
            self.tokens.take();
            if !(matches!(self.tokens.peek(1), Word(_)) && self.tokens.eat(Mark(b'.'))) {
                break;
            }
        }
        segments
    }

    /// What follows `package` or `import`.
    fn declaration(&mut self) -> Result<JavaImport, SourceError> {
        let line = self.tokens.line();
        self.tokens.take();
        if matches!([0, 1].map(|at| self.tokens.peek(at)), [Word("static" | "module"), Word(_)]) {
            self.tokens.take();
        }
        let mut written = self.dotted().join(".");
        if self.tokens.peek(1) == Mark(b'*') && self.tokens.eat(Mark(b'.')) && self.tokens.eat(Mark(b'*')) {
            written += ".*";
        }
        let is_whole = written.starts_with(|c| c != '.') && self.tokens.eat(Mark(b';'));
        if is_whole {
            Ok(JavaImport { written, line })
        } else {
            Err(self.tokens.expected("a name and a `;`"))
        }
    }

    /// Takes the start of a class, or of one of its kin, and returns its name.
    fn declared_type(&mut self) -> Option<&'t str> {
        let ([Word("class" | "interface" | "enum"), Word(name), _]
        | [Word("record"), Word(name), Mark(b'(' | b'<')]) = [0, 1, 2].map(|at| self.tokens.peek(at))
        else {
            return None;
        };
        (self.tokens.peek(-1) != Mark(b'.')).then(|| self.tokens.at += 2).map(|()| name)
    }

    fn annotations(&mut self) {
        while self.tokens.eat(Mark(b'@')) {
            let mut depth = 0;
            loop {
                let line = self.tokens.line();
                let segments = self.dotted();
                self.mentions.extend((!segments.is_empty()).then_some((segments, line)));
                match self.tokens.peek(0) {
                    Mark(b'(') => depth += 1,
                    token if depth == 0 || token == End => break,
                    Mark(b')') => depth -= 1,
                    Word(_) => continue,
                    _ => {}
                }
                self.tokens.take();
                if depth == 0 {
                    break;
                }
            }
        }
    }

    fn mention(&mut self) {
        let before = [-2, -1].map(|at| self.tokens.peek(at));
        let line = self.tokens.line();
        let mut segments = self.dotted();
        // An annotation of a qualified type stands before its last segment, as in `java.util.@Nullable List`.
        while self.tokens.peek(1) == Mark(b'@') && self.tokens.eat(Mark(b'.')) {
            self.annotations();
            segments.extend(self.dotted());
        }
        let is_a_member =
            matches!(before, [Mark(b':'), Mark(b':')]) || before[1] == Mark(b'.') && before[0] != Mark(b'.');
        let is_a_call = self.tokens.peek(0) == Mark(b'(') && !matches!(before[1], Word("new") | Mark(b'@'));
        segments.truncate(segments.len() - usize::from(is_a_call));
        if !segments
            .first()
            .is_some_and(|first| !is_a_member && !first.starts_with(|c: char| c.is_ascii_digit()))
        {
            return;
        }
        if let [only] = segments[..]
            && !self.file.variables.contains(only)
        {
            self.file.variables.insert(only.into());
        }
        segments.truncate(
            segments.iter().position(|it| !is_lowercase(it)).map_or(segments.len(), |class| class + 1),
        );
        self.mentions.push((segments, line));
    }
}

/// By custom, that makes it a package or a variable, and no class.
pub(super) fn is_lowercase(name: &str) -> bool {
    name.starts_with(char::is_lowercase)
}
