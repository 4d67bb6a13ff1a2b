//! The one path that the rules of a model and of a rule file take: read both sides, judge each, and compare them.

use gnd_core::{Issues, Pool, Table};
use gnd_engine::{Crossings, Finding, Reach, Status, blame};
use gnd_report::{Baseline, InBase, Judgement, Report, Verdict};

use crate::matching::{Keying, Keys, put_standing_first};

/// Some planned rules, and where their facts are.
pub(crate) trait Suite {
    type Head;
    type Base;

    /// `None` if the report's issues say why nothing can be judged.
    fn read(&self, pool: &mut Pool, report: &mut Report) -> Option<Sides<Self::Head, Self::Base>>;

    /// One for each rule.
    fn judge_head(
        &self,
        head: &Self::Head,
        base: Option<&Self::Base>,
        pool: &mut Pool,
    ) -> Result<Vec<Judged>, Issues>;

    /// One for each rule.
    fn judge_base(
        &self,
        base: &Self::Base,
        head: &Self::Head,
        today: &[Judged],
        pool: &mut Pool,
    ) -> Vec<Earlier>;

    /// Adds all that a report holds beside the verdicts.
    fn finish(
        &self,
        head: Self::Head,
        base: Option<Self::Base>,
        judgement: &mut Judgement,
        issues: &mut Issues,
    ) -> Option<()>;
}

pub(crate) type Sides<H, B> = (H, Option<(B, Baseline)>);

/// What one rule found today.
pub(crate) struct Judged {
    pub(crate) verdict: Verdict,
    /// For a broken rule that follows chains, if there is a base.
    pub(crate) chains: Option<Crossings>,
}

/// What one rule found in the base.
pub(crate) struct Earlier {
    pub(crate) finding: Finding,
    /// For a rule against loops or chains, every edge that it judged.
    pub(crate) edges: Option<Table>,
    pub(crate) reach: Reach,
    pub(crate) keying: Keying,
}

impl Earlier {
    pub(crate) fn new(finding: Finding, keying: Keying) -> Self {
        Self { finding, edges: None, reach: Reach::default(), keying }
    }

    pub(crate) fn without_keys() -> Self {
        Self::new(Finding::bare(Status::Held), Keying::Current)
    }
}

/// `pool` holds the texts that the rules name.
pub(crate) fn check(suite: &impl Suite, mut pool: Pool, report: &mut Report) -> Option<Box<Judgement>> {
    let (head, base) = suite.read(&mut pool, report)?;
    let (base, baseline) = base.unzip();
    let judged = report.issues.take(suite.judge_head(&head, base.as_ref(), &mut pool))?;
    let mut earlier =
        base.as_ref().map(|base| suite.judge_base(base, &head, &judged, &mut pool)).into_iter().flatten();
    let verdicts = judged.into_iter().map(|judged| compared(judged, earlier.next(), &mut pool)).collect();
    let mut judgement = Box::new(Judgement { verdicts, baseline, pool, ..Judgement::default() });
    suite.finish(head, base, &mut judgement, &mut report.issues)?;
    Some(judgement)
}

fn compared(Judged { mut verdict, chains }: Judged, earlier: Option<Earlier>, pool: &mut Pool) -> Verdict {
    let Some(Earlier { finding: in_base, edges, reach, keying }) = earlier else { return verdict };
    let mut comparison = Keys::new(&verdict.finding, &in_base, keying, pool).compared(pool);
    put_standing_first(&mut verdict.finding, &mut comparison);
    if let Some(chains) = &chains {
        comparison.compare_reach(&verdict.finding, &chains.reach(pool), &reach);
    }
    if let Some(((part, marks), edges)) = verdict.finding.edges().zip(comparison.rows.first()).zip(edges) {
        verdict.blame = match &chains {
            Some(chains) => chains.blame(part, marks, &edges, &reach, pool),
            None => blame(part, marks, &edges),
        };
    }
    Verdict { in_base: Some(InBase { finding: in_base, comparison }), ..verdict }
}
