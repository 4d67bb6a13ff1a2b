//! A restriction of dependency-cruiser as a SQL condition on one edge.

use gnd_core::words::quoted;
use serde_json::Value as Json;

use super::regexes;
use super::shapes::Restriction;
use crate::rule_file::init::convert::ConvertedRule;

/// The tool knows an installed package by a path in `node_modules`.
const INSTALLED_PATH: &str =
    "case when dependency not in ('builtin', 'missing') then 'node_modules/' || to || '/' else to end";

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn of_type(name: &str) -> Result<&'static str, String> {
    Ok(match name {
        "core" => "dependency = 'builtin'",
        "npm" => "dependency = 'runtime'",
        "npm-dev" => "dependency = 'dev'",
        "npm-peer" => "dependency = 'peer'",
        "npm-optional" => "dependency = 'optional'",
        "npm-no-pkg" | "npm-unknown" | "unknown" | "undetermined" => "dependency = 'undeclared'",
        "local" => "specifier like '.%'",
        "type-only" | "type-import" | "pre-compilation-only" => "kind = 'type'",
        "dynamic-import" => "kind = 'lazy'",
        "deprecated" => return Err("since only a registry knows which packages are deprecated".into()),
        other => return Err(format!("since gnd has no dependency type {}", quoted(other))),
    })
}

fn names_a_file_of_a_package(regex: &str) -> bool {
    let Some((_, rest)) = regex.split_once("node_modules") else { return false };
    let rest = rest.replace("[^/]", "").replace("(/|$)", "").replace("($|/)", "");
    let mut choices =
        rest.split('|').filter(|choice| !choice.starts_with('^') && !choice.contains("node_modules"));
    choices.any(|choice| {
        choice.trim_matches(['/', '\\', '(', ')']).matches('/').count() > rest.matches('@').count().min(1)
    })
}

/// The condition for one key of `from` or `to`. None is ever null.
pub(super) fn of_key(end: &str, key: &str, value: &Json) -> Result<String, String> {
    let condition = match key.trim_end_matches("Not") {
        "path" => {
            let regex = regexes(value).join("|");
            if regex.contains("$1") || regex.contains("$2") {
                return Err("since only `independent` can refer to what `from` has matched".into());
            }
            if names_a_file_of_a_package(&regex) {
                return Err("since gnd knows an installed package by its name, and not by its files".into());
            }
            let column = if end == "to" && regex.contains("node_modules") { INSTALLED_PATH } else { end };
            format!("regexp_like({column}, {})", literal(&regex))
        }
        "dependencyTypes" => {
            let mut types = regexes(value).iter().map(|name| of_type(name)).collect::<Result<Vec<_>, _>>()?;
            types.dedup();
            format!("({})", types.join(" or ")).replace("dependency =", "coalesce(dependency, '') =")
        }
        "couldNotResolve" => "coalesce(dependency, '') in ('missing', 'undeclared')".into(),
        "dynamic" => "kind = 'lazy'".into(),
        "preCompilationOnly" => "kind = 'type'".into(),
        _ => return Err(format!("since gnd has no form for {}", quoted(key))),
    };
    Ok(if key.ends_with("Not") || *value == false { format!("not {condition}") } else { condition })
}

/// True for the edges that it picks.
pub(super) fn of(restriction: &Restriction) -> Result<String, String> {
    let ends = [("from", &restriction.from), ("to", &restriction.to)];
    let each =
        ends.into_iter().flat_map(|(end, keys)| keys.iter().map(move |(key, value)| of_key(end, key, value)));
    let all = each.collect::<Result<Vec<_>, _>>()?;
    Ok(if all.is_empty() { "kind is not null".into() } else { all.join(" and ") })
}

/// A `check` has no `except`, so its known violations become a part of it.
pub(super) fn set_check(rule: &mut ConvertedRule, check: &str, excused: &[[&str; 2]]) {
    let edge = |&[from, to]: &[&str; 2]| match to.rsplit_once("node_modules/") {
        Some(_) => format!(
            " or from = {} and (to || '/') like {}",
            literal(from),
            literal(&format!("{}/%", super::shapes::node(to)))
        ),
        None => format!(" or from = {} and to = {}", literal(from), literal(to)),
    };
    rule.set("check", &format!("{check}{}", String::from_iter(excused.iter().map(edge))));
    rule.set_all("show", &["to".into()]);
}
