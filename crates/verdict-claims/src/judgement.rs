//! Whether a claim holds. Nothing here prints or records.

use std::fmt::Display;

use crate::Float;

pub(crate) type Judgement = Result<(), Refutation>;

#[derive(Default)]
pub(crate) struct Refutation {
    /// What a bare `false` cannot say.
    pub(crate) reason: Option<String>,
    pub(crate) first_offender: Option<usize>,
}

pub(crate) fn because(reason: impl Into<String>) -> Refutation {
    Refutation { reason: Some(reason.into()), first_offender: None }
}

fn unless_offender(first_offender: Option<usize>) -> Judgement {
    first_offender.map_or(Ok(()), |_| Err(Refutation { reason: None, first_offender }))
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
    fn elements(self, least: usize) -> Result<usize, Refutation> {
        match self {
            Self::Usual => Ok(least),
            Self::AtLeast(0) => Err(because("min(0) is refused: say may_be_empty()")),
            Self::AtLeast(floor) => Ok(floor.max(least)),
            Self::MayBeEmpty => Ok(0),
            Self::GivenTwice => Err(because("a claim takes one min() or one may_be_empty()")),
        }
    }
}

fn reaches(found: usize, floor: usize) -> Judgement {
    match found {
        _ if found >= floor => Ok(()),
        0 => Err(because("empty")),
        _ => Err(because(format!("only {found} of {floor}"))),
    }
}

pub(crate) fn boolean(floor: Floor, holds: bool) -> Judgement {
    if floor != Floor::Usual {
        return Err(because("min() and may_be_empty() need a claim about a collection"));
    }
    if holds { Ok(()) } else { Err(Refutation::default()) }
}

/// `holds` sees nothing unless the floor is met, and then it sees every element.
#[inline]
pub(crate) fn all<T>(
    floor: Floor,
    population: impl IntoIterator<Item = T>,
    mut holds: impl FnMut(&T) -> bool,
) -> Judgement {
    let (floor, mut rest) = (floor.elements(1)?, population.into_iter());
    let head: Vec<T> = rest.by_ref().take(floor).collect();
    reaches(head.len(), floor)?;
    let in_head = first_offender(head.into_iter(), &mut holds);
    let in_rest = first_offender(rest, &mut holds);
    unless_offender(in_head.or(in_rest.map(|index| floor + index)))
}

#[inline]
fn first_offender<T>(
    mut elements: impl Iterator<Item = T>,
    holds: &mut impl FnMut(&T) -> bool,
) -> Option<usize> {
    let first = position_of_first_offender(&mut elements, holds)?;
    elements.for_each(|element| _ = holds(&element));
    Some(first)
}

/// `Iterator::position`, in blocks that the compiler unrolls without testing for the end each time.
#[inline]
fn position_of_first_offender<T>(
    elements: &mut impl Iterator<Item = T>,
    holds: &mut impl FnMut(&T) -> bool,
) -> Option<usize> {
    const BLOCK: usize = 32;
    let mut passed = 0;
    while elements.size_hint().0 >= BLOCK {
        for offset in 0..BLOCK {
            if !holds(&elements.next()?) {
                return Some(passed + offset);
            }
        }
        passed += BLOCK;
    }
    elements.position(|element| !holds(&element)).map(|offset| passed + offset)
}

pub(crate) fn empty(floor: Floor, over: impl IntoIterator, derived: impl IntoIterator) -> Judgement {
    let floor = floor.elements(1)?;
    reaches(over.into_iter().take(floor).count(), floor)?;
    unless_offender(derived.into_iter().next().map(|_| 0))
}

/// Here the floor counts witnesses: a population of two with one witness is not "at least two".
pub(crate) fn exists<T>(
    floor: Floor,
    population: impl IntoIterator<Item = T>,
    mut is_witness: impl FnMut(&T) -> bool,
) -> Judgement {
    let needed = floor.elements(1)?;
    let count = |(all, witnesses), element| (all + 1, witnesses + usize::from(is_witness(&element)));
    match population.into_iter().fold((0, 0), count) {
        (0, _) => reaches(0, needed),
        (_, witnesses) if witnesses >= needed.max(1) => Ok(()),
        (_, witnesses) if needed > 1 => Err(because(format!("only {witnesses} of {needed} match"))),
        _ => Err(Refutation::default()),
    }
}

/// The cells of both sides, once they are known to be as many, and enough.
fn paired<A, B>(
    floor: Floor,
    got: impl IntoIterator<Item = A>,
    want: impl IntoIterator<Item = B>,
) -> Result<impl Iterator<Item = (A, B)>, Refutation> {
    let (floor, got, want) = (floor.elements(1)?, Vec::from_iter(got), Vec::from_iter(want));
    if got.len() != want.len() {
        return Err(because(format!("length {} vs {}", got.len(), want.len())));
    }
    reaches(got.len(), floor)?;
    Ok(got.into_iter().zip(want))
}

pub(crate) fn all2<A, B>(
    floor: Floor,
    got: impl IntoIterator<Item = A>,
    want: impl IntoIterator<Item = B>,
    mut agree: impl FnMut(&A, &B) -> bool,
) -> Judgement {
    unless_offender(first_offender(paired(floor, got, want)?, &mut |(got, want)| agree(got, want)))
}

pub(crate) fn close(
    floor: Floor,
    got: impl IntoIterator<Item: Float>,
    want: impl IntoIterator<Item: Float>,
    tolerance: impl Float,
) -> Judgement {
    use crate::float::Sealed;
    let tolerance = tolerance.widened();
    let cells = paired(floor, got, want)?.map(|(got, want)| (got.widened(), want.widened()));
    if !(tolerance.is_finite() && tolerance >= 0.0) {
        return Err(because(format!("the tolerance {tolerance} is not a finite number of 0 or more")));
    }
    // Equal infinities are no distance apart. `abs` leaves a NaN positive, which sorts above every number.
    let distance =
        |&(_, (got, want)): &(usize, (f64, f64))| if got == want { 0.0 } else { (got - want).abs() };
    let mut offenders =
        cells.enumerate().filter(|cell| distance(cell).is_nan() || distance(cell) > tolerance);
    let Some(first) = offenders.next() else { return Ok(()) };
    let worse = |worst, cell| if distance(&cell).total_cmp(&distance(&worst)).is_gt() { cell } else { worst };
    let (index, (got, want)) = offenders.fold(first, worse);
    Err(Refutation {
        reason: Some(format!("worst cell {index}: got {got:?}, want {want:?}")),
        first_offender: Some(first.0),
    })
}

pub(crate) fn pairwise_distinct<T, S: Display>(
    floor: Floor,
    population: impl IntoIterator<Item = T>,
    mut equal: impl FnMut(&T, &T) -> bool,
    mut to_string: impl FnMut(&T) -> S,
) -> Judgement {
    let (floor, elements) = (floor.elements(2)?, Vec::from_iter(population));
    reaches(elements.len(), floor)?;
    for (index, first) in elements.iter().enumerate() {
        if let Some(second) = elements[index + 1..].iter().find(|second| equal(first, second)) {
            let reason = format!("collision: {} = {}", to_string(first), to_string(second));
            return Err(Refutation { reason: Some(reason), first_offender: Some(index) });
        }
    }
    Ok(())
}
