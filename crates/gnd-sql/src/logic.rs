//! SQL conditions, simplified as they are combined.

use std::fmt;

/// Only true counts: null is as good as false. So it has no plain negation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Logic {
    #[default]
    Never,
    Always,
    /// It binds more tightly than `AND`.
    Sql(String),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Logic {
    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat =
            parts.into_iter().flat_map(|part| if let Self::All(inner) = part { inner } else { vec![part] });
        Self::joined(flat, [Self::Always, Self::Never], Self::All)
    }

    pub(crate) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat =
            parts.into_iter().flat_map(|part| if let Self::Any(inner) = part { inner } else { vec![part] });
        Self::joined(flat, [Self::Never, Self::Always], Self::Any)
    }

    fn joined(
        parts: impl Iterator<Item = Self>,
        [neutral, settling]: [Self; 2],
        join: fn(Vec<Self>) -> Self,
    ) -> Self {
        let mut seen = foldhash::HashSet::default();
        let mut kept: Vec<Self> =
            parts.filter(|part| *part != neutral && seen.insert(part.clone())).collect();
        match kept.len() {
            _ if kept.contains(&settling) => settling,
            0 | 1 => kept.pop().unwrap_or(neutral),
            _ => join(kept),
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self::all([self, other])
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self::any([self, other])
    }

    /// What is left to test where `known` holds.
    pub(crate) fn given(&self, known: &Self) -> Self {
        match (self, known) {
            (_, Self::All(parts)) => parts.iter().fold(self.clone(), |rest, part| rest.given(part)),
            _ if self == known => Self::Always,
            (Self::All(parts), _) => Self::all(parts.iter().map(|part| part.given(known))),
            (Self::Any(parts), _) => Self::any(parts.iter().map(|part| part.given(known))),
            _ => self.clone(),
        }
    }

    pub(crate) fn is_never(&self) -> bool {
        *self == Self::Never
    }

    /// Holds where this is false or null.
    pub(crate) fn fails(&self) -> Self {
        match self {
            Self::Never => Self::Always,
            Self::Always => Self::Never,
            _ => Self::Sql(format!("NOT coalesce({self}, false)")),
        }
    }

    /// Such as ` WHERE …`, or nothing.
    pub(crate) fn clause(&self) -> String {
        if *self == Self::Always { String::new() } else { format!(" WHERE {}", self.bare()) }
    }

    /// Without its outer brackets.
    pub(crate) fn bare(&self) -> String {
        let join = |parts: &[Self], word| parts.iter().map(Self::to_string).collect::<Vec<_>>().join(word);
        match self {
            Self::Never => "false".into(),
            Self::Always => "true".into(),
            Self::Sql(sql) => sql.clone(),
            Self::All(parts) => join(parts, " AND "),
            Self::Any(parts) => join(parts, " OR "),
        }
    }
}

impl fmt::Display for Logic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All(_) | Self::Any(_) => write!(out, "({})", self.bare()),
            _ => out.write_str(&self.bare()),
        }
    }
}

/// A [`Logic::Sql`], from a format.
macro_rules! when {
    ($($format:tt)*) => { $crate::logic::Logic::Sql(format!($($format)*)) };
}
pub(crate) use when;

/// Why an engine cannot give the report that a file would, in words.
#[derive(Clone, Debug)]
pub(crate) struct Unsupported(pub(crate) String);

pub(crate) const TOO_LARGE: &str = "its SQL would be too large";

pub(crate) type Compiled<T> = Result<T, Unsupported>;

pub(crate) fn unsupported<T>(why: impl Into<String>) -> Compiled<T> {
    Err(Unsupported(why.into()))
}

/// An expression that is exact for every row that is not in `recheck`, and raises an error for none.
#[derive(Clone, Debug)]
pub(crate) struct Inexact {
    pub(crate) sql: String,
    pub(crate) recheck: Logic,
}

impl Inexact {
    pub(crate) fn sure(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), recheck: Logic::Never }
    }

    pub(crate) fn map(self, wrap: impl FnOnce(&str) -> String) -> Self {
        Self { sql: wrap(&self.sql), ..self }
    }

    pub(crate) fn rechecked_if(self, more: Logic) -> Self {
        Self { recheck: self.recheck.or(more), ..self }
    }
}
