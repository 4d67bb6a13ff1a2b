//! Reads the file that one `verdict` scope wrote.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use gnd_core::words::{quoted, suggestion};
use sha2::{Digest, Sha256};

const PREFIX: &str = "OCANNL_TOOL_VERDICT_";
const KINDS: [&str; 5] = ["ACTION", "EVALUATED", "FAIL", "SKIP", "END"];
const MAX_LINE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Backend,
    Environment,
    OutsideSweep,
}

impl Scope {
    const ALL: [Self; 3] = [Self::Backend, Self::Environment, Self::OutsideSweep];

    pub(crate) fn word(self) -> &'static str {
        ["backend", "environment", "outside-sweep"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Held,
    Failed,
    Skipped(Scope),
}

pub(crate) struct Claim<'a> {
    pub(crate) outcome: Outcome,
    pub(crate) executable: &'a str,
    pub(crate) label: &'a str,
}

#[derive(Default)]
pub(crate) struct Record {
    /// What its `ACTION` line names.
    pub(crate) executable: Option<String>,
    /// How many of its lines are whole and not blank.
    pub(crate) lines: u64,
    digest: Sha256,
    has_evaluations: bool,
    names_a_rust_test: bool,
    pub(crate) has_end: bool,
    /// Whether it is empty, or ends inside a line, as that of a killed process may.
    pub(crate) is_torn: bool,
}

impl Record {
    /// The OCaml library writes only skips, and no end.
    pub(crate) fn may_hold_skips_alone(&self) -> bool {
        !self.has_evaluations && !self.has_end && !self.names_a_rust_test
    }

    /// Of its lines, however they end.
    pub(crate) fn digest(&self) -> String {
        gnd_core::hex(&self.digest.clone().finalize()[..8])
    }

    fn count(&mut self, line: &[u8]) {
        self.lines += 1;
        self.digest.update(line);
        self.digest.update(b"\n");
    }
}

/// The OCaml library's executables are file names, where ours have three parts.
pub(crate) fn is_a_rust_test(executable: &str) -> bool {
    !executable.ends_with(".exe") && executable.matches('/').count() >= 2
}

pub(crate) fn escaped(field: &str) -> String {
    field.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r")
}

/// A backslash before anything else stands for itself, as in a Windows path from the OCaml library.
pub(crate) fn unescaped(field: &str) -> Cow<'_, str> {
    if !field.contains('\\') {
        return field.into();
    }
    let piece = |piece: &str| piece.replace(r"\t", "\t").replace(r"\n", "\n").replace(r"\r", "\r");
    field.split(r"\\").map(piece).collect::<Vec<_>>().join(r"\").into()
}

/// Visits each line that is not blank, without its end, and returns what stands after the last line end. An error
/// names the place.
pub(crate) fn each_line(
    path: &Path,
    mut visit: impl FnMut(&str) -> Result<(), String>,
) -> Result<Vec<u8>, String> {
    let unreadable = |error: std::io::Error| format!("{}: cannot read it: {error}", path.display());
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(format!("{}: this is no ordinary file", path.display()));
    }
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path).map_err(unreadable)?);
    let mut file = BufReader::new(decoded);
    let mut line = Vec::new();
    for number in 1u64.. {
        let placed = |cause: String| format!("{}:{number}: {cause}", path.display());
        line.clear();
        let length = file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).map_err(unreadable)?;
        if length as u64 == MAX_LINE_BYTES {
            return Err(placed(format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes")));
        }
        if line.trim_ascii().contains(&b'\r') {
            return Err(placed(
                "a line ends in a bare carriage return; copy the file as it was written".into(),
            ));
        }
        let Some(whole) = line.strip_suffix(b"\n") else { break };
        let text = str::from_utf8(whole).map_err(|_| placed("this is not UTF-8, and so no record".into()))?;
        let text = text.trim_end_matches('\r');
        if !text.trim().is_empty() {
            visit(text).map_err(placed)?;
        }
    }
    Ok(line)
}

/// Whether the file starts as a record does, as far as it goes.
pub(crate) fn is_a_record(path: &Path) -> bool {
    let mut start = Vec::new();
    path.extension().is_some_and(|extension| extension == "tsv")
        && path.is_file()
        && File::open(path).and_then(|file| file.take(PREFIX.len() as u64).read_to_end(&mut start)).is_ok()
        && PREFIX.as_bytes().starts_with(&start)
}

pub(crate) fn read(path: &Path, mut visit: impl FnMut(Claim<'_>)) -> Result<Record, String> {
    const FOREIGN: &str = "this is no line of a record; keep other files out of the folder";
    let mut record = Record::default();
    let rest = each_line(path, |line| {
        let fields: Vec<&str> = line.strip_prefix(PREFIX).ok_or(FOREIGN)?.split('\t').collect();
        record.count(line.as_bytes());
        let (outcome, executable, label) = match fields[..] {
            ["ACTION", executable, ..] if record.lines == 1 => {
                record.executable = Some(unescaped(executable).into());
                record.names_a_rust_test = is_a_rust_test(executable);
                return Ok(());
            }
            ["ACTION", _, ..] => return Err("a second record starts here; keep each in its own file".into()),
            ["END" | "EVALUATED" | "FAIL", ..] if record.executable.is_none() => {
                return Err("the record does not start with an `ACTION` line, so its start is lost".into());
            }
            ["END"] if record.has_end => return Err("the record ends for a second time".into()),
            ["END"] => {
                record.has_end = true;
                return Ok(());
            }
            ["EVALUATED", executable, label] => (Outcome::Held, executable, label),
            ["FAIL", executable, label] => (Outcome::Failed, executable, label),
            ["SKIP", scope, executable, label] => {
                let known = Scope::ALL.into_iter().find(|known| known.word() == scope.replace('_', "-"));
                let unknown = || {
                    format!(
                        "{} is no scope; {}",
                        quoted(scope),
                        suggestion(scope, Scope::ALL.map(Scope::word))
                    )
                };
                (Outcome::Skipped(known.ok_or_else(unknown)?), executable, label)
            }
            [kind, ..] if KINDS.contains(&kind) => {
                return Err(format!("this `{kind}` line has the wrong number of fields; tabs part them"));
            }
            _ => {
                return Err(format!(
                    "{} is no kind of line; {}",
                    quoted(fields[0]),
                    suggestion(fields[0], KINDS)
                ));
            }
        };
        let executable = unescaped(executable);
        if executable.is_empty() {
            return Err("the line names no executable".into());
        } else if let Some(own) = record.executable.as_ref().filter(|own| **own != executable)
            && (!matches!(outcome, Outcome::Skipped(_)) || !record.may_hold_skips_alone())
        {
            return Err(format!(
                "the line is about {}, in the record of {}",
                quoted(&executable),
                quoted(own)
            ));
        }
        record.has_evaluations |= !matches!(outcome, Outcome::Skipped(_));
        record.names_a_rust_test |= is_a_rust_test(&executable);
        visit(Claim { outcome, executable: &executable, label: &unescaped(label) });
        Ok(())
    })?;
    match rest.trim_ascii() {
        // An editor may drop the last line end, and no line is longer than this one and starts like it.
        end @ b"OCANNL_TOOL_VERDICT_END" if record.executable.is_some() && !record.has_end => {
            record.count(end);
            record.has_end = true;
        }
        [] => record.is_torn = record.lines == 0,
        rest if rest.iter().zip(PREFIX.bytes()).all(|(&one, other)| one == other) => record.is_torn = true,
        _ => return Err(format!("{}: {FOREIGN}", path.display())),
    }
    Ok(record)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_field_survives_its_escapes(v: &verdict::Verdict) {
        let mut random = fastrand::Rng::with_seed(1);
        let field =
            |_| (0..8).filter_map(|_| random.choice(['\\', 't', 'n', 'r', '\t', '\n', '\r', 'é'])).collect();
        v.p_all("each does", (0..2000).map(field), |field: &String| unescaped(&escaped(field)) == *field);
    }
}
