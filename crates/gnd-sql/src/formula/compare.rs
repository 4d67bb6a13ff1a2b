//! Comparisons.

use gnd_core::cell::{Decimal, Instant};
use gnd_engine::Comparator;
use gnd_engine::expression::{Constant, Expression, Gives};

use super::{Class, Compiler};
use crate::cell::Cell;
use crate::column::DbType;
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::readings::{Fraction, Readings};
use crate::shapes::TextShape;

/// What two values are compared as.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Numbers,
    Instants,
    Truths,
    Texts,
    /// Beside a column of the type `text`, which is ordered as text whatever it spells.
    Words,
    /// Two cells of text, which may both be numbers or both dates.
    AsTheyCome,
}

fn way(pair: [Class; 2], is_equality: bool) -> Option<Way> {
    let either = |test: &dyn Fn(Class) -> bool| pair.into_iter().any(test);
    let is = |class: Class| pair.contains(&class);
    let kinds = pair.map(|class| {
        if let Class::Cell { kind, is_verbatim } = class { Some((kind, is_verbatim)) } else { None }
    });
    Some(match kinds {
        [Some((one, _)), Some((other, _))] if one.is_number() && other.is_number() => Way::Numbers,
        [Some((DbType::Truth, _)), Some((DbType::Truth, _))] => Way::Truths,
        [Some((DbType::Truth, _)), Some(_)] | [Some(_), Some((DbType::Truth, _))] => return None,
        [Some((one, is_verbatim)), Some((other, is_too))] if is_equality => match () {
            () if one.is_instant() && other.is_instant() && !is_verbatim && !is_too => Way::Instants,
            () if is_verbatim != is_too => return None,
            () => Way::Texts,
        },
        [Some((one, _)), Some((other, _))] if one.is_number() || other.is_number() => Way::Numbers,
        [Some((one, _)), Some((other, _))] if one.is_instant() || other.is_instant() => Way::Instants,
        [Some(_), Some(_)] => Way::AsTheyCome,
        _ if is(Class::Instant) => Way::Instants,
        _ if is(Class::Interval) => Way::Numbers,
        _ if is(Class::Truth) => Way::Truths,
        _ if is(Class::Number) => Way::Numbers,
        _ if is_equality && either(&|class| matches!(class, Class::Cell { .. })) => Way::Texts,
        _ if is(Class::SpeltDate) => Way::Instants,
        _ => Way::Texts,
    })
}

pub(crate) fn sign(comparator: Comparator) -> &'static str {
    match comparator {
        Comparator::Less => "<",
        Comparator::AtMost => "<=",
        Comparator::Equal => "=",
        Comparator::AtLeast => ">=",
        Comparator::Greater => ">",
        Comparator::Unequal => "<>",
    }
}

fn is_a_word(expression: &Expression) -> bool {
    expression.argument_of(Gives::Respelling).map_or(matches!(expression, Expression::Word(_)), is_a_word)
}

fn compared(left: Inexact, sign: &str, right: Inexact) -> Inexact {
    left.map(|left| format!("({left} {sign} {})", right.sql)).rechecked_if(right.recheck)
}

impl Compiler<'_> {
    pub(super) fn compare(
        &self,
        [left, right]: &[Expression; 2],
        comparator: Comparator,
    ) -> Compiled<Inexact> {
        let (readings, sign) = (self.readings, sign(comparator));
        let is_equality = matches!(sign, "=" | "<>");
        let classes = [self.classes(left)?, self.classes(right)?];
        let pairs = || classes[0].iter().flat_map(|&one| classes[1].iter().map(move |&other| [one, other]));
        let is_spelt =
            |class: Class| matches!(class, Class::Cell { .. } | Class::Text | Class::Word | Class::SpeltDate);
        let are_words =
            !is_equality && (is_a_word(left) || is_a_word(right)) && pairs().flatten().all(is_spelt);
        let mut ways = pairs().map(|pair| if are_words { Some(Way::Words) } else { way(pair, is_equality) });
        let Some(way) = ways.next().flatten().filter(|&first| ways.all(|other| other == Some(first))) else {
            return unsupported("it compares values of different kinds");
        };
        Ok(match way {
            Way::Numbers => match self
                .floats(left, right)?
                .or(self.floats(right, left)?.map(|[one, other]| [other, one]))
            {
                Some([left, right]) => compared(left, sign, right),
                None => {
                    readings.compare_numbers(self.days_or_number(left)?, sign, self.days_or_number(right)?)?
                }
            },
            Way::Instants if let Some([left, right]) = self.zones(left, right)? => {
                compared(left, sign, right)
            }
            Way::Instants if let Some([right, left]) = self.zones(right, left)? => {
                compared(left, sign, right)
            }
            Way::Instants => compared(self.instant(left)?.value, sign, self.instant(right)?.value),
            Way::Truths => compared(self.truth(left)?, sign, self.truth(right)?),
            Way::Words => {
                let side =
                    |expression| Ok(readings.by_code_points(readings.spelling(self.text(expression)?)));
                compared(side(left)?, sign, side(right)?)
            }
            Way::Texts if !is_equality => compared(self.ordered_text(left)?, sign, self.ordered_text(right)?),
            Way::Texts => {
                // Beside a cell, equality goes by spelling. Otherwise a computed text that is a date is compared as one.
                let is_by_spelling =
                    pairs().all(|pair| pair.iter().any(|it| matches!(it, Class::Cell { .. })));
                let side = |expression, classes: &[Class]| {
                    let text = readings.spelling(self.text(expression)?);
                    let may_decide = !is_by_spelling && classes.contains(&Class::Text);
                    let is_date =
                        may_decide.then(|| when!("{}", readings.has_shape(&text.sql, TextShape::DateLike)));
                    Ok(text.rechecked_if(is_date.unwrap_or_default()))
                };
                compared(side(left, &classes[0])?, sign, side(right, &classes[1])?)
            }
            Way::AsTheyCome => self.as_they_come([self.text(left)?.value, self.text(right)?.value], sign)?,
        })
    }

    /// Only words are ordered as text, so any other value needs a recheck.
    fn ordered_text(&self, expression: &Expression) -> Compiled<Inexact> {
        let text = self.readings.spelling(self.text(expression)?);
        let recheck = match expression {
            Expression::Literal(Constant::Text(text)) if Instant::read_month(text).is_some() => Logic::Always,
            Expression::Literal(_) => Logic::Never,
            _ => when!("{}", self.readings.has_shape(&text.sql, TextShape::QuantityLike)),
        };
        Ok(self.readings.by_code_points(text.rechecked_if(recheck)))
    }

    fn days_or_number(&self, expression: &Expression) -> Compiled<Fraction> {
        let &Expression::Literal(Constant::Interval { months: 0, nanoseconds }) = expression else {
            return self.number(expression);
        };
        Ok(Readings::in_days(self.readings.number_literal(&Decimal::from_integer(nanoseconds, 9))?.top))
    }

    /// A column of times with a zone, and a constant.
    fn zones(&self, one: &Expression, other: &Expression) -> Compiled<Option<[Inexact; 2]>> {
        let sides = self.cell(one)?.filter(|cell| cell.kind.is_zoned()).zip(super::constant_instant(other));
        sides.map(|(cell, instant)| self.readings.beside_zones(&cell, instant)).transpose()
    }

    /// A float, and another of its width, which are compared as they are.
    fn floats(&self, one: &Expression, other: &Expression) -> Compiled<Option<[Inexact; 2]>> {
        let Some(cell @ Cell { kind: DbType::Float { is_single }, .. }) = self.cell(one)? else {
            return Ok(None);
        };
        let finite = |cell: &Cell| cell.value().rechecked_if(self.readings.infinite(cell));
        let other = match other {
            Expression::Literal(Constant::Number(number)) => {
                self.readings.float_literal(number, is_single).map(Inexact::sure)
            }
            _ => self.cell(other)?.filter(|other| other.kind == cell.kind).as_ref().map(finite),
        };
        Ok(other.map(|other| [finite(&cell), other]))
    }

    fn as_they_come(&self, texts: [Inexact; 2], sign: &str) -> Compiled<Inexact> {
        let readings = self.readings;
        let shaped = |shape| texts.each_ref().map(|text| when!("{}", readings.has_shape(&text.sql, shape)));
        let [are_numbers, are_dates] =
            [TextShape::ShortestNumber, TextShape::Instant].map(|shape| Logic::all(shaped(shape)));
        let is_more_than_text =
            Logic::any([TextShape::QuantityLike, TextShape::Respelt].into_iter().flat_map(shaped));
        let [left, right] = texts.clone().map(|text| readings.number_of_text(text));
        let numbers = readings.compare_numbers(left, sign, right)?.sql;
        let [left, right] = texts.clone().map(|text| readings.parsed_instant(text).value);
        let dates = compared(left, sign, right).sql;
        let are_there = Logic::all(texts.iter().map(|text| when!("{} IS NOT NULL", text.sql)));
        let [left, right] = texts.map(|text| readings.by_code_points(text));
        let recheck = Logic::all([are_there, are_numbers.fails(), are_dates.fails(), is_more_than_text]);
        let whole = |texts: &str| {
            format!("CASE WHEN {are_numbers} THEN {numbers} WHEN {are_dates} THEN {dates} ELSE {texts} END")
        };
        Ok(compared(left, sign, right).map(whole).rechecked_if(recheck))
    }

    pub(super) fn among_numbers(&self, of: &Expression, numbers: &[Decimal]) -> Compiled<Inexact> {
        let readings = self.readings;
        let literals = numbers.iter().map(|number| readings.number_literal(number));
        let terms =
            [self.number(of)].into_iter().chain(literals).map(|number| number?.plain("looks in a list for"));
        let mut terms =
            readings.all_aligned(terms.collect::<Compiled<_>>()?, 0)?.into_iter().map(|term| term.value);
        let (value, listed) = (terms.next().unwrap_or(Inexact::sure("NULL")), terms.collect::<Vec<_>>());
        let recheck = Logic::any(listed.iter().map(|it| it.recheck.clone()));
        let listed = listed.into_iter().map(|it| it.sql).collect::<Vec<_>>().join(", ");
        Ok(value.map(|value| format!("({value} IN ({listed}))")).rechecked_if(recheck))
    }
}
