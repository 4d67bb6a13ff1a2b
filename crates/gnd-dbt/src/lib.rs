//! Reads the tests of a dbt project from its manifest. Internal to `gnd`: nothing here is a stable interface.
//!
//! It runs no dbt, and renders no Jinja beyond `env_var`.

mod data_test;
mod forms;
mod freshness;
mod manifest;
mod models;
mod profile;
mod project;
mod properties;
mod settings;

use std::path::Path;

use gnd_core::{Issues, Limits};
use gnd_facts::{Database, DbtSettings, Engine, ImportedSuite};

use self::manifest::Manifest;
use self::models::Models;
use self::project::DbtProject;
use self::properties::Properties;

/// The file that makes a folder a dbt project.
pub const PROJECT_FILE: &str = project::FILE;

/// Paths in `settings` start from `folder`. Unless the run `connects`, it needs no profile.
pub fn import(
    settings: &DbtSettings,
    folder: &Path,
    engines: &[&'static Engine],
    connects: bool,
    limits: &Limits,
) -> Result<ImportedSuite, Issues> {
    let project = DbtProject::open(settings, folder, limits)?;
    let manifest = Manifest::read(&project)?;
    let properties = Properties::read(&project, &manifest);
    freshness::check(&project, &manifest, &properties)?;
    let target = match connects {
        true => profile::target(&project, &manifest)?,
        false => profile::Target::driven("", 1),
    };
    let models = Models::new(&project, &manifest)?;
    let tests = data_test::all(&project, &manifest, &models, &properties)?;
    let engine = engines.iter().find(|engine| engine.key == target.engine).unwrap_or(&engines[0]);
    let driver = settings.driver.clone();
    Ok(ImportedSuite {
        database: Database { engine, address: target.address, driver, setup: target.setup },
        threads: target.threads,
        models: models.all,
        tests,
        files: [project.manifest.clone()].into_iter().chain(target.file).collect(),
    })
}
