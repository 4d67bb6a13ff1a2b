//! Values as text, and what is asked of text.

use super::Readings;
use crate::cell::Cell;
use crate::column::DbType;
use crate::dialect::SqlType;
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::pattern::{LIKE_ESCAPE, SqlPattern};
use crate::shapes::TextShape;

#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub(crate) value: Inexact,
    /// Whether it may be a cell's text before that got its one spelling.
    pub(crate) may_be_odd: bool,
}

impl From<Inexact> for Text {
    fn from(value: Inexact) -> Self {
        Self { value, may_be_odd: false }
    }
}

impl Readings {
    pub(crate) fn literal(self, text: &str) -> Compiled<String> {
        match () {
            () if !self.dialect.can_spell(text) => unsupported("a text holds a zero byte"),
            () if !self.is_unicode && !text.is_ascii() => {
                unsupported("a text is not ASCII, and the database is not in UTF-8")
            }
            () => Ok(self.dialect.literal(text)),
        }
    }

    pub(crate) fn has_shape(self, text: &str, shape: TextShape) -> String {
        let matches = self
            .dialect
            .matches(text, &self.dialect.literal(&shape.pattern().replace('$', self.dialect.end_of_text())));
        match shape {
            TextShape::DateLike | TextShape::Respelt => {
                format!("CASE WHEN {} THEN {matches} END", self.has_shape(text, TextShape::PerhapsRespelt))
            }
            _ => matches,
        }
    }

    /// Whether a cell would spell this text otherwise, as it does `TRUE` and `1 May 2026`.
    pub(crate) fn odd(self, text: &str) -> Logic {
        let is_plain = self.has_shape(text, TextShape::OneSpelling);
        let stays = format!("{} AND {} NOT LIKE '% 00:00:00'", is_plain, self.dialect.binary(text));
        when!("CASE WHEN {} THEN NOT ({stays}) END", self.has_shape(text, TextShape::Respelt))
    }

    pub(crate) fn spelling(self, Text { value, may_be_odd }: Text) -> Inexact {
        let odd = if may_be_odd { self.odd(&value.sql) } else { Logic::Never };
        value.rechecked_if(odd)
    }

    pub(crate) fn only_ascii(self, text: Inexact) -> Inexact {
        let beyond = when!("{}", self.has_shape(&text.sql, TextShape::BeyondAscii));
        text.rechecked_if(beyond)
    }

    /// A text whose length, order and patterns go by code points.
    pub(crate) fn by_code_points(self, text: Inexact) -> Inexact {
        if self.is_unicode { text } else { self.only_ascii(text) }.map(|text| self.dialect.binary(text))
    }

    pub(crate) fn text_of_cell(self, cell: &Cell) -> Compiled<Text> {
        Ok(match cell.kind {
            DbType::Text => Text { value: cell.value(), may_be_odd: !cell.is_verbatim },
            DbType::Uuid | DbType::Truth => {
                cell.value().map(|value| self.dialect.cast(value, SqlType::Text)).into()
            }
            DbType::Date | DbType::Time { .. } => {
                self.spelt_instant(self.instant_of_cell(cell)?, cell.keeps_a_zone()).into()
            }
            _ => self.spelt_number(self.number_of_cell(cell)?)?.into(),
        })
    }

    /// Without the zeros that end a fraction.
    pub(super) fn unpadded(text: &str) -> String {
        format!(
            "CASE WHEN strpos({text}, '.') > 0 THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM {text})) ELSE {text} END"
        )
    }

    pub(crate) fn parsed_truth(self, text: Inexact) -> Inexact {
        let lower = format!("lower({})", self.dialect.binary(&text.sql));
        let truths = "'true', 't', 'yes', 'y', '1'";
        let recheck = when!("{lower} NOT IN ({truths}, 'false', 'f', 'no', 'n', '0')");
        Inexact { sql: format!("({lower} IN ({truths}))"), recheck: text.recheck.or(recheck) }
    }

    pub(crate) fn matches(self, text: Inexact, regex: &str) -> Compiled<Inexact> {
        Ok(match SqlPattern::new(regex, self.dialect.end_of_text())? {
            SqlPattern::Like(like) => {
                let like = self.literal(&like)?;
                self.by_code_points(text).map(|text| format!("({text} LIKE {like} ESCAPE '{LIKE_ESCAPE}')"))
            }
            SqlPattern::Regex { text: regex, is_only_for_ascii } => {
                let regex = self.literal(&regex)?;
                let text = if is_only_for_ascii || !self.is_unicode { self.only_ascii(text) } else { text };
                text.map(|text| self.dialect.matches(text, &regex))
            }
        })
    }
}
