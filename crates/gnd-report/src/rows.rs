//! The rows of a verdict, in the order in which every format for people shows them.

use foldhash::HashSet;
use gnd_core::words::listed;
use gnd_core::{Place, Value};
use gnd_engine::{Cause, Culprit, Novelty, Offenders, RowShape};

use crate::message::{self, shown_parts};
use crate::{Judgement, Options, Verdict};

pub(crate) fn novelty_word(novelty: Option<Novelty>) -> &'static str {
    match novelty {
        Some(Novelty::New) => "new",
        Some(Novelty::Standing) => "standing",
        None => "",
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    judgement: &'a Judgement,
    verdict: &'a Verdict,
    /// Among the parts of the verdict.
    part_at: usize,
    pub(crate) part: &'a Offenders,
    pub(crate) at: usize,
    /// `None` without a baseline.
    pub(crate) novelty: Option<Novelty>,
    pub(crate) culprit: Option<&'a Culprit>,
    /// Whether it is an old edge that added ones drew into a loop or a chain.
    is_drawn_in: bool,
    follows_standing: bool,
}

impl<'a> Row<'a> {
    pub(crate) fn value(self, column: usize) -> Value {
        self.part.rows.cell(self.at, column)
    }

    pub(crate) fn pool(self) -> &'a gnd_core::Pool {
        &self.judgement.pool
    }

    pub(crate) fn place(self) -> Option<(&'a str, u32)> {
        let Place { file, line } = Place::from_value(self.value(self.part.layout.place?))?;
        Some((&self.judgement.files[file], line))
    }

    /// The values, without the [`remark`](Self::remark).
    pub(crate) fn words(self) -> String {
        message::filled(&self.part.layout.phrase, self.part, self.at, &self.judgement.pool)
    }

    /// None, if the row is one sentence.
    pub(crate) fn headings(self) -> &'a [(String, usize)] {
        &self.part.layout.headings
    }

    /// A cell for each heading or, without any, the words. Each says whether it is a text, and so is set to the left.
    pub(crate) fn cells(self) -> Vec<(String, bool)> {
        let pool = &self.judgement.pool;
        let cell = |value: Value| {
            (message::shown(value, pool), value != Value::NULL && pool.as_number(value).is_none())
        };
        match self.headings() {
            [] => vec![(self.words(), true)],
            headings => headings.iter().map(|&(_, column)| cell(self.value(column))).collect(),
        }
    }

    /// Equal rows are numbered in the order of the file, so the last is called new wherever one was added.
    fn stands_for_others(self) -> bool {
        let RowShape::Numbered { names, shown_from } = &self.part.layout.shape else { return false };
        let is_a_later_copy = self.value(names.len()) != Value::count(1);
        self.novelty == Some(Novelty::New) && is_a_later_copy && (*shown_from == 1 || self.follows_standing)
    }

    /// Whether it is an added edge inside a chain, and no offending row.
    pub(crate) fn is_link(self) -> bool {
        self.culprit.is_some_and(|culprit| matches!(culprit.cause, Cause::Link(_)))
    }

    /// Whether it is an edge of a rule file's graph.
    pub(crate) fn is_an_edge(self) -> bool {
        self.verdict.rule.facts.is_some()
            && matches!(self.part.layout.shape, RowShape::LoopEdge | RowShape::List(2))
    }

    /// Often empty.
    pub(crate) fn remark(self) -> String {
        let pool = &self.judgement.pool;
        let aside = message::filled(&self.part.layout.aside, self.part, self.at, pool);
        match self.culprit.map(|culprit| &culprit.cause) {
            Some(Cause::Loop { freed, cycle }) => {
                let through =
                    (!cycle.is_empty()).then(|| format!(", in the loop {}", message::cycle(cycle, pool)));
                let weight = freed.filter(|&freed| freed > 1);
                let weight = weight.map(|freed| format!("; without it, {freed} new edges leave the loop"));
                format!("added{}{}", through.unwrap_or_default(), weight.unwrap_or_default())
            }
            Some(Cause::Chain(nodes) | Cause::Link(nodes)) if !nodes.is_empty() => {
                format!("added, in the chain {}", message::cycle(nodes, pool))
            }
            Some(Cause::Chain(_) | Cause::Link(_)) if aside.is_empty() => "added".into(),
            Some(Cause::Chain(_) | Cause::Link(_)) => format!("added, {aside}"),
            Some(Cause::Unknown) | None => {
                let remarks = [
                    (!aside.is_empty()).then_some(aside),
                    message::worsening(self.verdict, (self.part_at, self.at), pool),
                    message::further_reach(self.verdict, self.at, pool).filter(|_| self.part_at == 0),
                    self.is_drawn_in.then(|| format!("{} by an added edge", self.verdict.drawn_in())),
                    self.stands_for_others()
                        .then(|| "the change may be in an earlier row with these values".into()),
                ];
                remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
            }
        }
    }

    /// The values and the remark.
    pub(crate) fn sentence(self) -> String {
        match self.remark() {
            remark if remark.is_empty() => self.words(),
            remark => format!("{} ({remark})", self.words()),
        }
    }
}

/// How many rows a verdict has of each sort.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// The new ones or, without a baseline, all.
    pub(crate) fresh: usize,
    pub(crate) standing: usize,
}

impl Verdict {
    /// Empty unless the rule is broken and there is a baseline.
    fn row_marks(&self) -> &[Vec<Novelty>] {
        self.comparison().map_or(&[], |comparison| &comparison.rows)
    }

    pub(crate) fn novelty(&self) -> Option<Novelty> {
        self.comparison()?.novelty
    }

    /// How many rows of each part that is shown are not standing.
    pub(crate) fn fresh_by_part(&self) -> impl Iterator<Item = (&Offenders, usize)> {
        shown_parts(&self.finding).enumerate().map(|(at, part)| {
            let marks = self.row_marks().get(at).into_iter().flatten();
            (part, part.rows.len() - marks.filter(|&&mark| mark == Novelty::Standing).count())
        })
    }

    /// `fail, new`.
    pub(crate) fn marks(&self) -> String {
        let grade = self.grade().word();
        self.novelty()
            .filter(|_| self.is_broken())
            .map_or(grade.into(), |novelty| format!("{grade}, {}", novelty_word(Some(novelty))))
    }

    pub(crate) fn drawn_in(&self) -> &'static str {
        if self.blame.links.is_some() { "drawn into a chain" } else { "drawn into a loop" }
    }

    fn links(&self) -> usize {
        self.blame.links.as_ref().map_or(0, |links| links.rows.len())
    }

    /// A rule that is broken as a whole has no rows.
    pub(crate) fn tally(&self) -> Tally {
        let standing = self.row_marks().iter().flatten().filter(|&&mark| mark == Novelty::Standing).count();
        let sizes = shown_parts(&self.finding).map(|part| part.rows.len());
        Tally { fresh: sizes.sum::<usize>() - standing + self.links(), standing }
    }

    /// Like [`tally`](Self::tally), but of what breaks the rule, and so at least one for a broken rule.
    pub(crate) fn violations(&self) -> Tally {
        match (self.tally(), self.novelty()) {
            _ if !self.is_broken() => Tally::default(),
            (Tally { fresh: 0, standing: 0 }, Some(Novelty::Standing)) => Tally { fresh: 0, standing: 1 },
            (Tally { fresh: 0, standing: 0 }, _) => Tally { fresh: 1, standing: 0 },
            (tally, _) => Tally { fresh: tally.fresh - self.links(), ..tally },
        }
    }

    pub(crate) fn row<'a>(
        &'a self,
        judgement: &'a Judgement,
        part: (usize, &'a Offenders),
        at: usize,
    ) -> Row<'a> {
        let marks = self.row_marks().get(part.0);
        let novelty = marks.map(|it| it[at]);
        let follows_standing = marks.is_some_and(|it| it[..at].last() == Some(&Novelty::Standing));
        Row {
            judgement,
            verdict: self,
            part_at: part.0,
            part: part.1,
            at,
            novelty,
            culprit: None,
            is_drawn_in: false,
            follows_standing,
        }
    }

    fn all_rows<'a>(&'a self, judgement: &'a Judgement) -> impl Iterator<Item = Row<'a>> {
        let of_part = move |part: (usize, &'a Offenders)| {
            (0..part.1.rows.len()).map(move |at| self.row(judgement, part, at))
        };
        shown_parts(&self.finding).enumerate().flat_map(of_part)
    }

    fn culprit_row<'a>(&'a self, judgement: &'a Judgement, culprit: &'a Culprit) -> Row<'a> {
        let row = match (&culprit.cause, &self.blame.links) {
            (Cause::Link(_), Some(links)) => {
                // The links follow the parts of the finding, so they have no marks.
                let row = self.row(judgement, (self.finding.parts.len(), links), culprit.row);
                Row { novelty: Some(Novelty::New), ..row }
            }
            _ => self.row(judgement, (0, &self.finding.parts[0]), culprit.row),
        };
        Row { culprit: Some(culprit), ..row }
    }

    /// The rows to annotate. Of new chains those are only the added edges, since a change seldom touches their ends.
    pub(crate) fn annotated_rows<'a>(&'a self, judgement: &'a Judgement) -> impl Iterator<Item = Row<'a>> {
        self.fresh_rows(judgement).take_while(|row| self.blame.links.is_none() || !row.is_drawn_in)
    }

    /// The rows that are not standing. The edges that are to blame for a loop or a chain come first.
    pub(crate) fn fresh_rows<'a>(&'a self, judgement: &'a Judgement) -> impl Iterator<Item = Row<'a>> {
        let culprits = self.blame.culprits.iter().map(move |culprit| self.culprit_row(judgement, culprit));
        let blamed: HashSet<usize> =
            culprits.clone().filter(|row| !row.is_link()).map(|row| row.at).collect();
        let is_drawn_in = !self.blame.culprits.is_empty();
        let fresh = move || self.all_rows(judgement).filter(|row| row.novelty != Some(Novelty::Standing));
        let modules = fresh().filter(move |row| is_drawn_in && row.part_at > 0);
        let others = fresh().filter(move |row| !is_drawn_in || row.part_at == 0 && !blamed.contains(&row.at));
        culprits.chain(modules).chain(others.map(move |row| Row { is_drawn_in, ..row }))
    }

    /// How many of the fresh rows were not merely drawn in by an added edge. Zero if no edge is to blame.
    pub(crate) fn blamed(&self) -> usize {
        let modules = self.row_marks().iter().skip(1).flatten().filter(|&&mark| mark == Novelty::New);
        if self.blame.culprits.is_empty() { 0 } else { self.blame.culprits.len() + modules.count() }
    }

    pub(crate) fn standing_rows<'a>(&'a self, judgement: &'a Judgement) -> impl Iterator<Item = Row<'a>> {
        self.all_rows(judgement).filter(|row| row.novelty == Some(Novelty::Standing))
    }

    pub(crate) fn rows<'a>(&'a self, judgement: &'a Judgement) -> impl Iterator<Item = Row<'a>> {
        self.fresh_rows(judgement).chain(self.standing_rows(judgement))
    }

    /// How many rows of each sort a short list has. Of new loops and chains it has only the added edges, unless more are asked for.
    pub(crate) fn shown(&self, limit: usize, options: Options) -> Tally {
        let all = self.tally();
        let is_blame = !self.blame.culprits.is_empty() && !options.verbose && options.limit.is_none();
        let fresh = if is_blame { self.blamed() } else { all.fresh };
        Tally { fresh: fresh.min(limit), standing: if options.verbose { all.standing.min(limit) } else { 0 } }
    }

    /// Says which rows follow the first `shown` of each sort, if any do.
    pub(crate) fn left_out(&self, shown: Tally) -> Option<String> {
        let (all, blamed) = (self.tally(), self.blamed());
        let more = |shown: usize| if shown == 0 { "" } else { " more" };
        let added = blamed.saturating_sub(shown.fresh);
        let fresh = match self.novelty() {
            _ if blamed > 0 => format!(" {}", self.drawn_in()),
            Some(_) => format!("{} new", more(shown.fresh)),
            None => more(shown.fresh).into(),
        };
        let sorts = [
            (added, format!("{} added", more(shown.fresh))),
            (all.fresh - shown.fresh - added, fresh),
            (all.standing - shown.standing, format!("{} standing", more(shown.standing))),
        ];
        let present = sorts.iter().filter(|(count, _)| *count > 0);
        let rest: Vec<String> = present.map(|(count, sort)| format!("{count}{sort}")).collect();

        (!rest.is_empty()).then(|| format!("rows not shown: {}", listed(rest, "and")))
    }
}

/// Shares `budget` among claims. None gets more than it asks, or less than another unless it asked for less.
fn fair_shares(claims: &[usize], mut budget: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..claims.len()).collect();
    order.sort_by_key(|&at| claims[at]);
    let mut shares = vec![0; claims.len()];
    for (served, at) in order.into_iter().enumerate() {
        shares[at] = claims[at].min(budget / (claims.len() - served));
        budget -= shares[at];
    }
    shares
}

/// How many rows of each verdict fit in `budget`. Standing rows get only what the others leave.
pub(crate) fn quotas(judgement: &Judgement, budget: usize) -> Vec<Tally> {
    let (fresh, standing): (Vec<usize>, Vec<usize>) =
        judgement.all().map(Verdict::tally).map(|tally| (tally.fresh, tally.standing)).unzip();
    let fresh = fair_shares(&fresh, budget);
    let standing = fair_shares(&standing, budget - fresh.iter().sum::<usize>());
    fresh.into_iter().zip(standing).map(|(fresh, standing)| Tally { fresh, standing }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_claims_are_met_and_large_ones_share_the_rest() {
        assert_eq!(fair_shares(&[100, 2, 0, 50], 21), [10, 2, 0, 9]);
        assert_eq!(fair_shares(&[3, 4], 100), [3, 4]);
    }
}
