use gnd_core::Number;
use gnd_core::calendar::{parse_date, parse_moment};
use gnd_document::{Literal, keywords};
use gnd_engine::Collation;

/// The longest `Duration`, in days.
pub(super) const MAX_DAYS: u64 = 1_000_000;

keywords! {
    /// The kind of scalar that an object type's values are.
    pub enum Primitive as "primitive" {
        String = "String",
        Integer = "Integer",
        Float = "Float",
        Number = "Number",
        Date = "Date",
        DateTime = "DateTime",
        Boolean = "Boolean",
        Binary = "Binary",
        Duration = "Duration",
    }
}

impl Primitive {
    #[inline]
    pub fn accepts(self, literal: &Literal<'_>) -> bool {
        match (self, literal) {
            (Self::String | Self::Binary, Literal::Text(_))
            | (Self::Integer, Literal::Integer(_))
            | (Self::Float | Self::Number, Literal::Integer(_) | Literal::Float(_))
            | (Self::Boolean, Literal::Boolean(_)) => true,
            (Self::Date, Literal::Text(text)) => parse_date(text).is_some(),
            (Self::DateTime, Literal::Text(text)) => parse_moment(text).is_some(),
            (Self::Duration, Literal::Integer(days)) => {
                (0.into()..=Number::from(MAX_DAYS as i64)).contains(days)
            }
            _ => false,
        }
    }

    /// Whether a rule's literal is the right kind of scalar. Text need not spell a real date for that.
    pub(super) fn admits(self, literal: &Literal<'_>) -> bool {
        self.accepts(literal) || matches!((self, literal), (Self::Date | Self::DateTime, Literal::Text(_)))
    }

    /// How a value is written, to follow "write".
    pub fn spelling(self) -> &'static str {
        match self {
            Self::String | Self::Binary => "text, in quotes if it looks like something else",
            Self::Integer => "a whole number, without quotes or a decimal point",
            Self::Float | Self::Number => "a number, without quotes",
            Self::Date => "a real day as `2026-01-31`",
            Self::DateTime => "a moment as `2026-01-31T09:30:00`, optionally with `Z` or `+01:00`",
            Self::Boolean => "`true` or `false`, without quotes",
            Self::Duration => "a whole number of days from 0 to 1000000",
        }
    }

    pub(super) fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Float | Self::Number)
    }

    /// Whether values of the two can be the same value.
    pub(super) fn agrees_with(self, other: Self) -> bool {
        self == other || self.is_numeric() && other.is_numeric()
    }

    /// The calendar order of two sides that are both dates, or both moments.
    pub(super) fn calendar_order(sides: [Option<Self>; 2]) -> Option<Collation> {
        match sides {
            [Some(Self::Date), Some(Self::Date)] => Some(Collation::Dates),
            [Some(Self::DateTime), Some(Self::DateTime)] => Some(Collation::Moments),
            _ => None,
        }
    }
}
