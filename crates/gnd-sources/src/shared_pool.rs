//! The run's pool, while threads read a file. Any of them can look for texts in it; only the one that keeps the
//! batches adds any, so texts are numbered in the order of the file.

use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

use gnd_core::{Known, Pool};

/// How many texts a thread looks for before it lets a writer in.
const TURN: usize = 1024;

pub(crate) struct SharedPool(RwLock<Pool>);

impl SharedPool {
    pub(crate) fn lend<T>(pool: &mut Pool, work: impl FnOnce(&Self) -> T) -> T {
        let shared = Self(RwLock::new(std::mem::take(pool)));
        let result = work(&shared);
        *pool = shared.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        result
    }

    /// It gives up once most texts are new, since those are looked for again when they are added.
    pub(crate) fn find(&self, texts: &Pool) -> Known {
        let mut known = Known::default();
        while self.0.read().unwrap_or_else(PoisonError::into_inner).find_more(texts, TURN, &mut known)
            > TURN / 2
        {}
        known
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, Pool> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
