//! Reads the code inside macros, which need not be Rust until it is expanded.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Block, Expr, FnArg, Stmt, Token};

/// A function that a macro spells out.
pub(super) struct Written {
    pub(super) modules: Vec<String>,
    pub(super) name: String,
    pub(super) attributes: Vec<Attribute>,
    /// Empty if they are not Rust's own.
    pub(super) inputs: Vec<FnArg>,
    pub(super) body: Block,
}

fn is_mark(token: Option<&TokenTree>, marks: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(mark)) if marks.contains(mark.as_char()))
}

fn group_of(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<&Group> {
    if let Some(TokenTree::Group(group)) = token {
        Some(group).filter(|it| it.delimiter() == delimiter)
    } else {
        None
    }
}

/// Each variable becomes a name, and each repetition its body, once.
fn instantiated(stream: TokenStream) -> TokenStream {
    let (tokens, mut plain, mut at) = (Vec::from_iter(stream), Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        at += 1;
        match (token, tokens.get(at)) {
            (_, Some(TokenTree::Ident(_))) if is_mark(Some(token), "$") => {}
            (_, Some(TokenTree::Group(repeated))) if is_mark(Some(token), "$") => {
                plain.extend(instantiated(repeated.stream()));
                // A separator may stand before the operator.
                let operator = (at + 1..at + 4).find(|&at| is_mark(tokens.get(at), "*+?"));
                at = operator.unwrap_or(at) + 1;
            }
            (TokenTree::Group(group), _) => {
                let inner = Vec::from_iter(instantiated(group.stream()));
                // `paste!` joins the pieces of `[<a b>]` into one name.
                if group.delimiter() == Delimiter::Bracket
                    && is_mark(inner.first(), "<")
                    && is_mark(inner.last(), ">")
                {
                    let pieces =
                        inner.iter().filter(|it| matches!(it, TokenTree::Ident(_))).map(ToString::to_string);
                    let name = format!("_{}", pieces.collect::<String>().replace("r#", ""));
                    plain
                        .push(Ident::new(if name.len() > 1 { &name } else { "pasted" }, group.span()).into());
                } else {
                    let mut copy = Group::new(group.delimiter(), inner.into_iter().collect());
                    copy.set_span(group.span());
                    plain.push(copy.into());
                }
            }
            _ => plain.push(token.clone()),
        }
    }
    plain.into_iter().collect()
}

/// A statement that does not parse stands as a call of something unknown.
fn statements(stream: TokenStream) -> Vec<Stmt> {
    Block::parse_within.parse2(stream.clone()).unwrap_or_else(|_| {
        let (tokens, mut parsed, mut start) = (Vec::from_iter(stream), Vec::new(), 0);
        for at in 0..tokens.len() {
            let goes_on = matches!(tokens.get(at + 1), Some(TokenTree::Ident(next)) if next == "else")
                || is_mark(tokens.get(at + 1), ".;?=");
            let closes_a_block = group_of(tokens.get(at), Delimiter::Brace).is_some() && !goes_on;
            if is_mark(tokens.get(at), ";") || closes_a_block || at + 1 == tokens.len() {
                let unknown = || {
                    Stmt::Expr(
                        Expr::Verbatim(TokenTree::from(Ident::new("unknown", Span::call_site())).into()),
                        None,
                    )
                };
                let piece = tokens[std::mem::replace(&mut start, at + 1)..=at].iter().cloned().collect();
                parsed.extend(Block::parse_within.parse2(piece).unwrap_or_else(|_| vec![unknown()]));
            }
        }
        parsed
    })
}

fn block(group: &Group) -> Block {
    Block { brace_token: syn::token::Brace { span: group.delim_span() }, stmts: statements(group.stream()) }
}

/// What each rule of a `macro_rules!` matches, and expands to.
pub(super) fn expansions(rules: TokenStream) -> Vec<(TokenStream, Block)> {
    let tokens = Vec::from_iter(rules);
    let expansion = |window: &[TokenTree]| match window {
        [TokenTree::Group(pattern), _, arrow, TokenTree::Group(body)] if is_mark(Some(arrow), ">") => {
            Some((pattern.stream(), block(&Group::new(Delimiter::Brace, instantiated(body.stream())))))
        }
        _ => None,
    };
    tokens.windows(4).filter_map(expansion).collect()
}

/// Each `macro_rules!` among the arguments of a macro such as `cfg_if!`, with its rules.
pub(super) fn definitions(stream: TokenStream) -> Vec<(String, Group)> {
    let tokens = Vec::from_iter(stream);
    let at = |at: usize| match &tokens[at..] {
        [TokenTree::Ident(keyword), _, TokenTree::Ident(name), TokenTree::Group(rules), ..]
            if keyword == "macro_rules" =>
        {
            vec![(name.to_string(), rules.clone())]
        }
        [TokenTree::Group(group), ..] => definitions(group.stream()),
        _ => Vec::new(),
    };
    (0..tokens.len()).flat_map(at).collect()
}

pub(super) fn functions(stream: TokenStream) -> Vec<Written> {
    let mut found = Vec::new();
    find_functions(instantiated(stream), &mut Vec::new(), &mut found);
    found
}

fn find_functions(stream: TokenStream, modules: &mut Vec<String>, found: &mut Vec<Written>) {
    let (tokens, mut attributes, mut at) = (Vec::from_iter(stream), Vec::new(), 0);
    while at < tokens.len() {
        match &tokens[at..] {
            [hash, content, ..]
                if is_mark(Some(hash), "#") && group_of(Some(content), Delimiter::Bracket).is_some() =>
            {
                let written = [hash, content].into_iter().cloned().collect();
                attributes.extend(Attribute::parse_outer.parse2(written).unwrap_or_default());
                at += 1;
            }
            [TokenTree::Ident(keyword), TokenTree::Ident(name), rest @ ..] if keyword == "fn" => {
                let is_end = |it: &TokenTree| {
                    is_mark(Some(it), ";#") || group_of(Some(it), Delimiter::Brace).is_some()
                };
                let end = rest.iter().position(is_end).unwrap_or(rest.len());
                let inputs = rest[..end].iter().find_map(|it| group_of(Some(it), Delimiter::Parenthesis));
                let inputs = inputs
                    .and_then(|it| Punctuated::<FnArg, Token![,]>::parse_terminated.parse2(it.stream()).ok());
                let attributes = std::mem::take(&mut attributes);
                let body = group_of(rest.get(end), Delimiter::Brace);
                at += 1 + end + usize::from(body.is_some());
                // Where the body is a variable, there is still a test.
                let body = block(body.unwrap_or(&Group::new(Delimiter::Brace, TokenStream::new())));
                let (modules, name, inputs) =
                    (modules.clone(), name.to_string(), inputs.into_iter().flatten().collect());
                found.push(Written { modules, name, attributes, inputs, body });
            }
            [TokenTree::Ident(keyword), TokenTree::Ident(name), TokenTree::Group(items), ..]
                if keyword == "mod" =>
            {
                modules.push(name.to_string());
                find_functions(items.stream(), modules, found);
                modules.pop();
                (at, attributes) = (at + 2, Vec::new());
            }
            // What a rule matches is no code.
            [TokenTree::Group(_), equals, arrow, ..]
                if is_mark(Some(equals), "=") && is_mark(Some(arrow), ">") => {}
            [TokenTree::Group(group), ..] => {
                find_functions(group.stream(), modules, found);
                attributes.retain(|_| group.delimiter() == Delimiter::Parenthesis);
            }
            [end, ..] if is_mark(Some(end), ";") => attributes.clear(),
            _ => {}
        }
        at += 1;
    }
}

/// The blocks of a `cfg_if!` or a `cfg_select!`.
pub(super) fn branches(call: &syn::Macro) -> Vec<Expr> {
    let tokens = call.tokens.clone().into_iter();
    let blocks = tokens.filter_map(|token| group_of(Some(&token), Delimiter::Brace).map(block));
    blocks.map(|block| Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })).collect()
}

/// The arguments of a call such as `assert!(…)`, as far as they are expressions, or else its statements as one block.
pub(super) fn arguments(call: &syn::Macro) -> Vec<Expr> {
    let leading = |input: syn::parse::ParseStream<'_>| {
        let mut found = Vec::new();
        while !input.is_empty()
            && let Ok(argument) = input.parse::<Expr>()
            && (input.is_empty() || input.parse::<Token![,]>().is_ok())
        {
            found.push(argument);
        }
        input.parse::<TokenStream>().map(|_| found)
    };
    let found = leading.parse2(call.tokens.clone()).unwrap_or_default();
    if !found.is_empty() {
        return found;
    }
    let stmts = Block::parse_within.parse2(call.tokens.clone()).unwrap_or_default();
    let block = Block { brace_token: syn::token::Brace { span: *call.delimiter.span() }, stmts };
    vec![Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })]
}
