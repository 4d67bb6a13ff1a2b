//! Reads every file of a folder or a commit, and settles what takes more than one file to know.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use globset::GlobSet;
use gnd_core::{ErrorCode, locked, lossy_text};
use gnd_facts::SourceError;
use gnd_sources::code::{FileTree, Unparsed, on_deep_stacks};
use gnd_sources::store::Store;
use gnd_sources::store::path::{ancestors, below, joined, split};
use rayon::prelude::*;

use super::catalogue::Kind;
use super::doctests;
use super::exemption::Covers;
use super::golden::{self, Labels};
use super::macro_rule::Call;
use super::site::{FileFacts, MacroDefinition, MacroRule, Site, excerpt};
use super::source::{self, Settings};

/// Reads the head and then the base, and parses a file that both have once.
pub(super) struct Reader<'a> {
    /// The file to read, or nothing for all.
    pub(super) root: &'a str,
    pub(super) exclude: &'a GlobSet,
    pub(super) file_bytes: u64,
    pub(super) checks_asserts: bool,
    pub(super) is_compared: bool,
    pub(super) parsed: Mutex<HashMap<(String, String), Arc<FileFacts>>>,
}

/// Paths are from the store's folder.
pub(super) struct Project {
    pub(super) tests: usize,
    pub(super) goldens: usize,
    pub(super) sites: Vec<(String, Site)>,
    pub(super) unread: Vec<(String, SourceError)>,
    /// Of every file that was read. Without a base they are empty.
    pub(super) digests: BTreeMap<String, String>,
}

type Files = Vec<(String, Arc<FileFacts>)>;

fn is_test_code(path: &str) -> bool {
    let is_named =
        |part: &str| ["tests", "test"].contains(&part) || part.ends_with("_tests") || part.ends_with("_test");
    path.trim_end_matches(".rs").split('/').any(is_named)
}

impl Reader<'_> {
    /// An error is a path and its error.
    pub(super) fn read(&self, store: &Store) -> Result<Project, (String, SourceError)> {
        let tree = FileTree::new(store, &[self.root], self.file_bytes, self.is_compared);
        let is_wanted = |path: &str| self.exclude.is_empty() || !self.exclude.is_match(tree.relative(path));
        // What cargo builds or vendors is not the project's own.
        let is_own = |folder: &str| {
            !["CACHEDIR.TAG", ".cargo-checksum.json"]
                .iter()
                .any(|mark| tree.is_file(&format!("{folder}/{mark}")))
        };
        let read = on_deep_stacks(|| {
            let mut paths = tree.files_under(&tree.roots[0], |folder| is_wanted(folder) && is_own(folder));
            let manifests = paths.iter().filter(|path| split(path).1 == "Cargo.toml");
            let packages: HashSet<String> =
                manifests.map(|path| split(&tree.relative(path)).0.into()).collect();
            // A page may be included as a crate's documentation.
            let has_doctests = |path: &str| {
                path.ends_with(".md")
                    && tree.undigested_text(path).is_ok_and(|text| doctests::may_hold_one(&text))
            };
            paths.retain(|path| {
                is_wanted(path) && (path.ends_with(".rs") || golden::is_golden(path) || has_doctests(path))
            });
            let file = |path: &String| (tree.relative(path), self.file(&tree, path));
            (paths.par_iter().with_max_len(1).map(file).collect::<Vec<_>>(), packages)
        });
        let ((read, packages), mut files, mut unread) =
            (read.map_err(|error| (String::new(), error))?, Files::new(), Vec::new());
        for (path, facts) in read {
            match facts {
                Ok(facts) => files.push((path, facts)),
                Err(error) => unread.push((path, error)),
            }
        }
        let mut sites: Vec<Vec<Site>> = files.iter().map(|(_, facts)| facts.sites.clone()).collect();
        add_skips_by_macro(&files, &packages, &mut sites);
        add_loops(&files, &mut sites);
        add_blessed_failures(&files, &mut sites);
        exempt(&files, &mut sites, |kind| {
            (kind != Kind::UnguardedAssert || self.checks_asserts) && unread.is_empty()
        });
        let placed = |((path, _), sites): (&(String, _), Vec<Site>)| {
            sites.into_iter().map(|site| (path.clone(), site)).collect::<Vec<_>>()
        };
        Ok(Project {
            tests: files.iter().map(|(_, facts)| facts.tests).sum(),
            goldens: files.iter().filter(|(path, _)| golden::is_golden(path)).count(),
            sites: files.iter().zip(sites).flat_map(placed).collect(),
            unread,
            digests: tree.digests()?,
        })
    }

    fn file(&self, tree: &FileTree, path: &str) -> Result<Arc<FileFacts>, SourceError> {
        let (bytes, digest) = tree.read(path)?;
        if path.ends_with(".md") {
            let sites = doctests::expecting_a_panic(&lossy_text(&bytes));
            return Ok(Arc::new(FileFacts { sites, ..FileFacts::default() }));
        } else if !path.ends_with(".rs") {
            let goldens = vec![golden::read(String::new(), &lossy_text(&bytes), 1)];
            return Ok(Arc::new(FileFacts { goldens, ..FileFacts::default() }));
        }
        let key = (tree.relative(path), digest);
        if let Some(known) = locked(&self.parsed).get(&key) {
            return Ok(known.clone());
        }
        let settings = Settings { checks_asserts: self.checks_asserts, is_test_code: is_test_code(path) };
        let facts = Arc::new(source::read(&bytes, settings).map_err(|Unparsed { line, cause }| {
            let message = format!("this file does not parse, so its tests are unknown: {cause}");
            SourceError::new(ErrorCode::LintUnparsed, message, "mend it, or leave it out with --exclude")
                .at(line)
        })?);
        locked(&self.parsed).extend(self.is_compared.then(|| (key, facts.clone())));
        Ok(facts)
    }
}

/// A call means the macro of that name in its own file, or else those in its package, or else those anywhere.
fn add_skips_by_macro(files: &Files, packages: &HashSet<String>, sites: &mut [Vec<Site>]) {
    const DEPTH: usize = 4;
    let package = |path| ancestors(path).find(|folder| packages.contains(*folder)).unwrap_or_default();
    let scopes = |file: usize| [Some(&files[file].0[..]), Some(package(&files[file].0)), None];
    let mut defined = HashMap::<_, Vec<&MacroDefinition>>::default();
    let definitions =
        files.iter().enumerate().flat_map(|(file, it)| it.1.macros.iter().map(move |it| (file, it)));
    for (file, it) in definitions.clone() {
        scopes(file).into_iter().for_each(|scope| defined.entry((&it.name[..], scope)).or_default().push(it));
    }
    let returns = |call: &Call, file, returning: &HashSet<*const MacroRule>| {
        let is_returning = |rule: &_| returning.contains(&std::ptr::from_ref(rule));
        let returns = |it: &&MacroDefinition| match it.rules.iter().find(|rule| rule.matcher.fits(call)) {
            Some(meant) => is_returning(meant),
            None => it.rules.iter().any(is_returning),
        };
        let meant =
            scopes(file).into_iter().find_map(|scope| Some((scope, defined.get(&(&call.name[..], scope))?)));
        // Within a package, twins are for different targets. Across packages they are strangers, and must all agree.
        meant.is_some_and(
            |(scope, all)| if scope.is_some() { all.iter().any(returns) } else { all.iter().all(returns) },
        )
    };
    let mut returning = HashSet::default();
    for _ in 0..DEPTH {
        let rules = definitions.clone().flat_map(|(file, it)| it.rules.iter().map(move |rule| (file, rule)));
        let found = rules.filter(|(file, rule)| {
            rule.returns || rule.calls.iter().any(|call| returns(call, *file, &returning))
        });
        returning = found.map(|(_, rule)| std::ptr::from_ref(rule)).collect();
    }
    for (file, (_, facts)) in files.iter().enumerate() {
        let skips = facts.macro_calls.iter().filter(|(call, _)| returns(call, file, &returning));
        sites[file].extend(skips.map(|(_, site)| site.clone()));
    }
}

fn add_loops(files: &Files, sites: &mut [Vec<Site>]) {
    let fixtures: HashSet<&String> = files.iter().flat_map(|(_, facts)| &facts.fixtures).collect();
    for ((_, facts), sites) in files.iter().zip(sites) {
        let open = facts.loops.iter().filter(|(source, _)| !fixtures.contains(source));
        sites.extend(open.map(|(_, site)| site.clone()));
    }
}

fn add_blessed_failures(files: &Files, sites: &mut [Vec<Site>]) {
    let stem = |path| split(path).1.split('.').next().unwrap_or_default();
    let controls: HashSet<&str> =
        files.iter().filter(|it| it.1.exits_as_negative_control).map(|it| stem(&it.0)).collect();
    let mut labels = Labels::default();
    for (_, facts) in files {
        facts.labels.iter().for_each(|label| labels.add(label));
        labels.uses_verdict |= facts.uses_verdict && !facts.labels.is_empty();
    }
    for ((path, facts), sites) in files.iter().zip(sites) {
        let is_a_control = golden::is_named_a_control(path)
            || !path.ends_with(".rs") && stem(path).split("__").any(|part| controls.contains(part));
        for golden in facts.goldens.iter().filter(|it| !is_a_control && !golden::is_named_a_control(&it.test))
        {
            let failures = golden.suspects.iter().filter(|(_, line)| labels.is_failure(line, golden));
            sites.extend(failures.map(|(line, text)| Site {
                kind: Kind::BlessedFailure,
                test: golden.test.clone(),
                line: *line,
                code: excerpt(text),
                instead: "mend the claim, or put `negative_control` in the golden's name".into(),
            }));
        }
    }
}

/// Drops the sites that are exempt, and adds the exemptions that exempt none, if that `can_be_known`.
fn exempt(files: &Files, sites: &mut [Vec<Site>], can_be_known: impl Fn(Kind) -> bool) {
    sites.iter_mut().for_each(|sites| sites.sort_by_key(|site| (site.kind, site.line)));
    let mut is_exempt: Vec<Vec<bool>> = sites.iter().map(|sites| vec![false; sites.len()]).collect();
    let mut stale = Vec::new();
    for (own, (path, facts)) in files.iter().enumerate() {
        for exemption in &facts.exemptions {
            let (kind, lines, covered) = match &exemption.covers {
                Covers::Lines(kind, lines) => (*kind, lines.clone(), vec![own]),
                Covers::Goldens(given) => {
                    let target = joined(split(path).0, given).unwrap_or_default();
                    let first = files.partition_point(|file| file.0 < target);
                    let near = (first..files.len()).take_while(|&at| files[at].0.starts_with(&target));
                    (
                        Kind::BlessedFailure,
                        0..=u32::MAX,
                        near.filter(|&at| below(&target, &files[at].0).is_some()).collect(),
                    )
                }
            };
            let mut is_used = false;
            for file in covered {
                let start =
                    sites[file].partition_point(|site| (site.kind, site.line) < (kind, *lines.start()));
                let end = sites[file].partition_point(|site| (site.kind, site.line) <= (kind, *lines.end()));
                is_exempt[file][start..end].fill(true);
                is_used |= start < end;
            }
            stale.extend((!is_used && can_be_known(kind)).then(|| (own, exemption.if_stale.clone())));
        }
    }
    for (sites, marks) in sites.iter_mut().zip(is_exempt) {
        let mut marks = marks.into_iter();
        sites.retain(|_| marks.next() == Some(false));
    }
    stale.into_iter().for_each(|(file, site)| sites[file].push(site));
}
