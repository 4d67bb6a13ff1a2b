//! Turns offending rows into the keys by which the head and a base know them.

use foldhash::{HashMap, HashSet};
use gnd_core::cell::{DayOrder, Decimal, Duration, Instant, NoDate, may_mean_missing};
use gnd_core::{Column, Pool, Table, Value, column, sha256_hex};
use gnd_engine::{Comparison, Finding, Layout, Novelty, Offenders, RowShape, compare, copies};

/// What a key calls the digest of all the cells of its row.
const ROW: &str = "$row";
const DIGEST_DIGITS: usize = 16;

/// What a base knows of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keying {
    /// Without a `key`, all its cells.
    Current,
    /// Only what a report shows of it, with cells as they were read when snapshots had version 1.
    Version1,
    /// Its values as they are, for a model, whose facts have one reading.
    Exact,
}

/// One rule's keys on both sides. Each has its rows in the order of the finding that it was made from.
pub(crate) struct Keys {
    pub(crate) head: Finding,
    pub(crate) base: Finding,
}

impl Keys {
    pub(crate) fn new(head: &Finding, base: &Finding, keying: Keying, pool: &mut Pool) -> Self {
        if keying == Keying::Exact {
            return Self { head: head.clone(), base: base.clone() };
        }
        let cells = [head, base].map(cells_of);
        let mut side = |finding, own: usize| {
            let aliases = aliases(&cells[own], &cells[1 - own], keying, pool);
            keyed(finding, &aliases, keying, pool)
        };
        Self { head: side(head, 0), base: side(base, 1) }
    }

    pub(crate) fn compared(&self, pool: &Pool) -> Comparison {
        let mut comparison = compare(&self.head, &self.base);
        comparison.compare_aggregates(&self.head, &self.base, pool);
        comparison
    }
}

/// The keys that a snapshot stores.
pub(crate) fn stored(finding: &Finding, pool: &mut Pool) -> Finding {
    keyed(finding, &HashMap::default(), Keying::Current, pool)
}

/// Stored keys as a report shows their rows.
pub(crate) fn without_digests(stored: &Finding) -> Finding {
    let mut finding = stored.clone();
    for part in &mut finding.parts {
        if let RowShape::Numbered { names, .. } = &mut part.layout.shape
            && names.pop_if(|name| name == ROW).is_some()
        {
            let shown = part.rows.project(0..names.len());
            part.rows = Table::new([shown.columns(), &[copies(&shown)]].concat(), shown.len());
        }
    }
    finding
}

fn cells_of(finding: &Finding) -> HashSet<Value> {
    let columns = finding.listed().flat_map(|part| {
        let known_by = part.layout.known_by.iter().map(|it| it.1);
        (0..part.layout.shape.width()).chain(known_by).map(|at| &part.rows.columns()[at])
    });
    columns.flat_map(|cells| cells.iter().copied()).collect()
}

/// What some of `own` cells are called on the other side, where the same cell was read another way.
fn aliases(
    own: &HashSet<Value>,
    other: &HashSet<Value>,
    keying: Keying,
    pool: &mut Pool,
) -> HashMap<Value, Value> {
    let is_old = keying == Keying::Version1;
    let mut alias = |cell: Value| {
        let text = pool.as_text(cell).map(str::to_owned);
        let readings: Vec<Value> = match text.as_deref() {
            // The type `text` keeps a zone, and a snapshot does not.
            None => vec![cell.zoned(false)],
            Some(text) if let Some(instant) = Instant::displayed_as(text) => vec![pool.instant(instant)],
            Some("") => return is_old.then_some(Value::NULL),
            // A row that was added may have settled the column, or one that was removed unsettled it.
            Some(text) if Instant::read(text, None) == Err(NoDate::Ambiguous) => {
                let read = |order| Instant::read_in_order(text, None, Some(order)).ok();
                DayOrder::BOTH.into_iter().filter_map(read).map(|instant| pool.instant(instant)).collect()
            }
            Some(text) if may_mean_missing(text) => vec![Value::NULL],
            Some(text) if is_old && let Some(length) = Duration::read(text) => bare_numbers(length, pool),
            Some(_) => return None,
        };
        readings
            .into_iter()
            .find(|reading| other.contains(reading) && (*reading == Value::NULL || !own.contains(reading)))
    };
    own.iter().filter(|cell| !other.contains(cell)).filter_map(|&cell| Some((cell, alias(cell)?))).collect()
}

/// Version 1 has the durations of a sheet in days, and those of Parquet in the unit of their column.
fn bare_numbers(length: Duration, pool: &mut Pool) -> Vec<Value> {
    let days = Decimal::from_float(length.nanoseconds as f64 / Instant::NANOSECONDS_A_DAY as f64);
    let counts = [9, 6, 3, 0].map(|scale| Decimal::from_integer(length.nanoseconds, scale));
    [days].iter().chain(&counts).map(|number| pool.decimal(number)).collect()
}

fn keyed(finding: &Finding, aliases: &HashMap<Value, Value>, keying: Keying, pool: &mut Pool) -> Finding {
    let mut keyed = |part: &Offenders| {
        let alias = |cells: &Column| match aliases.is_empty() {
            true => cells.clone(),
            false => column(cells.iter().map(|cell| *aliases.get(cell).unwrap_or(cell)).collect::<Vec<_>>()),
        };
        let mut columns = part.rows.columns().to_vec();
        columns[..part.layout.shape.width()].iter_mut().for_each(|cells| *cells = alias(cells));
        let mut layout = part.layout.clone();
        if !layout.known_by.is_empty() {
            // However many rows have these values, they are one key.
            let (names, cells): (_, Vec<_>) =
                layout.known_by.into_iter().map(|(name, at)| (name, alias(&part.rows.columns()[at]))).unzip();
            columns = [cells, vec![column(vec![Value::count(1); part.rows.len()])]].concat();
            layout = Layout::new(RowShape::Numbered { names, shown_from: 1 }, layout.phrase, layout.summary);
        } else if let RowShape::Numbered { names, shown_from: 2 } = &part.layout.shape {
            let mut names = names.clone();
            columns.truncate(names.len());
            if keying == Keying::Current && !layout.identity.is_empty() {
                names.push(ROW.into());
                columns.push(digests(&part.rows.project(layout.identity.clone()), pool));
            }
            // Rows that a report numbers as copies may be different keys, and the other way round.
            columns.push(copies(&Table::new(columns.clone(), part.rows.len())));
            layout = Layout::new(RowShape::Numbered { names, shown_from: 1 }, layout.phrase, layout.summary);
        }
        Offenders { offence: part.offence, rows: Table::new(columns, part.rows.len()), layout, loops: None }
    };
    let status = finding.status.clone();
    Finding { status, subjects: finding.subjects, parts: finding.parts.iter().map(&mut keyed).collect() }
}

fn digests(rows: &Table, pool: &mut Pool) -> Column {
    let digest = |row| {
        let cells: Vec<_> = rows.row(row).map(|cell| pool.spelling(cell)).collect();
        let digest = sha256_hex(cells.join("\0").as_bytes());
        pool.text(&digest[..DIGEST_DIGITS])
    };
    column((0..rows.len()).map(digest).collect::<Vec<_>>())
}

/// Among rows that are reported alike, the standing ones take the first numbers.
pub(crate) fn put_standing_first(finding: &mut Finding, comparison: &mut Comparison) {
    for (part, marks) in
        finding.parts.iter_mut().zip(&mut comparison.rows).filter(|it| !it.0.layout.identity.is_empty())
    {
        let shown = part.layout.shape.names().len();
        let mut order: Vec<usize> = (0..marks.len()).collect();
        let are_alike = |&one: &usize, &other: &usize| {
            part.rows.row(one).take(shown).eq(part.rows.row(other).take(shown))
        };
        order.chunk_by_mut(are_alike).for_each(|alike| alike.sort_by_key(|&row| marks[row] == Novelty::New));
        let moved = |cells: &Column| column(order.iter().map(|&row| cells[row]).collect::<Vec<_>>());
        let (kept, places) = part.rows.columns().split_at(shown + 1);
        part.rows = Table::new(kept.iter().cloned().chain(places.iter().map(moved)).collect(), order.len());
        *marks = order.iter().map(|&row| marks[row]).collect();
    }
}
