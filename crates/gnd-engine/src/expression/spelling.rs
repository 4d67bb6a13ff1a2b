//! An aggregate in full, which may be more than a cell can hold.

use std::borrow::Cow;

use gnd_core::Pool;

use super::{Formula, Total};

impl<'a> Total<'a> {
    /// `None` if it is faulty.
    pub(crate) fn spelling(&self, test: &'a Formula, pool: &'a Pool) -> Option<Cow<'a, str>> {
        self.exact.clone().ok().map(|datum| test.reading(pool).text(datum))
    }
}
