//! Keeps users' text from being taken for a command by a CI runner, which reads all that a step prints.
//!
//! A command starts a line with `::`, or holds `##[` or its kin anywhere.

use std::io::{self, BufWriter, Write};

/// What stands before the bracket of a command, for GitHub, Azure and TeamCity.
const OPENINGS: [&[u8]; 3] = [b"##", b"##vso", b"##teamcity"];
const LONGEST_OPENING: usize = 10;

/// How a format writes a character so that its own readers still see it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    Json,
    /// XML and HTML.
    Entity,
    /// Markdown and CSV. The second has no escapes, so the backslash stays in the cell.
    Backslash,
    /// For lines that are our own commands to GitHub.
    Annotation,
}

/// Runs `write` with an output that escapes the last character of whatever would open a command.
pub fn defused(
    out: &mut dyn Write,
    escape: Escape,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = BufWriter::new(Defuser { out, escape, recent: Vec::new(), colons: Some(0) });
    write(&mut buffer)?;
    buffer.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}

struct Defuser<'a> {
    out: &'a mut dyn Write,
    escape: Escape,
    /// The end of what was written before.
    recent: Vec<u8>,
    /// How many colons start this line, unless something else has come.
    colons: Option<u8>,
}

impl Defuser<'_> {
    fn opens_a_command(&mut self, bytes: &[u8], at: usize) -> bool {
        let before = self.colons;
        self.colons = match (bytes[at], before) {
            (b'\n' | b'\r', _) => Some(0),
            (b':', Some(0)) => Some(1),
            // A runner trims every kind of space, and some are not ASCII.
            (b'\t'..=b' ' | 0x80.., Some(0)) => Some(0),
            _ => None,
        };
        match bytes[at] {
            b':' => before == Some(1) && self.escape != Escape::Annotation,
            b'[' => {
                let written = || self.recent.iter().chain(&bytes[..at]).rev();
                OPENINGS.iter().any(|opening| written().take(opening.len()).eq(opening.iter().rev()))
            }
            _ => false,
        }
    }
}

impl Write for Defuser<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        for at in 0..bytes.len() {
            if self.opens_a_command(bytes, at) {
                self.out.write_all(&bytes[written..at])?;
                written = at + 1;
                match self.escape {
                    Escape::Json => write!(self.out, "\\u{:04x}", bytes[at])?,
                    Escape::Entity => write!(self.out, "&#{};", bytes[at])?,
                    Escape::Backslash | Escape::Annotation => self.out.write_all(&[b'\\', bytes[at]])?,
                }
            }
        }
        self.out.write_all(&bytes[written..])?;
        self.recent.extend(&bytes[bytes.len().saturating_sub(LONGEST_OPENING)..]);
        self.recent.drain(..self.recent.len().saturating_sub(LONGEST_OPENING));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_across_writes() {
        let mut out = Vec::new();
        let text = "a::b [1] ##[x] ##vso[y]\n \u{a0}::error::z";
        let by_bytes = |out: &mut dyn Write| {
            text.bytes().try_for_each(|byte| out.write_all(&[byte]).and_then(|()| out.flush()))
        };
        defused(&mut out, Escape::Backslash, by_bytes).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), "a::b [1] ##\\[x] ##vso\\[y]\n \u{a0}:\\:error::z");
    }
}
