//! `--select` and `--exclude`.

use std::collections::BTreeSet;

use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_facts::ImportedModel;

/// Each is a glob for the name of a rule, of its facts or of one of its tags. After `rule:`, `facts:` or `tag:` it is for that alone.
#[derive(Clone, Debug, Default)]
pub struct RuleChoice {
    pub select: Vec<String>,
    pub exclude: Vec<String>,
}

/// What a rule can be chosen by.
pub(super) struct Choosable<'a> {
    pub(super) name: String,
    /// Those that it is in or, for a dbt test, all that it reads.
    pub(super) facts: Vec<String>,
    pub(super) tags: Vec<&'a str>,
}

impl Choosable<'_> {
    fn labels(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let facts = self.facts.iter().map(|name| ("facts:", name.as_str()));
        [("rule:", self.name.as_str())]
            .into_iter()
            .chain(facts)
            .chain(self.tags.iter().map(|&tag| ("tag:", tag)))
    }
}

impl RuleChoice {
    pub fn is_everything(&self) -> bool {
        self.select.is_empty() && self.exclude.is_empty()
    }

    /// Whether each of `rules` is to be run.
    pub(super) fn apply(
        &self,
        rules: &[Choosable<'_>],
        models: &[ImportedModel],
        errors: &mut Diagnostics,
    ) -> Vec<bool> {
        let before = errors.error_count();
        let mut chosen = vec![self.select.is_empty(); rules.len()];
        for (flag, selectors, is_chosen) in
            [("--select", &self.select, true), ("--exclude", &self.exclude, false)]
        {
            for selector in selectors {
                let matched =
                    Vec::from_iter(spelt_out(selector, models).iter().flat_map(|it| matching(it, rules)));
                if matched.is_empty() {
                    errors.push(unmatched(flag, selector, rules));
                }
                matched.into_iter().for_each(|at| chosen[at] = is_chosen);
            }
        }
        if errors.error_count() == before && !rules.is_empty() && !chosen.contains(&true) {
            let message = "--exclude leaves no rule, so nothing would be checked";
            errors.report(ErrorCode::CheckSelection, None, message, "exclude less, or select more");
        }
        chosen
    }
}

fn split(selector: &str) -> (&'static str, &str) {
    let prefixed = ["rule:", "facts:", "tag:"]
        .into_iter()
        .find_map(|prefix| Some((prefix, selector.strip_prefix(prefix)?)));
    prefixed.unwrap_or(("", selector))
}

/// `model+` stands for a model of a dbt project and all that is made from it, and `+model` for all that it is made from.
fn spelt_out(selector: &str, models: &[ImportedModel]) -> Vec<String> {
    let name = selector.trim_matches('+');
    let name = name.strip_prefix("source:").unwrap_or(name);
    let is_named = |model: &ImportedModel| {
        model.name == name
            || model.family.as_deref() == Some(name)
            || model.name.split('.').next() == Some(name)
    };
    let named = BTreeSet::from_iter((0..models.len()).filter(|&at| is_named(&models[at])));
    let links = Vec::from_iter(
        models
            .iter()
            .enumerate()
            .flat_map(|(at, model)| model.parents.iter().map(move |&parent| [parent, at])),
    );
    let mut chosen = named.clone();
    for (from, is_followed) in [selector.ends_with('+'), selector.starts_with('+')].into_iter().enumerate() {
        let mut reached = named.clone();
        let mut is_growing = is_followed;
        while is_growing {
            is_growing = links
                .iter()
                .filter(|link| reached.contains(&link[from]) && reached.insert(link[1 - from]))
                .count()
                > 0;
        }
        chosen.extend(reached);
    }
    [selector.into()]
        .into_iter()
        .chain(chosen.into_iter().map(|at| format!("facts:{}", models[at].name)))
        .collect()
}

fn matching(selector: &str, rules: &[Choosable<'_>]) -> Vec<usize> {
    let (prefix, pattern) = split(selector);
    let glob = globset::Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
    let fits = |label: &str| label == pattern || glob.as_ref().is_some_and(|glob| glob.is_match(label));
    let is_matched =
        |rule: &Choosable<'_>| rule.labels().any(|(sort, label)| sort.starts_with(prefix) && fits(label));
    (0..rules.len()).filter(|&at| is_matched(&rules[at])).collect()
}

fn unmatched(flag: &str, selector: &str, rules: &[Choosable<'_>]) -> Diagnostic {
    let (prefix, pattern) = split(selector);
    let labels = rules.iter().flat_map(Choosable::labels).filter(|(sort, _)| sort.starts_with(prefix));
    let message = format!("{flag} {} matches no rule", quoted(selector));
    Diagnostic::error(ErrorCode::CheckSelection, None, message)
        .suggest(pattern, BTreeSet::from_iter(labels.map(|it| it.1)))
}
