//! Reads a snapshot, and refuses one that may not be whole.

use std::collections::BTreeMap;
use std::path::Path;

use gnd_core::words::quoted;
use gnd_core::{Issues, Limits, Pool, sha256_hex};
use gnd_document::read_source;
use gnd_report::Baseline;
use gnd_sources::Flaw;

use super::keys::Keys;
use super::{HEADER, LAST_LINE, Snapshot, Stored, VERSION};

const RESTORE: &str = "restore the file, or write it again with `gnd snapshot`";

fn flaw(message: impl Into<String>, help: &str) -> Flaw {
    Flaw::new("baseline:snapshot", message, help)
}

impl Snapshot {
    pub(in crate::rule_file) fn read(
        path: &Path,
        limits: &Limits,
        pool: &mut Pool,
    ) -> Result<(Self, Baseline), Issues> {
        let source = read_source(path, limits)?;
        let snapshot = Self::parse(source.text(), pool).map_err(|flaw| flaw.into_issue(&source.name, "$"))?;
        Ok((
            snapshot,
            Baseline { sha256: sha256_hex(source.bytes()), population: source.name, is_snapshot: true },
        ))
    }

    fn parse(text: &str, pool: &mut Pool) -> Result<Self, Flaw> {
        let lines =
            || (1..).zip(text.lines().flat_map(|line| line.split('\r'))).map(|(at, line)| (at, line.trim()));
        let lines = || lines().filter(|(_, line)| !line.is_empty());
        let is_a_mark =
            |line: &str| ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark));
        if let Some((at, _)) = lines().find(|(_, line)| is_a_mark(line)) {
            let help = "keep the keys that both sides have, or write it again with `gnd snapshot`";
            return Err(flaw("the snapshot holds the marks of a merge conflict", help).at(at));
        }
        check_version(lines().next().map_or("", |(_, line)| line))?;
        let Some((end, LAST_LINE)) = lines().last() else {
            return Err(flaw(
                format!("the snapshot is truncated: its last line is not `{LAST_LINE}`"),
                RESTORE,
            ));
        };
        let mut reading = Reading::default();
        for (at, line) in lines().take_while(|&(at, _)| at < end).skip(1) {
            reading.line(line, pool).map_err(|why| flaw(why, RESTORE).at(at))?;
        }
        let Reading { rows, mut keys, digests } = reading;
        let stored = |(name, digest): (String, String)| {
            let finding = keys.remove(&name).unwrap_or_default().into_finding();
            (name, Stored { digest, finding })
        };
        let rules = digests.into_iter().map(stored).collect();
        match keys.keys().next() {
            Some(name) => Err(flaw(
                format!("the snapshot has keys of {}, but no line for that rule", quoted(name)),
                RESTORE,
            )),
            None => Ok(Self { rows, rules }),
        }
    }
}

fn check_version(first_line: &str) -> Result<(), Flaw> {
    match first_line.strip_prefix(HEADER).and_then(|version| version.parse::<u64>().ok()) {
        Some(version) if version == u64::from(VERSION) => Ok(()),
        Some(version @ 1..) => {
            let message =
                format!("the snapshot has version {version}, and this gnd reads only up to {VERSION}");
            Err(flaw(message, "upgrade gnd").at(1))
        }
        _ if HEADER.starts_with(first_line) => Err(flaw("the snapshot is empty or truncated", RESTORE)),
        _ if first_line.starts_with("version https://git-lfs") => {
            Err(flaw("the file is a Git LFS pointer, and not the snapshot", "run `git lfs pull`"))
        }
        _ => Err(flaw(
            format!("this file is no snapshot: it does not start with `{HEADER}{VERSION}`"),
            "name a file that `gnd snapshot` wrote, a folder that holds the earlier files, or a commit, as in `git:HEAD`",
        )),
    }
}

#[derive(Default)]
struct Reading {
    rows: BTreeMap<String, usize>,
    keys: BTreeMap<String, Keys>,
    digests: BTreeMap<String, String>,
}

impl Reading {
    fn line(&mut self, line: &str, pool: &mut Pool) -> Result<(), String> {
        let damaged = || "this line of the snapshot is damaged".to_owned();
        let (word, rest) = line.split_once([' ', '\t']).ok_or_else(damaged)?;
        let mut names = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let name = names.next().and_then(Result::ok).ok_or_else(damaged)?;
        let rest = rest[names.byte_offset()..].trim_start();
        let is_a_digest = rest.len() == 64 && rest.bytes().all(|byte| byte.is_ascii_hexdigit());
        let agrees = match word {
            "key" => return self.keys.entry(name).or_default().add(rest, pool).ok_or_else(damaged),
            "facts" if let Ok(rows) = rest.parse() => *self.rows.entry(name.clone()).or_insert(rows) == rows,
            "rule" if is_a_digest => self.digests.entry(name.clone()).or_insert(rest.into()) == rest,
            _ => return Err(damaged()),
        };
        if agrees {
            Ok(())
        } else {
            Err(format!("the snapshot has two different lines for {}", quoted(&name)))
        }
    }
}
