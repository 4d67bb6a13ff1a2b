use crate::Value;

/// Where a row was read. It is kept in a column, as a number that orders rows as they were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// A position in the run's list of files.
    pub file: usize,
    /// From one. In a format without lines, the number of the row.
    pub line: u32,
}

impl Place {
    #[inline]
    pub fn to_value(self) -> Value {
        Value::float(((self.file as i64) << 32 | i64::from(self.line)) as f64)
    }

    pub fn from_value(value: Value) -> Option<Self> {
        value.as_f64().map(|float| Self { file: (float as u64 >> 32) as usize, line: float as u64 as u32 })
    }
}
