//! Whose snapshot a file is. A rule file may be renamed and edited, so neither its path nor its digest settles that alone.

use std::path::Path;

use gnd_console::resolved;
use gnd_core::Issues;
use gnd_rules::rule_file::{PlannedRule, RuleFile};
use gnd_sources::store::path::relative;

use super::{Snapshot, error};

fn names(path: &Path) -> Vec<String> {
    let path = resolved(path);
    path.iter().filter(|name| *name != "/").map(|name| name.to_string_lossy().into()).collect()
}

/// The path of `rule_file` from the folder of `snapshot`, which is the same in every clone.
pub(super) fn way_to(rule_file: &Path, snapshot: &Path) -> String {
    // A stream has no folder, and most likely ends in a file here.
    let is_a_stream = snapshot.starts_with("/dev") && !snapshot.is_file();
    let mut folder = names(if is_a_stream { Path::new("-") } else { snapshot });
    folder.pop();
    relative(&folder, &names(rule_file).join("/"))
}

/// `snapshot` was read from `path`, and `rules` from `rule_file`.
pub(super) fn refuse_another(
    snapshot: &Snapshot,
    path: &Path,
    rule_file: &Path,
    rules: &RuleFile,
    help: &str,
) -> Result<(), Issues> {
    let named = snapshot.rule_file.as_ref().map(|way| resolved(path).with_file_name(way));
    let named = named.filter(|named| named.is_file());
    let is_unchanged =
        |rule: &PlannedRule| snapshot.rules.values().any(|stored| stored.digest == rule.digest);
    let shares_a_name = rules
        .rules
        .iter()
        .map(|rule| &rule.name)
        .chain(&rules.left_out)
        .any(|name| snapshot.rules.contains_key(name));
    let shares_facts = rules.facts.iter().any(|spec| snapshot.rows.contains_key(&spec.name));
    let message = match named {
        // A copy has the same rules.
        Some(named) if rule_file.is_file() && std::fs::read(&named).ok() != std::fs::read(rule_file).ok() => {
            format!("this is the snapshot of another rule file, {}", resolved(&named).display())
        }
        _ if snapshot.rules.is_empty() || rules.rules.iter().any(is_unchanged) => return Ok(()),
        Some(_) if shares_a_name || shares_facts => return Ok(()),
        None if shares_a_name && shares_facts => return Ok(()),
        _ => {
            format!("this is the snapshot of another rule file: it holds no rule of {}", rule_file.display())
        }
    };
    Err(error(message, help).into_issue(&path.display().to_string(), "$").into())
}
