//! `dbt_project.yml`: where the parts of a project are.

use std::path::{Component, Path, PathBuf};

use gnd_core::{ErrorCode, Issues, Limits};
use gnd_facts::{DbtSettings, SourceError};

use crate::settings::YamlFile;

pub(crate) const FILE: &str = "dbt_project.yml";

pub(crate) struct DbtProject<'a> {
    pub(crate) settings: &'a DbtSettings,
    pub(crate) limits: &'a Limits,
    /// From the working folder.
    pub(crate) folder: PathBuf,
    pub(crate) manifest: PathBuf,
    pub(crate) file: YamlFile,
    packages: PathBuf,
}

/// Without `./`.
pub(crate) fn tidy(path: PathBuf) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// dbt's newer versions give each of their variables a second name.
pub(crate) fn variable(name: &str) -> Option<String> {
    let mut values =
        ["DBT_ENGINE_", "DBT_"].into_iter().flat_map(|prefix| std::env::var(format!("{prefix}{name}")));
    values.find(|value| !value.is_empty())
}

impl<'a> DbtProject<'a> {
    pub(crate) fn open(settings: &'a DbtSettings, start: &Path, limits: &'a Limits) -> Result<Self, Issues> {
        let folder = tidy(start.join(&settings.project));
        let path = folder.join(FILE);
        if !path.is_file() {
            let help = "set `dbt` to the folder that holds this file, from that of the rule file";
            let error = SourceError::new(ErrorCode::DbtManifest, "there is no such file", help);
            return Err(error.into_issue(&path.display().to_string(), "$.dbt").into());
        }
        let file = YamlFile::read(&path, limits)?;
        let root = file.tree.root();
        let target = variable("TARGET_PATH").or(file.get(root, "target-path")?).unwrap_or("target".into());
        let manifest = match &settings.manifest {
            // It is looked for in the project, and then beside the rule file.
            Some(path) if !folder.join(path).exists() && start.join(path).exists() => start.join(path),
            Some(path) => folder.join(path),
            None => folder.join(target).join("manifest.json"),
        };
        let packages = folder.join(file.get(root, "packages-install-path")?.unwrap_or("dbt_packages".into()));
        Ok(Self { settings, limits, manifest: tidy(manifest), packages, folder, file })
    }

    /// Where a file of the project is, or one of a `package`.
    pub(crate) fn path(&self, package: Option<&str>, file: &str) -> PathBuf {
        let folder = package.map_or(self.folder.clone(), |package| self.packages.join(package));
        // A manifest from Windows has its separators.
        tidy(folder.join(file.replace('\\', "/")))
    }

    /// The folders that may hold a test, or something that is tested.
    pub(crate) fn resource_folders(&self) -> Vec<PathBuf> {
        let of_kind = |kind: &str| match self.file.tree.root().get(&format!("{kind}-paths")) {
            Some(paths) => paths.items().into_iter().flatten().flat_map(|it| self.file.text(it)).collect(),
            None => vec![format!("{kind}s")],
        };
        let folders = ["model", "seed", "snapshot", "test", "macro"].into_iter().flat_map(of_kind);
        folders.map(|folder| self.folder.join(".").join(folder)).collect()
    }

    /// The command that writes the manifest for this run.
    pub(crate) fn command(&self) -> String {
        let target = self.settings.target.as_ref().map(|target| format!(" --target {target}"));
        format!("`dbt compile{}`", target.unwrap_or_default())
    }

    /// Something that running dbt again would mend.
    pub(crate) fn needs_dbt(&self, file: &Path, line: Option<u32>, message: impl Into<String>) -> Issues {
        let error = SourceError::new(ErrorCode::DbtManifest, message, format!("run {}", self.command()));
        SourceError { line, ..error }.into_issue(&tidy(file.into()).display().to_string(), "$.dbt").into()
    }
}
