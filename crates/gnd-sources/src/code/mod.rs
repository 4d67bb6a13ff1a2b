//! What every reader of source code needs: the files as git sees them, and parsers that cannot overflow their stack.

mod moves;
mod nesting;
mod tree;

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use gnd_core::{ErrorCode, checked_text};
use gnd_facts::SourceError;

pub use self::moves::moves;
pub use self::nesting::{Lexer, refuse_too_deep};
pub use self::tree::{FileTree, Listing};

/// Parsers recurse, and so do the trees that they build when those are dropped. Only the part that is used takes memory.
const STACK_BYTES: usize = 1 << 30;
const MAX_THREADS: usize = 16;

/// Runs `work` on threads that can parse whatever [`refuse_too_deep`] lets through.
pub fn on_deep_stacks<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, SourceError> {
    let count = rayon::current_num_threads().min(MAX_THREADS);
    // Under a limit on address space, each such stack counts whole.
    let count = count.min(gnd_core::memory::ADDRESS_SPACE.load(Relaxed) / 2 / STACK_BYTES).max(1);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
    threads.map(|threads| threads.install(work)).map_err(|error| {
        let help = "raise the limit on virtual memory to 2 GB, and use --max-memory in its place";
        let message = format!("cannot start the threads that parse: {error}");
        SourceError::new(ErrorCode::InputUnreadable, message, help)
    })
}

/// Where a source stops making sense, and why.
pub struct Unparsed {
    pub line: u32,
    pub cause: String,
}

/// Turns offsets into lines.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(bytes: &[u8]) -> Self {
        Self(crate::line_end_offsets(bytes).collect())
    }

    pub fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|&end| end < offset) as u32 + 1
    }
}

pub fn utf8<'b>(bytes: &'b [u8], cause: &str) -> Result<Cow<'b, str>, Unparsed> {
    match checked_text(bytes) {
        (text, Some(at)) => {
            Err(Unparsed { line: LineIndex::new(text.as_bytes()).at(at), cause: cause.into() })
        }
        (text, None) => Ok(text),
    }
}
