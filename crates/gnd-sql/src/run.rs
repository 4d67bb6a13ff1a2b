//! Runs the rules of a rule file on its databases, and fetches what gnd needs to give their findings.

use foldhash::HashMap;
use gnd_core::words::counted;
use gnd_core::{Pool, Table as Rows, TableId};
use gnd_engine::Answer;
use gnd_facts::{Answers, FactsRead, Needs, PerFacts, PlanName, Pushdown, SourceError, SubjectCounts};
use gnd_sources::tables::{Feed, Stream, Streamed};

use crate::agenda::{Agenda, ELSEWHERE, Task, single_row};
use crate::census::RowCounts;
use crate::connection::{Connection, is_true, not_sent};
use crate::few::{self, Allowance, FEW, TextRows};
use crate::logic::{Logic, Unsupported};
use crate::table::{DbTable, Last, Query};
use crate::work::{Fetch, Work};

const TWO_READINGS: &str = "some cells have two readings, which only their whole column can settle";
const MAY_MISREAD: &str = "some cells are spelt in a way that the engine may read otherwise";

/// An error, after the facts that have it.
pub(crate) type Failure = (TableId, SourceError);

/// Why a database gave no answer to a rule.
enum Unanswered {
    /// It must be evaluated locally after all.
    Local(String),
    Failed(Failure),
}

impl Unanswered {
    fn local(why: &str) -> Self {
        Self::Local(why.into())
    }
}

impl From<Failure> for Unanswered {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub(crate) struct Runner<'r> {
    pub(crate) connections: Vec<&'r mut dyn Connection>,
    pub(crate) pool: &'r mut Pool,
    pub(crate) reads: &'r mut PerFacts<FactsRead>,
    /// Whether the present rule has read a cell by what other cells show, which takes the whole column.
    pub(crate) has_relied: bool,
}

impl Runner<'_> {
    pub(crate) fn run(mut self, mut agenda: Agenda<'_>, stage: &dyn Fn(&str)) -> Result<Answers, Failure> {
        for table in agenda.tables.iter().flatten() {
            let facts = table.spec.id;
            let census = &mut agenda.censuses[facts];
            stage(&format!("counting {}", table.spec.name));
            census
                .take(table, &Logic::Always, self.connections[table.connection])
                .map_err(|error| (facts, error))?;
            self.reads[facts].spellings = table.spellings();
            self.reads[facts].row_count = match table.filter.is_exact {
                true => census.of(&Logic::Always).unwrap_or(0),
                false => {
                    self.read(table, table.stream(&[], None), &table.select(false, &[], None, ""))?
                        .0
                        .row_count
                }
            };
        }
        let mut early = HashMap::default();
        let mut allowance = Allowance::FOR_A_RUN;
        for table in agenda.tables.iter().flatten() {
            stage(&format!("fetching from {}", table.spec.name));
            early.extend(self.few(table, &agenda, &mut allowance).map_err(|error| (table.spec.id, error))?);
        }
        let mut answers = Answers::default();
        let mut ran_there = PerFacts::from(vec![0; agenda.tables.len()]);
        for (at, task) in agenda.tasks.iter().enumerate() {
            let Pushdown { name: rule, own, .. } = task.plan;
            stage(&format!("running {rule}"));
            let answer = match self.attempt(task, &agenda, early.remove(&at)) {
                Ok(answer) => {
                    ran_there[own.facts] += usize::from(matches!(rule, PlanName::Rule(_)));
                    answer
                }
                Err(Unanswered::Local(why)) => {
                    let note = agenda.tables[own.facts]
                        .as_ref()
                        .map(|_| format!("{rule} was evaluated locally, since {why}"));
                    self.reads[own.facts].details.extend(note);
                    self.here(task.plan, &agenda)?
                }
                Err(Unanswered::Failed(failure)) => return Err(failure),
            };
            answers.insert(rule.clone(), answer);
        }
        for DbTable { spec, .. } in
            agenda.tables.iter().flatten().filter(|table| ran_there[table.spec.id] > 0)
        {
            let engine = spec.database().map_or("", |database| database.engine.name);
            self.reads[spec.id]
                .details
                .insert(0, format!("{} ran in {engine}", counted(ran_there[spec.id], "rule", "rules")));
        }
        Ok(answers)
    }

    /// Runs a rule in its database, if that can be done.
    fn attempt(
        &mut self,
        task: &Task<'_>,
        agenda: &Agenda<'_>,
        early: Option<TextRows>,
    ) -> Result<Answer, Unanswered> {
        let facts = task.plan.own.facts;
        let (work, table) = match (&task.work, &agenda.tables[facts]) {
            (Some(Ok(work)), Some(table)) => (work, table),
            (Some(Err(Unsupported(why))), _) => return Err(Unanswered::Local(why.clone())),
            _ => return Err(Unanswered::local(ELSEWHERE)),
        };
        self.has_relied = false;
        let spellings = self.reads[facts].spellings.clone();
        let (refused, why) = table.dialect.refusal();
        let answer = match self.there(task.plan, work, &table.joined(&work.joins), agenda, early) {
            Ok(_) if self.has_relied => Err(Unanswered::local(TWO_READINGS)),
            Err(Unanswered::Failed((_, error))) if error.code == refused => Err(Unanswered::local(why)),
            answer => answer,
        };
        if answer.is_err() {
            // What some rows left open, the others may settle.
            self.reads[facts].spellings = spellings;
        }
        answer
    }

    /// The offenders of some of a table's single-row rules, by the position of their tasks.
    fn few(
        &mut self,
        table: &DbTable<'_>,
        agenda: &Agenda<'_>,
        allowance: &mut Allowance,
    ) -> Result<Vec<(usize, TextRows)>, SourceError> {
        let census = &agenda.censuses[table.spec.id];
        let mut fetched = Vec::new();
        let mut tasks = Vec::new();
        let mut counted = Vec::new();
        let sure = single_row(&agenda.tasks, table.spec.id)
            .filter(|(_, work, _)| agenda.needs_a_recheck(work, census) == Some(false));
        for (at, _, wanted) in sure {
            if let Some(rows) = census.sample(at, wanted.offends)
                && rows.iter().all(|row| allowance.take(row))
            {
                fetched.push((at, rows));
            } else if let Some(count @ 1..=FEW) = census.of(wanted.offends) {
                tasks.push(at);
                counted.push((wanted, count));
            }
        }
        let shared = few::together(table, &counted, allowance, self.connections[table.connection])?;
        fetched.extend(tasks.into_iter().zip(shared).filter_map(|(at, rows)| Some((at, rows?))));
        Ok(fetched)
    }

    /// Also says whether a row needs a [recheck](Last::Recheck).
    fn read(
        &mut self,
        table: &DbTable<'_>,
        stream: Stream<'_>,
        query: &Query,
    ) -> Result<(Streamed, bool), Failure> {
        let mut needs_a_recheck = false;
        let streamed = self.fed(table, stream, |connection, feed| {
            connection.query(&query.sql, &mut |cells| {
                let last = cells.get(query.sent.len()).copied().flatten();
                needs_a_recheck |= query.last == Last::Recheck && is_true(last);
                let copies = match query.last {
                    Last::Copies => {
                        last.and_then(|count| count.parse().ok()).ok_or_else(|| not_sent("counts"))?
                    }
                    _ => 1_usize,
                };
                (0..copies).try_for_each(|_| feed.row(&query.sent, cells))
            })
        })?;
        Ok((streamed, needs_a_recheck))
    }

    fn fed(
        &mut self,
        table: &DbTable<'_>,
        stream: Stream<'_>,
        mut fill: impl FnMut(&mut dyn Connection, &mut Feed<'_, '_>) -> Result<(), SourceError>,
    ) -> Result<Streamed, Failure> {
        let connection = &mut *self.connections[table.connection];
        let streamed =
            stream.read(self.pool, |feed| fill(connection, feed)).map_err(|error| (table.spec.id, error))?;
        // The aggregates of a summary are cells of no column of the table.
        if std::ptr::eq(stream.spec, table.spec) {
            self.has_relied |= streamed.has_relied;
            let known = &mut self.reads[table.spec.id].spellings;
            for column in stream.columns() {
                known[column].add(&streamed.spellings[column]);
            }
        }
        Ok(streamed)
    }

    fn there(
        &mut self,
        plan: &Pushdown,
        work: &Work,
        table: &DbTable<'_>,
        agenda: &Agenda<'_>,
        early: Option<TextRows>,
    ) -> Result<Answer, Unanswered> {
        let spec = table.spec;
        let refused = || Unanswered::local(table.dialect.refusal().1);
        let joined_census = (!work.joins.is_empty()).then(|| self.count_joined(work, table)).transpose()?;
        let census = joined_census.as_ref().unwrap_or(&agenda.censuses[spec.id]);
        let count = |census: &RowCounts, rows| census.of(rows).ok_or_else(refused);
        let counts_in = |census: &RowCounts| {
            let subjects = work.subjects.iter().map(|rows| count(census, rows)).sum::<Result<_, _>>()?;
            Ok::<_, Unanswered>(SubjectCounts { rows: count(census, &work.rows)?, subjects })
        };
        let needs_a_recheck = agenda.needs_a_recheck(work, census).ok_or_else(refused)?;
        let mut counts = counts_in(census)?;
        let none = Rows::empty(spec.width());
        let stream = table.stream(&plan.own.views, Some(plan));
        let suspects = match &work.fetch {
            Fetch::Nothing => none,
            Fetch::Suspects { offends, .. } if !needs_a_recheck && count(census, offends)? == 0 => none,
            Fetch::Suspects { query, .. } if let Some(rows) = early => {
                let cells = |feed: &mut Feed<'_, '_>, row: &Vec<Option<String>>| {
                    feed.row(&query.sent, &Vec::from_iter(row.iter().map(Option::as_deref)))
                };
                self.fed(table, stream, |_, feed| rows.iter().try_for_each(|row| cells(feed, row)))?.rows
            }
            Fetch::Suspects { offends, .. } if !needs_a_recheck => {
                let query = table.select(false, &plan.own.views, None, &offends.clause());
                self.read(table, stream, &query)?.0.rows
            }
            Fetch::Suspects { offends, query } if plan.runs_on_batches() && !table.is_portable() => {
                let (suspects, _) = self.read(table, stream, query)?;
                let among = offends.clone().or(work.rechecks[0].1.clone()).fails();
                let mut sure = RowCounts::default();
                [&work.rows].into_iter().chain(&work.subjects).for_each(|rows| sure.ask(rows));
                sure.take(table, &among, self.connections[table.connection])
                    .map_err(|error| (spec.id, error))?;
                counts = counts_in(&sure)? + suspects.counts.unwrap_or_default();
                suspects.rows
            }
            Fetch::Suspects { .. } => return Err(Unanswered::local(MAY_MISREAD)),
            _ if needs_a_recheck => return Err(Unanswered::local(MAY_MISREAD)),
            // The evaluator has no row of a target here, so it finds no match for the rows that had none.
            Fetch::Offenders { query, unfiltered } => {
                let are_all_subjects = Some(counts.subjects) == census.of(&Logic::Always);
                match self.read(
                    table,
                    stream,
                    unfiltered.as_ref().filter(|_| are_all_subjects).unwrap_or(query),
                )? {
                    (_, true) => return Err(Unanswered::local(MAY_MISREAD)),
                    (offenders, _) => offenders.rows,
                }
            }
            Fetch::Summary(summary) => {
                let views = Vec::from_iter(0..summary.spec.views.len());
                let stream = Stream { spec: &summary.spec, views: &views, plan: None, filter: None };
                let groups = self.read(table, stream, &summary.query)?.0.rows;
                return Ok(summary.answer(
                    plan,
                    plan.inexact(none, SubjectCounts { rows: counts.rows, subjects: 0 }),
                    &groups,
                    self.pool,
                ));
            }
            Fetch::Edges { ends, edges, nodes } => {
                let mut read = |query| self.read(table, table.stream(ends, None), query).map(|it| it.0.rows);
                let edges = read(edges)?;
                let rows = edges.project(plan.own.views.iter().copied().chain([spec.views.len()]));
                let mut answer = plan.inexact(none, counts).with_rows(plan.rows, rows);
                if let Needs::Edges { nodes: Some(relation), .. } = plan.needs {
                    answer =
                        answer.with_rows(relation, nodes.as_ref().map_or(Ok(edges), read)?.project(*ends));
                }
                return Ok(answer);
            }
        };
        let joins = plan.others.iter().take(if suspects.is_empty() { 0 } else { plan.joins });
        let mut answer = plan.inexact(suspects, counts);
        for (join, scan) in joins.enumerate() {
            let Some(target) = &agenda.tables[scan.facts] else { return Err(Unanswered::local(ELSEWHERE)) };
            let query = table.matches(join, target, &scan.views, work.queries()[0]);
            answer = answer.with_rows(
                scan.relation,
                self.read(target, target.stream(&scan.views, None), &query)?.0.rows,
            );
        }
        Ok(answer)
    }

    /// A row with several matches would be counted once for each.
    fn count_joined(&mut self, work: &Work, table: &DbTable<'_>) -> Result<RowCounts, Unanswered> {
        let mut census = work.own_census();
        census
            .take(table, &Logic::Always, self.connections[table.connection])
            .map_err(|error| (table.spec.id, error))?;
        match census.of(&Logic::Always) {
            Some(rows) if rows == self.reads[table.spec.id].row_count => Ok(census),
            Some(_) => Err(Unanswered::local("some rows have several matches")),
            None => Err(Unanswered::local(table.dialect.refusal().1)),
        }
    }

    /// Fetches what the evaluator needs to run the rule itself.
    fn here(&mut self, plan: &Pushdown, agenda: &Agenda<'_>) -> Result<Answer, Failure> {
        let mut answer = Answer::default();
        for (scan, table, query) in agenda.local_queries(plan) {
            let (streamed, _) = self.read(table, table.stream(&scan.views, Some(plan)), &query)?;
            answer = match streamed.counts {
                Some(counts) => plan.inexact(streamed.rows, counts),
                None => answer.with_rows(scan.relation, streamed.rows),
            };
        }
        Ok(answer)
    }
}
