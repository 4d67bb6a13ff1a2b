//! Finds failures that were blessed into a golden.

use std::borrow::Cow;

use foldhash::HashSet;

use super::site::Golden;

const EXTENSIONS: [&str; 6] = ["snap", "expected", "golden", "stdout", "stderr", "trycmd"];
const FOLDERS: [&str; 4] = ["golden", "goldens", "snapshots", "expected"];

pub(super) fn is_golden(path: &str) -> bool {
    let (folder, name) = gnd_sources::store::path::split(path);
    let is_text = name.ends_with(".txt") || name.ends_with(".out");
    !name.ends_with(".new")
        && (name.split('.').skip(1).any(|part| EXTENSIONS.contains(&part))
            || is_text && folder.split('/').any(|part| FOLDERS.contains(&part)))
}

pub(super) fn is_named_a_control(name: &str) -> bool {
    name.to_lowercase().replace('-', "_").contains("negative_control")
}

/// The label of a failed claim's line, and whether it gives a reason that only `verdict` gives.
fn failed_label(line: &str) -> Option<(&str, bool)> {
    let (label, reason) = match line.strip_suffix(": false") {
        Some(label) => label.strip_suffix(')').and_then(|it| it.split_once(" (")).unwrap_or((label, "")),
        None => line
            .strip_suffix(": FAIL")
            .map(|label| (label, ""))
            .or_else(|| line.strip_suffix(')')?.split_once(": FAIL ("))?,
    };
    let is_a_count = |word: &str| word.trim_end_matches(':').parse::<u64>().is_ok();
    let is_structural = match reason.split([' ', ';']).take(4).collect::<Vec<_>>()[..] {
        ["empty"] | ["empty", "", ..] => true,
        ["only", one, "of", other] | ["length", one, "vs", other] => is_a_count(one) && is_a_count(other),
        ["worst", "cell", index, "got"] => is_a_count(index),
        ["collision:", ..] => reason.contains(" = "),
        ["raised", ..] => label.ends_with("ran to completion"),
        _ => false,
    };
    Some((label, is_structural))
}

fn is_teardown(line: &str) -> bool {
    line.starts_with("FAILED: ")
        && [" check did not hold.", " checks did not hold."].iter().any(|it| line.ends_with(it))
}

/// Its first line has the number `first`.
pub(super) fn read(test: String, text: &str, first: u32) -> Golden {
    let plain = |line: &str| anstream::adapter::strip_str(line).to_string().replace('\u{a0}', " ");
    let text = match text.contains(['\u{1b}', '\u{a0}']) {
        true => Cow::from(text.split_inclusive('\n').map(plain).collect::<String>()),
        false => text.into(),
    };
    let numbered =
        (first..).zip(text.lines().flat_map(|line| line.split('\r'))).map(|(at, line)| (at, line.trim()));
    let mut lines: Vec<(u32, &str)> = numbered.filter(|(_, line)| !line.is_empty()).collect();
    // insta's header stands between two rules.
    if lines.first().is_some_and(|line| line.1 == "---") {
        lines.drain(..lines.iter().skip(1).position(|line| line.1 == "---").map_or(0, |end| end + 2));
    }
    let is_suspect =
        |line: &str| is_teardown(line) || line.starts_with("FAIL: ") || failed_label(line).is_some();
    let suspects: Vec<_> =
        lines.iter().filter(|line| is_suspect(line.1)).map(|&(at, line)| (at, line.into())).collect();
    let passes = lines.iter().filter(|line| line.1.ends_with(": true") || line.1.ends_with(": PASS")).count();
    Golden { test, is_transcript: (suspects.len() + passes) * 2 >= lines.len(), suspects }
}

/// What the project's claims are called.
#[derive(Default)]
pub(super) struct Labels<'a> {
    literal: HashSet<&'a str>,
    /// The pieces between the holes of each format.
    formats: Vec<Vec<&'a str>>,
    pub(super) uses_verdict: bool,
}

impl<'a> Labels<'a> {
    pub(super) fn add(&mut self, label: &'a str) {
        let pieces: Vec<&str> = label.split(['{', '}']).step_by(2).collect();
        // A format of little but holes would match any line.
        if self.literal.insert(label) && pieces.len() > 1 && pieces.concat().trim().len() > 3 {
            self.formats.push(pieces);
        }
    }

    fn has(&self, label: &str) -> bool {
        let fits = |pieces: &Vec<&str>| {
            label.starts_with(pieces[0])
                && label.ends_with(pieces[pieces.len() - 1])
                && pieces.iter().try_fold(label, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
        };
        self.literal.contains(label) || self.formats.iter().any(fits)
    }

    /// `enabled: false` is a line of many a golden, so a line must also show itself to be a claim's.
    pub(super) fn is_failure(&self, line: &str, golden: &Golden) -> bool {
        let announced = line.strip_prefix("FAIL: ");
        match failed_label(announced.unwrap_or(line)) {
            _ if is_teardown(line) => true,
            Some((label, is_structural)) => {
                let is_a_sentence = label.contains(' ') && label.starts_with(|c: char| !"-\"'#/".contains(c));
                announced.is_some()
                    || is_structural
                    || self.has(label)
                    || self.uses_verdict && golden.is_transcript && is_a_sentence
            }
            None => self.uses_verdict && golden.is_transcript,
        }
    }
}
