//! What today's rules find in the base of a rule file.

use gnd_core::{Pool, TableId, Value};
use gnd_engine::{BoundRule, Finding, Status, renamed};
use gnd_facts::{ColumnId, PerFacts};
use gnd_rules::rule_file::{PlannedRule, ReadStep};

use super::loaded::Loaded;
use super::side::Side;
use super::snapshot::Snapshot;
use crate::matching::Keying;
use crate::suite::{Earlier, Judged};

pub(super) enum Base {
    /// The facts of a folder or a commit.
    Reread(Box<Side>),
    /// The keys that they gave.
    Stored(Snapshot),
}

impl Base {
    /// How many rows each of the facts had, where that is known.
    pub(super) fn rows(&self, loaded: &Loaded<'_>) -> PerFacts<Option<usize>> {
        match self {
            Self::Reread(base) => base.reads.keys().map(|facts| base.row_count(facts)).collect(),
            Self::Stored(snapshot) => snapshot.rows_of(loaded),
        }
    }

    /// One for each rule.
    pub(super) fn findings(
        &self,
        loaded: &Loaded<'_>,
        head: &Side,
        today: &[Judged],
        pool: &mut Pool,
    ) -> Vec<Earlier> {
        let rules = loaded.file.rules.iter();
        let base = match self {
            Self::Reread(base) => base,
            Self::Stored(snapshot) => {
                let stored = |rule| Earlier {
                    reach: snapshot.reach(rule),
                    ..Earlier::new(snapshot.finding(rule, head), snapshot.keying(rule))
                };
                return rules
                    .map(|rule| if rule.has_baseline { stored(rule) } else { Earlier::without_keys() })
                    .collect();
            }
        };
        loaded.job.progress.stage("judging the base");
        let has = |&(facts, column): &(TableId, ColumnId)| !base.reads[facts].absent.contains(&column);
        let gives_keys = |rule: &&PlannedRule| {
            rule.has_baseline
                && rule.test.is_none()
                && rule.usage.columns.iter().all(has)
                && ReadStep::before(&rule.pushdown).all(|step| base.has(step))
        };
        // What reads only unchanged facts has found the same today, unless a precondition kept it from looking.
        let as_today = |rule: &PlannedRule, today: &Judged| {
            let is_the_same = rule.pushdown.subqueries.is_empty()
                && rule.read_facts().all(|facts| base.unchanged.contains(&facts));
            let finding = &today.verdict.finding;
            (is_the_same && matches!(finding.status, Status::Held | Status::Broken)).then(|| finding.clone())
        };
        let known = Vec::from_iter(rules.clone().zip(today).map(|(rule, today)| as_today(rule, today)));
        let unknown = rules.clone().zip(&known).filter(|(rule, known)| gives_keys(rule) && known.is_none());
        let bound = Vec::from_iter(unknown.map(|(rule, _)| base.bind_for_keys(rule, pool)));
        let mut judged = bound.iter().zip(base.judge(loaded, &bound, pool));
        let earlier = |(rule, known): (&PlannedRule, Option<Finding>)| match known
            .filter(|_| gives_keys(&rule))
        {
            Some(finding) => renamed_for_the_head(finding, rule, &base.bind_for_keys(rule, pool), base, pool),
            None if let Some((bound, finding)) = gives_keys(&rule).then(|| judged.next()).flatten() => {
                renamed_for_the_head(finding, rule, bound, base, pool)
            }
            None => Earlier::without_keys(),
        };
        rules.zip(known).map(earlier).collect()
    }
}

/// The base is judged under its own names, and its keys then follow the files that moved.
fn renamed_for_the_head(
    mut finding: Finding,
    rule: &PlannedRule,
    bound: &BoundRule<'_>,
    base: &Side,
    pool: &Pool,
) -> Earlier {
    // What gnd cannot judge is no known violation, and need not stop a change that mends it.
    finding.parts.retain(|part| part.layout.refusal.is_none());
    if finding.parts.is_empty() && finding.status == Status::Broken {
        finding.status = Status::Held;
    }
    let names = &base.reads[rule.facts].renames;
    finding.parts.iter_mut().for_each(|part| part.rows = renamed(&part.rows, names));
    let is_about_loops = bound.rule.offences.iter().any(|offence| offence.layout.loop_ends.is_some());
    let chains = bound.chains(&base.world, pool);
    let edges = (is_about_loops || chains.is_some())
        .then(|| bound.rows(bound.rule.subjects, &base.world, pool))
        .flatten();
    let name = |value: Value| *names.get(&value).unwrap_or(&value);
    // A group that is named by a pattern keeps that name, and a sibling that a wildcard matches may have moved.
    let groups = |groups: Vec<Value>| groups.into_iter().flat_map(|group| [group, name(group)]).collect();
    let reach = chains.map(|chains| chains.reach(pool)).unwrap_or_default();
    let reach = reach.into_iter().map(|(edge, reached)| (edge.map(name), groups(reached))).collect();
    Earlier { finding, edges: edges.map(|edges| renamed(&edges, names)), reach, keying: Keying::Current }
}
