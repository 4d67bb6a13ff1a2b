//! Tries converted rules on the code. Other tools let patterns match nothing, and a rule file must say where it does.

use gnd_console::Refusal;
use gnd_core::words::{counted, listed, quoted};
use gnd_core::{Pool, Source};
use gnd_engine::Status;
use gnd_imports::Scanner;
use gnd_report::Report;

use super::Conversion;
use crate::job::{Job, Parsed};
use crate::rule_file::NAME;
use crate::rule_file::loaded::Loaded;
use crate::rule_file::reader::KnownBy;

fn load<'j>(job: &'j Job, text: String, report: &mut Report) -> Option<Loaded<'j>> {
    Loaded::new(job, Parsed::of(Source::new(NAME.into(), text), job), report)
}

/// Returns the lines to print, unless no rule is left.
pub(in crate::rule_file::init) fn tried(
    conversion: &mut Conversion,
    job: &Job,
) -> Result<Option<Vec<String>>, Refusal> {
    for rule in std::mem::take(&mut conversion.rules) {
        let mut report = job.report();
        match load(job, conversion.text_with(std::slice::from_ref(&rule)), &mut report) {
            Some(_) => conversion.rules.push(rule),
            None => {
                let cause =
                    report.issues.errors.first().map(|issue| issue.message.as_str()).unwrap_or_default();
                conversion.leave(quoted(&rule.title), &format!("since {cause}"));
            }
        }
    }
    if conversion.is_empty() {
        return Ok(None);
    }
    let mut lines = allow_unmatched(conversion, job)?;
    let verdicts = super::super::judged(job, &conversion.text())?;
    for (rule, verdict) in conversion.rules.iter().zip(&verdicts) {
        let name = quoted(&rule.name);
        lines.extend(rule.notes.iter().map(|note| format!("{name}: {note}")));
        lines.extend(match verdict.finding.status {
            Status::Broken => Some(format!("{name} is broken today")),
            Status::Vacuous { .. } | Status::Unchecked { .. } => {
                Some(format!("{name} cannot pass yet; `gnd check` says why"))
            }
            _ => None,
        });
    }
    let held = verdicts.iter().filter(|verdict| verdict.finding.status == Status::Held).count();
    let origins = listed(&conversion.origins, "and");
    lines.push(format!(
        "converted {origins} into {}, with {held} passing today",
        counted(verdicts.len(), "rule", "rules")
    ));
    Ok(Some([conversion.left.clone(), lines].concat()))
}

/// Lists in `allow_unmatched` what matches nothing today and may do so in its own tool. Returns a line for each such rule.
fn allow_unmatched(conversion: &mut Conversion, job: &Job) -> Result<Vec<String>, Refusal> {
    let mut report = job.report();
    let mut pool = Pool::default();
    let scanner = Scanner::new(job.folder(), job.limits, false);
    let head = load(job, conversion.text(), &mut report)
        .and_then(|it| it.head(&scanner, &KnownBy::new(), &[], &mut pool, &mut report));
    let Some(head) = head else { return Err(report.issues.into()) };
    let known = Vec::from_iter(conversion.rules.iter().map(|rule| rule.allow_unmatched.len()));
    // One fault hides the next, so this goes on until there is no new one.
    let mut is_growing = true;
    while std::mem::take(&mut is_growing) {
        let Some(loaded) = load(job, conversion.text(), &mut report) else {
            return Err(report.issues.into());
        };
        for (rule, planned) in conversion.rules.iter_mut().zip(&loaded.file.rules) {
            let (_, matches) = head.bind(planned, &mut pool);
            let lacks_a_part = matches
                .unmatched
                .iter()
                .any(|text| rule.required.contains(text) && !rule.except.contains(text));
            let unmatched = matches.unmatched.into_iter().filter(|text| !rule.required.contains(text));
            for text in unmatched.chain(matches.idle.into_iter().filter(|_| !lacks_a_part)) {
                is_growing |= !rule.allow_unmatched.contains(&text);
                rule.allow_unmatched.extend((!rule.allow_unmatched.contains(&text)).then_some(text));
            }
        }
    }
    let added =
        conversion.rules.iter().zip(known).filter(|(rule, known)| rule.allow_unmatched.len() > *known);
    let line = |(rule, known): (&super::ConvertedRule, usize)| {
        let texts = listed(rule.allow_unmatched[known..].iter().map(|text| quoted(text)), "and");
        format!(
            "{}: today nothing is matched or excused by {texts}; `allow_unmatched` accepts that, so delete what is stale",
            quoted(&rule.name)
        )
    };
    Ok(added.map(line).collect())
}
