//! Finds verdicts that are only printed, and the goldens that stand in the source.

use proc_macro2::TokenTree;
use syn::{Expr, Lit};

use super::super::catalogue::Kind;
use super::super::golden;
use super::bindings::Term;
use super::walk::{Need, Walker};
use super::{source_of, string, tail, values};

const WORDS: [&str; 6] = ["true", "false", "PASS", "FAIL", "PASSED", "FAILED"];

impl<'a> Walker<'a, '_> {
    pub(super) fn print(&mut self, call: &syn::Macro, arguments: &'a [Expr]) {
        let Some(format) = arguments.first().and_then(string) else { return };
        let Some((label, end)) = format.trim_end().rsplit_once(": ") else { return };
        let hole = end
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'))
            .map(|it| it.split(':').next().unwrap_or_default());
        let value = match hole {
            None if WORDS.contains(&end) => None,
            None => return,
            Some(name) => {
                let named = |it: &'a Expr| match it {
                    Expr::Assign(it) if source_of(&it.left) == name => Some(&*it.right),
                    _ => None,
                };
                let value = match name.parse::<usize>() {
                    Ok(position) => arguments.get(position + 1),
                    Err(_) if name.is_empty() => {
                        arguments.get(format.matches("{}").count() + format.matches("{:").count())
                    }
                    Err(_) => arguments
                        .iter()
                        .find_map(named)
                        .or_else(|| Some(self.keep(syn::parse_str(name).ok()?))),
                };
                let Some(value) = value.map(|it| self.bindings.now(it)).and_then(|it| self.verdict_in(it))
                else {
                    return;
                };
                Some(value)
            }
        };
        let instead = match self.facts.uses_verdict {
            true => format!("write `pf!(v, {:?}, …)`", gnd_core::words::shortened(label.trim(), 60)),
            false => "write `assert!(…)`".into(),
        };
        let site = self.function.site(Kind::PrintedVerdict, call.bang_token.span, &source_of(call), instead);
        self.doubts
            .push((site, Need::Claim(value.map(|value| self.bindings.key(self.bindings.resolved(value))))));
    }

    /// The boolean that a printed value is, or is a word for.
    fn verdict_in(&self, printed: Term<'a>) -> Option<Term<'a>> {
        let printed = self.bindings.resolved(printed);
        match printed.expression {
            Expr::If(it) => {
                let word = tail(&it.then_branch).and_then(string)?;
                (WORDS.contains(&&*word) || word.eq_ignore_ascii_case("ok")).then(|| printed.part(&it.cond))
            }
            _ => values::is_boolean(printed, &self.bindings).then_some(printed),
        }
    }

    /// insta writes `@"…"`, and expect-test `expect!["…"]` or `expect![["…"]]`.
    pub(super) fn inline_golden(&mut self, name: &str, call: &syn::Macro) {
        let mut tokens = Vec::from_iter(call.tokens.clone());
        if let [TokenTree::Group(inner)] = &tokens[..] {
            tokens = inner.stream().into_iter().collect();
        }
        let text = match &tokens[..] {
            [TokenTree::Literal(text)] if name == "expect" => Some(text),
            _ => tokens.windows(2).find_map(|pair| match pair {
                [TokenTree::Punct(mark), TokenTree::Literal(text)] if mark.as_char() == '@' => Some(text),
                _ => None,
            }),
        };
        if let Some(Lit::Str(text)) = text.cloned().map(Lit::new) {
            let (first, last) = (text.span().start().line as u32, text.span().end().line as u32);
            let mut golden = golden::read(self.function.name.clone(), &text.value(), first);
            golden.suspects.iter_mut().for_each(|(line, _)| *line = last.min(*line));
            self.facts.goldens.push(golden);
        }
    }
}
