//! The paths among the arguments of a macro, which have no syntax that is known.

use proc_macro2::{Delimiter, Ident, Literal, TokenStream, TokenTree};
use syn::Meta;

use super::attributes::{needs_test, rules_out_test};
use super::{MAX_SEGMENTS, PathRole, RustFinder, line, name};
use crate::ImportKind;

fn is_mark(token: Option<&TokenTree>, marks: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(mark)) if marks.contains(mark.as_char()))
}

fn is_word(token: Option<&TokenTree>, words: &[&str]) -> bool {
    matches!(token, Some(TokenTree::Ident(word)) if words.iter().any(|it| word == it))
}

/// What follows the `::` that `tokens` start with.
fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    tokens.get(2..).filter(|_| is_mark(tokens.first(), ":") && is_mark(tokens.get(1), ":"))
}

/// The blocks of a `cfg_if!` or a `cfg_select!`, in their order.
pub(super) struct Branches {
    /// Whether an earlier one takes every build that is no test.
    is_rest_for_tests: bool,
    /// Only in `cfg_select!` is the word before a `=>` a condition.
    has_arms: bool,
}

impl Branches {
    pub(super) fn new(has_arms: bool) -> Self {
        Self { is_rest_for_tests: false, has_arms }
    }

    /// `before` are the tokens up to a block.
    pub(super) fn is_for_tests(&mut self, before: &[TokenTree]) -> bool {
        let is_an_arm =
            self.has_arms && is_mark(before.last(), ">") && is_mark(before.iter().nth_back(1), "=");
        let condition = match before {
            [.., TokenTree::Group(attribute)] if attribute.delimiter() == Delimiter::Bracket => {
                attribute.stream()
            }
            [.., word @ TokenTree::Ident(_), list @ TokenTree::Group(_), _, _] if is_an_arm => {
                [word.clone(), list.clone()].into_iter().collect()
            }
            [.., word @ TokenTree::Ident(_), _, _] if is_an_arm => word.clone().into(),
            _ => TokenStream::new(),
        };
        let follows_another = is_an_arm || before.iter().rev().take(4).any(|it| is_word(Some(it), &["else"]));
        let was_for_tests = self.is_rest_for_tests && follows_another;
        let condition = syn::parse2::<Meta>(condition).ok();
        self.is_rest_for_tests = was_for_tests || condition.as_ref().is_some_and(rules_out_test);
        was_for_tests || condition.as_ref().is_some_and(needs_test)
    }
}

impl RustFinder {
    pub(super) fn tokens(&mut self, stream: TokenStream) {
        self.tokens_after(&[], &Vec::from_iter(stream));
    }

    /// `prefix` is the path before the braces that `tokens` stand in, as in `a::{b, c}`.
    fn tokens_after(&mut self, prefix: &[String], tokens: &[TokenTree]) {
        let mut branches = Branches::new(std::mem::take(&mut self.is_at_a_selection));
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let before = &tokens[..at];
            at += 1;
            match token {
                TokenTree::Ident(_) if is_word(before.last(), &["as"]) && !prefix.is_empty() => {}
                TokenTree::Ident(word) if word == "as" => {}
                TokenTree::Ident(first) => {
                    at = tokens.len() - self.path_from(prefix, first, before, &tokens[at..]).len()
                }
                TokenTree::Group(group) => {
                    let is_for_tests = group.delimiter() == Delimiter::Brace && branches.is_for_tests(before);
                    let kind = if is_for_tests { ImportKind::Test } else { ImportKind::Top };
                    self.under(&[], kind, |finder| finder.tokens(group.stream()));
                }
                TokenTree::Literal(literal) => self.captured_by(literal),
                TokenTree::Punct(_) => {}
            }
        }
    }

    /// The constants that a format string names, as in `"{LIMIT}"`.
    fn captured_by(&mut self, literal: &Literal) {
        let text = literal.to_string().replace("{{", "");
        let names = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once(['}', ':'])?.0));
        let is_a_constant = |name: &&str| {
            name.starts_with(|c: char| c.is_ascii_uppercase())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        for name in names.filter(is_a_constant) {
            self.mention_bare(&Ident::new(name, literal.span()), PathRole::Qualifies);
        }
    }

    /// Reads the path that starts with `first`, and returns what follows it.
    fn path_from<'t>(
        &mut self,
        prefix: &[String],
        first: &Ident,
        before: &[TokenTree],
        mut rest: &'t [TokenTree],
    ) -> &'t [TokenTree] {
        // A keyword may stand before a path that starts with `::`.
        if ["use", "impl", "for", "dyn", "in", "return", "mut"].iter().any(|word| first == word) {
            return rest;
        }
        let is_a_variable = is_mark(before.last(), "$#") && first != "crate";
        let mut path = prefix.to_vec();
        let is_a_segment = first != "self" || prefix.is_empty();
        path.extend((is_a_segment).then(|| if is_a_variable { "$".into() } else { name(first) }));
        while let Some([TokenTree::Ident(next), after @ ..]) =
            after_colons(rest).filter(|_| path.len() < MAX_SEGMENTS)
        {
            path.push(name(next));
            rest = after;
        }
        match after_colons(rest) {
            Some([TokenTree::Group(group), after @ ..])
                if group.delimiter() == Delimiter::Brace && path.len() < MAX_SEGMENTS =>
            {
                self.tokens_after(&path, &Vec::from_iter(group.stream()));
                return after;
            }
            _ if path.len() > 1 => self.mention(path, PathRole::Qualifies, line(first)),
            _ if is_a_variable => {}
            _ if is_mark(before.last(), ".'") && !is_mark(before.iter().nth_back(1), ".") => {
                if matches!(rest.first(), Some(TokenTree::Group(_))) {
                    self.mention_bare(first, PathRole::CallsMethod)
                }
            }
            Some(_) => self.mention_bare(first, PathRole::Qualifies),
            None => self.word(first, before, rest),
        }
        rest
    }

    /// A word alone, which may be a variable, a field, or the name of an item.
    fn word(&mut self, word: &Ident, before: &[TokenTree], rest: &[TokenTree]) {
        let next = rest.first();
        let is_called =
            matches!(next, Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
        let is_bound = is_word(before.last(), &["let", "for", "mut", "ref"])
            || is_mark(before.last(), "|")
            || is_mark(next, "|");
        if is_mark(next, "!") && matches!(rest.get(1), Some(TokenTree::Group(_))) {
            self.mention_bare(word, PathRole::CallsMacro);
        } else if is_word(before.last(), &["fn", "struct", "enum", "mod", "type", "const", "static", "trait"])
            || is_mark(next, ":")
        {
            // It is being defined.
        } else if is_called || name(word).starts_with(char::is_uppercase) {
            self.mention_bare(word, PathRole::Qualifies);
        } else if is_bound {
            self.locals.add(name(word));
        } else if next.is_none() || is_mark(next, ",") {
            self.mention_bare(word, PathRole::Qualifies);
        }
    }
}
