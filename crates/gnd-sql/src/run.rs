//! Runs the rules of a rule file on its databases, and fetches what gnd needs to give their findings.

use foldhash::HashMap;
use gnd_core::{Pool, Table as Rows};
use gnd_rules::rule_file::{Answer, FactsSpec, Outline, Reach, Streaming};
use gnd_sources::SourceError;
use gnd_sources::tables::{Feed, Spelling, Stream, Streamed};

use crate::agenda::{Agenda, ELSEWHERE, Task, single_row};
use crate::census::Census;
use crate::connection::{Connection, TOO_COMPLEX, is_true, not_sent};
use crate::few::{self, Allowance, FEW, Texts};
use crate::formula::TOO_LARGE;
use crate::logic::{Logic, Unsupported};
use crate::table::{Last, Query, Table};
use crate::work::{Fetch, Work};

const TWO_READINGS: &str = "some cells have two readings, which only their whole column can settle";
const MAY_MISREAD: &str = "some cells are spelt in a way that the engine may read otherwise";

/// An error, after the position of the facts that have it.
pub type Failure = (usize, SourceError);

/// Why a database gave no answer to a rule.
enum Halt {
    /// It must be evaluated locally after all.
    Local(&'static str),
    Failed(Failure),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        if failure.1.code == TOO_COMPLEX { Self::Local(TOO_LARGE) } else { Self::Failed(failure) }
    }
}

#[derive(Default)]
pub struct Fetched {
    /// By the position of the facts.
    pub rows: HashMap<usize, usize>,
    /// By the name of the rule.
    pub answers: HashMap<String, Answer>,
    /// Why a rule on a database was evaluated locally, by its name.
    pub local: HashMap<String, String>,
    /// For each column that the rule file names, by the position of the facts. Their errors have no place yet.
    pub spellings: HashMap<usize, Vec<Spelling>>,
}

pub(crate) struct Runner<'r> {
    pub(crate) connections: Vec<&'r mut dyn Connection>,
    pub(crate) pool: &'r mut Pool,
    pub(crate) fetched: Fetched,
    /// Whether the present rule has read a cell by what other cells show, which takes the whole column.
    pub(crate) has_relied: bool,
}

impl Runner<'_> {
    pub(crate) fn run(mut self, mut agenda: Agenda<'_>, stage: &dyn Fn(&str)) -> Result<Fetched, Failure> {
        for (facts, (table, census)) in agenda.tables.iter().zip(&mut agenda.censuses).enumerate() {
            let Some(table) = table else { continue };
            stage(&format!("counting {}", table.spec.name));
            census
                .take(table, &Logic::Always, self.connections[table.connection])
                .map_err(|error| (facts, error))?;
            self.fetched.spellings.insert(facts, table.spellings());
            self.fetched.rows.insert(facts, census.of(&Logic::Always).unwrap_or(0));
        }
        let (mut early, mut allowance) = (HashMap::default(), Allowance::FOR_A_RUN);
        for (facts, table) in agenda.tables.iter().enumerate() {
            let Some(table) = table else { continue };
            stage(&format!("fetching from {}", table.spec.name));
            early.extend(self.few((facts, table), &agenda, &mut allowance).map_err(|error| (facts, error))?);
        }
        for (at, task) in agenda.tasks.iter().enumerate() {
            stage(&format!("running {}", task.rule.name));
            let answer = match (&task.work, &agenda.tables[task.rule.facts]) {
                (Some(Ok(work)), Some(table)) => {
                    self.has_relied = false;
                    let spellings = self.fetched.spellings.clone();
                    let answer = self.there(task, work, table, &agenda, early.remove(&at));
                    match answer.and_then(|answer| {
                        if self.has_relied { Err(Halt::Local(TWO_READINGS)) } else { Ok(answer) }
                    }) {
                        Ok(answer) => answer,
                        Err(Halt::Local(why)) => {
                            // What some rows left open, the others may settle.
                            self.fetched.spellings = spellings;
                            self.here(task, &agenda, why)?
                        }
                        Err(Halt::Failed(failure)) => return Err(failure),
                    }
                }
                (Some(Err(Unsupported(why))), _) => self.here(task, &agenda, why)?,
                _ => self.here(task, &agenda, ELSEWHERE)?,
            };
            self.fetched.answers.insert(task.rule.name.clone(), answer);
        }
        Ok(self.fetched)
    }

    /// The offenders of some of a table's single-row rules, by the position of their tasks.
    fn few(
        &mut self,
        (facts, table): (usize, &Table<'_>),
        agenda: &Agenda<'_>,
        allowance: &mut Allowance,
    ) -> Result<Vec<(usize, Texts)>, SourceError> {
        let (census, mut fetched, mut tasks, mut counted) =
            (&agenda.censuses[facts], Vec::new(), Vec::new(), Vec::new());
        let sure = single_row(&agenda.tasks, facts)
            .filter(|(_, work, _)| agenda.needs_a_recheck(work) == Some(false));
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
        own: (usize, &Table<'_>),
        stream: Stream<'_>,
        query: &Query,
    ) -> Result<(Streamed, bool), Failure> {
        let mut needs_a_recheck = false;
        let streamed = self.fed(own, stream, |connection, feed| {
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
        (facts, table): (usize, &Table<'_>),
        stream: Stream<'_>,
        mut fill: impl FnMut(&mut dyn Connection, &mut Feed<'_, '_>) -> Result<(), SourceError>,
    ) -> Result<Streamed, Failure> {
        let connection = &mut *self.connections[table.connection];
        let streamed =
            stream.read(self.pool, |feed| fill(connection, feed)).map_err(|error| (facts, error))?;
        // The aggregates of a summary are cells of no column of the table.
        if std::ptr::eq(stream.spec, table.spec) {
            self.has_relied |= streamed.has_relied;
            let known = self.fetched.spellings.entry(facts).or_default();
            for column in stream.columns() {
                known[column].add(&streamed.spellings[column]);
            }
        }
        Ok(streamed)
    }

    fn there(
        &mut self,
        task: &Task<'_>,
        work: &Work,
        table: &Table<'_>,
        agenda: &Agenda<'_>,
        early: Option<Texts>,
    ) -> Result<Answer, Halt> {
        let (Task { rule, outline, .. }, spec) = (task, table.spec);
        let (own, census) = ((rule.facts, table), &agenda.censuses[rule.facts]);
        let count = |census: &Census, rows| census.of(rows).ok_or(Halt::Local(TOO_LARGE));
        let counts = |census: &Census| {
            let subjects = work.subjects.iter().map(|rows| count(census, rows));
            Ok::<_, Halt>([count(census, &work.rows)?, subjects.sum::<Result<_, _>>()?])
        };
        let needs_a_recheck = agenda.needs_a_recheck(work).ok_or(Halt::Local(TOO_LARGE))?;
        let none = |spec: &FactsSpec| Rows::empty(spec.views.len() + 1);
        let target = outline
            .target
            .iter()
            .flat_map(|target| &agenda.tables[target.0])
            .map(|table| none(table.spec))
            .next();
        let mut answer =
            Answer { rows: Some(none(spec)), target, counts: Some(counts(census)?), ..Answer::default() };
        let stream = |views| Stream { spec, views, streaming: sieve(outline) };
        match &work.fetch {
            Fetch::Suspects { offends, .. } if !needs_a_recheck && count(census, offends)? == 0 => {}
            Fetch::Suspects { query, .. } if let Some(rows) = early => {
                let offenders = self.fed(own, stream(&outline.views), |_, feed| {
                    rows.iter().try_for_each(|row| {
                        feed.row(&query.sent, &Vec::from_iter(row.iter().map(Option::as_deref)))
                    })
                });
                answer.rows = Some(offenders?.rows);
            }
            Fetch::Suspects { offends, .. } if !needs_a_recheck => {
                let query = table.select(false, &outline.views, None, &offends.clause());
                answer.rows = Some(self.read(own, stream(&outline.views), &query)?.0.rows);
            }
            Fetch::Suspects { offends, query } => {
                let (suspects, _) = self.read(own, stream(&outline.views), query)?;
                let (mut sure, among) =
                    (Census::default(), offends.clone().or(work.rechecks[0].1.clone()).fails());
                [&work.rows].into_iter().chain(&work.subjects).for_each(|rows| sure.ask(rows));
                sure.take(table, &among, self.connections[table.connection])
                    .map_err(|error| (rule.facts, error))?;
                let (there, here) = (counts(&sure)?, suspects.sifted.counts_of(0));
                (answer.counts, answer.rows) =
                    (Some([there[0] + here[0], there[1] + here[1]]), Some(suspects.rows));
            }
            _ if needs_a_recheck => return Err(Halt::Local(MAY_MISREAD)),
            Fetch::Offenders { query, unfiltered } => {
                let are_all_subjects =
                    answer.counts.map(|[_, subjects]| subjects) == census.of(&Logic::Always);
                let query = unfiltered.as_ref().filter(|_| are_all_subjects).unwrap_or(query);
                match self.read(own, stream(&outline.views), query)? {
                    (_, true) => return Err(Halt::Local(MAY_MISREAD)),
                    (offenders, _) => answer.rows = Some(offenders.rows),
                }
            }
            Fetch::Summary(summary) => {
                let views = Vec::from_iter(0..summary.spec.views.len());
                let (groups, _) = self.read(
                    own,
                    Stream { spec: &summary.spec, views: &views, streaming: None },
                    &summary.query,
                )?;
                let (groups, subjects) = summary.judge(&groups.rows, self.pool);
                (answer.summary, answer.counts) =
                    (Some(groups), Some([count(census, &work.rows)?, subjects]));
            }
            Fetch::Edges { ends, edges, nodes } => {
                (answer.rows, answer.is_past_where) =
                    (Some(self.read(own, stream(ends), edges)?.0.rows), true);
                answer.nodes = nodes
                    .as_ref()
                    .map(|nodes| self.read(own, stream(ends), nodes))
                    .transpose()?
                    .map(|read| read.0.rows);
            }
        }
        Ok(answer)
    }

    fn here(&mut self, task: &Task<'_>, agenda: &Agenda<'_>, why: &str) -> Result<Answer, Failure> {
        self.fetched.local.insert(task.rule.name.clone(), why.into());
        let (Task { rule, outline, .. }, [own, target], mut answer) =
            (task, agenda.local_queries(task), Answer::default());
        if let (Some(query), Some(table)) = (own, &agenda.tables[rule.facts]) {
            let stream = Stream { spec: table.spec, views: &outline.views, streaming: sieve(outline) };
            let (streamed, _) = self.read((rule.facts, table), stream, &query)?;
            (answer.counts, answer.rows) =
                (sieve(outline).map(|_| streamed.sifted.counts_of(0)), Some(streamed.rows));
        }
        if let (Some(query), Some((facts, views))) = (target, &outline.target)
            && let Some(table) = &agenda.tables[*facts]
        {
            answer.target = Some(
                self.read((*facts, table), Stream { spec: table.spec, views, streaming: None }, &query)?
                    .0
                    .rows,
            );
        }
        Ok(answer)
    }
}

fn sieve(outline: &Outline) -> Option<&Streaming> {
    if let Reach::Row(streaming) = &outline.reach { Some(streaming) } else { None }
}
