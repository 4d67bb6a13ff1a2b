//! Keys, required columns and references that a database declares, or that hold and are unlikely to do so by chance.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use gnd_core::{Table, Value};
use gnd_facts::ForeignKey;

use super::survey::{Survey, Surveyed, identifier};

const MAX_KEY_COLUMNS: usize = 6;
const KEY_WORDS: [&str; 10] = ["id", "key", "code", "uuid", "guid", "sku", "no", "num", "number", "ref"];
/// So many distinct texts are not all in another table's key by chance, whatever the column is called.
const TELLING_TEXTS: usize = 3;

/// A reference nearly holds if it does for so many rows in a hundred. A baseline is for the rest.
const NEARLY: usize = 80;

pub(super) fn is_nearly_all(some: usize, all: usize) -> bool {
    100 * some >= NEARLY * all
}

/// Columns are positions in their table.
pub(super) struct Proposal {
    pub(super) key: Vec<usize>,
    pub(super) rules: Vec<Proposed>,
}

pub(super) enum Proposed {
    Unique,
    Required(Vec<usize>),
    Reference {
        /// Each column, and the one that it points at.
        pairs: Vec<[usize; 2]>,
        table: usize,
        /// If not, it must be tried.
        is_known_to_hold: bool,
    },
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
        let table = &survey.tables[at];
        let mut rules = Vec::new();
        rules.extend((!key.is_empty()).then_some(Proposed::Unique));
        let has_an_empty_text =
            |at: usize| table.rows.columns()[at].iter().any(|&cell| survey.pool.as_text(cell) == Some(""));
        let filled: Vec<usize> = (0..table.names.len())
            .filter(|&column| is_filled(&table.rows, column) && !has_an_empty_text(column))
            .collect();
        rules.extend((!filled.is_empty()).then_some(Proposed::Required(filled)));
        let declared = Vec::from_iter(
            table.keys.references.iter().filter_map(|reference| declared(reference, table, survey)),
        );
        let is_declared = |&column: &usize| {
            declared.iter().any(|it| matches!(it, Proposed::Reference { pairs, .. } if pairs.iter().any(|pair| pair[0] == column)))
        };
        let undeclared = (0..table.names.len()).filter(|column| !is_declared(column));
        let guessed = Vec::from_iter(
            undeclared.filter_map(|column| guessed(survey, (at, column), key == [column], &targets)),
        );
        rules.extend(declared.into_iter().chain(guessed));
        Proposal { key, rules }
    };
    keys.into_iter().enumerate().map(propose).collect()
}

/// `None` unless the table has them all.
fn positions(table: &Surveyed, names: &[String]) -> Option<Vec<usize>> {
    names.iter().map(|name| table.names.iter().position(|known| known.eq_ignore_ascii_case(name))).collect()
}

/// `None` if the table that it points at was left out.
fn declared(reference: &ForeignKey, own: &Surveyed, survey: &Survey) -> Option<Proposed> {
    let is_meant = |other: &Surveyed| match &other.spec.dialect.table {
        Some(name) => other.spec.path == own.spec.path && name.eq_ignore_ascii_case(&reference.table),
        None => other.spec.path == reference.table,
    };
    let table = survey.tables.iter().position(is_meant)?;
    let other = &survey.tables[table];
    let targets =
        positions(other, if reference.targets.is_empty() { &other.keys.key } else { &reference.targets })?;
    let pairs = Vec::from_iter(positions(own, &reference.columns)?.into_iter().zip(targets).map(Into::into));
    (pairs.len() == reference.columns.len()).then_some(Proposed::Reference {
        pairs,
        table,
        is_known_to_hold: false,
    })
}

/// The likeliest of `targets` for a column. Each is a table, its key, and the values of that.
fn guessed(
    survey: &Survey,
    (at, column): (usize, usize),
    is_the_key: bool,
    targets: &[(usize, usize, HashSet<Value>)],
) -> Option<Proposed> {
    let table = &survey.tables[at];
    let mut counts = HashMap::<Value, usize>::default();
    table.rows.columns()[column]
        .iter()
        .filter(|&&value| value != Value::NULL)
        .for_each(|&value| *counts.entry(value).or_default() += 1);
    let rows: usize = counts.values().sum();
    let is_a_number = |value: &Value| value.as_f64().is_some();
    let credible = |&(other, target, ref known): &(usize, usize, HashSet<Value>)| {
        let affinity = affinity(&table.names[column], &survey.tables[other], target, other == at);
        let found = || counts.iter().filter(|(value, _)| known.contains(value));
        let holding: usize = found().map(|(_, count)| count).sum();
        let texts =
            found().filter(|(value, _)| value.text_index().is_some() || value.time_order().is_some()).count();
        let is_telling =
            !is_the_key && texts >= TELLING_TEXTS && (holding == rows || is_nearly_all(texts, counts.len()));
        let is_credible = match survey.tables[other].is_a_sample {
            // A sample lacks most keys, so the names must speak for it.
            true => affinity > 0 && counts.keys().all(is_a_number) == known.iter().all(is_a_number),
            false => is_nearly_all(holding, rows) && (affinity > 0 || is_telling),
        };
        (is_credible && rows > 0 && (other, target) != (at, column)).then_some((
            affinity,
            holding,
            std::cmp::Reverse(other),
            target,
        ))
    };
    let (_, holding, other, target) = targets.iter().filter_map(credible).max()?;
    Some(Proposed::Reference {
        pairs: vec![[column, target]],
        table: other.0,
        is_known_to_hold: holding == rows,
    })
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

/// The declared key, a column that is named like one, the first, or else the fewest leading columns that tell all rows apart.
fn key(table: &Surveyed) -> Vec<usize> {
    if let Some(declared) = positions(table, &table.keys.key).filter(|key| !key.is_empty()) {
        return declared;
    }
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
