//! Checks the facts of a rule file, and compares them with a base.

use gnd_core::words::counted;
use gnd_core::{Issues, Pool};
use gnd_engine::{BoundRule, Finding, Precondition, Reason, Status};
use gnd_facts::{FactsOrigin, FactsSpec, Pushdown};
use gnd_imports::Scanner;
use gnd_report::{Baseline, Coverage, Judgement, Leniency, Report, Resolved, Threshold, Verdict};
use gnd_rules::rule_file::{PlannedRule, ReadStep};
use gnd_sources::store::Store;

use super::earlier::Base;
use super::loaded::Loaded;
use super::reader::{KnownBy, SideReader, Unchanged, Vantage};
use super::shrinkage::Shrinkage;
use super::side::Side;
use super::snapshot::Snapshot;
use super::sources::Sources;
use crate::base;
use crate::suite::{Earlier, Judged, Sides, Suite};

impl Suite for Loaded<'_> {
    type Head = Side;
    type Base = Base;

    fn read(&self, pool: &mut Pool, report: &mut Report) -> Option<Sides<Side, Base>> {
        let job = self.job;
        let scanner =
            Scanner::new(&self.folder, job.limits, job.baseline.is_some() && job.snapshot().is_none());
        let Some(given) = &job.baseline else {
            return Some((self.head(&scanner, &KnownBy::new(), &[], pool, report)?, None));
        };
        if let Some(path) = job.snapshot() {
            // A bad snapshot is refused before any table is read.
            let stored =
                Snapshot::read(path, &job.limits, pool).map_err(|it| it.with_path_prefix(base::PREFIX));
            let (mut snapshot, baseline) = report.issues.take(stored)?;
            let head =
                self.head(&scanner, &snapshot.columns_of(self), &snapshot.windows(self), pool, report)?;
            snapshot.migrate(self, &head);
            return Some((head, Some((Base::Stored(snapshot), baseline))));
        }
        let store = base::store(given, &self.folder);
        let mut sources = store.as_ref().map(|store| Sources::new(job, store, &scanner, true));
        // What is wrong with the base is said when it is read.
        let columns = |spec: &FactsSpec| {
            let sources = sources.as_mut().ok()?;
            let has_a_past = spec.database().is_none() && self.without_a_past(spec, sources.store).is_none();
            has_a_past.then(|| sources.digestible(spec).ok()?)?
        };
        let known_by = self.file.facts.iter().map(columns).collect();
        let is_read = |spec: &&FactsSpec| {
            self.file.steps.contains(&ReadStep::Facts(spec.id)) && !job.has_a_frame_for(spec)
        };
        let specs = Vec::from_iter(self.file.facts.iter().filter(is_read));
        let today = Store::Folder(self.folder.clone());
        let (head, unchanged) = std::thread::scope(|scope| {
            let comparing = scope
                .spawn(|| store.as_ref().map(|base| unchanged(&specs, &today, base)).unwrap_or_default());
            (self.head(&scanner, &known_by, &[], pool, report), comparing.join().unwrap_or_default())
        });
        let head = head?;
        let mut issues = Issues::default();
        let vantage = Vantage::Base { head: &head, unchanged: &unchanged };
        let base = issues.take(sources.map_err(Clone::clone)).and_then(|sources| {
            SideReader { loaded: self, sources, vantage, pool, issues: &mut issues }.read(&[])
        });
        report.issues.extend(issues.with_path_prefix(base::PREFIX));
        let baseline = Baseline::of_facts(given, base.as_ref()?.log.digest());
        Some((head, Some((Base::Reread(Box::new(base?)), baseline))))
    }

    fn judge_head(&self, head: &Side, base: Option<&Base>, pool: &mut Pool) -> Result<Vec<Judged>, Issues> {
        self.judge(head, &self.shrinkage(head, base), pool)
    }

    fn judge_base(&self, base: &Base, head: &Side, today: &[Judged], pool: &mut Pool) -> Vec<Earlier> {
        base.findings(self, head, today, pool)
    }

    fn finish(
        &self,
        head: Side,
        base: Option<Base>,
        judgement: &mut Judgement,
        issues: &mut Issues,
    ) -> Option<()> {
        let Judgement { verdicts, pool, .. } = judgement;
        issues.extend(self.shrinkage(&head, base.as_ref()).unreported(self, verdicts));
        if let Some(Base::Stored(snapshot)) = base {
            snapshot.set_aside_keys(self, &head, verdicts, pool);
            if let (Resolved::Prune, Some(path)) = (self.job.resolved, self.job.snapshot()) {
                issues.take(snapshot.prune(path, self, &head, verdicts, pool))?;
            }
        }
        for (rule, verdict) in self.file.rules.iter().zip(verdicts) {
            verdict.finding.parts.iter_mut().for_each(|part| head.restore_zones(rule, part, pool));
        }
        for (spec, read) in head.specs.iter().zip(head.reads).filter(|(spec, _)| head.is_read[spec.id]) {
            judgement
                .coverage
                .push(Coverage { details: read.details, ..Coverage::new(&spec.name, read.row_count) });
        }
        judgement.files = head.log.files;
        judgement.left_out = self.file.left_out.len();
        Some(())
    }
}

impl Loaded<'_> {
    /// Today's facts. `more` are plans to run beside those of the rules.
    pub(super) fn head(
        &self,
        scanner: &Scanner,
        in_base: &KnownBy,
        more: &[&Pushdown],
        pool: &mut Pool,
        report: &mut Report,
    ) -> Option<Side> {
        let store = Store::Folder(self.folder.clone());
        let sources = Sources::new(self.job, &store, scanner, false);
        let vantage = Vantage::Head { in_base };
        let head =
            SideReader { loaded: self, sources, vantage, pool, issues: &mut report.issues }.read(more)?;
        report.inputs.extend(head.log.digests.keys().map(|path| self.folder.join(path)));
        report.issues.take(head.refuse_open_cells(self))?;
        Some(head)
    }

    fn shrinkage(&self, head: &Side, base: Option<&Base>) -> Shrinkage {
        Shrinkage::new(&base.map(|base| base.rows(self)).unwrap_or_default(), head)
    }

    /// What each rule finds today.
    pub(super) fn judge(
        &self,
        head: &Side,
        shrinkage: &Shrinkage,
        pool: &mut Pool,
    ) -> Result<Vec<Judged>, Issues> {
        let rules = &self.file.rules;
        self.job.progress.stage(&format!("judging {}", counted(rules.len(), "rule", "rules")));
        let (mut bound, matches): (Vec<_>, Vec<_>) = rules.iter().map(|rule| head.bind(rule, pool)).unzip();
        for (rule, bound) in rules.iter().zip(&mut bound) {
            // Facts that no rule is `in` are guarded by the rules that refer to them.
            let is_guard = |facts| rule.facts == facts || rules.iter().all(|other| other.facts != facts);
            let excess =
                rule.read_facts().find_map(|facts| shrinkage.excess(facts).filter(|_| is_guard(facts)));
            bound
                .preconditions
                .extend(excess.map(|why| Precondition::unchecked(Reason::FactsShrank, why.into())));
        }
        let findings = head.judge(self, &bound, pool);
        head.refuse_undecided(rules.iter().zip(&findings), pool)?;
        let mut judged = Vec::new();
        for (((rule, bound), matches), finding) in rules.iter().zip(bound).zip(matches).zip(findings) {
            let mut verdict = Verdict {
                notes: matches.notes,
                layers: matches.layers,
                is_about_code: head.specs[rule.facts].code().is_some(),
                ..with_gap(rule, finding, head)
            };
            verdict.resolves_keys &= verdict.gap.is_none() && shrinkage.keeps_the_rows_of(rule);
            let of_the_test = || {
                head.tests
                    .get(&rule.name)?
                    .threshold
                    .clone()
                    .filter(|_| verdict.finding.status == Status::Broken)
            };
            verdict.threshold = share(rule, &bound, &verdict.finding, head, pool).or_else(of_the_test);
            let is_compared = self.job.baseline.is_some() && verdict.finding.status == Status::Broken;
            let chains = is_compared.then(|| bound.chains(&head.world, pool)).flatten();
            judged.push(Judged { verdict, chains });
        }
        Ok(judged)
    }
}

/// Asks git what has changed, which can be done while the head is read.
fn unchanged(specs: &[&FactsSpec], head: &Store, base: &Store) -> Unchanged {
    let mut unchanged = Unchanged::default();
    for spec in specs {
        match (&spec.origin, base) {
            (FactsOrigin::Code(_), Store::Git(revision)) => revision.prepare(),
            (FactsOrigin::Files, _) if spec.filter.is_none() => {
                unchanged.extend(base.unchanged(head, &spec.path).map(|it| (spec.id, it)))
            }
            _ => {}
        }
    }
    unchanged
}

/// What was not read may hold any subject, node or violation. Only a violation that was found is certain.
fn with_gap(rule: &PlannedRule, mut finding: Finding, head: &Side) -> Verdict {
    let gap = rule.read_facts().find_map(|facts| head.reads[facts].gap.clone());
    if let Some((reason, why)) = gap.clone().filter(|_| finding.status != Status::Broken) {
        finding = Finding::bare(Status::Unchecked { reason, why: Some(why) });
    }
    Verdict { gap: gap.map(|(_, why)| why), ..Verdict::new(rule.rule.clone(), finding, None) }
}

/// `None` unless the rule has a tolerance, and some subjects offend.
fn share(
    rule: &PlannedRule,
    bound: &BoundRule<'_>,
    finding: &Finding,
    head: &Side,
    pool: &Pool,
) -> Option<Threshold> {
    let tolerance = rule.tolerance.as_ref().filter(|_| finding.status == Status::Broken)?;
    let offending = rule
        .pushdown
        .offending
        .iter()
        .map(|&rows| bound.count(rows, &head.world, pool))
        .sum::<Option<usize>>()?;
    let (side, leniency) = match tolerance.allows(offending, finding.subjects) {
        true => ("within", Leniency::Pass),
        false => ("over", Leniency::None),
    };
    let subjects = finding.subjects.max(offending);
    let percent = 100.0 * offending as f64 / subjects.max(1) as f64;
    // Three digits, however small it is.
    let percent: f64 = format!("{percent:.2e}").parse().unwrap_or(percent);
    let subjects = counted(subjects, "subject", "subjects");
    Some(Threshold {
        said: format!("that is {offending} of {subjects} ({percent}%), {side} its tolerance of {tolerance}"),
        leniency,
    })
}
