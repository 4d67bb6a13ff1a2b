//! Words the proposals as a commented rule file.

use gnd_core::words::{counted, printable};

use super::propose::{Proposal, Proposed};
use super::survey::{Survey, Surveyed, identifier, unused};
use crate::rule_file::listing::json_text;

const HEAD: &str = "\
# Proposed by `gnd init`. Every rule here holds today, but some may do so by chance: delete those.
# Then add rules that do not hold yet. With `gnd check --baseline git:origin/main...` only new violations fail.
# `gnd explain` lists the kinds of rule.
version: 1";

/// In quotes, unless YAML would read it as this text anyway.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if is_plain { text.into() } else { json_text(text).into() }
}

fn list<'a>(items: impl Iterator<Item = &'a String>) -> String {
    format!("[{}]", items.map(|item| scalar(item)).collect::<Vec<_>>().join(", "))
}

pub(super) fn text(survey: &Survey, proposals: &[Proposal]) -> String {
    let columns = |table: &Surveyed, positions: &[usize]| list(positions.iter().map(|&at| &table.names[at]));
    let mut lines = vec![HEAD.to_owned(), "\nfacts:".into()];
    for (table, Proposal { key, .. }) in survey.tables.iter().zip(proposals) {
        let (spec, dialect) = (&table.spec, &table.spec.dialect);
        lines.push(format!("  {}:", scalar(&spec.name)));
        lines.push(format!(
            "    file: {} # {}",
            scalar(&spec.path),
            counted(table.rows.len(), "row", "rows")
        ));
        lines.extend(dialect.sheet.iter().map(|sheet| format!("    sheet: {}", scalar(sheet))));
        lines.extend(dialect.table.iter().map(|table| format!("    table: {}", scalar(table))));
        lines.extend(
            (!dialect.missing.is_empty()).then(|| format!("    missing: {}", list(dialect.missing.iter()))),
        );
        lines.push(match key.is_empty() {
            true => {
                "    # key: [] # no columns were found that tell its rows apart; name those that identify one"
                    .into()
            }
            false => format!("    key: {}", columns(table, key)),
        });
        lines.extend(table.warnings.iter().map(|warning| format!("    # {}", printable(warning))));
    }
    lines.extend(survey.skipped.iter().map(|why| format!("  # skipped {}", printable(why))));
    lines.push("\nrules:".into());
    let mut taken = foldhash::HashSet::default();
    for (table, Proposal { key, rules }) in survey.tables.iter().zip(proposals) {
        for rule in rules {
            let (suffix, kind) = match *rule {
                Proposed::Unique => ("key".into(), format!("unique: {}", columns(table, key))),
                Proposed::Required(ref filled) => {
                    ("required".into(), format!("required: {}", columns(table, filled)))
                }
                Proposed::Reference { column, table: other, target } => {
                    let (name, other) = (&table.names[column], &survey.tables[other]);
                    let target = scalar(&format!("{}.{}", other.spec.name, other.names[target]));
                    (
                        format!("{}_known", identifier(name)),
                        format!("references: {{ {}: {target} }}", scalar(name)),
                    )
                }
            };
            let name = unused(&format!("{}_{suffix}", table.spec.name), |name| taken.contains(name));
            lines.push(format!("  {name}: {{ in: {}, {kind} }}", scalar(&table.spec.name)));
            taken.insert(name);
        }
    }
    lines.join("\n") + "\n"
}
