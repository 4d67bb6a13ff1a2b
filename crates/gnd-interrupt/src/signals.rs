//! Waits for Ctrl-C and SIGTERM.

use std::future::poll_fn;
use std::task::Poll;

/// From now on, a signal calls `stop` on a thread of its own, with the exit code that a shell gives for it.
pub(crate) fn listen(stop: fn(i32) -> !) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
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
        stop(runtime.block_on(poll_fn(|context| {
            let received = signals
                .iter_mut()
                .find_map(|(signal, code)| signal.poll_recv(context).is_ready().then_some(*code));
            received.map_or(Poll::Pending, Poll::Ready)
        })))
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}
