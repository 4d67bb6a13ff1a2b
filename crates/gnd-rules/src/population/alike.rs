//! Reads, on every thread, the facts of a JSON list that are spelt like the next one and have no fault.
//! It stops before any other, which is left to the reader that can say what is wrong with it.

use std::ops::Range;

use crate::model::FactType;
use gnd_core::{Known, MAX_ROWS, Pool, Value};
use gnd_document::{Literal, MapSpelling};

use super::columns::FactColumns;
use super::rows::Accepted;
use gnd_core::in_order;
use gnd_core::{HasTexts, SharedPool};

/// A part and its cells should fit a core's own cache.
const PART_BYTES: usize = 1 << 18;

pub(super) struct Alike<'a> {
    /// Its keys are columns.
    pub(super) layout: MapSpelling<'a>,
    slots: &'a [Accepted<'a>],
    /// Of the file.
    size: usize,
}

/// The facts that start in some bytes.
struct FactRun {
    bytes: Range<usize>,
    /// Where the facts that were read start and end.
    read: Option<Range<usize>>,
    cells: Vec<Vec<Value>>,
    texts: Pool,
    known: Known,
}

impl HasTexts for FactRun {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
        std::iter::once((&self.texts, &mut self.known))
    }
}

impl<'a> Alike<'a> {
    /// `None` unless the fact that follows `after` gives each role one scalar.
    pub(super) fn new(text: &'a str, after: usize, of: &FactType, slots: &'a [Accepted<'a>]) -> Option<Self> {
        let layout = MapSpelling::of_next(text, after, |key| of.role_position(key))?;
        let mut given: Vec<usize> = layout.keys().collect();
        given.sort_unstable();
        given.into_iter().eq(0..slots.len()).then_some(Self { layout, slots, size: text.len() })
    }

    /// Returns where the last fact that it has added ends.
    pub(super) fn read(&self, after: usize, columns: &mut FactColumns, pool: &mut Pool) -> usize {
        let (mut end, parts) = (after, (after..self.size).step_by(PART_BYTES));
        SharedPool::lend(pool, |pool| {
            let keep = |part: FactRun| {
                if end >= part.bytes.end {
                    return Ok(());
                }
                let fits = columns.rows() + part.cells[0].len() <= MAX_ROWS;
                end = part.read.filter(|read| read.start == end && fits).ok_or(())?.end;
                let moved = pool.write().absorb_rest(&part.texts, part.known);
                columns.extend(&part.cells, moved);
                if end < part.bytes.end { Err(()) } else { Ok(()) }
            };
            _ = in_order(parts, pool, |start, give| _ = give(self.part(start..start + PART_BYTES)), keep);
        });
        end
    }

    fn part(&self, bytes: Range<usize>) -> FactRun {
        let expected = PART_BYTES / self.layout.sample.len() + 1;
        let mut cells: Vec<_> = self.slots.iter().map(|_| Vec::with_capacity(expected)).collect();
        let (mut texts, mut facts) = (Pool::default(), 0);
        let mut take = |column: usize, literal: Literal<'_>| {
            self.slots[column].accepts(&literal).then_some(())?;
            cells[column].push(match literal {
                Literal::Text(text) => texts.unshared_text(&text),
                Literal::Integer(number) | Literal::Float(number) => Value::number(&number)?,
                Literal::Boolean(truth) => Value::boolean(truth),
            });
            Some(())
        };
        let read = self.layout.seek(bytes.clone()).map(|start| {
            let mut end = start;
            while end < bytes.end
                && let Some(next) = self.layout.read(end, &mut take)
            {
                (end, facts) = (next, facts + 1);
            }
            start..end
        });
        cells.iter_mut().for_each(|column| column.truncate(facts));
        FactRun { bytes, read, cells, texts, known: Known::default() }
    }
}

#[cfg(test)]
mod tests {
    use crate::model::Model;
    use gnd_core::{ErrorCode, Facts, Issues, Limits, Source};
    use gnd_document::Tree;

    use super::super::rows::TURN;
    use super::*;

    const MODEL: &str = "
version: 1
object_types: [{ id: name, kind: value, primitive: String }, { id: rank, kind: value, primitive: Integer }]
fact_types:
- { id: has, reading: '{name} has {rank}', roles: [{ role_name: a, object_type: name }, { role_name: b, object_type: rank }] }
- { id: had, reading: '{name} had {rank}', roles: [{ role_name: a, object_type: name }, { role_name: b, object_type: rank }] }
";
    /// Each is a separator, and a fact with `A` and `B` for its values.
    const SPELLINGS: [(&str, &str); 4] = [
        (",", r#"{"a":A,"b":B}"#),
        (",\n", r#"{"b": B, "a": A}"#),
        (" ,\r\n  ", "{\r\n    \"a\" : A,\r\n    \"\\u0062\" :\r\n B\r\n  }"),
        ("\n\n,", "{\"a\":\tA, \"b\": B\n}"),
    ];

    fn model() -> Model {
        let source = Source::new("model.yaml".into(), MODEL.into());
        Model::load(&source, &Tree::parse(&source, &Limits::DEFAULT).unwrap()).0.unwrap()
    }

    /// The facts come twice, as two lists. Also returns the line of each in the first.
    fn read(facts: &[String], separator: &str) -> (Option<Facts>, Issues, Pool, Vec<u32>) {
        let (list, mut pool) = (facts.join(separator), Pool::default());
        let header = r#""population": {"model": "m", "source": "synthetic"}"#;
        let text = format!(r#"{{{header}, "facts": {{"has": [{list}], "had": [{list}]}}}}"#);
        let source = Source::new("p.json".into(), text);
        let (read, issues) = crate::population::read(&source, &model(), None, &mut pool, &Limits::DEFAULT);
        let height = |fact: &String| (fact.matches('\n').count() + separator.matches('\n').count()) as u32;
        let lines = facts.iter().scan(1, |line, fact| Some(std::mem::replace(line, *line + height(fact))));
        (read, issues, pool, lines.collect())
    }

    fn spelt(spelling: &str, name: &str, rank: &str) -> String {
        spelling.replace('B', rank).replace('A', name)
    }

    #[verdict::test]
    fn a_list_in_one_spelling_is_read_to_its_end(v: &verdict::Verdict) {
        let vocabulary = model().vocabulary;
        let fact_type = &vocabulary.fact_types[0];
        let slots = Accepted::of_roles(fact_type, &vocabulary);
        v.p_all("it is", SPELLINGS, |&(separator, spelling)| {
            let fact = spelt(spelling, "\"x\"", "1");
            let text = format!("[{}]", vec![&*fact; 50_000].join(separator));
            let (after, mut columns) = (1 + fact.len(), FactColumns::new(2));
            let alike = Alike::new(&text, after, fact_type, &slots);
            let end = alike.map(|alike| alike.read(after, &mut columns, &mut Pool::default()));
            (end, columns.rows()) == (Some(text.len() - 1), 49_999)
        });
    }

    #[verdict::test]
    fn every_fact_has_its_values_and_its_line_whatever_lies_among_them(v: &verdict::Verdict) {
        v.p_all("each has", 0..8, |&seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let (separator, spelling) = SPELLINGS[seed as usize % 4];
            let mut values: Vec<[String; 2]> =
                (0..3 * TURN).map(|at| [format!("é \"{}", at % 9000), at.to_string()]).collect();
            let odd = random.usize(TURN..2 * TURN);
            match seed {
                0 | 1 => values[odd][0] = "x".repeat(2 * PART_BYTES),
                2 => values[odd][0] = format!("{separator}{spelling}").repeat(PART_BYTES / 16),
                3 => values[odd][1] = "9".repeat(30),
                _ => {}
            }
            let written = |spelling, [name, rank]: &[String; 2]| {
                spelt(spelling, &serde_json::json!(name).to_string(), rank)
            };
            let mut facts: Vec<String> = values.iter().map(|values| written(spelling, values)).collect();
            match seed {
                4 | 5 => facts[odd] = written(&spelling.replace('B', "\nB"), &values[odd]),
                6 => facts[odd] = written(SPELLINGS[1].1, &values[odd]),
                _ => {}
            }
            let (Some(Facts(tables)), _, pool, lines) = read(&facts, separator) else { return false };
            let cells = |table: usize| {
                let (rows, pool) = (&tables[table].rows, &pool);
                (0..rows.len()).map(move |row| {
                    let name = pool.as_text(rows.cell(row, 0)).map(String::from);
                    [name, pool.as_number(rows.cell(row, 1)).map(|rank| rank.to_string())]
                        .map(Option::unwrap_or_default)
                })
            };
            cells(0).eq(values.clone()) && cells(1).eq(values) && tables[0].lines.iter().eq(lines)
        });
    }

    #[verdict::test]
    fn a_fault_among_them_is_reported_on_its_own_line(v: &verdict::Verdict) {
        let faults = [
            (r#"{"b": 1.5, "a": "x"}"#, ErrorCode::PopulationTypeMismatch),
            (r#"{"b": 01, "a": "x"}"#, ErrorCode::InputSyntax),
            (r#"{"b": 1, "a": "\x"}"#, ErrorCode::InputSyntax),
            (r#"{"b": 1, "b": 2}"#, ErrorCode::InputDuplicateKey),
            (r#"{"b": 1}"#, ErrorCode::PopulationMissingRole),
            (r#"{"b": 1, "a": "x", "c": 1}"#, ErrorCode::PopulationExtraRole),
        ];
        let cases = faults.into_iter().flat_map(|fault| [TURN, TURN + 12_345].map(|at| (fault, at)));
        v.p_all("each is", cases, |&((fault, code), at)| {
            let (separator, spelling) = SPELLINGS[1];
            let mut facts = vec![spelt(spelling, "\"x\"", "1"); 2 * TURN];
            facts[at] = fault.into();
            let (read, issues, _, lines) = read(&facts, separator);
            let first =
                issues.errors.first().and_then(|error| Some((error.code, error.excerpt.as_ref()?.line)));
            read.is_none() && first == Some((code, lines[at] as usize))
        });
    }
}
