//! Reads facts into tables. Internal to `gnd`: nothing here is a stable interface.

pub mod code;
mod columns;
mod digest;
mod error;
mod in_order;
pub mod population;
mod shared_pool;
pub mod store;
pub mod tables;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::SourceError;

/// A panic on another thread is reported by itself, and need not cause a second.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where each line ends: in LF, CRLF or CR.
pub fn line_end_offsets(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'))
}
