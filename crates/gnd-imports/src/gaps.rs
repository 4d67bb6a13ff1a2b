//! What a scan could not read or follow. Each kind of gap gets one message, with the line that closes it.

use std::collections::BTreeMap;

use gnd_core::ErrorCode;
use gnd_core::words::{counted, listed, quoted};
use gnd_facts::SourceError;

/// How many entries a suggested list has at most.
const LISTED: usize = 50;

/// While there is any, no rule on the graph passes.
#[derive(Default)]
pub struct Gaps {
    pub unread: Vec<Unread>,
    pub unknown: Vec<Unknown>,
}

/// A source file, or a configuration, without which the graph is not whole.
pub struct Unread {
    pub path: String,
    pub error: SourceError,
    /// The entry of `exclude` that leaves it out. A configuration has none.
    pub exclusion: Option<String>,
}

/// The imports with one first segment that lead to no file and to no known package.
pub struct Unknown {
    pub prefix: String,
    /// The place of the first.
    pub file: String,
    pub line: u32,
    pub imports: usize,
    /// The folders in which most of them would find a file, if there are any.
    pub folders: Vec<String>,
    /// What they name, if they are packages.
    pub packages: Vec<String>,
}

/// A YAML list.
fn list<'t>(items: impl IntoIterator<Item = &'t String>) -> String {
    let mut items = items.into_iter().map(|item| serde_json::Value::from(item.as_str()).to_string());
    let mut shown: Vec<String> = items.by_ref().take(LISTED).collect();
    shown.extend(items.next().map(|_| "…".into()));
    format!("[{}]", shown.join(", "))
}

impl Unknown {
    /// Its entry in `alias`.
    pub fn alias(&self) -> String {
        let paths = match &self.folders[..] {
            [] => "FOLDER".into(),
            [only] => serde_json::Value::from(only.as_str()).to_string(),
            several => list(several),
        };
        format!("{}: {paths}", serde_json::Value::from(self.prefix.as_str()))
    }

    fn message(&self) -> SourceError {
        let prefix = quoted(&self.prefix);
        let imports = counted(self.imports, "import", "imports");
        let message =
            format!("{prefix} is no known package and leads to no file, so {imports} cannot be followed");
        let help = format!(
            "add `alias: {{ {} }}` to the facts or, if it is a package, `external: {}`",
            self.alias(),
            list(&self.packages)
        );
        SourceError::new(ErrorCode::ImportsUnknown, message, help).at(self.line)
    }
}

impl Gaps {
    /// Each stands at the first file of its kind.
    pub fn messages(&self) -> Vec<(String, SourceError)> {
        let mut kinds = BTreeMap::<_, Vec<&Unread>>::new();
        for unread in &self.unread {
            let dialect = unread.exclusion.as_ref().filter(|glob| glob.starts_with('*'));
            kinds.entry((unread.exclusion.is_some(), unread.error.code, dialect)).or_default().push(unread);
        }
        let unread = kinds.values().map(|files| (files[0].path.clone(), unread_message(files)));
        unread.chain(self.unknown.iter().map(|unknown| (unknown.file.clone(), unknown.message()))).collect()
    }
}

fn unread_message(files: &[&Unread]) -> SourceError {
    let mut error = files[0].error.clone();
    if files.len() > 1 {
        let place =
            |it: &&Unread| it.error.line.map_or(it.path.clone(), |line| format!("{}:{line}", it.path));
        error.message += &format!("; the same goes for {}", listed(files[1..].iter().map(place), "and"));
    }
    let mut globs: Vec<&String> = files.iter().flat_map(|unread| &unread.exclusion).collect();
    globs.dedup();
    if !globs.is_empty() {
        error.help += &format!(", or add `exclude: {}` to the facts", list(globs));
    }
    error
}
