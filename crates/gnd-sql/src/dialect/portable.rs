//! Any engine that an ADBC driver reaches. Only its quotes are known.

use gnd_core::ErrorCode;
use gnd_core::cell::Instant;
use gnd_core::words::is_unprintable;

use super::{Dialect, FullDialect};

pub(crate) struct Portable {
    /// What stands round a name.
    pub(crate) quote: char,
    /// How a text holds a `'`.
    pub(crate) apostrophe: &'static str,
    /// Whether it has literals such as `DATE '2026-01-31'`.
    pub(crate) has_typed_literals: bool,
}

impl Portable {
    pub(crate) const STANDARD: Self = Self { quote: '"', apostrophe: "''", has_typed_literals: true };
}

impl Dialect for Portable {
    fn full(&'static self) -> Option<&'static dyn FullDialect> {
        None
    }

    fn identifier(&self, name: &str) -> String {
        let quote = self.quote;
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    /// Whether a backslash escapes depends on the engine, and on its settings.
    fn can_spell(&self, text: &str) -> bool {
        !text.contains(|c| c == '\\' || is_unprintable(c))
    }

    fn literal(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', self.apostrophe))
    }

    fn instant(&self, instant: Instant) -> String {
        if self.has_typed_literals { super::instant_literal(instant) } else { format!("'{instant}'") }
    }

    fn count_where(&self, rows: &str) -> String {
        format!("count(CASE WHEN {rows} THEN 1 END)")
    }

    fn max_weight(&self) -> usize {
        50_000
    }

    /// No SQL is taken by every engine. If the fault is not that of the SQL, the plainest query fails too.
    fn refusal(&self) -> (ErrorCode, &'static str) {
        (ErrorCode::DatabaseQuery, "the engine refused its SQL")
    }
}
