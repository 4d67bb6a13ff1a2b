use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic on another thread is reported by itself, and need not cause a second.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
