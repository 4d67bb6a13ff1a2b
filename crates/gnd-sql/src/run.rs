//! Runs the rules of a rule file on its databases, and fetches what gnd needs to give their findings.

use foldhash::HashMap;
use gnd_core::{Pool, Table as Rows};
use gnd_rules::rule_file::{Answer, Declared, FactsSpec, Outline, Reach, Streaming};
use gnd_sources::Flaw;
use gnd_sources::tables::{Stream, Streamed};

use crate::census::Census;
use crate::connection::{Connection, TOO_COMPLEX};
use crate::formula::TOO_LARGE;
use crate::logic::{Compiled, Logic, Unsupported};
use crate::table::{Query, Table};
use crate::work::{Fetch, Work};

const IN_DOUBT: &str = "some cells are spelt in a way that the engine may read otherwise";
pub(crate) const ELSEWHERE: &str = "its own facts are elsewhere";

/// A flaw, after the position of the facts that have it.
pub type Failure = (usize, Flaw);

/// Why a database gave no answer to a rule.
enum Halt {
    /// It must be evaluated locally after all.
    Local(&'static str),
    Failed(Failure),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        if failure.1.help == TOO_COMPLEX { Self::Local(TOO_LARGE) } else { Self::Failed(failure) }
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
    pub warnings: Vec<Failure>,
}

/// A rule that reads a database.
pub(crate) struct Task<'a> {
    pub(crate) rule: &'a Declared,
    pub(crate) outline: Outline,
    /// `None` if its own facts are no database.
    pub(crate) work: Option<Compiled<Work>>,
}

/// All that is asked of the databases.
pub(crate) struct Agenda<'a> {
    pub(crate) tables: Vec<Option<Table<'a>>>,
    pub(crate) tasks: Vec<Task<'a>>,
    /// For each of the facts.
    pub(crate) censuses: Vec<Census>,
}

impl<'a> Agenda<'a> {
    pub(crate) fn new(specs: &[FactsSpec], tables: Vec<Option<Table<'a>>>, rules: &[&'a Declared]) -> Self {
        let (mut censuses, mut tasks) = (vec![Census::default(); specs.len()], Vec::new());
        censuses.iter_mut().for_each(|census| census.ask(&Logic::Always));
        for &rule in rules.iter().filter(|rule| rule.reads_a_database(specs)) {
            let outline = rule.outline(specs);
            let work = tables[rule.facts].as_ref().map(|table| Work::new(&outline, table, &tables));
            work.iter().flatten().flat_map(Work::counted).for_each(|(facts, rows)| censuses[facts].ask(rows));
            tasks.push(Task { rule, outline, work });
        }
        Self { tables, tasks, censuses }
    }

    /// What a rule that is evaluated locally reads of its own table, and of the one that it refers to.
    pub(crate) fn local_queries(&self, Task { rule, outline, .. }: &Task<'_>) -> [Option<Query>; 2] {
        let own = self.tables[rule.facts].as_ref().map(|table| table.select(false, &outline.views, None, ""));
        let target = |(facts, views): &(usize, Vec<usize>)| {
            Some(self.tables[*facts].as_ref()?.select(true, views, None, ""))
        };
        [own, outline.target.as_ref().and_then(target)]
    }
}

pub(crate) struct Runner<'r> {
    pub(crate) connections: Vec<&'r mut dyn Connection>,
    pub(crate) pool: &'r mut Pool,
    pub(crate) fetched: Fetched,
}

impl Runner<'_> {
    pub(crate) fn run(mut self, mut agenda: Agenda<'_>, stage: &dyn Fn(&str)) -> Result<Fetched, Failure> {
        for (facts, (table, census)) in agenda.tables.iter().zip(&mut agenda.censuses).enumerate() {
            let Some(table) = table else { continue };
            stage(&format!("counting {}", table.spec.name));
            census
                .take(table, &Logic::Always, self.connections[table.connection])
                .map_err(|flaw| (facts, flaw))?;
            self.fetched.rows.insert(facts, census.of(&Logic::Always).unwrap_or(0));
        }
        for task in &agenda.tasks {
            stage(&format!("running {}", task.rule.name));
            let answer = match (&task.work, &agenda.tables[task.rule.facts]) {
                (Some(Ok(work)), Some(table)) => match self.there(task, work, table, &agenda) {
                    Ok(answer) => answer,
                    Err(Halt::Local(why)) => self.here(task, &agenda, why)?,
                    Err(Halt::Failed(failure)) => return Err(failure),
                },
                (Some(Err(Unsupported(why))), _) => self.here(task, &agenda, why)?,
                _ => self.here(task, &agenda, ELSEWHERE)?,
            };
            self.fetched.answers.insert(task.rule.name.clone(), answer);
        }
        Ok(self.fetched)
    }

    /// Also says whether a column past those of the stream was ever true.
    fn read(
        &mut self,
        (facts, table): (usize, &Table<'_>),
        stream: Stream<'_>,
        query: &Query,
    ) -> Result<(Streamed, bool), Failure> {
        let (connection, mut is_flagged) = (&mut self.connections[table.connection], false);
        let streamed = stream.read(self.pool, |feed| {
            connection.query(&query.sql, &mut |cells| {
                is_flagged |= matches!(cells.get(query.sent.len()), Some(Some("t" | "true")));
                feed.row(&query.sent, cells)
            })
        });
        let mut streamed = streamed.map_err(|flaw| (facts, flaw))?;
        for warning in streamed.warnings.drain(..).filter(|_| std::ptr::eq(stream.spec, table.spec)) {
            if !self.fetched.warnings.iter().any(|(of, known)| (*of, known.code) == (facts, warning.code)) {
                self.fetched.warnings.push((facts, warning));
            }
        }
        Ok((streamed, is_flagged))
    }

    fn there(
        &mut self,
        task: &Task<'_>,
        work: &Work,
        table: &Table<'_>,
        agenda: &Agenda<'_>,
    ) -> Result<Answer, Halt> {
        let (Task { rule, outline, .. }, spec) = (task, table.spec);
        let (own, census) = ((rule.facts, table), &agenda.censuses[rule.facts]);
        let count = |census: &Census, rows| census.of(rows).ok_or(Halt::Local(TOO_LARGE));
        let counts = |census: &Census| {
            let subjects = work.subjects.iter().map(|rows| count(census, rows));
            Ok::<_, Halt>([count(census, &work.rows)?, subjects.sum::<Result<_, _>>()?])
        };
        let doubts = work.doubts.iter().map(|(facts, doubt)| count(&agenda.censuses[*facts], doubt));
        let is_in_doubt = doubts.sum::<Result<usize, _>>()? > 0;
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
            Fetch::Suspects { offends, .. } if !is_in_doubt && count(census, offends)? == 0 => {}
            Fetch::Suspects { offends, query } => {
                let (suspects, _) = self.read(own, stream(&outline.views), query)?;
                if is_in_doubt {
                    let (mut sure, among) =
                        (Census::default(), offends.clone().or(work.doubts[0].1.clone()).fails());
                    [&work.rows].into_iter().chain(&work.subjects).for_each(|rows| sure.ask(rows));
                    sure.take(table, &among, self.connections[table.connection])
                        .map_err(|flaw| (rule.facts, flaw))?;
                    let (there, here) = (counts(&sure)?, suspects.sifted.counts_of(0));
                    answer.counts = Some([there[0] + here[0], there[1] + here[1]]);
                }
                answer.rows = Some(suspects.rows);
            }
            _ if is_in_doubt => return Err(Halt::Local(IN_DOUBT)),
            Fetch::Offenders(query) => match self.read(own, stream(&outline.views), query)? {
                (_, true) => return Err(Halt::Local(IN_DOUBT)),
                (offenders, _) => answer.rows = Some(offenders.rows),
            },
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
