//! The generic tests that gnd writes the SQL of, so that they share a scan and give the keys of their rows.

use std::collections::BTreeMap;

use foldhash::HashSet;
use gnd_facts::TestForm;
use serde_json::Value as Json;

use crate::manifest::{GenericTest, Manifest, printed};
use crate::settings::has_jinja;

/// Each with the package that has its macro.
const KNOWN: [(&str, &str); 8] = [
    ("dbt", "not_null"),
    ("dbt", "unique"),
    ("dbt", "accepted_values"),
    ("dbt", "relationships"),
    ("dbt_utils", "expression_is_true"),
    ("dbt_utils", "accepted_range"),
    ("dbt_utils", "not_empty_string"),
    ("dbt_utils", "unique_combination_of_columns"),
];

/// Those whose macros the project leaves as they are.
pub(crate) struct KnownTests(HashSet<(&'static str, &'static str)>);

/// Takes each argument once, so that one that gnd does not know is left over.
struct Arguments<'a>(BTreeMap<&'a str, &'a Json>);

/// dbt renders a bare call as Jinja too.
fn is_a_call(text: &str, functions: &[&str]) -> bool {
    text.split_once('(')
        .is_some_and(|(name, rest)| functions.contains(&name.trim()) && rest.trim_end().ends_with(')'))
}

fn constant(value: &Json) -> Option<String> {
    printed(value)
        .filter(|text| !has_jinja(text) && !is_a_call(text, &["env_var", "ref", "var", "source", "doc"]))
}

impl Arguments<'_> {
    fn text(&mut self, name: &str) -> Option<String> {
        self.optional(name)?
    }

    /// The outer `None` is for one that only dbt can render.
    fn optional(&mut self, name: &str) -> Option<Option<String>> {
        self.0
            .remove(name)
            .filter(|value| !value.is_null())
            .map_or(Some(None), |value| constant(value).map(Some))
    }

    fn flag(&mut self, name: &str, default: bool) -> Option<bool> {
        self.0.remove(name).map_or(Some(default), Json::as_bool)
    }

    fn list(&mut self, name: &str) -> Option<Vec<String>> {
        self.0.remove(name)?.as_array().filter(|items| !items.is_empty())?.iter().map(constant).collect()
    }
}

impl KnownTests {
    pub(crate) fn new(manifest: &Manifest) -> Self {
        let moves_relations =
            ["get_where_subquery", "ref", "source"].iter().any(|name| manifest.overrides(name, "dbt"));
        let is_plain = |(package, name): &(&str, &str)| {
            !moves_relations && !manifest.overrides(&format!("test_{name}"), package)
        };
        Self(KNOWN.into_iter().filter(is_plain).collect())
    }

    /// `None` if only its compiled SQL says what it means. `parent` is the other relation that it reads, or else its own.
    pub(crate) fn form(&self, test: &GenericTest, parent: Option<&str>) -> Option<TestForm> {
        let package = test.namespace.as_deref().unwrap_or("dbt");
        self.0.iter().find(|known| **known == (package, test.name.as_str()))?;
        let mut arguments = Arguments(test.arguments());
        arguments.0.remove("model");
        let column = arguments.optional("column_name")?;
        let rows = |offends: String| TestForm::Rows { columns: Vec::from_iter(column.clone()), offends };
        let form = match (test.name.as_str(), &column) {
            ("not_null", Some(column)) => rows(format!("{column} IS NULL")),
            ("unique", Some(column)) => {
                TestForm::Repeats { columns: vec![column.clone()], skips_nulls: true }
            }
            ("accepted_values", Some(column)) => {
                let quote = if arguments.flag("quote", true)? { "'" } else { "" };
                let values =
                    Vec::from_iter(arguments.list("values")?.iter().map(|it| format!("{quote}{it}{quote}")));
                TestForm::Values { column: column.clone(), accepted: values.join(", ") }
            }
            ("relationships", Some(column)) => {
                let to = arguments.0.remove("to")?.as_str()?.trim_matches([' ', '{', '}']);
                let parent =
                    parent.filter(|_| is_a_call(to, &["ref", "source"]) && to.matches('(').count() == 1)?;
                TestForm::Reference {
                    column: column.clone(),
                    parent: parent.into(),
                    field: arguments.text("field")?,
                }
            }
            ("expression_is_true", _) => {
                let start = column.as_ref().map(|column| format!("{column} ")).unwrap_or_default();
                rows(format!("NOT ({start}{})", arguments.text("expression")?))
            }
            ("accepted_range", Some(column)) => {
                let equal = if arguments.flag("inclusive", true)? { "=" } else { "" };
                let bounds =
                    [(">", arguments.optional("min_value")?), ("<", arguments.optional("max_value")?)];
                let outside = bounds
                    .into_iter()
                    .filter_map(|(sign, bound)| Some(format!("NOT {column} {sign}{equal} {}", bound?)));
                rows(outside.reduce(|one, other| format!("{one} OR {other}"))?)
            }
            ("not_empty_string", Some(column)) => match arguments.flag("trim_whitespace", true)? {
                true => rows(format!("trim({column}) = ''")),
                false => rows(format!("{column} = ''")),
            },
            ("unique_combination_of_columns", None) => {
                // How a name is quoted depends on the adapter.
                arguments.flag("quote_columns", false).filter(|quotes| !quotes)?;
                TestForm::Repeats { columns: arguments.list("combination_of_columns")?, skips_nulls: false }
            }
            _ => return None,
        };
        arguments.0.is_empty().then_some(form)
    }
}
