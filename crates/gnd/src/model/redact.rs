//! Takes redacted values out of a report before anything renders it, so that no format can show one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use gnd_core::{Facts, Issue, Issues, Table, Value};
use gnd_engine::{Offenders, RowShape};
use gnd_report::{Judgement, Verdict};
use gnd_rules::Concealment;
use gnd_rules::model::{FactTypeId, Model};

use crate::job::Job;

pub(crate) fn applies(job: &Job, model: &Model) -> bool {
    !model.redactions.is_empty() && !job.unredacted
}

/// Values that occur in no role but redacted ones, each with the position of one list of such roles.
struct Secrets {
    values: HashMap<Value, usize>,
    roles: Vec<Vec<String>>,
}

impl Secrets {
    fn new(model: &Model, read: &Facts, derived: &Facts) -> Self {
        let vocabulary = &model.vocabulary;
        let (mut secrets, mut open) = (Self { values: HashMap::new(), roles: Vec::new() }, Vec::new());
        let mut add = |column: &[Value], roles: Vec<String>| {
            secrets.values.extend(column.iter().map(|&value| (value, secrets.roles.len())));
            secrets.roles.push(roles);
        };
        for role in
            (0..vocabulary.fact_types.len()).flat_map(|fact_type| vocabulary.roles(FactTypeId(fact_type)))
        {
            let column = &read[role.fact_type.table()].rows.columns()[role.position];
            if !vocabulary[role].is_redacted {
                open.push(column);
                continue;
            }
            add(column, vocabulary.redacted_among([role]));
            if vocabulary[role.fact_type].is_computed {
                add(
                    &derived[vocabulary.computed(role.fact_type)].rows.columns()[role.position],
                    vocabulary.redacted_among([role]),
                );
            }
        }
        let listed = read.0[vocabulary.fact_types.len()..].iter().flat_map(|roster| roster.rows.columns());
        let columns = open.into_iter().chain(listed);
        columns.flat_map(|column| column.iter()).for_each(|value| _ = secrets.values.remove(value));
        secrets
    }
}

/// Makes every hidden cell opaque. `read` are the facts as the files gave them.
pub(crate) fn conceal(judgement: &mut Judgement, model: &Model, read: &Facts, derived: &Facts) {
    let secrets = Secrets::new(model, read, derived);
    for Verdict { rule, finding, hidden_roles, .. } in
        judgement.verdicts.iter_mut().chain(&mut judgement.derivations)
    {
        let mut met = BTreeSet::new();
        finding.parts.iter_mut().for_each(|part| conceal_part(part, &rule.concealment, &secrets, &mut met));
        let roles: BTreeSet<&String> = met.into_iter().flat_map(|list| &secrets.roles[list]).collect();
        *hidden_roles = roles.into_iter().cloned().collect();
    }
}

fn conceal_part(part: &mut Offenders, declared: &Concealment, secrets: &Secrets, met: &mut BTreeSet<usize>) {
    let mut shown = |value: Value| {
        secrets.values.get(&value).inspect(|&&roles| _ = met.insert(roles)).map_or(value, |_| Value::OPAQUE)
    };
    // Past a listed row's own columns come only counts.
    let shape = &part.layout.shape;
    let values = if *shape == RowShape::Unlisted { part.rows.width() } else { shape.width() };
    let columns = part.rows.columns().iter().enumerate().map(|(at, column)| match at < values {
        true if declared.of_column(at).is_empty() => {
            Arc::new(column.iter().map(|&value| shown(value)).collect())
        }
        true => Arc::new(vec![Value::OPAQUE; column.len()].into()),
        false => column.clone(),
    });
    part.rows = Table::new(columns.collect(), part.rows.len());
    for node in part.loops.iter_mut().flat_map(|loops| &mut loops.cycle) {
        *node = if declared.of_column(0).is_empty() { shown(*node) } else { Value::OPAQUE };
    }
}

/// A population's errors, without anything of the file's own: a missing quote can turn part of a value into a key.
pub(crate) fn issues(job: &Job, model: &Model, mut found: Issues) -> Issues {
    if !applies(job, model) {
        return found;
    }
    let vocabulary = &model.vocabulary;
    let roles =
        vocabulary.fact_types.iter().flat_map(|it| it.roles.iter().map(|role| &role.name).chain([&it.id]));
    let names = roles.chain(vocabulary.object_types.iter().map(|it| &it.id)).map(String::as_str);
    let own_words =
        "$ population facts instances format_version model model_id source producer label covers".split(' ');
    let known: HashSet<&str> = names.chain(own_words).collect();
    for Issue { path, message, excerpt, related, .. } in found.errors.iter_mut().chain(&mut found.warnings) {
        let is_known = |step: &&str| {
            step.split_once('[').map_or(known.contains(step), |(name, at)| {
                known.contains(name) && at.trim_end_matches(']').parse::<usize>().is_ok()
            })
        };
        *path = path.split('.').take_while(is_known).collect::<Vec<_>>().join(".");
        // A name may itself hold backticks, so everything from the first unknown one goes.
        let pieces: Vec<&str> = message.split('`').collect();
        if let Some(first) = (1..pieces.len()).step_by(2).find(|&at| !known.contains(pieces[at])) {
            *message = format!("{}(redacted)", pieces[..first].join("`"));
        }
        for excerpt in excerpt.iter_mut().chain(related.iter_mut().map(|(excerpt, _)| excerpt)) {
            excerpt.text = "(redacted; --unredacted shows this line)".into();
            excerpt.underline = 0..excerpt.text.len();
        }
    }
    found
}
