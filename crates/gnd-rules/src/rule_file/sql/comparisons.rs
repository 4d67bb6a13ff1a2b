//! Comparisons and `in`, and the constants that they may be given.

use gnd_core::Diagnostic;
use gnd_core::cell::{Instant, NoDate, plain_truth};
use gnd_core::words::quoted;
use gnd_engine::Comparator;
use gnd_engine::expression::{Expression, Literal};
use sqlparser::ast::Expr;

use super::translate::{Sort, Translator};

impl Translator<'_, '_, '_> {
    pub(super) fn comparison(
        &mut self,
        left: &Expr,
        comparator: Comparator,
        right: &Expr,
    ) -> Option<Expression> {
        let ((left, one), (right, other)) = (self.typed(left)?, self.typed(right)?);
        let fits = |one, other| {
            matches!((one, other), (Sort::Open | Sort::Text, _) | (Sort::Number, Sort::Interval))
        };
        if one != other && !fits(one, other) && !fits(other, one) {
            let help = "join two comparisons with `and`, and write a date as `date '2026-01-31'`";
            return self.refuse(
                "",
                format!("{} cannot be compared with {}", one.spoken(), other.spoken()),
                help,
            );
        }
        if let (Expression::Column(_), Expression::Literal(Literal::Text(text))) = (&left, &right)
            && text.is_empty()
        {
            let warning = Diagnostic::warning(
                "rules:expression",
                self.text.span,
                "an empty cell is null, and never `''`",
            );
            self.scope
                .context
                .errors
                .push(warning.help("write `is null` or `is not null`, or use `required`"));
        }
        let is_equality = matches!(comparator, Comparator::Equal | Comparator::Unequal);
        for (side, beside) in [(&left, other), (&right, one)] {
            match side {
                Expression::Literal(Literal::Text(text)) => {
                    match Instant::read(text, self.scope.spec().dialect.date_format.as_ref()) {
                        Err(why)
                            if beside == Sort::Date
                                || !is_equality && (why == NoDate::Ambiguous || looks_like_a_date(text)) =>
                        {
                            return self.no_date(text);
                        }
                        _ => {}
                    }
                }
                Expression::Literal(Literal::Interval { months, .. }) if *months != 0 => {
                    return self.refuse(
                        "",
                        "months and years have no fixed length",
                        "add the interval to a date, and compare the dates",
                    );
                }
                _ => {}
            }
        }
        Some(match (left, right) {
            (operand, Expression::Literal(Literal::Text(text)))
            | (Expression::Literal(Literal::Text(text)), operand)
                if is_equality && ![one, other].contains(&Sort::Date) =>
            {
                let among = Expression::AmongTexts(Box::new(operand), self.spellings(&text).collect());
                if comparator == Comparator::Equal { among } else { Expression::Not(Box::new(among)) }
            }
            sides => Expression::Compare(Box::new(sides.into()), comparator),
        })
    }

    pub(super) fn no_date<T>(&mut self, text: &str) -> Option<T> {
        self.refuse(
            text,
            format!("{} is no date, or an ambiguous one", quoted(text)),
            "write it as `2026-01-31` or `2026-01-31 09:30`",
        )
    }

    /// A text, and the spellings of the cells that mean the same.
    fn spellings(&self, text: &str) -> impl Iterator<Item = String> + use<> {
        let (format, mut all) = (self.scope.spec().dialect.date_format.as_ref(), vec![text.to_owned()]);
        all.extend(plain_truth(text).map(|truth| truth.to_string()));
        if let Ok(instant) = Instant::read(text, format) {
            all.extend([true, false].map(|is_zoned| Instant { is_zoned, ..instant }.to_string()));
            all.extend(format.and_then(|format| format.write(instant)));
        }
        all.into_iter()
    }

    pub(super) fn among(&mut self, operand: &Expr, items: &[Expr]) -> Option<Expression> {
        let (value, sort) = self.typed(operand)?;
        let (mut texts, mut numbers, mut others) =
            (foldhash::HashSet::default(), foldhash::HashSet::default(), Vec::new());
        for item in items {
            match (self.typed(item)?.0, sort) {
                (Expression::Literal(Literal::Text(text)), Sort::Open | Sort::Text) => {
                    texts.extend(self.spellings(&text))
                }
                (Expression::Literal(Literal::Number(number)), Sort::Open | Sort::Number) => {
                    _ = numbers.insert(number.to_string())
                }
                (Expression::Literal(Literal::Null), _) => {
                    return self.refuse(
                        "",
                        "with null in its list, `in` is never false",
                        "remove it, and add `or … is null` if that is meant",
                    );
                }
                _ => others.push(self.comparison(operand, Comparator::Equal, item)?),
            }
        }
        others.extend((!texts.is_empty()).then(|| Expression::AmongTexts(Box::new(value.clone()), texts)));
        others.extend((!numbers.is_empty()).then(|| Expression::AmongNumbers(Box::new(value), numbers)));
        Some(Expression::Any(others))
    }
}

fn looks_like_a_date(text: &str) -> bool {
    let lengths: Vec<usize> = text
        .split(['-', '/', '.', ' ', 'T'])
        .take(3)
        .map(|part| part.parse::<u16>().map_or(0, |_| part.len()))
        .collect();
    matches!(lengths[..], [4, 2, 2] | [2, 2, 4])
}
