//! Keys, required columns and references that hold for every row, and are unlikely to do so by chance.

use std::hash::BuildHasher;

use foldhash::HashSet;
use gnd_core::{Table, Value};

use super::survey::{Survey, Surveyed, identifier};

const MAX_KEY_COLUMNS: usize = 6;
const KEY_WORDS: [&str; 10] = ["id", "key", "code", "uuid", "guid", "sku", "no", "num", "number", "ref"];
/// So many distinct texts are not all in another table's key by chance, whatever the column is called.
const TELLING_TEXTS: usize = 3;

/// Columns are positions in their table.
pub(super) struct Proposal {
    pub(super) key: Vec<usize>,
    pub(super) rules: Vec<Proposed>,
}

pub(super) enum Proposed {
    Unique,
    Required(Vec<usize>),
    Reference { column: usize, table: usize, target: usize },
}

/// One for each table.
pub(super) fn rules(survey: &Survey) -> Vec<Proposal> {
    let keys: Vec<Vec<usize>> = survey.tables.iter().map(key).collect();
    let targets: Vec<(usize, usize, HashSet<Value>)> = (keys.iter().enumerate())
        .filter_map(|(table, key)| <[usize; 1]>::try_from(&key[..]).ok().map(|[column]| (table, column)))
        .map(|(table, column)| {
            (table, column, survey.tables[table].rows.columns()[column].iter().copied().collect())
        })
        .collect();
    let propose = |(at, key): (usize, Vec<usize>)| {
        let (table, mut rules) = (&survey.tables[at], Vec::new());
        rules.extend((!key.is_empty()).then_some(Proposed::Unique));
        let has_an_empty_text =
            |at: usize| table.rows.columns()[at].iter().any(|&cell| survey.pool.as_text(cell) == Some(""));
        let filled: Vec<usize> = (0..table.names.len())
            .filter(|&column| is_filled(&table.rows, column) && !has_an_empty_text(column))
            .collect();
        rules.extend((!filled.is_empty()).then_some(Proposed::Required(filled)));
        for (column, values) in table.rows.columns().iter().enumerate() {
            let present = || values.iter().filter(|&&value| value != Value::NULL);
            let holding = targets.iter().filter(|(other, target, known)| {
                (*other, *target) != (at, column)
                    && present().next().is_some()
                    && match &survey.tables[*other] {
                        // A sample lacks most keys, so the names must speak for it.
                        sample if sample.is_a_sample => {
                            let is_a_number = |value: &Value| value.as_f64().is_some();
                            affinity(&table.names[column], sample, *target, *other == at) > 0
                                && present().all(is_a_number) == known.iter().all(is_a_number)
                        }
                        _ => present().all(|value| known.contains(value)),
                    }
            });
            let credible = holding.filter_map(|&(other, target, _)| {
                let affinity = affinity(&table.names[column], &survey.tables[other], target, other == at);
                let is_no_number =
                    |value: &&Value| value.text_index().is_some() || value.time_order().is_some();
                let texts = || present().filter(is_no_number).collect::<HashSet<_>>().len();
                let is_telling = || key != [column] && texts() >= TELLING_TEXTS;
                (affinity > 0 || is_telling()).then_some((affinity, std::cmp::Reverse(other), target))
            });
            rules.extend(credible.max().map(|(_, other, target)| Proposed::Reference {
                column,
                table: other.0,
                target,
            }));
        }
        Proposal { key, rules }
    };
    keys.into_iter().enumerate().map(propose).collect()
}

fn is_filled(rows: &Table, column: usize) -> bool {
    !rows.columns()[column].contains(&Value::NULL)
}

fn words(name: &str) -> Vec<String> {
    let letters = name.chars().zip([' '].into_iter().chain(name.chars())).flat_map(|(c, before)| {
        (c.is_uppercase() && before.is_lowercase()).then_some('_').into_iter().chain([c])
    });
    let spaced: String = letters.collect();
    identifier(&spaced).split('_').map(str::to_owned).collect()
}

/// How strongly the name of a column says that it points at the key of `target`.
fn affinity(name: &str, target: &Surveyed, key: usize, is_its_own_table: bool) -> u8 {
    let (own, key, table) = (words(name), words(&target.names[key]), words(&target.spec.name));
    let is_form_of = |plural: &str, word: &str| {
        word.len() >= 3 && plural.starts_with(word.trim_end_matches('y')) && plural.len() <= word.len() + 2
    };
    if own.iter().any(|word| table.last().is_some_and(|last| is_form_of(last, word))) && !is_its_own_table {
        2
    } else {
        let is_generic = matches!(&key[..], [word] if KEY_WORDS.contains(&word.as_str()) || word == "name");
        let fits = own == key && !is_generic
            || is_its_own_table && ["parent", "manager"].iter().any(|word| own.iter().any(|own| own == word));
        u8::from(fits)
    }
}

/// A column that is named like a key, or the first, or else the fewest leading columns that tell all rows apart.
fn key(table: &Surveyed) -> Vec<usize> {
    let rows = &table.rows;
    let is_measure = |column: usize| {
        rows.columns()[column].iter().any(|value| value.as_f64().is_some_and(|number| number.fract() != 0.0))
    };
    let candidates: Vec<usize> =
        (0..table.names.len()).filter(|&column| is_filled(rows, column) && !is_measure(column)).collect();
    // Equal hashes may lose a key, but cannot make one.
    let is_unique = |columns: &[usize]| {
        let (hasher, mut seen) = (foldhash::quality::FixedState::default(), HashSet::default());
        let add = |row, hash: u64, column| hasher.hash_one((hash, rows.cell(row, column)));
        (0..rows.len()).all(|row| seen.insert(columns.iter().fold(0, |hash, &column| add(row, hash, column))))
    };
    let is_named = |column: usize| {
        words(&table.names[column]).last().is_some_and(|word| KEY_WORDS.contains(&word.as_str()))
    };
    let is_own = |column: usize| {
        words(&table.names[column]).len() == 1 || affinity(&table.names[column], table, column, false) == 2
    };
    let singles =
        candidates.iter().filter(|&&column| is_named(column) && is_own(column)).chain(candidates.first());
    if let Some(&column) = singles.into_iter().find(|&&column| is_unique(&[column])) {
        return vec![column];
    }
    let leading = (2..=candidates.len().min(MAX_KEY_COLUMNS))
        .map(|count| &candidates[..count])
        .find(|columns| is_unique(columns));
    let mut key = leading.unwrap_or_default().to_vec();
    // A column that has one value today, such as a year, is still part of the key.
    let is_constant =
        |column: usize| rows.columns()[column].iter().all(|&value| value == rows.cell(0, column));
    for column in key.clone().into_iter().rev().filter(|&column| !is_constant(column)) {
        let rest: Vec<usize> = key.iter().copied().filter(|&other| other != column).collect();
        if is_unique(&rest) {
            key = rest;
        }
    }
    key
}
