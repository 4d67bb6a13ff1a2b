//! Keeps the rows of one table by whether another has a match. No pair is ever stored.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gnd_core::{Pool, Table, Value};

use super::bits::Bits;
use super::index::dense_texts;
use super::lists::Lists;
use super::rows::{keep_by_runs, keep_rows};
use super::{Index, NO_ROW, OverBudget};
use crate::plan::SemiJoin;

pub(crate) fn semi_join(
    left: &Table,
    right: &Table,
    join: &SemiJoin,
    pool: &Pool,
    budget: u64,
) -> Result<Table, OverBudget> {
    if left.is_empty() || right.is_empty() || (join.on.is_empty() && join.such_that.is_none()) {
        let keep_all = right.is_empty() != join.keep_matched;
        return Ok(if keep_all { left.clone() } else { Table::empty(left.width()) });
    }
    let keys = right.project(join.on.iter().map(|&(_, column)| column));
    let probes = left.project(join.on.iter().map(|&(column, _)| column));
    // A bit for each text stays in the cache where an index would not.
    if let ([keys], [probes], None) = (keys.columns(), probes.columns(), &join.such_that)
        && let Some(texts) = dense_texts(keys)
    {
        let known = Bits::new(texts, keys.iter().filter_map(|key| Some(key.text_index()? as u32)));
        let is_matched =
            |probe: Value| probe.text_index().is_some_and(|text| text < texts && known.has(text as u32));
        return Ok(keep_rows(left, |row| is_matched(probes[row]) == join.keep_matched));
    }
    if join.keep_matched
        && join.such_that.is_none()
        && let Some(near) = with_a_known_text(left, &probes, &keys)
    {
        return semi_join(&near, right, join, pool, budget);
    }
    let index = Index::new(keys);
    let Some(condition) = &join.such_that else {
        let within = |rows: std::ops::Range<usize>| {
            let mut leaders = vec![NO_ROW; rows.len()];
            index.find_from(&probes, rows.start, &mut leaders);
            let kept = rows.zip(leaders).filter(|&(_, leader)| (leader != NO_ROW) == join.keep_matched);
            kept.map(|(row, _)| row as u32).collect::<Vec<_>>()
        };
        return Ok(keep_by_runs(left, within));
    };
    let leaders = index.find_all(&probes);
    let right_rows = Lists::by_leader(&index);
    let limit = budget.saturating_add((left.len() + right.len()) as u64);
    // Each row's cost is fixed, so whether the sum passes the limit does not depend on the threads.
    let compared = AtomicU64::new(0);
    let kept = keep_rows(left, |row| {
        if compared.load(Relaxed) > limit {
            return false;
        }
        let candidates = right_rows.of(leaders[row]);
        let witness = candidates.iter().position(|&other| {
            let cell = |column: usize| match column.checked_sub(left.width()) {
                None => left.cell(row, column),
                Some(column) => right.cell(other as usize, column),
            };
            condition.truth(&cell, pool) == Ok(true)
        });
        compared.fetch_add(witness.unwrap_or(candidates.len()) as u64, Relaxed);
        witness.is_some() == join.keep_matched
    });
    if compared.into_inner() > limit { Err(OverBudget) } else { Ok(kept) }
}

/// Where keys are few, a bit for each first text rules out most rows before any is hashed. `None` if it rules out none.
fn with_a_known_text(left: &Table, probes: &Table, keys: &Table) -> Option<Table> {
    const ROWS_A_KEY: usize = 64;
    let keys = &keys.columns().first().filter(|_| keys.len() * ROWS_A_KEY < left.len())?[..];
    let probes = &probes.columns()[0][..];
    let texts: Vec<u32> = keys.iter().map(|key| Some(key.text_index()? as u32)).collect::<Option<_>>()?;
    let bound = *texts.iter().max()? as usize + 1;
    let known = (bound / 64 <= left.len()).then(|| Bits::new(bound, texts))?;
    let near = keep_rows(left, |row| {
        probes[row].text_index().is_some_and(|text| text < bound && known.has(text as u32))
    });
    (near.len() < left.len()).then_some(near)
}

#[cfg(test)]
mod tests {
    use gnd_core::column;

    use super::*;

    #[test]
    fn a_known_first_text_rules_out_only_rows_that_match_no_key() {
        let mut pool = Pool::default();
        let texts: Vec<Value> = (0..100).map(|n| pool.text(&format!("t{n}"))).collect();
        let firsts = |picked: &[Value]| Table::new(vec![column(picked.to_vec())], picked.len());
        let rows = firsts(&[&texts[..], &[Value::NULL, Value::count(7)], &texts].concat());
        let near = |keys: &[Value]| with_a_known_text(&rows, &rows, &firsts(keys));
        let kept = near(&[texts[70], texts[7]]).map(|near| near.columns()[0].to_vec());
        assert_eq!(kept, Some([7, 70, 7, 70].map(|at| texts[at]).to_vec()));
        assert!(near(&[texts[7], Value::count(7)]).is_none());
    }
}
