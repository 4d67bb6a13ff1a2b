//! Only amounts of one currency can be added up or compared.

use gnd_core::cell::Amount;

use super::compare::have_one_unit;
use super::datum::Reading;
use super::evaluate::Evaluated;
use super::{Expression, Fault, Operator};
use crate::expression::Gives;

/// The first amount with a currency that was noted.
#[derive(Default)]
pub(super) struct Currency(Option<String>);

impl Currency {
    #[inline]
    pub(super) fn note(&mut self, text: Option<&str>) -> Result<(), Fault> {
        let Some((text, amount)) = text.zip(text.and_then(Amount::of).filter(Amount::is_money)) else {
            return Ok(());
        };
        let first = Amount::of(self.0.get_or_insert_with(|| text.into()));
        if first.is_some_and(|first| have_one_unit(first, amount)) { Ok(()) } else { Err(Fault::Unordered) }
    }

    /// Notes the terms of a sum. A product may be a conversion, so its factors are left alone.
    pub(super) fn note_terms<'a>(
        &mut self,
        sum: &'a Expression,
        column: &impl Fn(usize) -> Evaluated<'a>,
        reading: Reading<'a>,
    ) -> Result<(), Fault> {
        match sum {
            Expression::Arithmetic(sides, Operator::Add | Operator::Subtract) => {
                sides.iter().try_for_each(|side| self.note_terms(side, column, reading))
            }
            _ if let Some(inner) = sum.argument_of(Gives::Amount) => self.note_terms(inner, column, reading),
            Expression::Arithmetic(..) => Ok(()),
            _ => self.note(reading.spelt(&sum.value(column, reading)?)),
        }
    }
}
