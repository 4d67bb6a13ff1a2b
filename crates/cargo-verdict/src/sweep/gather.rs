//! Finds the runs under some folders, and reads them. A run is a folder that holds records.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use foldhash::quality::RandomState;
use gnd_core::words::counted;

use super::evidence::{Evidence, Reading};
use super::fleet::{Fleet, Given};
use crate::manifest::{self, Ending, Manifest};
use crate::record;

const NAMED_AT_MOST: usize = 50;
/// What archivers and file managers leave behind, beside hidden files.
const LITTER: [&str; 3] = ["__MACOSX", "Thumbs.db", "desktop.ini"];

pub(super) struct Run {
    pub(super) folder: String,
    pub(super) backend: String,
    pub(super) machine: Option<String>,
    pub(super) ending: Ending,
    pub(super) records: usize,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub(super) runs: Vec<Run>,
    pub(super) evidence: Evidence,
    pub(super) warnings: Vec<String>,
}

/// The first messages in order, and how many there are.
#[derive(Default)]
struct Messages(std::collections::BTreeSet<String>, usize);

impl Messages {
    fn push(&mut self, message: String) {
        self.1 += usize::from(self.0.insert(message));
        if self.0.len() > NAMED_AT_MOST {
            self.0.pop_last();
        }
    }

    fn finish(self) -> Vec<String> {
        let more = self.1 - self.0.len();
        self.0.into_iter().chain((more > 0).then(|| format!("and {more} more"))).collect()
    }
}

#[derive(Default)]
struct Notes {
    errors: Messages,
    warnings: Messages,
}

pub(super) fn runs(given: &[Given], fleet: &Fleet) -> Result<Gathered, Vec<String>> {
    let (mut gathered, mut notes, mut seen) = (Gathered::default(), Notes::default(), HashSet::default());
    for given in given {
        let mut pending = vec![(given.folder.clone(), false)];
        while let Some((folder, is_inside_a_run)) = pending.pop() {
            if !seen.insert(gnd_console::resolved(&folder)) {
                continue;
            }
            let reading = gathered.evidence.start(gathered.runs.len());
            let (found, mut inner) = RunReader::new(&folder, reading, &mut notes).read(is_inside_a_run);
            inner.sort_by(|one, other| other.cmp(one));
            let is_of_a_run = is_inside_a_run || folder.join(manifest::NAME).exists();
            pending.extend(inner.into_iter().map(|inner| (inner, is_of_a_run)));
            let Some((manifest, records)) = found else { continue };
            match fleet.place(&folder, &manifest, given) {
                Ok((backend, machine)) => {
                    let folder = folder.display().to_string();
                    gathered.runs.push(Run { folder, backend, machine, ending: manifest.ending, records });
                }
                Err(cause) => notes.errors.push(cause),
            }
        }
    }
    if notes.errors.1 > 0 {
        return Err(notes.errors.finish());
    }
    gathered.warnings = notes.warnings.finish();
    if gathered.runs.iter().all(|run| run.ending != Ending::Passed || run.records == 0) {
        let none = |run: &Run| {
            let records = counted(run.records, "record", "records");
            format!(
                "{}: this run is no evidence: {}, with {records}",
                run.folder,
                run.ending.word().replace('-', " ")
            )
        };
        let last =
            "there are no records of a run that passed; write some with `cargo verdict run --backend NAME`";
        return Err(gathered
            .warnings
            .into_iter()
            .chain(gathered.runs.iter().map(none))
            .chain([last.into()])
            .collect());
    }
    Ok(gathered)
}

struct RunReader<'a> {
    folder: &'a Path,
    reading: Reading<'a>,
    notes: &'a mut Notes,
    records: usize,
    /// How many records hold skips alone, and the first by name.
    of_skips: (usize, Option<PathBuf>),
    is_unfinished: bool,
}

impl<'a> RunReader<'a> {
    fn new(folder: &'a Path, reading: Reading<'a>, notes: &'a mut Notes) -> Self {
        Self { folder, reading, notes, records: 0, of_skips: (0, None), is_unfinished: false }
    }

    /// The run that is here, if one is, with its number of records; and the folders inside.
    fn read(mut self, is_inside_a_run: bool) -> (Option<(Manifest, usize)>, Vec<PathBuf>) {
        let (folder, hasher, mut listed) = (self.folder, RandomState::default(), HashSet::default());
        let manifest = folder.join(manifest::NAME).exists().then(|| {
            // The first reading learns the ending, since the records of a run that did not pass need not be whole.
            let manifest = Manifest::read(folder, |name, _| _ = listed.insert(hasher.hash_one(name)))?;
            Manifest::read(folder, |name, digest| {
                self.listed_record(&folder.join(name), digest, manifest.ending)
            })
        });
        let manifest = match manifest.transpose() {
            Ok(manifest) => manifest,
            Err(cause) => {
                self.notes.errors.push(cause);
                return (None, Vec::new());
            }
        };
        let mut inner = Vec::new();
        let listing = folder.read_dir().and_then(|mut entries| {
            entries.try_for_each(|entry| {
                let entry = entry?;
                let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
                match () {
                    () if name.starts_with('.') || name == manifest::NAME || LITTER.contains(&&*name) => {}
                    () if !entry.file_type()?.is_file() && path.is_dir() => inner.push(path),
                    () if manifest.is_none() && !is_inside_a_run => self.loose_record(path),
                    () if !listed.contains(&hasher.hash_one(&*name)) => self.stranger(&path),
                    () => {}
                }
                Ok(())
            })
        });
        if let Err(error) = listing {
            self.notes
                .errors
                .push(format!("{}: cannot list it: {error}; name a folder of records", folder.display()));
        }
        (self.finish(manifest), inner)
    }

    fn whole_record(&mut self, path: &Path) -> Option<record::Record> {
        self.records += 1;
        match record::read(path, |claim| self.reading.claim(claim)) {
            Ok(record) if record.is_torn => {
                let state = if record.lines == 0 { "empty or truncated" } else { "truncated" };
                self.notes
                    .errors
                    .push(format!("{}: the record is {state}; run its tests again", path.display()));
            }
            Ok(record) => return Some(record),
            Err(cause) => self.notes.errors.push(cause),
        }
        None
    }

    fn listed_record(&mut self, path: &Path, digest: &str, ending: Ending) {
        if ending != Ending::Passed {
            self.records += 1;
        } else if self.whole_record(path).is_some_and(|it| it.digest() != digest || !it.has_end) {
            self.notes.errors.push(format!(
                "{}: the record is truncated or replaced: it is not what the run wrote; keep each run in its own folder",
                path.display(),
            ));
        }
    }

    /// One that no manifest vouches for.
    fn loose_record(&mut self, path: PathBuf) {
        match self.whole_record(&path) {
            Some(record) if record.may_hold_skips_alone() => {
                self.reading.record_of_skips(&record);
                self.of_skips = (self.of_skips.0 + 1, self.of_skips.1.take().into_iter().chain([path]).min());
            }
            Some(record) if !record.has_end => self.unfinished(&path),
            _ => {}
        }
    }

    fn unfinished(&mut self, path: &Path) {
        self.is_unfinished = true;
        self.notes
            .warnings
            .push(format!("{}: the record has no end, so its run is no evidence", path.display()));
    }

    fn stranger(&mut self, path: &Path) {
        let is_named_as_a_record = path.extension().is_some_and(|extension| extension == "tsv");
        match is_named_as_a_record.then(|| record::read(path, |_| ())) {
            Some(Err(cause)) => self.notes.errors.push(cause),
            Some(Ok(record)) if record.is_torn => self
                .notes
                .errors
                .push(format!("{}: the record is empty or truncated; remove it", path.display())),
            _ => self
                .notes
                .warnings
                .push(format!("{}: this run did not write it, so it is not counted", path.display())),
        }
    }

    fn finish(mut self, manifest: Option<Manifest>) -> Option<(Manifest, usize)> {
        let holds_skips_alone = self.of_skips.0 == self.records;
        if let Some(path) = self.of_skips.1.take().filter(|_| !holds_skips_alone) {
            self.unfinished(&path);
        }
        let mut manifest = manifest
            .or((self.records > 0).then(|| Manifest { ending: Ending::Passed, ..Manifest::default() }))?;
        if self.is_unfinished {
            manifest.ending = Ending::StoppedEarly;
        } else if self.reading.has_failures {
            manifest.ending = Ending::Failed;
        }
        match manifest.ending {
            Ending::Passed if self.records > 0 => self.reading.keep(holds_skips_alone),
            _ => self.reading.discard(),
        }
        Some((manifest, self.records))
    }
}
