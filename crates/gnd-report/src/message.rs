//! Puts verdicts and their rows into words.

use gnd_core::words::{counted, listed};
use gnd_core::{Phrase, Pool, Value};
use gnd_engine::{Finding, Loops, Offenders, Reason, RowShape, Status};

use crate::{Verdict, explain};

/// How many rows a one-line message quotes.
const QUOTED_ROWS: usize = 3;
/// How many nodes of a loop are named.
const NAMED_NODES: usize = 8;

/// The rule and what became of it, without rows.
pub(crate) fn headline(verdict: &Verdict, pool: &Pool) -> String {
    let (statement, finding) = (&verdict.rule.statement, &verdict.finding);
    match &finding.status {
        Status::Held => {
            format!("{statement}; this holds for {}", counted(finding.subjects, "subject", "subjects"))
        }
        Status::HeldWithoutSubjects { why } => format!("{statement}; this holds without subjects: {why}"),
        Status::Vacuous { why } => format!("{statement}; nothing to judge: {why}"),
        Status::Unchecked { .. } => format!("{statement}; not decided: {}", why_unchecked(finding)),
        Status::Broken => {
            let is_counted =
                |part: &Offenders| part.loops.is_none() && part.layout.shape != RowShape::Unlisted;
            let alike = finding.parts.chunk_by(|one, other| {
                one.layout.summary == other.layout.summary && is_counted(one) && is_counted(other)
            });
            let before = finding.listed().next().is_none().then(|| worsening(verdict, (0, 0), pool));
            let found =
                alike.map(|parts| summary(&parts[0], parts.iter().map(|it| it.rows.len()).sum(), pool));
            let earlier = before.flatten().map(|before| format!("; {before}")).unwrap_or_default();
            let share = verdict.threshold.as_ref().map(|it| format!("; {}", it.said)).unwrap_or_default();
            format!("{statement}, but {}{earlier}{share}", found.collect::<Vec<_>>().join(", and "))
        }
    }
}

/// The headline, with the first few rows.
pub(crate) fn message(verdict: &Verdict, pool: &Pool) -> String {
    let parts = || shown_parts(&verdict.finding);
    let rows = parts().flat_map(|part| (0..part.rows.len()).map(move |at| row(part, at, pool)));
    let quoted: Vec<String> = rows.take(QUOTED_ROWS).collect();
    match parts().map(|part| part.rows.len()).sum::<usize>() - quoted.len() {
        _ if quoted.is_empty() => headline(verdict, pool),
        0 => format!("{}: {}", headline(verdict, pool), quoted.join("; ")),
        more => format!("{}: {}; and {more} more", headline(verdict, pool), quoted.join("; ")),
    }
}

/// The parts whose rows say more than the headline does.
pub(crate) fn shown_parts(finding: &Finding) -> impl Iterator<Item = &Offenders> {
    finding
        .parts
        .iter()
        .filter(|part| finding.status != Status::Broken || !matches!(part.layout.shape, RowShape::Unlisted))
}

/// No rule lists an opaque value, so one in a row was put there by redaction.
pub(crate) fn shown(value: Value, pool: &Pool) -> String {
    if value == Value::OPAQUE { "(redacted)".into() } else { pool.scalar(value).to_string() }
}

pub(crate) fn filled(phrase: &Phrase, part: &Offenders, row: usize, pool: &Pool) -> String {
    phrase.fill_row(
        |column| part.rows.cell(row, column),
        |value, is_verbatim| match is_verbatim {
            true => pool.spelling(value).into(),
            false => shown(value, pool),
        },
    )
}

fn row(part: &Offenders, row: usize, pool: &Pool) -> String {
    match [&part.layout.phrase, &part.layout.aside].map(|phrase| filled(phrase, part, row, pool)) {
        [words, aside] if aside.is_empty() => words,
        [words, aside] => format!("{words}, {aside}"),
    }
}

/// What else helps to mend a broken rule, each with its label.
pub(crate) fn notes(verdict: &Verdict, pool: &Pool) -> Vec<(&'static str, String)> {
    let notes = verdict.notes.iter().filter(|_| verdict.is_broken()).map(|note| ("note", note.clone()));
    // Under a baseline this loop may be an old one, and so not the one to look at.
    let parts = verdict.finding.parts.iter().filter(|_| verdict.in_base.is_none());
    let loops = parts.filter_map(|part| part.loops.as_ref());
    notes.chain(loops.map(|loops| ("one loop", cycle(&loops.cycle, pool)))).collect()
}

pub(crate) fn stale_snapshot(keys: usize) -> String {
    let keys = counted(keys, "resolved key, whose fault", "resolved keys, whose faults");
    format!("the snapshot holds {keys} could return as standing")
}

/// Why a group that the base had too is new, if it is. `at` is the position of its part and its row.
pub(crate) fn worsening(verdict: &Verdict, at: (usize, usize), pool: &Pool) -> Option<String> {
    let before = verdict.comparison()?.worse.get(&at)?;
    let labels = &verdict.finding.parts[at.0].layout.aggregates.labels;
    let aggregates =
        labels.iter().zip(before).map(|(label, it)| format!("{label}={}", shown(it.shown, pool)));
    Some(format!("in the base, {}", aggregates.collect::<Vec<_>>().join(", ")))
}

/// Why a rule is undecided for a reason that its verdict does not give.
pub(crate) fn undecided_besides(verdict: &Verdict) -> Option<String> {
    let in_base = verdict.unchecked_in_base();
    in_base.map(|finding| format!("it is unchecked in the base: {}", why_unchecked(finding))).or(gap(verdict))
}

pub(crate) fn gap(verdict: &Verdict) -> Option<String> {
    verdict.gap.as_ref().filter(|_| verdict.is_broken()).map(|why| format!("more may break it, since {why}"))
}

/// Why the first edge of a chain is new although the base had it too, if it is.
pub(crate) fn further_reach(verdict: &Verdict, row: usize, pool: &Pool) -> Option<String> {
    let groups = verdict.comparison()?.further.get(&row)?;
    Some(format!("it now reaches {} too", listed(groups.iter().map(|&group| shown(group, pool)), "and")))
}

pub(crate) fn summary(part: &Offenders, rows: usize, pool: &Pool) -> String {
    let [one, many] = part.layout.summary;
    match (&part.loops, &part.layout.shape) {
        (Some(loops), _) => format!("{} {}", loop_groups(loops), counted(rows, one, many)),
        (None, RowShape::Unlisted) => row(part, 0, pool),
        (None, _) => counted(rows, one, many),
    }
}

/// Scripts read this wording.
fn loop_groups(loops: &Loops) -> String {
    let sizes = loops.group_sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    match loops.group_sizes.len() {
        1 => format!("1 strongly connected group (size {sizes}) holds"),
        groups => format!("{groups} strongly connected groups (sizes {sizes}) hold"),
    }
}

pub(crate) fn cycle(nodes: &[Value], pool: &Pool) -> String {
    let mut names: Vec<String> = nodes.iter().take(NAMED_NODES).map(|&node| shown(node, pool)).collect();
    if nodes.len() > NAMED_NODES {
        names.push(format!("… ({} edges in all)", nodes.len() - 1));
    }
    names.join(" -> ")
}

pub(crate) fn why_unchecked(finding: &Finding) -> String {
    let Status::Unchecked { reason, why } = &finding.status else { return String::new() };
    let why = why.as_deref().map(Into::into).or_else(|| explain::meaning(reason.code())).unwrap_or_default();
    match finding.parts.first() {
        Some(part) => format!("{why}, in {} ({})", counted(part.rows.len(), "case", "cases"), reason.code()),
        None if *reason == Reason::TooFewSubjects => {
            format!("{why}: it has {} ({})", finding.subjects, reason.code())
        }
        None => format!("{why} ({})", reason.code()),
    }
}

/// The pieces of `text`, each with whether it stands in backticks. If those do not pair up, they are just text.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let are_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    text.split(move |c| are_paired && c == '`').zip([false, true].into_iter().cycle())
}
