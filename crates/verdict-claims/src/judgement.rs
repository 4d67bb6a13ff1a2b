//! Whether a claim holds. Nothing here prints or records.

use std::any::Any;
use std::fmt::{Debug, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::diff::diff;
use crate::shown::debugged;

pub(crate) type Judgement = Result<(), Objection>;

/// Why a claim does not hold.
#[derive(Default)]
pub(crate) struct Objection {
    /// Whether the claim could not be tried at all, as on an empty population. Otherwise it was refuted.
    pub(crate) is_a_refusal: bool,
    /// What a bare `false` cannot say.
    pub(crate) reason: Option<String>,
    pub(crate) first_offender: Option<usize>,
    /// Whole lines for stderr.
    pub(crate) values: String,
    /// A panic that came after the refutation. It goes on once that is recorded.
    pub(crate) panic: Option<Box<dyn Any + Send>>,
}

pub(crate) fn refused(reason: impl Into<String>) -> Objection {
    Objection { is_a_refusal: true, reason: Some(reason.into()), ..Objection::default() }
}

fn refuted(reason: String) -> Objection {
    Objection { reason: Some(reason), ..Objection::default() }
}

fn value_line(name: &str, shown: Option<String>) -> String {
    shown.map(|value| format!("  {name} {value}\n")).unwrap_or_default()
}

/// How many elements a claim needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Floor {
    Usual,
    AtLeast(usize),
    MayBeEmpty,
    GivenTwice,
}

impl Floor {
    pub(crate) fn then(self, next: Self) -> Self {
        if self == Self::Usual { next } else { Self::GivenTwice }
    }

    /// `least` is the smallest population that the claim says anything about.
    fn elements(self, least: usize) -> Result<usize, Objection> {
        match self {
            Self::Usual => Ok(least),
            Self::AtLeast(0) => Err(refused("min(0) is refused: say may_be_empty()")),
            Self::AtLeast(floor) => Ok(floor.max(least)),
            Self::MayBeEmpty => Ok(0),
            Self::GivenTwice => Err(refused("a claim takes one min() or one may_be_empty()")),
        }
    }
}

fn reaches(found: usize, floor: usize) -> Judgement {
    match found {
        _ if found >= floor => Ok(()),
        0 => Err(refused("empty")),
        _ => Err(refused(format!("only {found} of {floor}"))),
    }
}

/// `may_be_empty` tells the reader, and the lint, that `holds` is meant to be true of nothing too.
pub(crate) fn boolean(floor: Floor, holds: bool) -> Judgement {
    if !matches!(floor, Floor::Usual | Floor::MayBeEmpty) {
        return Err(refused("min() needs a claim about a collection"));
    }
    if holds { Ok(()) } else { Err(Objection::default()) }
}

pub(crate) fn equal(floor: Floor, is_equal: bool, got: &dyn Debug, want: &dyn Debug) -> Judgement {
    boolean(floor, true)?;
    if is_equal { Ok(()) } else { Err(Objection { values: diff(got, want), ..Objection::default() }) }
}

pub(crate) fn unequal(floor: Floor, is_unequal: bool, one: &dyn Debug, other: &dyn Debug) -> Judgement {
    boolean(floor, true)?;
    if is_unequal {
        return Ok(());
    }
    let [one, other] = [one, other].map(debugged);
    let values =
        if one == other { format!("  both are {one}\n") } else { format!("  {one} equals {other}\n") };
    Err(Objection { values, ..Objection::default() })
}

/// `holds` sees nothing unless the floor is met, and then it sees every element.
#[inline]
pub(crate) fn all<T>(
    floor: Floor,
    population: impl IntoIterator<Item = T>,
    mut holds: impl FnMut(&T) -> bool,
    show: impl FnOnce(&T) -> Option<String>,
) -> Judgement {
    let floor = floor.elements(1)?;
    let mut rest = population.into_iter();
    let mut head = Vec::from_iter(rest.by_ref().take(floor)).into_iter();
    reaches(head.len(), floor)?;
    let in_head = first_offender(&mut head, &mut holds);
    let found = in_head.or_else(|| first_offender(&mut rest, &mut holds).map(|(at, it)| (floor + at, it)));
    let Some((index, offender)) = found else { return Ok(()) };
    Err(offended_at(index, value_line("offender:", show(&offender)), head.chain(rest), holds))
}

/// The predicate still sees the `rest`, and may panic there. That must not swallow the refutation.
#[cold]
fn offended_at<T>(
    index: usize,
    values: String,
    rest: impl Iterator<Item = T>,
    mut holds: impl FnMut(&T) -> bool,
) -> Objection {
    let panic = catch_unwind(AssertUnwindSafe(|| rest.for_each(|element| _ = holds(&element)))).err();
    Objection { first_offender: Some(index), values, panic, ..Objection::default() }
}

/// `Iterator::find` with a position, in blocks that the compiler unrolls without testing for the end each time.
#[inline]
fn first_offender<T>(
    elements: &mut impl Iterator<Item = T>,
    holds: &mut impl FnMut(&T) -> bool,
) -> Option<(usize, T)> {
    const BLOCK: usize = 32;
    let mut passed = 0;
    while elements.size_hint().0 >= BLOCK {
        for offset in 0..BLOCK {
            let element = elements.next()?;
            if !holds(&element) {
                return Some((passed + offset, element));
            }
        }
        passed += BLOCK;
    }
    (passed..).zip(elements).find(|(_, element)| !holds(element))
}

pub(crate) fn empty<T>(
    floor: Floor,
    over: impl IntoIterator,
    derived: impl IntoIterator<Item = T>,
    show: impl FnOnce(&T) -> Option<String>,
) -> Judgement {
    let floor = floor.elements(1)?;
    reaches(over.into_iter().take(floor).count(), floor)?;
    let Some(first) = derived.into_iter().next() else { return Ok(()) };
    Err(Objection {
        first_offender: Some(0),
        values: value_line("offender:", show(&first)),
        ..Objection::default()
    })
}

/// Here the floor counts witnesses: a population of two with one witness is not "at least two". Nothing exists in an
/// empty one, whatever the floor.
pub(crate) fn exists<T>(
    floor: Floor,
    population: impl IntoIterator<Item = T>,
    mut is_witness: impl FnMut(&T) -> bool,
) -> Judgement {
    let needed = floor.elements(1)?.max(1);
    let count = |(all, witnesses), element| (all + 1, witnesses + usize::from(is_witness(&element)));
    match population.into_iter().fold((0_usize, 0), count) {
        (0, _) => reaches(0, needed),
        (_, witnesses) if witnesses >= needed => Ok(()),
        (_, witnesses) if needed > 1 => Err(refuted(format!("only {witnesses} of {needed} match"))),
        _ => Err(Objection::default()),
    }
}

/// The cells of both sides, once they are known to be as many, and enough.
fn paired<A, B>(
    floor: Floor,
    got: impl IntoIterator<Item = A>,
    want: impl IntoIterator<Item = B>,
) -> Result<impl Iterator<Item = (A, B)>, Objection> {
    let floor = floor.elements(1)?;
    let got = Vec::from_iter(got);
    let want = Vec::from_iter(want);
    if got.len() != want.len() {
        return Err(refused(format!("length {} vs {}", got.len(), want.len())));
    }
    reaches(got.len(), floor)?;
    Ok(got.into_iter().zip(want))
}

pub(crate) fn all2<A, B>(
    floor: Floor,
    got: impl IntoIterator<Item = A>,
    want: impl IntoIterator<Item = B>,
    mut agree: impl FnMut(&A, &B) -> bool,
    show_got: impl FnOnce(&A) -> Option<String>,
    show_want: impl FnOnce(&B) -> Option<String>,
) -> Judgement {
    let mut pairs = paired(floor, got, want)?;
    let mut holds = |(got, want): &(A, B)| agree(got, want);
    let Some((index, (got, want))) = first_offender(&mut pairs, &mut holds) else { return Ok(()) };
    let values = value_line("got: ", show_got(&got)) + &value_line("want:", show_want(&want));
    Err(offended_at(index, values, pairs, holds))
}

/// Two numbers alone have no cells to name.
pub(crate) fn close(
    floor: Floor,
    got: Vec<f64>,
    want: Vec<f64>,
    tolerance: f64,
    has_cells: bool,
) -> Judgement {
    let cells = paired(floor, got, want)?;
    if !(tolerance.is_finite() && tolerance >= 0.0) {
        return Err(refused(format!("the tolerance {tolerance} is not a finite number of 0 or more")));
    }
    // Equal infinities are no distance apart. `abs` leaves a NaN positive, which sorts above every number.
    let distance =
        |&(_, (got, want)): &(usize, (f64, f64))| if got == want { 0.0 } else { (got - want).abs() };
    let mut offenders =
        cells.enumerate().filter(|cell| distance(cell).is_nan() || distance(cell) > tolerance);
    let Some(first) = offenders.next() else { return Ok(()) };
    let worse = |worst, cell| if distance(&cell).total_cmp(&distance(&worst)).is_gt() { cell } else { worst };
    let (index, (got, want)) = offenders.fold(first, worse);
    let cell = if has_cells { format!("worst cell {index}: ") } else { String::new() };
    let objection = refuted(format!("{cell}got {got:?}, want {want:?}"));
    Err(Objection { first_offender: has_cells.then_some(first.0), ..objection })
}

pub(crate) fn pairwise_distinct<T, S: Display>(
    floor: Floor,
    population: impl IntoIterator<Item = T>,
    mut equal: impl FnMut(&T, &T) -> bool,
    mut to_string: impl FnMut(&T) -> S,
) -> Judgement {
    let floor = floor.elements(2)?;
    let elements = Vec::from_iter(population);
    reaches(elements.len(), floor)?;
    for (index, first) in elements.iter().enumerate() {
        if let Some(second) = elements[index + 1..].iter().find(|second| equal(first, second)) {
            let describe = || format!("collision: {} = {}", to_string(first), to_string(second));
            let objection = match catch_unwind(AssertUnwindSafe(describe)) {
                Ok(reason) => refuted(reason),
                Err(panic) => Objection { panic: Some(panic), ..refuted("collision".into()) },
            };
            return Err(Objection { first_offender: Some(index), ..objection });
        }
    }
    Ok(())
}
