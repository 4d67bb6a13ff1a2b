//! Judges the evidence against the fleet that was declared.

use gnd_core::words::{counted, listed};

use super::evidence::{Evidence, Skip};
use super::fleet::Fleet;
use super::gather::{Gathered, Run};
use crate::manifest::Ending;
use crate::record::Scope;

/// The backends, or the boxes.
pub(super) struct Dimension<'a> {
    pub(super) scope: Scope,
    /// What one and several of them are called.
    pub(super) names: [&'static str; 2],
    pub(super) declared: &'a [String],
    /// Those without a run that passed.
    pub(super) missing: Vec<&'a str>,
    /// Where the skips of each claim that it finds start, in the order of their words.
    findings: Vec<u32>,
}

pub(super) struct Finding<'a> {
    pub(super) executable: &'a str,
    pub(super) label: &'a str,
    /// The names of the runs.
    pub(super) skipped_in: Vec<String>,
}

pub(super) struct Survey<'a> {
    pub(super) runs: Vec<Run>,
    pub(super) warnings: Vec<String>,
    pub(super) dimensions: [Dimension<'a>; 2],
    /// How many claims one run skipped and another evaluated.
    pub(super) covered: usize,
    /// How many were only ever skipped as `outside-sweep`.
    pub(super) outside: usize,
    pub(super) never_evaluated: usize,
    evidence: Evidence,
    requires_all: bool,
}

impl Run {
    pub(super) fn name(&self) -> String {
        self.machine.as_ref().map_or(self.backend.clone(), |machine| format!("{}@{machine}", self.backend))
    }

    pub(super) fn is_evidence(&self) -> bool {
        self.ending == Ending::Passed && self.records > 0
    }
}

impl Dimension<'_> {
    pub(super) fn is_complete(&self) -> bool {
        self.missing.is_empty() && !self.declared.is_empty()
    }

    pub(super) fn count(&self) -> usize {
        self.findings.len()
    }

    /// Why its findings are only potential, if they are.
    pub(super) fn shortfall(&self) -> Option<String> {
        match self.missing[..] {
            _ if self.declared.is_empty() => {
                Some(format!("no {0} are declared; name them with --{0}", self.names[1]))
            }
            [] => None,
            [one] => Some(format!("the {} {one} is missing", self.names[0])),
            _ => Some(format!("the {} {} are missing", self.names[1], listed(&self.missing, "and"))),
        }
    }
}

impl<'a> Survey<'a> {
    pub(super) fn new(
        fleet: &'a Fleet,
        Gathered { runs, mut evidence, warnings }: Gathered,
        requires_all: bool,
    ) -> Self {
        let covered = evidence.settle();
        let claims = || {
            let claims = evidence.skips.chunk_by(|one, other| one.claim == other.claim);
            claims.scan(0, |next, skips| Some((std::mem::replace(next, *next + skips.len() as u32), skips)))
        };
        let dimension = |scope, names, declared: &'a [String], of_run: fn(&Run) -> Option<&String>| {
            let has_run = |name| runs.iter().any(|run| run.is_evidence() && of_run(run) == Some(name));
            let missing = declared.iter().filter(|name| !has_run(name)).map(String::as_str).collect();
            let found = claims().filter(|(_, skips)| skips.iter().any(|skip| skip.scope == scope));
            let mut findings: Vec<u32> = found.map(|(start, _)| start).collect();
            findings.sort_unstable_by_key(|&start| evidence.words(evidence.skips[start as usize].claim));
            Dimension { scope, names, declared, missing, findings }
        };
        let dimensions = [
            dimension(Scope::Backend, ["backend", "backends"], &fleet.backends, |run| Some(&run.backend)),
            dimension(Scope::Environment, ["box", "boxes"], &fleet.boxes, |run| run.machine.as_ref()),
        ];
        let outside = claims().filter(|(_, skips)| skips[0].scope == Scope::OutsideSweep).count();
        let never_evaluated = claims().count() - outside;
        Self { runs, warnings, dimensions, covered, outside, never_evaluated, evidence, requires_all }
    }

    pub(super) fn evaluated(&self) -> usize {
        self.evidence.evaluated.len()
    }

    pub(super) fn findings(&self, dimension: &Dimension<'_>) -> impl Iterator<Item = Finding<'_>> {
        dimension.findings.iter().map(|&start| {
            let rest = &self.evidence.skips[start as usize..];
            let skips = rest.iter().take_while(|skip| skip.claim == rest[0].claim);
            let mut skipped_in: Vec<String> =
                skips.map(|skip: &Skip| self.runs[skip.run as usize].name()).collect();
            skipped_in.sort();
            skipped_in.dedup();
            let [executable, label] = self.evidence.words(rest[0].claim);
            Finding { executable, label, skipped_in }
        })
    }

    /// How many findings are certain, and how many potential.
    pub(super) fn counts(&self) -> [usize; 2] {
        [true, false].map(|is_sure| {
            self.dimensions.iter().filter(|it| it.is_complete() == is_sure).map(Dimension::count).sum()
        })
    }

    /// The exit code, and the reason for it.
    pub(super) fn conclusion(&self) -> (u8, String) {
        let [certain, potential] = self.counts();
        let missing: Vec<String> = self
            .dimensions
            .iter()
            .filter(|it| !it.missing.is_empty())
            .filter_map(Dimension::shortfall)
            .collect();
        let found = match (certain, potential) {
            (0, 0) => "no findings".into(),
            (0, _) => counted(potential, "potential finding", "potential findings"),
            (_, 0) => counted(certain, "finding", "findings"),
            _ => format!("{} and {potential} potential", counted(certain, "finding", "findings")),
        };
        let words = [found].into_iter().chain(missing.iter().cloned()).collect::<Vec<_>>().join("; ");
        match () {
            () if certain > 0 => (1, words),
            () if self.requires_all && !missing.is_empty() => (4, words),
            () if !self.evidence.has_claims() => (2, "the runs hold no claim".into()),
            () => (0, words),
        }
    }
}
