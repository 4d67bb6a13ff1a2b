//! The report as a flat list of findings with places, for the formats that know nothing else.

use std::fmt::Write;

use foldhash::HashMap;
use gnd_core::words::{printable, shortened};
use gnd_core::{Issue, Scalar, sha256_hex};
use gnd_engine::{Novelty, Status};

use crate::report::Grade;
use crate::rows::Row;
use crate::{Body, Judgement, Report, RunOutcome, Verdict, issues, message};

const MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gravity {
    /// On its own, it would make the exit code other than 0.
    Error,
    Warning,
    /// A violation that the base had too, or that is tolerated.
    Standing,
}

pub(crate) struct Remark<'a> {
    /// The name of a rule, or the code of an issue.
    pub(crate) name: &'a str,
    pub(crate) verdict: Option<&'a Verdict>,
    /// A verdict, or `error` or `warning` for an issue.
    pub(crate) grade: &'static str,
    pub(crate) level: Gravity,
    pub(crate) novelty: Option<Novelty>,
    /// What has no place of its own stands at its rule.
    pub(crate) file: &'a str,
    pub(crate) line: u32,
    /// One printable line.
    pub(crate) message: String,
    /// Tells it from the others of its name, and holds no place.
    identity: RemarkKey<'a>,
}

enum RemarkKey<'a> {
    Row(Row<'a>, &'a Judgement),
    Words(String),
}

fn tidied(text: &str) -> String {
    printable(&shortened(text, MESSAGE_CHARS)).into_owned()
}

impl Report {
    /// `None` for a rule that passed, and was not left unchecked in the base.
    pub(crate) fn level(&self, verdict: &Verdict) -> Option<Gravity> {
        let error_if = |blocks| Some(if blocks { Gravity::Error } else { Gravity::Warning });
        match verdict.grade() {
            _ if verdict.is_indeterminate() => Some(Gravity::Error),
            Grade::Vacuous => error_if(!self.request.allow_vacuous),
            _ if verdict.is_undecided() => Some(Gravity::Warning),
            Grade::Pass => None,
            _ if verdict.novelty() == Some(Novelty::Standing) => Some(Gravity::Standing),
            _ => error_if(verdict.must_hold()),
        }
    }

    /// The verdicts with the gravest first, and the passes last. Among equals, new violations come first.
    pub(crate) fn by_urgency<'a>(&self, judgement: &'a Judgement) -> Vec<(usize, &'a Verdict)> {
        let mut verdicts: Vec<_> = judgement.all().enumerate().collect();
        verdicts.sort_by_key(|(_, verdict)| {
            let level = self.level(verdict).map_or(u8::MAX, |level| level as u8);
            (level, verdict.violations().fresh == 0, verdict.grade() == Grade::Vacuous)
        });
        verdicts
    }

    fn entry<'a>(&'a self, name: &'a str, level: Gravity, message: &str) -> Remark<'a> {
        Remark {
            name,
            verdict: None,
            grade: if level == Gravity::Error { "error" } else { "warning" },
            level,
            novelty: None,
            file: &self.request.model,
            line: 1,
            message: tidied(message),
            identity: RemarkKey::Words(message.into()),
        }
    }

    fn of_issue<'a>(&'a self, issue: &'a Issue, level: Gravity) -> Remark<'a> {
        // A commit, or a file that is not there, is no place to point at.
        if !self.rooted_paths.contains_key(&issue.file) {
            return self.entry(issue.code.name(), level, &issues::one_line(issue));
        }
        let line = issue.excerpt.as_ref().map(|excerpt| excerpt.line as u32).or(issue.line).unwrap_or(1);
        let message = issues::cause_and_fix(issue);
        Remark { file: &issue.file, line, ..self.entry(issue.code.name(), level, &message) }
    }

    /// What is wrong with the inputs, or with the run as a whole.
    pub(crate) fn troubles(&self) -> Vec<Remark<'_>> {
        let issues = [(&self.issues.errors, Gravity::Error), (&self.issues.warnings, Gravity::Warning)];
        let issues =
            issues.into_iter().flat_map(|(issues, level)| issues.iter().map(move |issue| (issue, level)));
        let mut entries: Vec<_> = issues.map(|(issue, level)| self.of_issue(issue, level)).collect();
        let unshown = self.issues.error_total - self.issues.errors.len();
        let of_the_run = match &self.body {
            Body::Fault(cause) => Some((Gravity::Error, format!("{} itself failed: {cause}", self.tool()))),
            Body::Refused | Body::Judged(_) if unshown > 0 => {
                Some((Gravity::Error, format!("errors not shown: {unshown} more")))
            }
            Body::Judged(judgement) if judgement.all().next().is_none() => Some((
                if self.outcome() == RunOutcome::Accepted { Gravity::Warning } else { Gravity::Error },
                "the model has no rules, so nothing was checked".into(),
            )),
            _ if let stale @ 1.. = self.failing_stale_keys() => {
                let message = format!("{}; drop them with --prune", message::stale_snapshot(stale));
                Some((Gravity::Error, message))
            }
            _ => None,
        };
        entries.extend(of_the_run.map(|(level, message)| self.entry(self.tool(), level, &message)));
        entries
    }

    fn of_rule<'a>(&'a self, verdict: &'a Verdict, blocks: bool, message: &str) -> Remark<'a> {
        let grade = verdict.grade().word();
        let level = if blocks { Gravity::Error } else { Gravity::Warning };
        let (file, line) = self.place_of(&verdict.rule);
        let plain = self.entry(verdict.rule.name(), level, message);
        Remark {
            verdict: Some(verdict),
            grade,
            file,
            line,
            identity: RemarkKey::Words(grade.into()),
            ..plain
        }
    }

    fn violation<'a>(&'a self, verdict: &'a Verdict, novelty: Option<Novelty>, message: &str) -> Remark<'a> {
        let entry = self.of_rule(verdict, verdict.must_hold(), message);
        let level = if novelty == Some(Novelty::Standing) { Gravity::Standing } else { entry.level };
        Remark { novelty, level, ..entry }
    }

    /// What there is to say of a rule as a whole: that it was not judged, or is broken by no row in particular.
    pub(crate) fn rule_entries<'a>(&'a self, verdict: &'a Verdict, judgement: &Judgement) -> Vec<Remark<'a>> {
        let message = || message::message(verdict, &judgement.pool);
        let in_head = match verdict.finding.status {
            Status::Vacuous { .. } => Some(self.of_rule(verdict, !self.request.allow_vacuous, &message())),
            Status::Unchecked { .. } => Some(self.of_rule(verdict, verdict.is_indeterminate(), &message())),
            Status::Broken if verdict.is_tolerated() => {
                let remark = self.of_rule(verdict, false, &message::headline(verdict, &judgement.pool));
                Some(Remark { level: Gravity::Standing, ..remark })
            }
            Status::Broken if verdict.finding.listed().next().is_none() => {
                Some(self.violation(verdict, verdict.novelty(), &message()))
            }
            _ => None,
        };
        let besides = message::undecided_besides(verdict).map(|message| {
            let message = format!("{}; {message}", verdict.rule.statement);
            let whole = self.of_rule(verdict, verdict.is_indeterminate(), &message);
            Remark { grade: Grade::Unchecked.word(), identity: RemarkKey::Words("base".into()), ..whole }
        });
        in_head.into_iter().chain(besides).collect()
    }

    /// The [troubles](Self::troubles), and the [entries of each rule](Self::rule_entries).
    pub(crate) fn entries_without_rows(&self) -> Vec<Remark<'_>> {
        let mut entries = self.troubles();
        if let Some(judgement) = self.judgement() {
            entries.extend(judgement.all().flat_map(|verdict| self.rule_entries(verdict, judgement)));
        }
        entries
    }

    pub(crate) fn row_entry<'a>(
        &'a self,
        verdict: &'a Verdict,
        judgement: &'a Judgement,
        row: Row<'a>,
    ) -> Remark<'a> {
        // The values come first, since a narrow column shows only the start.
        let entry =
            self.violation(verdict, row.novelty, &format!("{}: {}", row.sentence(), verdict.rule.statement));
        let (file, line) = row.place().unwrap_or((entry.file, entry.line));
        Remark { file, line, identity: RemarkKey::Row(row, judgement), ..entry }
    }
}

impl Remark<'_> {
    pub(crate) fn remedy(&self) -> Option<String> {
        self.verdict?.rule.remedy.as_deref().map(|remedy| tidied(remedy.trim_end()))
    }
}

/// Names each entry by its rule and its key, so that the name survives moved lines and renamed files.
#[derive(Default)]
pub(crate) struct Fingerprints(HashMap<String, usize>);

impl Fingerprints {
    pub(crate) fn next(&mut self, entry: &Remark<'_>) -> String {
        let mut key = format!("{}:{}", entry.name.len(), entry.name);
        match &entry.identity {
            RemarkKey::Words(words) => _ = write!(key, " {words}"),
            RemarkKey::Row(row, judgement) => {
                let (width, names) = row.part.layout.shape.identity();
                names.iter().for_each(|name| _ = write!(key, " {}:{name}", name.len()));
                for column in 0..width {
                    _ = match judgement.pool.scalar(row.value(column)) {
                        Scalar::Text(text) => write!(key, " {}:{text}", text.len()),
                        other => write!(key, " {other}"),
                    };
                }
            }
        }
        // Redacted rows, and the copies of a fact, look alike.
        let mut digest = sha256_hex(key.as_bytes());
        digest.truncate(32);
        let copies = self.0.entry(digest.clone()).or_default();
        *copies += 1;
        format!("{digest}:{copies}")
    }
}
