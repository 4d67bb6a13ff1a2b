//! The packages that a lockfile names. Only names are needed, so one pattern serves npm, Yarn, pnpm and Bun.

use std::sync::LazyLock;

use foldhash::HashSet;
use gnd_sources::code::FileTree;
use gnd_sources::store::path::child;
use regex::Regex;

use crate::javascript::LazyRegex;

const LOCKFILES: [&str; 5] =
    ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"];

static ENTRY: LazyRegex = LazyLock::new(|| {
    let name = r"((?:@[a-zA-Z0-9_.~-]+/)?[a-zA-Z0-9_.-]+)";
    let forms = [
        format!(r#"node_modules/{name}": *\{{"#),
        format!(r#"(?m:^ *["']?/?|\["){name}@"#),
        // pnpm before version 6, and npm before version 7.
        format!(r"(?m:^  /){name}/[0-9]"),
        format!(r#""{name}": *\{{[ \r\n]*"version""#),
    ];
    Regex::new(&forms.join("|")).ok()
});

pub(super) fn packages(tree: &FileTree, folder: &str) -> HashSet<String> {
    let mut packages = HashSet::default();
    for path in LOCKFILES.map(|name| child(folder, name)).iter().filter(|path| tree.is_file(path)) {
        // It stays out of the digests, since it is read only when some import needs it.
        let text = tree.undigested_text(path).unwrap_or_default();
        let entries = ENTRY.iter().flat_map(|entry| entry.captures_iter(&text));
        packages
            .extend(entries.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().into())));
    }
    packages
}
