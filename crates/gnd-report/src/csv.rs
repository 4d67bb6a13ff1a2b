//! Every offending row, for the person who must mend the data.

use std::borrow::Cow;
use std::io::{self, Write};

use foldhash::HashMap;
use gnd_core::cell::Decimal;
use gnd_core::words::is_unprintable;
use gnd_core::{Pool, Value};
use gnd_engine::Offenders;

use crate::entry::Gravity;
use crate::rows::novelty_word;
use crate::{Report, Verdict};

const OWN_COLUMNS: [&str; 8] = ["rule", "verdict", "novelty", "file", "line", "found", "demand", "remedy"];

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let broken =
        || report.judgement().into_iter().flat_map(|it| it.broken().map(move |verdict| (verdict, it)));
    // The columns of values, which the rules share where they name them alike.
    let (mut names, mut positions) = (Vec::new(), HashMap::default());
    for (name, _) in broken().flat_map(|(verdict, _)| verdict.finding.listed()).flat_map(columns) {
        positions.entry(name.clone()).or_insert_with(|| {
            let is_taken =
                OWN_COLUMNS.iter().any(|own| own.eq_ignore_ascii_case(name.trim_start_matches("row.")));
            names.push(if is_taken { format!("row.{name}") } else { name });
            names.len() - 1
        });
    }
    let header = OWN_COLUMNS.into_iter().chain(names.iter().map(String::as_str));
    writeln!(out, "{}", header.map(cell).collect::<Vec<_>>().join(","))?;

    // Otherwise a run that judged nothing would look like one that found nothing.
    for entry in
        report.entries_without_rows().iter().filter(|it| it.verdict.is_some() || it.level == Gravity::Error)
    {
        let novelty = novelty_word(entry.novelty);
        let own = [entry.name, entry.grade, novelty, entry.file, &entry.line.to_string(), &entry.message];
        let rule = entry.verdict.map_or(",".into(), of_rule);
        writeln!(out, "{},{rule}{}", own.map(cell).join(","), ",".repeat(names.len()))?;
    }
    for (verdict, judgement) in broken() {
        let (name, grade, rule) = (cell(verdict.rule.name()), verdict.grade().word(), of_rule(verdict));
        // For the part that is being written, the column that each column of the file shows.
        let mut shown: (usize, Vec<Option<usize>>) = (usize::MAX, Vec::new());
        for row in verdict.rows(judgement) {
            if shown.0 != row.part.offence {
                shown = (row.part.offence, vec![None; names.len()]);
                columns(row.part)
                    .into_iter()
                    .for_each(|(name, column)| shown.1[positions[&name]] = Some(column));
            }
            let place = row.place().map_or(",".into(), |(file, line)| format!("{},{line}", cell(file)));
            let novelty = novelty_word(row.novelty);
            write!(out, "{name},{grade},{},{place},{},{rule}", novelty, cell(&row.sentence()))?;
            for column in &shown.1 {
                out.write_all(b",")?;
                out.write_all(
                    column.map(|it| value(row.value(it), &judgement.pool)).unwrap_or_default().as_bytes(),
                )?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn of_rule(verdict: &Verdict) -> String {
    let remedy = verdict.rule.remedy.as_deref().unwrap_or_default().trim_end();
    [&verdict.rule.statement, remedy].map(cell).join(",")
}

fn columns(part: &Offenders) -> Vec<(String, usize)> {
    let layout = &part.layout;
    match (&layout.headings[..], layout.shape.names()) {
        ([], []) => (0..layout.shape.width()).map(|at| (format!("value_{}", at + 1), at)).collect(),
        ([], names) => names.iter().cloned().zip(0..).collect(),
        (headings, _) => headings.into(),
    }
}

fn value(value: Value, pool: &Pool) -> Cow<'_, str> {
    match pool.as_text(value) {
        Some(text) => cell(text),
        None if value == Value::NULL => "".into(),
        None => crate::message::shown(value, pool).into(),
    }
}

/// A text that a spreadsheet would run as a formula gets a `'` in front, and control characters are escaped.
pub fn cell(text: &str) -> Cow<'_, str> {
    let is_hidden = |c: char| is_unprintable(c) && c != '\n' && c != '\t';
    // The name of a scoped package can call nothing, and scripts look for it as it is.
    let is_a_package = text.strip_prefix('@').is_some_and(|name| {
        name.contains('/') && name.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
    });
    let is_formula = !is_a_package
        && text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        && Decimal::loose(text).is_none();
    if !is_formula && text.trim() == text && !text.contains(|c| is_hidden(c) || "\",;\n\t".contains(c)) {
        return text.into();
    }
    let mut quoted = String::from(if is_formula { "\"'" } else { "\"" });
    for c in text.chars() {
        match c {
            '"' => quoted.push_str("\"\""),
            c if is_hidden(c) => quoted.extend(c.escape_default()),
            c => quoted.push(c),
        }
    }
    (quoted + "\"").into()
}
