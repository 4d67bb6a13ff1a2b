//! What a whole column holds.

use gnd_document::keywords;

keywords! {
    pub enum CellType as "type" {
        Text = "text", Integer = "integer", Number = "number", Boolean = "boolean", Date = "date", DateTime = "datetime"
    }
}

keywords! {
    /// As a declared type, `any` is one that gnd has no word for.
    pub enum ColumnType as "type" {
        Text = "text", Integer = "integer", Number = "number", Boolean = "boolean", Date = "date", DateTime = "datetime",
        List = "list", Struct = "struct", Any = "any"
    }
}

impl From<CellType> for ColumnType {
    fn from(cell_type: CellType) -> Self {
        [Self::Text, Self::Integer, Self::Number, Self::Boolean, Self::Date, Self::DateTime]
            [cell_type as usize]
    }
}

impl ColumnType {
    /// Whether each value of a column that is declared so is of the type `expected`.
    pub fn fits(self, expected: Self) -> bool {
        self == expected
            || matches!(
                (self, expected),
                (_, Self::Any) | (Self::Integer, Self::Number) | (Self::Date, Self::DateTime)
            )
    }

    pub fn of_cells(self) -> Option<CellType> {
        use CellType::*;
        [Text, Integer, Number, Boolean, Date, DateTime].get(self as usize).copied()
    }

    /// SQLite takes any words as a type, and goes by parts of them.
    pub fn in_sqlite(declared: &str) -> Option<Self> {
        let parts = [
            ("bool", Self::Boolean),
            ("int", Self::Integer),
            ("char clob text", Self::Text),
            ("datetime timestamp", Self::DateTime),
            ("date", Self::Date),
            ("real floa doub numeric decimal", Self::Number),
        ];
        let declared = declared.to_lowercase();
        parts
            .into_iter()
            .find(|(parts, _)| parts.split(' ').any(|part| declared.contains(part)))
            .map(|it| it.1)
    }
}
