//! The command's allocator. It keeps the [budget](gnd_core::memory), so that running out of memory is an error and no abort.
#![allow(unsafe_code, reason = "an allocator has no safe interface")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use gnd_core::locked;
use gnd_core::memory::{BUDGET, USED};
use mimalloc::sys::{mi_option_arena_eager_commit, mi_option_arena_reserve, mi_option_purge_delay};
use mimalloc::{MiMalloc, option_set};

/// A thread adds to the shared count only in steps of this many bytes.
const STEP: isize = 1 << 18;
const SPARE_BYTES: usize = 2 << 20;

type Farewell = Box<dyn Fn(bool) -> u8 + Send + Sync>;

static FAREWELL: OnceLock<Farewell> = OnceLock::new();
/// What the last report is written with, if the system has no more to give.
static SPARE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

thread_local! {
    static UNCOUNTED: Cell<isize> = const { Cell::new(0) };
    static IS_LEAVING: Cell<bool> = const { Cell::new(false) };
}

/// Makes [`Budgeted`] the allocator of a binary or a Python module.
#[doc(hidden)]
#[macro_export]
macro_rules! use_the_allocator {
    () => {
        #[global_allocator]
        static ALLOCATOR: $crate::allocator::Budgeted = $crate::allocator::Budgeted;

        #[cfg(target_os = "linux")]
        #[used]
        #[allow(unsafe_code, reason = "nothing else runs before the first allocation")]
        // SAFETY: the loader calls this once, on one thread, and it only stores two integers of the allocator.
        #[unsafe(link_section = ".init_array")]
        static BEFORE_MAIN: extern "C" fn() = $crate::allocator::start_with_small_pages;
    };
}

pub struct Budgeted;

// SAFETY: each call is passed on to mimalloc unchanged, and nothing here unwinds.
unsafe impl GlobalAlloc for Budgeted {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the contract.
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the contract.
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller keeps the contract.
        granted(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller keeps the contract.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn count(bytes: isize) {
    let uncounted = UNCOUNTED.get().saturating_add(bytes);
    if (-STEP..STEP).contains(&uncounted) { UNCOUNTED.set(uncounted) } else { settle(uncounted) }
}

#[cold]
fn settle(bytes: isize) {
    UNCOUNTED.set(0);
    let used = USED.fetch_add(bytes, Relaxed).saturating_add(bytes);
    let budget = BUDGET.load(Relaxed);
    if bytes > 0 && used > budget {
        leave(true);
    } else if used > budget / 4 {
        // From here on, memory that is free but kept could get the process killed.
        option_set(mi_option_purge_delay, 0);
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        leave(false);
    }
    block
}

/// No allocation may fail or unwind, so the first thread that runs out writes the report, and ends the process.
#[cold]
extern "C" fn leave(is_past_the_budget: bool) {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    let Some(farewell) = FAREWELL.get().filter(|_| !IS_LEAVING.replace(true)) else { return };
    while IS_TAKEN.swap(true, Relaxed) {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    drop(std::mem::take(&mut *locked(&SPARE)));
    gnd_interrupt::stop(farewell(is_past_the_budget).into())
}

/// Huge pages speed up large tables, but would nearly double the memory of a small run. So the first arena is small,
/// and is committed as it is used, which leaves it without them. The runtime makes it before `main`.
pub extern "C" fn start_with_small_pages() {
    option_set(mi_option_arena_reserve, 32 << 10);
    option_set(mi_option_arena_eager_commit, 0);
}

pub(crate) fn tune() {
    *locked(&SPARE) = Vec::with_capacity(SPARE_BYTES);
    // Later arenas are as mimalloc would have them: of 1 GiB, and committed at once where the system overcommits.
    option_set(mi_option_arena_reserve, 1 << 20);
    option_set(mi_option_arena_eager_commit, 2);
    // The memory that held a file is soon needed for joins. Handing it back only has it cleared again.
    option_set(mi_option_purge_delay, -1);
}

/// `farewell` learns whether it was the budget that ran out, and not the system. It returns the exit code.
pub(crate) fn keep_within(budget: u64, farewell: impl Fn(bool) -> u8 + Send + Sync + 'static) {
    _ = FAREWELL.set(Box::new(farewell));
    BUDGET.store(isize::try_from(budget).unwrap_or(isize::MAX), Relaxed);
}
