//! Splits a batch, on the thread that read it, into what is held of every row and the few rows that are kept whole.

use std::sync::Arc;

use gnd_core::{Column, Known, Places, Pool, Table, Value, column};
use gnd_rules::rule_file::Streaming;

use super::convention::Account;
use super::request::Request;
use super::row_digest;
use super::views::Refined;
use crate::shared_pool::HasTexts;

/// For each slot, its texts, what the run's pool has of them, and the position and cells of some of its views.
pub(super) type Columns = Vec<(Pool, Known, Vec<(usize, Column)>)>;

pub(super) struct Batch {
    pub(super) held: Columns,
    pub(super) lines: Vec<u32>,
    pub(super) suspects: Columns,
    pub(super) suspect_lines: Vec<u32>,
    /// For each sieve.
    pub(super) counts: Vec<Vec<usize>>,
    /// For each slot.
    pub(super) accounts: Vec<Account>,
}

impl HasTexts for Batch {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
        self.held.iter_mut().map(|(texts, known, _)| (&*texts, known))
    }
}

pub(super) fn sift(refined: Vec<Refined>, lines: Vec<u32>, request: &Request<'_>) -> Batch {
    let terms = refined.iter().flat_map(|slot| &slot.terms);
    let digests = request.digest_view.map(|view| (view, row_digest::of_rows(terms, lines.len())));
    let split = |Refined { pool, views, account, .. }| ((pool, Known::default(), views), account);
    let (mut held, accounts): (Columns, Vec<Account>) = refined.into_iter().map(split).unzip();
    held.extend(digests.map(|digests| (Pool::default(), Known::default(), vec![digests])));
    let Some(streaming) = request.streaming else {
        return Batch {
            held,
            lines,
            suspects: Vec::new(),
            suspect_lines: Vec::new(),
            counts: Vec::new(),
            accounts,
        };
    };
    let ((table, pool), mut rows) = (joined(&held, lines.len(), request, streaming), Vec::new());
    let counts = streaming.sieves.iter().map(|sieve| sieve.sift(table.clone(), &pool, &mut rows)).collect();
    rows.sort_unstable();
    rows.dedup();
    let suspects = |(own, _, views): &(Pool, Known, Vec<(usize, Column)>)| {
        let mut pool = Pool::default();
        let mut picked = |cells: &Column| {
            Arc::new(rows.iter().map(|&row| pool.copied(cells[row as usize], own)).collect())
        };
        let views = views.iter().map(|(view, cells)| (*view, picked(cells))).collect();
        (pool, Known::default(), views)
    };
    let (suspects, suspect_lines) =
        (held.iter().map(suspects).collect(), rows.iter().map(|&row| lines[row as usize]).collect());
    held.iter_mut()
        .for_each(|(.., views)| views.retain(|(view, _)| streaming.held.binary_search(view).is_ok()));
    held.retain(|(.., views)| !views.is_empty());
    Batch { held, lines, suspects, suspect_lines, counts, accounts }
}

/// The batch as one table, whose places count its rows from zero. Only the tested views are values of the pool.
fn joined(columns: &Columns, rows: usize, request: &Request<'_>, streaming: &Streaming) -> (Table, Pool) {
    let mut places = Places::default();
    places.extend(0, 0..rows as u32);
    let (mut pool, mut table) = (Pool::default(), vec![column(places); request.spec.views.len() + 1]);
    for (own, _, views) in columns {
        let is_tested = |view: &usize| streaming.tested.binary_search(view).is_ok();
        let moved =
            (own.text_count() > 0 && views.iter().any(|(view, _)| is_tested(view))).then(|| pool.absorb(own));
        for (view, cells) in views {
            table[*view] = match moved.as_ref().filter(|_| is_tested(view)) {
                Some(moved) => Arc::new(cells.iter().map(|&cell: &Value| moved(cell)).collect()),
                None => cells.clone(),
            };
        }
    }
    (Table::new(table, rows), pool)
}
