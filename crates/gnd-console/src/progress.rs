//! Says on a terminal what a long run is doing.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use gnd_core::words::printable;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A run that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct Progress(ProgressBar);

impl Default for Progress {
    fn default() -> Self {
        Self(ProgressBar::hidden())
    }
}

impl Progress {
    pub fn stage(&self, doing: &str) {
        self.0.set_message(printable(doing).into_owned());
    }

    /// Shows the stages of `work` if stderr is a terminal, and leaves no trace of them.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let (bar, terminal) = (&self.0, ProgressDrawTarget::stderr());
        if terminal.is_hidden() {
            return work();
        }
        let (running, ended) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
                        .into_iter()
                        .for_each(|it| bar.set_style(it));
                    bar.set_draw_target(terminal);
                    bar.tick();
                    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                    bar.set_draw_target(ProgressDrawTarget::hidden());
                    bar.reset();
                }
            });
            let _until_it_returns = running;
            work()
        })
    }
}
