//! The binary's allocator.

use mimalloc::option_set;
use mimalloc::sys::{mi_option_arena_eager_commit, mi_option_arena_reserve, mi_option_purge_delay};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Huge pages speed up large tables, but would nearly double the memory of a small run. So the first arena is small,
/// and is committed as it is used, which leaves it without them. The runtime makes it before `main`.
#[cfg(target_os = "linux")]
#[used]
#[allow(unsafe_code, reason = "nothing else runs before the first allocation")]
// SAFETY: the loader calls this once, on one thread, and it only stores two integers of the allocator.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn start_with_small_pages() {
        option_set(mi_option_arena_reserve, 32 << 10);
        option_set(mi_option_arena_eager_commit, 0);
    }
    start_with_small_pages
};

pub(crate) fn tune() {
    drop(std::hint::black_box(Box::new(0u8)));
    // Later arenas are as mimalloc would have them: of 1 GiB, and committed at once where the system overcommits.
    option_set(mi_option_arena_reserve, 1 << 20);
    option_set(mi_option_arena_eager_commit, 2);
    // The memory that held a file is soon needed for joins. Handing it back only has it cleared again.
    option_set(mi_option_purge_delay, -1);
}
