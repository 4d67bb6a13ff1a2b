//! Cleans up after work that would outlive the process, such as a draft or a server's query, when the process is told
//! to stop. Internal to `gnd`: nothing here is a stable interface.

mod signals;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

type Undo = Box<dyn FnOnce() + Send>;

struct Registry {
    next_id: u64,
    actions: BTreeMap<u64, Undo>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { next_id: 0, actions: BTreeMap::new() });

static LISTENING: Once = Once::new();

/// For a process that is not ours to end, such as a notebook's.
pub fn leave_signals_alone() {
    LISTENING.call_once(|| ());
}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Cleans up, and ends the process.
pub fn stop(exit_code: i32) -> ! {
    // The lock is kept, so that no other thread starts more work, or reports that its own has failed.
    let mut registry = registry();
    std::mem::take(&mut registry.actions).into_values().for_each(|action| action());
    std::process::exit(exit_code)
}

/// An action that runs when this is dropped or the process is interrupted, unless it is dismissed first.
#[must_use]
pub struct Cleanup(u64);

impl Cleanup {
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        let Ok(((), cleanup)) = Self::after(|| Ok::<_, Infallible>(((), action)));
        cleanup
    }

    /// `start` makes something, and gives the action that undoes it. No interrupt comes between the two.
    pub fn after<T, A: FnOnce() + Send + 'static, E>(
        start: impl FnOnce() -> Result<(T, A), E>,
    ) -> Result<(T, Self), E> {
        // Without a listener, a signal just ends the process.
        LISTENING.call_once(|| _ = signals::listen(stop));
        let mut registry = registry();
        let (made, action) = start()?;
        let id = registry.next_id;
        registry.next_id += 1;
        registry.actions.insert(id, Box::new(action));
        Ok((made, Self(id)))
    }

    pub fn replace(&self, action: impl FnOnce() + Send + 'static) {
        registry().actions.insert(self.0, Box::new(action));
    }

    pub fn dismiss(self) {
        registry().actions.remove(&self.0);
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // The lock is kept, so that an interrupt waits for the action.
        let mut registry = registry();
        if let Some(action) = registry.actions.remove(&self.0) {
            action();
        }
    }
}
