//! Reads a snapshot, and refuses one that may not be whole.

use std::collections::BTreeMap;
use std::path::Path;

use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Issues, Limits, Pool, sha256_hex};
use gnd_document::read_source;
use gnd_facts::SourceError;
use gnd_report::Baseline;

use super::keys::StoredKeys;
use super::{HEADER, LAST_LINE, Snapshot, StoredRule, VERSION, error};

const RESTORE: &str = "restore the file, or write it again with `gnd snapshot`";

/// Those that are not blank, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

impl Snapshot {
    pub(in crate::rule_file) fn read(
        path: &Path,
        limits: &Limits,
        pool: &mut Pool,
    ) -> Result<(Self, Baseline), Issues> {
        let source = read_source(path, limits)?;
        let snapshot =
            Self::parse(source.text(), pool).map_err(|error| error.into_issue(&source.name, "$"))?;
        let sha256 = sha256_hex(source.bytes());
        let baseline = Baseline { sha256: sha256.clone(), population: source.name, is_snapshot: true };
        Ok((Self { sha256, ..snapshot }, baseline))
    }

    /// What can be read of a file that is about to be replaced. Damage must not switch off what guards it.
    pub(super) fn salvage(path: &Path, limits: &Limits, pool: &mut Pool) -> Result<Self, Issues> {
        let source = match read_source(path, limits) {
            Err(issues) if issues.errors.iter().all(|issue| issue.code == ErrorCode::InputEmpty) => {
                return Ok(Self::default());
            }
            read => read?,
        };
        let version = lines(source.text()).find_map(|(_, line)| version_of(line)).unwrap_or(VERSION);
        refuse_newer(version).map_err(|error| error.into_issue(&source.name, "$"))?;
        let mut reading = SnapshotParser::new(version);
        lines(source.text()).for_each(|(_, line)| _ = reading.line(line, pool));
        Ok(reading.finish())
    }

    fn parse(text: &str, pool: &mut Pool) -> Result<Self, SourceError> {
        let is_a_mark =
            |line: &str| ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark));
        if let Some((at, _)) = lines(text).find(|(_, line)| is_a_mark(line)) {
            let help = "keep the keys that both sides have, or write it again with `gnd snapshot`";
            return Err(error("the snapshot holds the marks of a merge conflict", help).at(at));
        }
        let version = check_version(lines(text).next().map_or("", |(_, line)| line))?;
        let Some((end, LAST_LINE)) = lines(text).last() else {
            let message = format!("the snapshot is truncated: its last line is not `{LAST_LINE}`");
            return Err(error(message, RESTORE));
        };
        let mut reading = SnapshotParser::new(version);
        for (at, line) in lines(text).take_while(|&(at, _)| at < end).skip(1) {
            reading.line(line, pool).map_err(|why| error(why, RESTORE).at(at))?;
        }
        match reading.keys.keys().find(|&name| !reading.rules.contains_key(name)) {
            Some(name) => Err(error(
                format!("the snapshot has keys of {}, but no line for that rule", quoted(name)),
                RESTORE,
            )),
            None => Ok(reading.finish()),
        }
    }
}

fn version_of(line: &str) -> Option<u64> {
    line.strip_prefix(HEADER)?.parse().ok().filter(|&version| version > 0)
}

fn refuse_newer(version: u64) -> Result<u64, SourceError> {
    if version <= VERSION {
        return Ok(version);
    }
    let message = format!("the snapshot has version {version}, and this gnd reads only up to {VERSION}");
    Err(error(message, "upgrade gnd").at(1))
}

fn check_version(first_line: &str) -> Result<u64, SourceError> {
    match version_of(first_line) {
        Some(version) => refuse_newer(version),
        _ if HEADER.starts_with(first_line) => Err(error("the snapshot is empty or truncated", RESTORE)),
        _ if first_line.starts_with("version https://git-lfs") => {
            Err(error("the file is a Git LFS pointer, and not the snapshot", "run `git lfs pull`"))
        }
        _ => Err(error(
            format!("this file is no snapshot: it does not start with `{HEADER}{VERSION}`"),
            "name a file that `gnd snapshot` wrote, a folder that holds the earlier files, or a commit, as in `git:HEAD`",
        )),
    }
}

struct SnapshotParser {
    /// Without its rules.
    snapshot: Snapshot,
    keys: BTreeMap<String, StoredKeys>,
    /// The digest of each, the version of its keys, and its window.
    rules: BTreeMap<String, (String, u64, Option<String>)>,
}

impl SnapshotParser {
    fn new(version: u64) -> Self {
        let snapshot = Snapshot { version, ..Snapshot::default() };
        Self { snapshot, keys: BTreeMap::new(), rules: BTreeMap::new() }
    }

    fn line(&mut self, line: &str, pool: &mut Pool) -> Result<(), String> {
        let damaged = || "this line of the snapshot is damaged".to_owned();
        let (word, rest) = line.split_once([' ', '\t']).ok_or_else(damaged)?;
        let mut names = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let name = names.next().and_then(Result::ok).ok_or_else(damaged)?;
        let rest = rest[names.byte_offset()..].trim_start();
        let (before, window) = rest
            .split_once(" window ")
            .map_or((rest, None), |(before, window)| (before, Some(window.to_owned())));
        let agrees = match word {
            "key" => self.keys.entry(name.clone()).or_default().add(rest, pool).ok_or_else(damaged)?,
            "facts" if let Ok(rows) = before.parse() => {
                *self.snapshot.rows.entry(name.clone()).or_insert((rows, window.clone())) == (rows, window)
            }
            "columns" if let Ok(names) = serde_json::from_str::<Vec<String>>(rest) => {
                *self.snapshot.columns.entry(name.clone()).or_insert(names.clone()) == names
            }
            "of" if rest.is_empty() => *self.snapshot.rule_file.get_or_insert(name.clone()) == name,
            "rule" if let Some((digest, version)) = self.rule(before) => {
                let rule = (digest, version, window);
                *self.rules.entry(name.clone()).or_insert(rule.clone()) == rule
            }
            _ => return Err(damaged()),
        };
        if agrees {
            Ok(())
        } else {
            Err(format!("the snapshot has two different lines for {}", quoted(&name)))
        }
    }

    /// A digest, and then the version of the rule's keys if that is older than the file's.
    fn rule(&self, rest: &str) -> Option<(String, u64)> {
        let newest = self.snapshot.version;
        let (digest, version) = match rest.split_whitespace().collect::<Vec<_>>()[..] {
            [digest] => (digest, newest),
            [digest, "version", version] => (digest, version.parse().ok()?),
            _ => return None,
        };
        let is_a_digest = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_a_digest && (1..=newest).contains(&version)).then(|| (digest.into(), version))
    }

    fn finish(mut self) -> Snapshot {
        let stored = |(name, (digest, version, window)): (String, (String, u64, Option<String>))| {
            let mut read = self.keys.remove(&name).unwrap_or_default();
            let reach = std::mem::take(&mut read.reach);
            let (finding, keys) = read.into_finding();
            (name, StoredRule { digest, version, window, keys, finding, reach })
        };
        Snapshot { rules: self.rules.into_iter().map(stored).collect(), ..self.snapshot }
    }
}
