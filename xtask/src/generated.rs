//! Files in the repository that are made from the code.

use std::io::Write;

use anyhow::Context;
use gnd_report::explain::{ERROR_CODES, REASON_CODES, RULE_KINDS};

use crate::checkout;

/// Sorted, so that moving a field changes no file.
fn sorted(mut schema: serde_json::Value) -> String {
    schema.sort_all_objects();
    format!("{schema:#}\n")
}

/// Each file's path in the checkout, and what it should hold.
fn files() -> Vec<(&'static str, String)> {
    let origins = gnd_facts::Origins { engines: gnd_sql::engines(), languages: gnd_imports::languages() };
    vec![
        ("schemas/rule-file.schema.json", sorted(gnd_rules::rule_file::RuleFile::json_schema(&origins))),
        ("schemas/model.schema.json", sorted(gnd_rules::model::Model::json_schema())),
        ("schemas/population.schema.json", sorted(gnd_rules::population::json_schema())),
        ("schemas/report.schema.json", sorted(gnd_report::json::schema())),
        ("schemas/batch-report.schema.json", sorted(gnd_report::json::batch_schema())),
        ("docs/rule-kinds.md", RULE_KINDS.page()),
        ("docs/reason-codes.md", REASON_CODES.page()),
        ("docs/error-codes.md", ERROR_CODES.page()),
    ]
}

pub(crate) fn write_all() -> anyhow::Result<()> {
    for (name, content) in files() {
        let path = checkout().join(name);
        let mut file =
            tempfile::NamedTempFile::new_in(path.parent().context("a generated file has no folder")?)?;
        file.write_all(content.as_bytes())?;
        file.as_file().set_permissions(std::fs::metadata(checkout().join("Cargo.toml"))?.permissions())?;
        file.persist(&path).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn no_generated_file_is_stale(v: &verdict::Verdict) {
        v.detail(|| "run `cargo xtask generate`").p_all(
            "each file is as generated",
            files(),
            |(name, content)| {
                std::fs::read_to_string(checkout().join(name)).is_ok_and(|committed| committed == *content)
            },
        );
    }
}
