//! How much memory a command may take, and what it says when that is not enough.

use std::sync::atomic::Ordering::Relaxed;

use gnd_console::Outputs;
use gnd_core::ErrorCode;
use gnd_core::memory::{ADDRESS_SPACE, Work};
use gnd_core::words::{grouped, listed};
use gnd_facts::SourceError;
use gnd_report::Options;

use crate::job::Job;

/// The rest is for the system, for what the allocator wastes, and for other programs.
const SHARE_IN_PERCENT: u64 = 75;
const FOR_A_MODEL: &str = "give gnd more with --max-memory, or split the population";
const FOR_A_RULE_FILE: &str = "raise --max-memory, or let DuckDB judge a table on disk: `{ duckdb: \":memory:\", query: \"from 'FILE'\" }`";

#[cfg(unix)]
fn address_space() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|it| getrlimit(it).current).min()
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}

/// The least of what the machine has, and what a container or `ulimit` allows.
fn available() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let limits =
        [Some(system.total_memory()), system.cgroup_limits().map(|it| it.total_memory), address_space()];
    limits.into_iter().flatten().filter(|&bytes| bytes > 0).min()
}

/// Such as `512MB` or `4GiB`.
pub(super) fn size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>()
        .map(|size| size.0)
        .map_err(|_| "write a size, such as 512MB or 4GB".into())
}

pub(super) fn keep_the_budget(job: &'static Job, outputs: &'static Outputs) {
    ADDRESS_SPACE.store(address_space().and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX), Relaxed);
    let budget = job.memory.or_else(|| Some(available()? / 100 * SHARE_IN_PERCENT)).unwrap_or(u64::MAX);
    crate::allocator::keep_within(budget, move |is_past_the_budget| {
        let work = Some(listed(Work::under_way(), "and")).filter(|words| !words.is_empty());
        let limit = match is_past_the_budget {
            true => format!("the budget of {} MB", grouped((budget / 1_000_000) as usize)),
            false => "the system gives".into(),
        };
        let message = format!("{} needs more memory than {limit}", work.unwrap_or("this run".into()));
        if gnd_console::is_printing() {
            // A second report would stand in the middle of the first.
            let message = format!("{message}, so what was printed is cut short; raise --max-memory");
            return gnd_console::Refusal::ill_formed(message).print();
        }
        let mut report = job.report();
        report.request.is_rule_file = crate::rule_file::is_meant(job, None);
        report.request.rule_ids |= report.request.is_rule_file;
        report.request.population.get_or_insert_with(|| ".".into());
        report.inputs.extend([&job.model].into_iter().chain(&job.population).chain(&job.baseline).cloned());
        let help = if report.request.is_rule_file { FOR_A_RULE_FILE } else { FOR_A_MODEL };
        report.issues.error(
            SourceError::new(ErrorCode::InputMemory, message, help).into_issue(&report.request.model, "$"),
        );
        outputs
            .finish(report, &Default::default(), Options::default())
            .unwrap_or_else(|refusal| refusal.print())
    });
}
