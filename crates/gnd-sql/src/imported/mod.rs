//! Runs the tests of a dbt project. A [shared scan](scan) clears most, and the engine gives the verdict of each other.

mod offenders;
mod queries;
mod scan;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;

use gnd_core::{Column, ErrorCode, Pool, Table, Value};
use gnd_facts::{Database, ImportedTest, SourceError, TestResult, TestResults};

use self::scan::Counted;
use crate::connection::{Connection, not_sent};
use crate::script::paragraph;

/// The inner error is that of some SQL. After the outer one, nothing more can be run.
fn attempt<T>(
    connection: &mut dyn Connection,
    work: impl FnOnce(&mut dyn Connection) -> Result<T, SourceError>,
) -> Result<Result<T, SourceError>, SourceError> {
    match work(connection) {
        Err(error) if [ErrorCode::DatabaseConnection, ErrorCode::DatabaseTimeout].contains(&error.code) => {
            Err(error)
        }
        // No lock is held for longer than one test needs it.
        done => connection.start_afresh().map(|()| done),
    }
}

fn number(text: &str) -> Result<usize, SourceError> {
    text.parse().map_err(|_| not_sent("counts"))
}

/// Does each job on the first connection that is free. The results are in the order of the jobs.
fn in_parallel<J: Sync, T: Send>(
    jobs: &[J],
    connections: &mut [&mut Box<dyn Connection>],
    work: impl Fn(&J, &mut dyn Connection) -> Result<T, SourceError> + Sync,
) -> Result<Vec<T>, SourceError> {
    let next = AtomicUsize::new(0);
    let worker = |connection: &mut dyn Connection| {
        let taken =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).map_while(|at| Some((at, jobs.get(at)?)));
        let done: Result<Vec<_>, _> = taken.map(|(at, job)| Ok((at, work(job, connection)?))).collect();
        done.inspect_err(|_| next.store(jobs.len(), Relaxed))
    };
    let done = std::thread::scope(|scope| {
        let threads = Vec::from_iter(
            connections.iter_mut().map(|connection| scope.spawn(|| worker(&mut ***connection))),
        );
        let joined = threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.collect::<Result<Vec<_>, SourceError>>()
    });
    let mut done = Vec::from_iter(done?.into_iter().flatten());
    done.sort_by_key(|(at, _)| *at);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

/// Whether it is sure, without asking the engine, that no failures stay within a threshold.
fn lets_zero_pass(threshold: &str) -> bool {
    let threshold = threshold.replace(char::is_whitespace, "");
    let bound = |sign| threshold.strip_prefix(sign)?.parse::<u64>().ok();
    bound(">").is_some() || bound(">=") > Some(0) || bound("!=").or(bound("<>")) == Some(0)
}

fn run_one(
    (at, test): (usize, &ImportedTest),
    counts: &HashMap<Counted, usize>,
    connection: &mut dyn Connection,
    pool: &mut Pool,
) -> Result<TestResult, SourceError> {
    let mut result = TestResult { failures: "0".into(), ..TestResult::default() };
    for rows in &test.subjects {
        result.subjects += match counts.get(&Counted::Subjects(at, rows.model)) {
            Some(&count) => count,
            None => number(&connection.texts(&queries::count(rows))?.concat().concat())?,
        };
    }
    if counts.get(&Counted::Suspects(at)) == Some(&0)
        && test.error_if.iter().chain([&test.warn_if]).all(|it| lets_zero_pass(it))
    {
        return Ok(result);
    }
    let cells = <[String; 3]>::try_from(connection.texts(&queries::verdict(test))?.concat());
    let Some([failures, is_an_error, is_a_warning]) = cells.ok().filter(|cells| !cells[0].is_empty()) else {
        let help = "make it one number even without rows, as `coalesce(sum(n), 0)` is";
        return Err(SourceError::new(
            ErrorCode::DatabaseQuery,
            "its `fail_calc` gives null, or not one value",
            help,
        ));
    };
    if failures != "0" && test.calculation.is_none() {
        (result.rows, result.names) = offenders::fetch(test, connection, pool)?;
    }
    Ok(TestResult { failures, is_an_error: is_an_error == "1", is_a_warning: is_a_warning == "1", ..result })
}

/// The same rows, with their texts in `pool`.
fn moved(rows: &Table, own: &Pool, pool: &mut Pool) -> Table {
    let mut cell = |&value: &Value| match (own.as_text(value), own.as_decimal(value)) {
        (Some(text), _) => pool.text(text),
        (_, Some(number)) => pool.decimal(&number),
        _ => value,
    };
    let column = |cells: &Column| gnd_core::column(Vec::from_iter(cells.iter().map(&mut cell)));
    Table::new(rows.columns().iter().map(column).collect(), rows.len())
}

pub(crate) fn run(
    database: &Database,
    tests: &[&ImportedTest],
    connections: &mut [&mut Box<dyn Connection>],
    pool: &mut Pool,
) -> Result<TestResults, SourceError> {
    let scans = scan::all(tests, database);
    let counts = HashMap::from_iter(
        in_parallel(&scans, connections, |scan, connection| scan.take(connection))?.concat(),
    );
    let pool = std::sync::Mutex::new(pool);
    let results =
        in_parallel(&Vec::from_iter(tests.iter().copied().enumerate()), connections, |&job, connection| {
            let mut own = Pool::default();
            let result = attempt(connection, |connection| run_one(job, &counts, connection, &mut own))?;
            let mut pool = pool.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            Ok(result.map(|result| TestResult { rows: moved(&result.rows, &own, &mut pool), ..result }))
        })?;
    let all_rows =
        |(counted, rows)| if let Counted::AllRows(model) = counted { Some((model, rows)) } else { None };
    Ok(TestResults { results, row_counts: counts.into_iter().filter_map(all_rows).collect() })
}

/// What `gnd sql` prints for some tests, in paragraphs.
pub fn test_script(database: &Database, tests: &[&ImportedTest]) -> Vec<String> {
    let scans = scan::all(tests, database);
    let shared =
        scans.iter().map(|scan| paragraph("one scan for the tests of a table".into(), scan.queries()));
    let own = tests.iter().map(|test| {
        let comment =
            format!("{}: its verdict, unless the scan has cleared it, and then its rows", test.name);
        paragraph(comment, vec![queries::verdict(test), queries::offenders(test)])
    });
    shared.chain(own).collect()
}
