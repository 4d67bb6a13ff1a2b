//! What an evaluation reads, and why it may stop.

use std::collections::BTreeMap;

use gnd_core::{Facts, TableId};

use crate::ops::OverBudget;
use crate::{Reason, Status};

/// Why there is no answer.
#[derive(Clone, Debug)]
pub struct Halt {
    pub reason: Reason,
    pub(crate) why: Option<String>,
}

impl From<Reason> for Halt {
    fn from(reason: Reason) -> Self {
        Self { reason, why: None }
    }
}

impl From<OverBudget> for Halt {
    fn from(_: OverBudget) -> Self {
        Reason::JoinWorkLimit.into()
    }
}

impl From<Halt> for Status {
    fn from(Halt { reason, why }: Halt) -> Self {
        Self::Unchecked { reason, why }
    }
}

/// The stored facts and what follows from them.
#[derive(Debug, Default)]
pub struct World {
    pub facts: Facts,
    /// Tables that could not be derived. Whatever reads one is unchecked.
    pub(crate) unavailable: BTreeMap<TableId, Halt>,
}

impl From<Facts> for World {
    fn from(facts: Facts) -> Self {
        Self { facts, unavailable: BTreeMap::new() }
    }
}
