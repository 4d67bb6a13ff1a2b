//! The budget of memory. The command's allocator keeps the count; in a library it stays at zero.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicU64, AtomicUsize};

use crate::locked;

/// In bytes.
pub static USED: AtomicIsize = AtomicIsize::new(0);
pub static BUDGET: AtomicIsize = AtomicIsize::new(isize::MAX);

/// What `ulimit` allows, used or not.
pub static ADDRESS_SPACE: AtomicUsize = AtomicUsize::new(usize::MAX);

static UNDER_WAY: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());

/// Whether so many bytes can be reserved on a guess, and leave room for the work that follows.
pub fn has_room(bytes: usize) -> bool {
    isize::try_from(bytes)
        .is_ok_and(|bytes| bytes < BUDGET.load(Relaxed).saturating_sub(USED.load(Relaxed)) / 2)
}

/// What is blamed if the memory runs out before this is dropped.
#[must_use]
pub struct Work(u64);

impl Work {
    /// `words` are such as "reading orders".
    pub fn start(words: String) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Relaxed);
        locked(&UNDER_WAY).insert(id, words);
        Self(id)
    }

    /// It waits for no lock, since the thread that holds one may be the one that ran out.
    pub fn under_way() -> Vec<String> {
        let all = (0..1000).find_map(|_| UNDER_WAY.try_lock().inspect_err(|_| std::thread::yield_now()).ok());
        all.iter().flat_map(|all| all.values()).filter(|words| !words.is_empty()).cloned().collect()
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        locked(&UNDER_WAY).remove(&self.0);
    }
}
