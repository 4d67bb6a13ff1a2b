//! `dbt`: a project's models become facts, and its tests rules.

use gnd_core::words::quoted;
use gnd_core::{Diagnostics, ErrorCode, Span};
use gnd_document::{Shape, Spanned, Tree, records};
use gnd_facts::{
    DbtSettings, FactsOrigin, FactsSpec, ImportedModel, ImportedSuite, PerFacts, QueryPiece, SqlQuery,
};

use super::RuleFile;
use super::syntax::{Either, Word};

records! {
    pub(super) struct DbtKeys {
        /// The folder of `dbt_project.yml`. The default is that of this file.
        project: Option<Word>,
        /// The target of the profile, if not dbt's default.
        target: Option<Word>,
        /// The path of `manifest.json` in the project, if it is not where dbt writes it.
        manifest: Option<Word>,
        /// In place of the profile: the URI of a database that has an ADBC driver, or `$NAME` for the environment variable that holds it.
        adbc: Option<Word>,
        /// For `adbc`: the name of the driver, if that is not the scheme of the URI.
        driver: Option<Word>,
    }
}

pub(super) type WrittenDbt = Either<Word, DbtKeys>;

impl RuleFile {
    /// What a rule file says under `dbt`. What is wrong with that is said when it is [loaded](Self::load).
    pub fn dbt_settings(tree: &Tree) -> Option<DbtSettings> {
        let keys = match WrittenDbt::decode(tree.root().get("dbt")?, &mut Diagnostics::default())? {
            Either::Short(project) => {
                DbtKeys { project: Some(project), target: None, manifest: None, adbc: None, driver: None }
            }
            Either::Long(keys) => *keys,
        };
        let [project, target, manifest, adbc, driver] =
            [keys.project, keys.target, keys.manifest, keys.adbc, keys.driver].map(|it| it.map(|it| it.0));
        Some(DbtSettings { project: project.unwrap_or(".".into()), target, manifest, adbc, driver })
    }
}

fn spec(name: &str, model: &ImportedModel, suite: &ImportedSuite, span: Span) -> FactsSpec {
    let relation =
        model.relation.clone().unwrap_or_else(|| "run_dbt_compile_for_this_ephemeral_model".into());
    let mut spec = FactsSpec::at(name, &relation);
    spec.origin = FactsOrigin::Database(suite.database.clone());
    spec.path_span = span;
    spec.max_shrink = model.max_shrink;
    spec.key = model.key.iter().map(|name| Spanned { value: name.clone(), span }).collect();
    // Only standard quotes make it a name that gnd can look up. It may also be a query, or a file.
    if !(relation.starts_with('"') && relation.ends_with('"')) {
        let text = format!("SELECT * FROM {relation}");
        spec.path = format!("the model {name}");
        spec.query = Some(SqlQuery {
            pieces: vec![QueryPiece::Sql(text)],
            inputs: Vec::new(),
            text: String::new(),
            span,
        });
    }
    spec
}

/// Adds the models in their order, and then the latest version of each under its bare name. The last stands for no model.
pub(super) fn add_facts(
    suite: &ImportedSuite,
    span: Span,
    facts: &mut PerFacts<FactsSpec>,
    errors: &mut Diagnostics,
) {
    let own = suite.models.iter().map(|model| (&model.name, model));
    let latest = suite
        .models
        .iter()
        .filter_map(|model| Some((model.family.as_ref().filter(|_| model.is_latest)?, model)));
    let written = facts.len();
    for (name, model) in own.chain(latest) {
        if let Some(taken) = facts.iter().take(written).find(|spec| spec.name == *name) {
            let message =
                format!("{} is the name of a model, seed or source of the dbt project", quoted(name));
            errors.report(
                ErrorCode::RulesName,
                taken.path_span,
                message,
                "rename these facts; they may be `from` that model",
            );
        }
        facts.push(spec(name, model, suite, span));
    }
    facts.push(FactsSpec::at("dbt", ""));
    facts.iter_mut_enumerated().for_each(|(id, spec)| spec.id = id);
    if suite.database.driver.as_ref().is_some_and(|name| !gnd_facts::Database::names_a_driver(name)) {
        let message = "a rule file names a driver, and never the path of a library";
        errors.report(
            ErrorCode::RulesSetting,
            span,
            message,
            "write the name of its manifest, such as `snowflake`",
        );
    }
}
