//! Runs the plans that need one row at a time on each batch, on the thread that read it. Only their offenders are kept whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use gnd_core::{Column, Known, Places, Pool, Table, TableId, Value, column};
use gnd_engine::Halt;
use gnd_engine::expression::Fault;
use gnd_facts::{FactsFilter, Pushdown, SubjectCounts};

use super::convention::Account;
use super::request::TableRequest;
use super::row_digest;
use super::views::Refined;
use gnd_core::HasTexts;

/// The plans that a reader runs itself, and the views that it must therefore treat apart. Both lists are ascending.
pub(super) struct RowFilters<'a> {
    pub(super) plans: Vec<&'a Pushdown>,
    /// The views whose values those plans look at.
    tested: Vec<usize>,
    /// The views that other plans read, which are held for every row.
    held: Vec<usize>,
    /// Whether there is another plan. `count(*)` needs every row, though it reads no view.
    pub(super) holds_rows: bool,
}

impl<'a> RowFilters<'a> {
    /// `None` if no plan on these facts can be run so.
    pub(super) fn new(facts: TableId, offered: &[&'a Pushdown]) -> Option<Self> {
        let (plans, others): (Vec<&Pushdown>, Vec<_>) =
            offered.iter().partition(|plan| plan.own.facts == facts && plan.runs_on_batches());
        let scans = || others.iter().flat_map(|plan| plan.scans()).filter(|scan| scan.facts == facts);
        let tested = BTreeSet::from_iter(plans.iter().flat_map(|plan| plan.tested.iter().copied()));
        let held = BTreeSet::from_iter(scans().flat_map(|scan| scan.views.iter().copied()));
        let holds_rows = scans().next().is_some();
        let [tested, held] = [tested, held].map(Vec::from_iter);
        (!plans.is_empty()).then_some(Self { plans, tested, held, holds_rows })
    }
}

/// For each slot, its texts, what the run's pool has of them, and the position and cells of some of its views.
pub(super) type SlotViews = Vec<(Pool, Known, Vec<(usize, Column)>)>;

#[derive(Default)]
pub(super) struct RowBatch {
    pub(super) held: SlotViews,
    /// Of all the rows that were read.
    pub(super) lines: Vec<u32>,
    /// Of those that pass the `where` of the facts, if they have one.
    pub(super) kept_lines: Option<Vec<u32>>,
    /// The first line of which gnd cannot tell whether it passes.
    pub(super) refused: Option<(u32, Fault)>,
    pub(super) suspects: Vec<Suspects>,
    /// For each of the filters.
    pub(super) counts: Vec<Result<SubjectCounts, Halt>>,
    /// For each slot.
    pub(super) accounts: Vec<Account>,
}

/// The rows that one plan has kept, with only the views that it reads.
pub(super) struct Suspects {
    pub(super) plan: usize,
    pub(super) texts: Pool,
    pub(super) views: Vec<Column>,
    pub(super) lines: Vec<u32>,
}

impl HasTexts for RowBatch {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
        self.held.iter_mut().map(|(texts, known, _)| (&*texts, known))
    }
}

pub(super) fn filtered(refined: Vec<Refined>, lines: Vec<u32>, request: &TableRequest<'_>) -> RowBatch {
    let terms = refined.iter().flat_map(|slot| &slot.terms);
    let digests = request.digest_view.map(|view| (view, row_digest::of_rows(terms, lines.len())));
    let split = |Refined { pool, views, account, .. }| ((pool, Known::default(), views), account);
    let (mut held, accounts): (SlotViews, Vec<Account>) = refined.into_iter().map(split).unzip();
    held.extend(digests.map(|digests| (Pool::default(), Known::default(), vec![digests])));
    let mut batch = RowBatch { held, lines, accounts, ..RowBatch::default() };
    request.filter.into_iter().for_each(|filter| batch.keep_the_facts(filter, request));
    let Some(filters) = request.filters else { return batch };
    let mut held = std::mem::take(&mut batch.held);
    let lines = batch.kept_lines.as_ref().unwrap_or(&batch.lines);
    let (table, pool) =
        joined(&held, lines.len(), request, |view| filters.tested.binary_search(view).is_ok());
    let mut by_view = vec![None; request.spec.views.len()];
    for (texts, _, views) in &held {
        views.iter().for_each(|(view, cells)| by_view[*view] = Some((texts, cells)));
    }
    let mut counts = Vec::new();
    let mut suspects = Vec::new();
    for (at, plan) in filters.plans.iter().enumerate() {
        let mut rows = Vec::new();
        counts.push(plan.filter(table.clone(), &pool, &mut rows));
        rows.sort_unstable();
        rows.dedup();
        if rows.is_empty() {
            continue;
        }
        let mut texts = Pool::default();
        let picked = |&view: &usize| {
            let cell = |&row: &u32| {
                by_view[view].map_or(Value::NULL, |(own, cells)| texts.copied(cells[row as usize], own))
            };
            Arc::new(rows.iter().map(cell).collect())
        };
        let views = plan.own.views.iter().map(picked).collect();
        suspects.push(Suspects {
            plan: at,
            texts,
            views,
            lines: rows.iter().map(|&row| lines[row as usize]).collect(),
        });
    }
    held.iter_mut()
        .for_each(|(.., views)| views.retain(|(view, _)| filters.held.binary_search(view).is_ok()));
    held.retain(|(.., views)| !views.is_empty());
    RowBatch { held, suspects, counts, ..batch }
}

impl RowBatch {
    fn keep_the_facts(&mut self, filter: &FactsFilter, request: &TableRequest<'_>) {
        let (table, pool) = joined(&self.held, self.lines.len(), request, |view| filter.views.contains(view));
        let (kept, refused) = filter.apply(&table, &pool);
        for (_, cells) in self.held.iter_mut().flat_map(|(.., views)| views) {
            *cells = Arc::new(kept.iter().map(|&row| cells[row as usize]).collect());
        }
        self.kept_lines = Some(kept.iter().map(|&row| self.lines[row as usize]).collect());
        self.refused = refused.map(|(row, fault)| (self.lines[row], fault));
    }
}

/// The batch as one table, whose places count its rows from zero. Only the tested views are values of the pool.
fn joined(
    columns: &SlotViews,
    rows: usize,
    request: &TableRequest<'_>,
    is_tested: impl Fn(&usize) -> bool,
) -> (Table, Pool) {
    let mut places = Places::default();
    places.extend(0, 0..rows as u32);
    let mut pool = Pool::default();
    let mut table = vec![column(places); request.spec.views.len() + 1];
    for (own, _, views) in columns {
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
