//! Tells which rule of a `macro_rules!` a call means, from the tokens outside all brackets.

use proc_macro2::{TokenStream, TokenTree};

/// How many tokens of a call are kept.
const KEPT: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub(super) name: String,
    words: Vec<String>,
    commas: usize,
}

/// What a rule matches.
#[derive(Clone, Debug, Default)]
pub(super) struct Matcher {
    /// What is spelt out before the first variable, and after it.
    first: Vec<String>,
    later: Vec<String>,
    has_variables: bool,
    repeats: bool,
}

fn word(token: TokenTree) -> String {
    match token {
        TokenTree::Group(group) => format!("{:?}", group.delimiter()),
        other => other.to_string(),
    }
}

impl Call {
    pub(super) fn new(call: &syn::Macro) -> Self {
        let tokens = call.tokens.clone().into_iter();
        let commas = tokens.clone().filter(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
        let name = super::function::last_name(&call.path);
        Self { name, words: tokens.take(KEPT).map(word).collect(), commas: commas.count() }
    }
}

impl Matcher {
    pub(super) fn new(pattern: TokenStream) -> Self {
        let (mut matcher, mut words) = (Self::default(), pattern.into_iter().map(word));
        while let Some(word) = words.next() {
            if word != "$" {
                if matcher.has_variables { &mut matcher.later } else { &mut matcher.first }.push(word);
            } else if words.next().is_some_and(|next| next == "Parenthesis") {
                (matcher.has_variables, matcher.repeats) = (true, true);
                words.find(|operator| ["*", "+", "?"].contains(&&**operator));
            } else {
                matcher.has_variables = true;
                words.nth(1);
            }
        }
        matcher
    }

    pub(super) fn fits(&self, call: &Call) -> bool {
        let Some(rest) = call.words.strip_prefix(&self.first[..]) else { return false };
        let commas = self.first.iter().chain(&self.later).filter(|word| *word == ",").count();
        let mut remaining = rest.iter();
        (self.repeats || commas == call.commas && rest.is_empty() != self.has_variables)
            && (call.words.len() == KEPT || self.later.iter().all(|word| remaining.any(|it| it == word)))
    }
}
