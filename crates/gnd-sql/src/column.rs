//! A column as its server describes it.

use gnd_facts::ColumnType;
use gnd_sources::tables::Sent;

#[derive(Clone, Debug)]
pub(crate) struct DbColumn {
    pub(crate) name: String,
    pub(crate) kind: DbType,
    /// What makes it of that kind, with [`DbColumn::VALUE`] in the place of its value.
    pub(crate) template: String,
    /// Those of an enum, in their order.
    pub(crate) labels: Option<Vec<String>>,
    /// False if the user has a grant only on other columns.
    pub(crate) is_readable: bool,
    /// `None` if its cells may be of any type.
    pub(crate) declared: Option<ColumnType>,
    /// A template of where the other is not the whole value. Then the value is sent as it is.
    pub(crate) recheck: Option<String>,
    pub(crate) is_json: bool,
}

impl DbColumn {
    /// No name or type holds this.
    pub(crate) const VALUE: &str = "\0";

    pub(crate) fn new(name: &str, kind: DbType, template: String) -> Self {
        let declared = Some(kind.declared());
        Self {
            name: name.into(),
            kind,
            template,
            labels: None,
            is_readable: true,
            declared,
            recheck: None,
            is_json: false,
        }
    }

    /// One of a type that SQL reads as text, and that is `declared` otherwise.
    pub(crate) fn spelt(name: &str, template: String, declared: ColumnType) -> Self {
        Self { declared: Some(declared), ..Self::new(name, DbType::Text, template) }
    }

    pub(crate) fn json(name: &str, template: String) -> Self {
        Self { declared: None, is_json: true, ..Self::new(name, DbType::Text, template) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DbType {
    Integer {
        digits: u32,
    },
    /// Without digits it has any number of them.
    Decimal {
        digits: Option<Digits>,
        has_nan: bool,
    },
    Float {
        is_single: bool,
    },
    Truth,
    Date,
    Time {
        is_zoned: bool,
    },
    Uuid,
    /// Two are equal only if their bytes are.
    Text,
}

/// How many may stand before the point, and after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digits {
    pub(crate) whole: u32,
    pub(crate) scale: u32,
}

impl DbType {
    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Decimal { .. } | Self::Float { .. })
    }

    pub(crate) fn is_instant(self) -> bool {
        matches!(self, Self::Date | Self::Time { .. })
    }

    pub(crate) fn is_zoned(self) -> bool {
        self == Self::Time { is_zoned: true }
    }

    fn declared(self) -> ColumnType {
        match self {
            Self::Integer { .. } | Self::Decimal { digits: Some(Digits { scale: 0, .. }), .. } => {
                ColumnType::Integer
            }
            Self::Decimal { .. } | Self::Float { .. } => ColumnType::Number,
            Self::Truth => ColumnType::Boolean,
            Self::Date => ColumnType::Date,
            Self::Time { .. } => ColumnType::DateTime,
            Self::Uuid | Self::Text => ColumnType::Text,
        }
    }

    pub(crate) fn sent(self) -> Sent {
        match self {
            Self::Integer { .. } | Self::Decimal { .. } => Sent::Decimal,
            Self::Float { is_single: true } => Sent::Single,
            Self::Float { .. } => Sent::Double,
            Self::Truth => Sent::Truth,
            Self::Date | Self::Time { .. } => Sent::Instant,
            Self::Uuid | Self::Text => Sent::Text,
        }
    }
}
