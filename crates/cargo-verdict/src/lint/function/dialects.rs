//! Finds the labels of one file that reach both `pass_fail` and a skip.

use foldhash::HashSet;

use super::super::site::Site;
use super::Function;

/// A label, and the function that it belongs to. That of a helper may serve any test.
type Use = (String, Option<String>);

#[derive(Default)]
pub(in crate::lint) struct Dialects {
    skipped: HashSet<Use>,
    passed_or_failed: Vec<(Use, Site)>,
}

impl Dialects {
    /// A `pass_fail` comes with the site that it would be.
    pub(super) fn add(&mut self, key: String, function: &Function<'_>, site: Option<Site>) {
        let is_shared = !function.is_test && key.starts_with(|c: char| c == '"' || c.is_uppercase());
        let usage = (key, (!is_shared).then(|| function.name.clone()));
        match site {
            Some(site) => self.passed_or_failed.push((usage, site)),
            None => _ = self.skipped.insert(usage),
        }
    }

    pub(in crate::lint) fn mixed(self) -> Vec<Site> {
        let anywhere: HashSet<&String> = self.skipped.iter().map(|(label, _)| label).collect();
        let is_skipped = |usage: &Use| match usage {
            (label, None) => anywhere.contains(label),
            (label, Some(_)) => self.skipped.contains(usage) || self.skipped.contains(&(label.clone(), None)),
        };
        self.passed_or_failed
            .into_iter()
            .filter(|(usage, _)| is_skipped(usage))
            .map(|(_, site)| site)
            .collect()
    }
}
