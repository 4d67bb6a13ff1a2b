//! Turns each enabled data test into what gnd runs and reports.

use foldhash::HashMap;
use gnd_core::words::{listed, quoted};
use gnd_core::{Issues, sha256_hex};
use gnd_facts::{ImportedTest, TestForm, TestedRows};
use serde_json::json;

use crate::forms::KnownTests;
use crate::manifest::{Manifest, Resource};
use crate::models::{GndMeta, Models, relation};
use crate::project::DbtProject;
use crate::properties::Properties;

struct Importer<'a> {
    project: &'a DbtProject<'a>,
    manifest: &'a Manifest,
    models: &'a Models<'a>,
    properties: &'a Properties,
    known: KnownTests,
}

/// In the order of their files and lines.
pub(crate) fn all(
    project: &DbtProject<'_>,
    manifest: &Manifest,
    models: &Models<'_>,
    properties: &Properties,
) -> Result<Vec<ImportedTest>, Issues> {
    let importer = Importer { project, manifest, models, properties, known: KnownTests::new(manifest) };
    let mut uses = HashMap::<&str, usize>::default();
    manifest.tests().for_each(|test| *uses.entry(&test.name).or_default() += 1);
    let mut tests = Vec::new();
    for test in manifest.tests() {
        // dbt lets tests share a name, and then only their ids tell them apart.
        let name = if uses[test.name.as_str()] > 1 {
            test.unique_id.trim_start_matches("test.")
        } else {
            &test.name
        };
        tests.push(importer.import(test, name)?);
    }
    tests.sort_by(|one, other| one.place.cmp(&other.place));
    Ok(tests)
}

/// The relation that a test's SQL has for a model. Under `--defer` that is in another schema, which only the SQL names.
fn relation_in(test: &Resource, model: &Resource) -> Option<String> {
    let own = relation(model)?;
    let deferred = || {
        let sql = test.compiled().filter(|_| !names(test, &own))?;
        let table = regex::escape(own.rsplit('.').next()?);
        let pattern =
            regex::Regex::new(&format!(r#"((?:(?:"[^"]*"|`[^`]*`|\w+)\.)+{table})(?:[\s),]|$)"#)).ok()?;
        let mut found = pattern.captures_iter(sql).map(|found| found[1].to_owned());
        found.next().filter(|first| found.all(|other| other == *first))
    };
    deferred().or(Some(own))
}

/// Whether its compiled SQL, if it has any, reads that relation. An ephemeral model has no name to look for.
fn names(test: &Resource, relation: &str) -> bool {
    relation.starts_with('(') || test.compiled().is_none_or(|sql| sql.contains(relation))
}

/// A project's own `get_where_subquery` may rewrite the `where`, so the compiled SQL has the last word.
fn filter(test: &Resource, relation: &str) -> Option<String> {
    let written = test.setting("where")?;
    let compiled = || {
        test.compiled()?
            .split_once(&format!("(select * from {relation} where "))?
            .1
            .split_once(") dbt_subquery")
    };
    Some(compiled().map_or(written, |(filter, _)| filter.into()))
}

/// Whether two rows that it finds are two failures.
fn is_a_count(calculation: &str) -> bool {
    ["count(*)", "count(1)"].contains(&calculation.replace(char::is_whitespace, "").to_lowercase().as_str())
}

fn statement(test: &Resource, form: &TestForm, rows: &str, parent: &str) -> String {
    match form {
        TestForm::Rows { offends, .. } => format!("no row of {rows} may satisfy `{offends}`"),
        TestForm::Values { column, accepted } => format!("each {column} of {rows} must be in ({accepted})"),
        TestForm::Repeats { columns, .. } => {
            format!("no two rows of {rows} may share {}", listed(columns, "and"))
        }
        TestForm::Reference { column, field, .. } => {
            format!("each {column} of {rows} must be in {parent} as {field}")
        }
        TestForm::Query(_) => match &test.test_metadata {
            Some(generic) => format!("`{}` must find nothing in {rows}", generic.full_name()),
            None if rows.is_empty() => "its query must find nothing".into(),
            None => format!("its query must find nothing in {rows}"),
        },
    }
}

impl Importer<'_> {
    fn import(&self, test: &Resource, name: &str) -> Result<ImportedTest, Issues> {
        let Self { project, manifest, models, .. } = self;
        let path = project.path(manifest.package(&test.package_name), &test.original_file_path);
        let line = self.properties.line_of(test);
        let lacks = |what: &str| {
            project.needs_dbt(&path, Some(line), format!("the manifest lacks the compiled SQL of {what}"))
        };
        let tested = manifest.tested(test);
        let read = test.depends_on.nodes.iter().filter_map(|id| manifest.resource(id));
        let others = read.filter(|node| tested.is_none_or(|tested| tested.unique_id != node.unique_id));
        let position = |node: &Resource| models.positions.get(node.unique_id.as_str()).copied();
        let read =
            Vec::from_iter(tested.into_iter().chain(others).filter_map(|node| Some((position(node)?, node))));
        let judged = &read[..if tested.is_some() { read.len().min(1) } else { read.len() }];
        let mut subjects = Vec::new();
        for &(model, node) in judged {
            let relation =
                relation_in(test, node).ok_or_else(|| lacks(&format!("the model {}", quoted(&node.name))))?;
            subjects.push(TestedRows {
                model,
                filter: tested.and_then(|_| filter(test, &relation)),
                relation,
            });
        }
        let calculation = test.setting("fail_calc").filter(|it| !is_a_count(it));
        let parent = read.last().filter(|_| read.len() <= 2).and_then(|(_, node)| relation_in(test, node));
        let generic = test.test_metadata.as_ref().filter(|_| {
            calculation.is_none() && matches!(&subjects[..], [rows] if names(test, &rows.relation))
        });
        let form = generic
            .and_then(|generic| {
                self.known.form(generic, parent.as_deref().filter(|parent| names(test, parent)))
            })
            .or_else(|| test.compiled().map(|sql| TestForm::Query(sql.into())))
            .ok_or_else(|| lacks(&format!("the test {}", quoted(name))))?;
        let meta = GndMeta::of(test, project, manifest)?;
        let mut floors = vec![meta.min_subjects];
        for (_, node) in judged {
            floors.push(GndMeta::of(node, project, manifest)?.min_subjects);
        }
        let key = match form {
            TestForm::Query(_) => Vec::new(),
            _ => meta.key().unwrap_or_else(|| models.all[subjects[0].model].key.clone()),
        };
        let name_of = |&(model, _): &(usize, _)| models.all[model].name.as_str();
        let within =
            subjects.first().and_then(|it| it.filter.as_ref()).map(|filter| format!(" where `{filter}`"));
        let rows = listed(judged.iter().map(name_of), "and") + &within.unwrap_or_default();
        let is_advisory = test.setting("severity").is_some_and(|it| it.eq_ignore_ascii_case("warn"));
        let threshold = |name| test.setting(name).unwrap_or("!= 0".into());
        Ok(ImportedTest {
            name: name.into(),
            place: (path.display().to_string(), line),
            statement: statement(test, &form, &rows, read.last().map_or("", name_of)),
            tags: test.tags.clone(),
            models: read.iter().map(|it| it.0).collect(),
            min_subjects: floors.into_iter().flatten().next().unwrap_or(1),
            digest: digest(test, &key),
            subjects,
            form,
            key,
            limit: test.setting("limit"),
            calculation,
            error_if: (!is_advisory).then(|| threshold("error_if")),
            warn_if: threshold("warn_if"),
        })
    }
}

/// Of all that decides which keys a test gives. It holds no schema, so that one snapshot serves every target.
fn digest(test: &Resource, key: &[String]) -> String {
    let definition = match &test.test_metadata {
        Some(generic) => json!([generic.full_name(), generic.arguments()]),
        None => json!(Vec::from_iter(test.raw_code.iter().flat_map(|code| code.split_whitespace()))),
    };
    sha256_hex(json!([definition, test.setting("where"), key]).to_string().as_bytes())
}
