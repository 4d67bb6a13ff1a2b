//! Cancels the running query when the process is told to stop, since a server would go on with it.

use std::future::poll_fn;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::task::Poll;

type Cancel = Box<dyn FnOnce() + Send>;

static RUNNING: Mutex<Option<Cancel>> = Mutex::new(None);

fn running() -> MutexGuard<'static, Option<Cancel>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A query that has not ended. Dropping this cancels it.
pub(super) struct Running(());

impl Running {
    pub(super) fn new(cancel: impl FnOnce() + Send + 'static) -> Self {
        let running = Self(());
        running.cancel_with(cancel);
        running
    }

    pub(super) fn cancel_with(&self, cancel: impl FnOnce() + Send + 'static) {
        *running() = Some(Box::new(cancel));
    }

    pub(super) fn ended(self) {
        *running() = None;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        running().take().into_iter().for_each(|cancel| cancel());
    }
}

/// Without a listener, a signal just ends the process.
pub(super) fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| _ = start());
}

fn start() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    // Each with the exit code that a shell gives for it.
    let mut signals = {
        let _inside = runtime.enter();
        #[cfg(unix)]
        {
            use tokio::signal::unix::{SignalKind, signal};
            [(signal(SignalKind::interrupt())?, 130), (signal(SignalKind::terminate())?, 143)]
        }
        #[cfg(windows)]
        [(tokio::signal::windows::ctrl_c()?, 130)]
    };
    let wait = move || {
        let code = runtime.block_on(poll_fn(|context| {
            let received = signals
                .iter_mut()
                .find_map(|(signal, code)| signal.poll_recv(context).is_ready().then_some(*code));
            received.map_or(Poll::Pending, Poll::Ready)
        }));
        // The lock is kept, so that the cancelled query cannot go on to report a failure.
        let mut running = running();
        running.take().into_iter().for_each(|cancel| cancel());
        std::process::exit(code)
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}
