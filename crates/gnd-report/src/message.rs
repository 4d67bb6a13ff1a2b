//! Puts verdicts and their rows into words.

use gnd_core::words::counted;
use gnd_core::{Pool, Value};
use gnd_engine::{Finding, Loops, Offenders, Reason, RowShape, Status};

use crate::Verdict;

/// How many rows a one-line message quotes.
const QUOTED_ROWS: usize = 3;
/// How many nodes of a loop are named.
const NAMED_NODES: usize = 8;

/// The rule and what became of it, without rows.
pub(crate) fn headline(verdict: &Verdict) -> String {
    let (statement, finding) = (&verdict.rule.statement, &verdict.finding);
    match &finding.status {
        Status::Held => {
            format!("{statement}; this holds for {}", counted(finding.subjects, "subject", "subjects"))
        }
        Status::HeldWithoutSubjects { why } => format!("{statement}; this holds without subjects: {why}"),
        Status::Vacuous { why } => format!("{statement}; nothing to judge: {why}"),
        Status::Unchecked { .. } => format!("{statement}; not decided: {}", why_unchecked(finding)),
        Status::Broken => {
            format!(
                "{statement}, but {}",
                finding.parts.iter().map(summary).collect::<Vec<_>>().join(", and ")
            )
        }
    }
}

/// The headline, with the first few rows.
pub(crate) fn message(verdict: &Verdict, pool: &Pool) -> String {
    let parts = || shown_parts(&verdict.finding);
    let rows = parts().flat_map(|part| (0..part.rows.len()).map(move |at| row(part, at, pool)));
    let quoted: Vec<String> = rows.take(QUOTED_ROWS).collect();
    match parts().map(|part| part.rows.len()).sum::<usize>() - quoted.len() {
        _ if quoted.is_empty() => headline(verdict),
        0 => format!("{}: {}", headline(verdict), quoted.join("; ")),
        more => format!("{}: {}; and {more} more", headline(verdict), quoted.join("; ")),
    }
}

/// The parts whose rows say more than the headline does.
pub(crate) fn shown_parts(finding: &Finding) -> impl Iterator<Item = &Offenders> {
    finding
        .parts
        .iter()
        .filter(|part| finding.status != Status::Broken || !matches!(part.layout.shape, RowShape::Unlisted))
}

pub(crate) fn row(part: &Offenders, row: usize, pool: &Pool) -> String {
    part.layout.phrase.fill(|column| pool.scalar(part.rows.cell(row, column)))
}

fn summary(part: &Offenders) -> String {
    let [one, many] = part.layout.summary;
    match (&part.loops, &part.layout.shape) {
        (Some(loops), _) => format!("{} {}", loop_groups(loops), counted(part.rows.len(), one, many)),
        (None, RowShape::Unlisted) => part.layout.phrase.fill(|_| ""),
        (None, _) => counted(part.rows.len(), one, many),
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
    let mut names: Vec<String> =
        nodes.iter().take(NAMED_NODES).map(|&node| pool.scalar(node).to_string()).collect();
    if nodes.len() > NAMED_NODES {
        names.push(format!("… ({} edges in all)", nodes.len() - 1));
    }
    names.join(" -> ")
}

pub(crate) fn why_unchecked(finding: &Finding) -> String {
    let Status::Unchecked { reason, why } = &finding.status else { return String::new() };
    let why = why.as_deref().unwrap_or_else(|| meaning(*reason));
    match finding.parts.first() {
        Some(part) => format!("{why}, in {} ({})", counted(part.rows.len(), "case", "cases"), reason.code()),
        None => format!("{why} ({})", reason.code()),
    }
}

pub(crate) fn meaning(reason: Reason) -> &'static str {
    match reason {
        Reason::AnchorSidecarAbsent => "the rule is about a source document, which is not read",
        Reason::BoundTypeMismatch => "a value cannot be ordered against the ends of the range",
        Reason::DisjunctionUndecidable => "no alternative is true, and one cannot be decided",
        Reason::ExistsCoverageMissing => "a fact type under `exists` is not in `covers`",
        Reason::JoinDisconnected => "the fact types have nothing to be joined on",
        Reason::JoinWorkLimit => "a join outgrew its budget, which --max-join-rows raises",
        Reason::LiteralTypeAmbiguous => "a literal is not known to be of the type that it is compared with",
        Reason::NegateCoverageMissing => "a fact type under `negate` is not in `covers`",
        Reason::NoReferenceClock => "the rule reads the clock, and a check has none",
        Reason::OpaqueValue => "the rule reads an opaque value",
        Reason::SubtypeDerivationOnly => "the population cannot show who is of a subtype",
        Reason::TextualNotMechanical => "the rule is prose",
        Reason::ValuesNotComparable => "two values have no order",
        Reason::XorDisjunctiveUndefined => "only the exclusion of sequences with several roles can be judged",
        Reason::CoordinateRange => "a latitude or longitude is out of range",
        Reason::DivisionByZero => "`div` divides by zero",
        Reason::FloatOverflow => "a number is too large for a float",
        Reason::ModuloZero => "`mod` divides by zero",
        Reason::NegativeSquareRoot => "`sqrt` is given a negative number",
        Reason::ValueTooWide => "an exact result has too many digits",
    }
}
