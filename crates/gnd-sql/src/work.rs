//! What a database is asked for one rule.

use gnd_core::TableId;
use gnd_facts::{Needs, PerFacts, Pushdown};

use crate::census::RowCounts;
use crate::dialect::fits;
use crate::logic::TOO_LARGE;
use crate::logic::{Compiled, Logic, unsupported, when};
use crate::selection::{GroupBy, Selection, Selector};
use crate::summary::Summary;
use crate::table::{DbTable, INEXACT_FILTER, Last, OWN, Query};

pub(crate) struct Work {
    /// The rows that pass the rule's `where`.
    pub(crate) rows: Logic,
    /// Their counts add up to its subjects.
    pub(crate) subjects: Vec<Logic>,
    /// The rows that the engine may misjudge. The rule's own come first.
    pub(crate) rechecks: Vec<(TableId, Logic)>,
    /// Holds every row of its own that is counted.
    pub(crate) scope: Logic,
    /// The clauses that give each row its matches.
    pub(crate) joins: String,
    pub(crate) fetch: Fetch,
}

pub(crate) enum Fetch {
    /// The rows that offend or need a recheck, which gnd then judges one by one.
    Suspects {
        offends: Logic,
        query: Query,
    },
    /// The offending rows, with the rest of their groups.
    Offenders {
        query: Query,
        /// The same rows with fewer tests, if every row of the table is a subject.
        unfiltered: Option<Query>,
    },
    Summary(Box<Summary>),
    /// The declared types of the columns say it all.
    Nothing,
    Edges {
        ends: [usize; 2],
        edges: Query,
        nodes: Option<Query>,
    },
}

impl Work {
    pub(crate) fn new(
        plan: &Pushdown,
        table: &DbTable<'_>,
        tables: &PerFacts<Option<DbTable<'_>>>,
    ) -> Compiled<Self> {
        let is_beside =
            |facts: TableId| tables[facts].as_ref().is_some_and(|it| it.connection == table.connection);
        if plan.others.iter().any(|other| !is_beside(other.facts)) {
            return unsupported("it refers to facts that are elsewhere");
        } else if plan.needs == Needs::Types && !table.declares(&plan.own.views) {
            return unsupported("only the cells of some columns can show their types");
        } else if plan.needs != Needs::Types
            && plan.scans().filter_map(|scan| tables[scan.facts].as_ref()).any(|it| !it.filter.is_exact)
        {
            return unsupported(INEXACT_FILTER);
        }
        let selector = Selector { plan: &plan.plan, tables };
        let rows = selector.one(plan.rows)?;
        let joins = rows.joins.concat();
        let table = &table.joined(&joins);
        let subjects = match plan.needs {
            Needs::Summary(_) | Needs::Value(_) | Needs::Types => Vec::new(),
            _ => selector.all(plan.subjects)?,
        };
        let offences = match plan.needs {
            Needs::Row | Needs::Table => {
                plan.offenders.iter().map(|&(it, _)| selector.all(it)).collect::<Compiled<Vec<_>>>()?.concat()
            }
            _ => Vec::new(),
        };
        let mut recheck =
            Logic::any([&rows].into_iter().chain(&subjects).chain(&offences).map(|it| it.recheck.clone()));
        let offends = Logic::any(offences.iter().map(Selection::chosen));
        let fetch = match plan.needs {
            Needs::Row => {
                let query =
                    table.select(false, &plan.own.views, None, &offends.clone().or(recheck.clone()).clause());
                Fetch::Suspects { offends, query }
            }
            Needs::Table => {
                let among = |rows: &Logic| offenders(table, &plan.own.views, &offences, rows);
                let unfiltered = (subjects.len() == 1).then(|| among(&offends.given(&subjects[0].chosen())));
                Fetch::Offenders { query: among(&offends), unfiltered }
            }
            Needs::Types => Fetch::Nothing,
            Needs::Summary(relation) | Needs::Value(relation) => {
                let summary = Summary::new(&selector, table, relation, plan.needs == Needs::Value(relation))?;
                recheck = recheck.or(summary.recheck.clone());
                Fetch::Summary(Box::new(summary))
            }
            Needs::Edges { ends, nodes } => {
                // A tolerance counts each copy of an edge.
                let edges = table.select(plan.offending.is_empty(), &ends, None, &rows.chosen().clause());
                let nodes = nodes.filter(|_| plan.has_filter).map(|_| table.select(true, &ends, None, ""));
                Fetch::Edges { ends, edges, nodes }
            }
        };
        let targets = [&rows].into_iter().chain(&offences).flat_map(|it| it.target_rechecks.clone());
        let rechecks = [(rows.facts, recheck)].into_iter().chain(targets).collect();
        let subjects = subjects.iter().map(Selection::chosen).collect();
        let scope = rows.chosen().or(rows.recheck.clone());
        let work = Self { rows: rows.chosen(), subjects, rechecks, scope, joins, fetch };
        let queries = work.queries().into_iter().map(|query| query.sql.clone());
        let is_too_large = |sql: String| !fits(table.dialect, [&sql]);
        if queries
            .chain(work.counted().chain(work.rechecks.iter().map(|it| &it.1)).map(Logic::bare))
            .any(is_too_large)
        {
            unsupported(TOO_LARGE)
        } else {
            Ok(work)
        }
    }

    pub(crate) fn queries(&self) -> Vec<&Query> {
        match &self.fetch {
            Fetch::Suspects { query, .. } | Fetch::Offenders { query, .. } => vec![query],
            Fetch::Summary(summary) => vec![&summary.query],
            Fetch::Nothing => Vec::new(),
            Fetch::Edges { edges, nodes, .. } => [edges].into_iter().chain(nodes).collect(),
        }
    }

    /// All the rows of its own that must be counted before anything is fetched.
    pub(crate) fn counted(&self) -> impl Iterator<Item = &Logic> {
        let offends = if let Fetch::Suspects { offends, .. } = &self.fetch { Some(offends) } else { None };
        [&self.rows].into_iter().chain(&self.subjects).chain(offends).chain([&self.rechecks[0].1])
    }

    /// The counts of a rule with joins, which shares no pass with another.
    pub(crate) fn own_census(&self) -> RowCounts {
        let mut census = RowCounts::default();
        [&Logic::Always].into_iter().chain(self.counted()).for_each(|rows| census.ask(rows));
        census
    }
}

/// If the rule is about groups, its offences all group alike.
fn offenders(table: &DbTable<'_>, views: &[usize], offences: &[Selection], rows: &Logic) -> Query {
    if let Some(window) = offences.iter().find_map(|offence| offence.window.as_ref()) {
        let (list, sent) = table.list(views);
        let names = Vec::from_iter((0..list.len()).map(|at| format!("c{at}")));
        let named =
            String::from_iter(list.iter().zip(&names).map(|(column, name)| format!("{column} AS {name}, ")));
        let rest = rows.clause();
        let tested = format!("SELECT {named}{window} AS suspect FROM {}{rest}", table.called(OWN));
        return Query {
            sql: format!("SELECT {} FROM ({tested}) AS g WHERE suspect", names.join(", ")),
            sent,
            last: Last::Nothing,
            rest,
        };
    }
    let recheck_if_chosen = Logic::any(offences.iter().map(|it| it.recheck_if_chosen.clone()));
    let recheck = (!recheck_if_chosen.is_never()).then(|| (Last::Recheck, recheck_if_chosen.to_string()));
    let groups: Vec<&GroupBy> = offences.iter().filter_map(|offence| offence.group.as_ref()).collect();
    let Some(GroupBy { keys, .. }) = groups.first() else {
        return table.select(false, views, recheck, &rows.clause());
    };
    let having = Logic::any(groups.iter().map(|group| group.having.clone()));
    let grouping = format!("{} GROUP BY {} HAVING {}", rows.clause(), keys.join(", "), having.bare());
    // Rows that show nothing but their keys are all alike within a group, so the table need not be read again.
    if recheck.is_none()
        && table.joins.is_empty()
        && table.behind(views).iter().all(|(column, _)| keys.contains(column))
    {
        return table.select(false, views, Some((Last::Copies, "count(*)".into())), &grouping);
    }
    let named: Vec<String> = keys.iter().enumerate().map(|(at, key)| format!("{key} AS k{at}")).collect();
    let equal = Logic::all(keys.iter().enumerate().map(|(at, key)| when!("g.k{at} = {key}")));
    let groups = format!("SELECT {} FROM {}{grouping}", named.join(", "), table.called(OWN));
    let join = format!(" JOIN ({groups}) AS g ON {}{}", equal.bare(), rows.clause());
    table.select(false, views, recheck, &join)
}
