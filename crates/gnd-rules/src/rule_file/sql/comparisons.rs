//! Comparisons and `in`, and the constants that they may be given.

use gnd_core::cell::{Instant, NoDate, may_mean_missing, plain_truth};
use gnd_core::words::{quoted, suggestion};
use gnd_engine::Comparator;
use gnd_engine::expression::{Constant, Expression, Texts};
use gnd_facts::{Code, Form};
use sqlparser::ast::Expr;
use unicode_normalization::UnicodeNormalization;

use super::translate::{Sort, Translator};

impl Translator<'_, '_, '_> {
    pub(super) fn comparison(
        &mut self,
        left: &Expr,
        comparator: Comparator,
        right: &Expr,
    ) -> Option<Expression> {
        let (mut left, one) = self.typed(left)?;
        let (mut right, other) = self.typed(right)?;
        let fits = |one, other| {
            matches!((one, other), (Sort::Open | Sort::Text, _) | (Sort::Number, Sort::Interval))
        };
        if one != other && !fits(one, other) && !fits(other, one) {
            let help = "join two comparisons with `and`, and write a date as `date '2026-01-31'`";
            let message = format!("{} cannot be compared with {}", one.spoken(), other.spoken());
            return self.refuse("", message, help);
        }
        let is_equality = matches!(comparator, Comparator::Equal | Comparator::Unequal);
        for (side, beside) in [(&left, other), (&right, one)] {
            match side {
                Expression::Literal(Constant::Text(text)) => match self.date(text) {
                    Err(why)
                        if beside == Sort::Date
                            || !is_equality && (why == NoDate::Ambiguous || looks_like_a_date(text)) =>
                    {
                        return self.no_date(text);
                    }
                    _ => {}
                },
                Expression::Literal(Constant::Interval { months, .. }) if *months != 0 => {
                    let message = "months and years have no fixed length";
                    return self.refuse("", message, "add the interval to a date, and compare the dates");
                }
                _ => {}
            }
        }
        let forms = [self.form_beside(&right, other, is_equality), self.form_beside(&left, one, is_equality)];
        for (side, form) in [&mut left, &mut right].into_iter().zip(forms) {
            form.into_iter().for_each(|form| self.read_as(side, form));
        }
        Some(match (left, right) {
            (operand, Expression::Literal(Constant::Text(text)))
            | (Expression::Literal(Constant::Text(text)), operand)
                if is_equality && ![one, other].contains(&Sort::Date) =>
            {
                self.refuse_an_unknown_word(&operand, &text)?;
                let mut texts = Texts::default();
                self.add_spellings(&text, &mut texts);
                let among = Expression::AmongTexts(Box::new(operand), texts);
                if comparator == Comparator::Equal { among } else { Expression::Not(Box::new(among)) }
            }
            sides => Expression::Compare(Box::new(sides.into()), comparator),
        })
    }

    /// A comparison with a word that the column never holds could not fail.
    fn refuse_an_unknown_word(&mut self, operand: &Expression, text: &str) -> Option<()> {
        let is_a_dependency = matches!(operand, Expression::Column(at) if self.per.is_none() && self.mentions[*at].name.eq_ignore_ascii_case("dependency"));
        if !is_a_dependency || self.scope.spec().code().is_none() || Code::DEPENDENCIES.contains(&text) {
            return Some(());
        }
        self.refuse(
            text,
            format!("`dependency` is never {}", quoted(text)),
            suggestion(text, Code::DEPENDENCIES),
        )
    }

    /// How a cell is read beside `other`, unless that is as it stands.
    fn form_beside(&self, other: &Expression, sort: Sort, is_equality: bool) -> Option<Form> {
        match (other, sort) {
            (_, Sort::Number | Sort::Date | Sort::Interval) | (Expression::Arithmetic(..), _) => {
                Some(Form::Measured)
            }
            (_, Sort::Truth) => Some(Form::Filled),
            (Expression::Literal(Constant::Text(text)), _) if text.is_empty() => Some(Form::Emptied),
            (Expression::Literal(Constant::Text(text)), _) if is_equality && may_mean_missing(text) => {
                Some(Form::Marked)
            }
            (Expression::Literal(Constant::Text(text)), _) if self.date(text) == Err(NoDate::Ambiguous) => {
                Some(Form::AsWritten)
            }
            // A column of the type `text` is ordered with the spelling of the other.
            (Expression::Word(_), _) => None,
            _ => (!is_equality).then_some(Form::Ordered),
        }
    }

    fn date(&self, text: &str) -> Result<Instant, NoDate> {
        Instant::read(text, self.scope.spec().dialect.date_format.as_ref())
    }

    pub(super) fn no_date<T>(&mut self, text: &str) -> Option<T> {
        let message = format!("{} is no date, or an ambiguous one", quoted(text));
        self.refuse(text, message, "write it as `2026-01-31` or `2026-01-31 09:30`")
    }

    /// Adds a text, and the spellings of the cells that mean the same.
    fn add_spellings(&self, text: &str, Texts { spellings, has_dates }: &mut Texts) {
        // Some programs save `é` as a letter and an accent, which nobody can see or type.
        spellings.extend([text.to_owned(), text.nfc().collect(), text.nfd().collect()]);
        spellings.extend(plain_truth(text).map(|truth| truth.to_string()));
        if let Ok(instant) = self.date(text) {
            *has_dates = true;
            spellings.extend([true, false].map(|is_zoned| Instant { is_zoned, ..instant }.to_string()));
            spellings.extend(
                self.scope.spec().dialect.date_format.as_ref().and_then(|format| format.write(instant)),
            );
        }
    }

    pub(super) fn among(&mut self, operand: &Expr, items: &[Expr]) -> Option<Expression> {
        let (value, sort) = self.typed(operand)?;
        // The texts, by the form that the operand has beside them.
        let mut texts = Vec::<(Option<Form>, Texts)>::new();
        let mut numbers = foldhash::HashSet::default();
        let mut parts = Vec::new();
        for item in items {
            match (self.typed(item)?.0, sort) {
                (ref constant @ Expression::Literal(Constant::Text(ref text)), Sort::Open | Sort::Text) => {
                    self.refuse_an_unknown_word(&value, text)?;
                    let form = self.form_beside(constant, Sort::Text, true);
                    let at = texts.iter().position(|known| known.0 == form).unwrap_or_else(|| {
                        texts.push((form, Texts::default()));
                        texts.len() - 1
                    });
                    self.add_spellings(text, &mut texts[at].1);
                }
                (Expression::Literal(Constant::Number(number)), Sort::Open | Sort::Number) => {
                    _ = numbers.insert(number.to_string())
                }
                (Expression::Literal(Constant::Null), _) => {
                    let message = "with null in its list, `in` is never false";
                    return self.refuse("", message, "remove it, and add `or … is null` if that is meant");
                }
                _ => parts.push(self.comparison(operand, Comparator::Equal, item)?),
            }
        }
        for (form, texts) in texts {
            let (mut value, _) = self.typed(operand)?;
            form.into_iter().for_each(|form| self.read_as(&mut value, form));
            parts.push(Expression::AmongTexts(Box::new(value), texts));
        }
        if !numbers.is_empty() {
            parts.push(Expression::AmongNumbers(Box::new(self.of_sort(operand, Sort::Number)?), numbers));
        }
        Some(Expression::Any(parts))
    }
}

fn looks_like_a_date(text: &str) -> bool {
    let parts = text.split(['-', '/', '.', ' ', 'T']).take(3);
    let lengths: Vec<usize> = parts.map(|part| part.parse::<u16>().map_or(0, |_| part.len())).collect();
    matches!(lengths[..], [4, 2, 2] | [2, 2, 4])
}
