//! `sets`: named lists of patterns, which `$name` stands for.

use foldhash::{HashMap, HashSet};
use gnd_core::words::quoted;
use gnd_core::{Diagnostics, ErrorCode};
use gnd_document::Spanned;

use super::scope::Scope;
use super::syntax::{Names, Word};

/// Sets that hold sets could otherwise grow with the square of the file.
const MAX_PATTERNS: usize = 1_000_000;

/// Each with the sets inside it spelt out.
#[derive(Default)]
pub(super) struct Sets(HashMap<String, Vec<String>>);

impl Sets {
    pub(super) fn new(written: &[(Spanned<String>, Names)], errors: &mut Diagnostics) -> Option<Self> {
        let mut sets = Self::default();
        let mut later = HashSet::from_iter(written.iter().map(|(name, _)| name.as_str()));
        let mut size = 0;
        for (name, members) in written {
            if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
                let message = format!("{} could not be read as `$name`", quoted(name));
                let help = "use letters, digits, `_` and `-`, without the `$`";
                return errors.error(ErrorCode::RulesSetting, name.span, message, help);
            }
            let mut patterns = Vec::new();
            for member in &members.0 {
                if set_in(&member.0).is_some_and(|inner| later.contains(inner)) {
                    let message = format!("{} is used before it is complete", quoted(&member.0));
                    let help = "a set can hold only the sets above it";
                    return errors.error(ErrorCode::RulesLoop, member.span, message, help);
                }
                patterns.extend(sets.spelt_out(&member.0));
                if size + patterns.len() > MAX_PATTERNS {
                    let message = format!("the sets hold more than {MAX_PATTERNS} patterns in all");
                    return errors.error(ErrorCode::RulesPattern, member.span, message, "use wildcards");
                }
            }
            size += patterns.len();
            later.remove(name.as_str());
            sets.0.insert(name.value.clone(), patterns);
        }
        Some(sets)
    }

    fn named_by(&self, text: &str) -> Option<&Vec<String>> {
        self.0.get(set_in(text)?)
    }

    /// The patterns that `text` stands for. A `!` before a set turns each round.
    pub(super) fn spelt_out(&self, text: &str) -> Vec<String> {
        let turned = |pattern: &String| pattern.strip_prefix('!').map_or(format!("!{pattern}"), Into::into);
        match self.named_by(text) {
            Some(patterns) if text.starts_with('!') => patterns.iter().map(turned).collect(),
            Some(patterns) => patterns.clone(),
            None => vec![text.into()],
        }
    }
}

fn set_in(text: &str) -> Option<&str> {
    text.strip_prefix('!').unwrap_or(text).strip_prefix('$')
}

impl Scope<'_, '_> {
    /// The patterns that `text` stands for. A set becomes a part of the rule's digest.
    pub(super) fn spelt_out(&mut self, text: &str) -> Vec<String> {
        if let Some(patterns) = self.context.sets.named_by(text) {
            self.usage.sets.entry(text.into()).or_insert_with(|| patterns.clone());
        }
        self.context.sets.spelt_out(text)
    }

    /// The same, where no pattern can take nodes out. `place` names that place.
    pub(super) fn plain_patterns(&mut self, word: &Spanned<Word>, place: &str) -> Option<Vec<String>> {
        let patterns = self.spelt_out(&word.0);
        let Some(negated) = patterns.iter().find(|text| text.starts_with('!')) else { return Some(patterns) };
        let message = format!("{} takes nodes out, which {place} cannot", quoted(negated));
        self.error(ErrorCode::RulesPattern, word.span, message, "remove it; a node is in its longest match")
    }
}
