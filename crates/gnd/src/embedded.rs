//! What the Python module calls. It is public only for that.
#![allow(missing_docs, reason = "the fields are the module's own arguments")]

use std::path::PathBuf;

use gnd_console::guarded;
use gnd_core::cell::Instant;
use gnd_report::{Body, Report, Resolved};
use gnd_rules::rule_file::RuleChoice;
use gnd_sources::tables::Frames;

use crate::job::Job;
use crate::pipeline;
use crate::rule_file::{Taking, take};

/// The parsers and the planner recurse as deeply here as on the command's main thread.
const STACK_BYTES: usize = 8 << 20;

pub struct Call {
    pub rules: PathBuf,
    /// The rules themselves, if `rules` is only their name.
    pub text: Option<String>,
    pub frames: Frames,
    pub baseline: Option<PathBuf>,
    pub resolved: Resolved,
    pub allow_vacuous: bool,
    pub now: Option<Instant>,
    pub vars: Vec<(String, String)>,
    pub select: Vec<String>,
    pub exclude: Vec<String>,
}

impl Call {
    fn job(self) -> Job {
        let Self { rules, text, frames, baseline, resolved, allow_vacuous, now, vars, select, exclude } =
            self;
        let choice = RuleChoice { select, exclude };
        let rules = crate::rule_file::locate(Some(rules));
        Job { text, frames, baseline, resolved, allow_vacuous, now, vars, choice, ..Job::new(rules) }
    }

    /// Fails with the reason if the call itself is wrong.
    pub fn check(self) -> Result<Report, String> {
        let job = self.job();
        if job.resolved == Resolved::Prune && !job.snapshot().is_some_and(|path| path.is_file()) {
            return Err("only a snapshot can be pruned; give its file as the baseline".into());
        }
        on_own_threads(|| pipeline::run(&job))
    }

    /// The report has only the issues.
    pub fn snapshot(self, file: PathBuf, is_forced: bool) -> Result<Report, String> {
        let job = self.job();
        let taking = Taking { file, shrinks_only: false, only: Vec::new(), is_forced };
        taking.validate()?;
        let mut taken = None;
        let body = |report: &mut Report| {
            taken = Some(take(&job, &taking, report)?);
            Some(Body::Valid(String::new()))
        };
        let report = on_own_threads(|| guarded(job.report(), body))?;
        taken.map(|taken| taking.write(taken)).transpose().map_err(|refusal| refusal.to_string())?;
        Ok(report)
    }
}

/// Threads that stayed would be missing from a process that is forked later, and its checks would wait for ever.
fn on_own_threads<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    Ok(threads.map_err(|error| format!("cannot start threads: {error}"))?.install(work))
}
