//! From text to the parser's tree. Columns are often called `from`, `date`, `order` or `end`, so a word is
//! a keyword only where this language needs it to be one.

use gnd_core::words::{nearest, quoted};
use sqlparser::ast::Expr;
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer, Word};

use super::calls::function_names;

/// Of tokens other than constants and commas. A chain of operators is a tree as deep as it is long.
const MAX_TOKENS: usize = 2000;
const MAX_NESTING: usize = 40;
const UNITS: [&str; 7] = ["year", "month", "week", "day", "hour", "minute", "second"];

/// The word to point at, the cause and the fix.
pub(super) struct BadSql(pub(super) String, pub(super) String, pub(super) String);

pub(super) fn parse(text: &str) -> Result<Expr, BadSql> {
    let invalid = |cause: String| {
        let help = if text.contains(['‘', '’', '“', '”']) {
            "replace the curly quotes with straight ones"
        } else if text.matches('(').count() > text.matches(')').count() || text.matches('\'').count() % 2 == 1
        {
            "close the bracket or quote; if YAML ended the expression at a `,` or a ` #`, put all of it in double quotes"
        } else {
            "write text in 'single quotes', and a column name with spaces or marks in \"double quotes\""
        };
        let message = cause.split(" at Line: ").next().unwrap_or_default();
        BadSql(String::new(), format!("this is no valid expression: {}", message), help.into())
    };
    let too_large = || {
        let message = format!(
            "this expression has more than {MAX_TOKENS} words and operators, or {MAX_NESTING} levels"
        );
        BadSql(String::new(), message, "split it into several rules, or use `in (…)`".into())
    };
    let mut tokens =
        Tokenizer::new(&GenericDialect, text).tokenize().map_err(|error| invalid(error.message))?;
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    if tokens.iter().filter(|token| !is_constant(token) && **token != Token::Comma).count() > MAX_TOKENS {
        return Err(too_large());
    }
    refuse_slips(&tokens)?;
    let mut parser =
        Parser::new(&GenericDialect).with_recursion_limit(MAX_NESTING).with_tokens(plain_words(tokens)?);
    match (parser.parse_expr(), parser.peek_token().token) {
        (Ok(tree), Token::EOF) => Ok(tree),
        (Ok(_), rest) => {
            let BadSql(_, message, help) =
                invalid(format!("{} cannot follow what stands before it", quoted(&rest.to_string())));
            Err(BadSql(rest.to_string(), message, help))
        }
        (Err(ParserError::RecursionLimitExceeded), _) => Err(too_large()),
        (Err(ParserError::ParserError(cause) | ParserError::TokenizerError(cause)), _) => {
            Err(invalid(cause.replace("EOF", "the end")))
        }
    }
}

/// What people often type, and which would parse as something else or give a puzzling error.
fn refuse_slips(tokens: &[Token]) -> Result<(), BadSql> {
    use Token::{Div, Minus, Number};
    let slip = |at: usize| match &tokens[at..] {
        [Number(first, _), mark @ (Minus | Div), Number(month, _), again, Number(last, _), ..]
            if mark == again && month.len() == 2 && matches!([first.len(), last.len()], [4, 2] | [2, 4]) =>
        {
            let help = "write a date as `date '2026-01-31'`";
            Some((first.clone(), "this would be arithmetic, not a date", help))
        }
        [Token::RArrow, ..] => Some(("=>".into(), "`=>` is no comparison", "write `>=`")),
        [word, Token::LBracket, ..] if keyword(Some(word)) == Keyword::IN => {
            Some((String::new(), "`in` takes no `[ ]`", "write `in (1, 2)`"))
        }
        [Number(..), Token::Mod] => {
            Some(("%".into(), "`%` is the remainder", "write a share as a decimal, such as `0.5`"))
        }
        _ => None,
    };
    (0..tokens.len())
        .find_map(slip)
        .map_or(Ok(()), |(word, message, help)| Err(BadSql(word, message.into(), help.into())))
}

fn is_constant(token: &Token) -> bool {
    matches!(token, Token::Number(..) | Token::SingleQuotedString(_))
}

fn keyword(token: Option<&Token>) -> Keyword {
    if let Some(Token::Word(word)) = token { word.keyword } else { Keyword::NoKeyword }
}

/// What a pair of brackets belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Other,
    Cast,
    Extract,
    Filter,
    Select,
}

/// Makes names of the keywords that have no place here, and calls of the typed constants.
fn plain_words(tokens: Vec<Token>) -> Result<Vec<Token>, BadSql> {
    use Keyword::*;
    let mut plain = Vec::<Token>::new();
    let mut rest = tokens.into_iter().peekable();
    let mut brackets = Vec::new();
    while let Some(token) = rest.next() {
        let before = keyword(plain.last());
        match token {
            Token::LParen if before == CAST => brackets.push(Within::Cast),
            Token::LParen if before == EXTRACT => brackets.push(Within::Extract),
            Token::LParen if before == FILTER => brackets.push(Within::Filter),
            Token::LParen => brackets.push(Within::Other),
            Token::RParen => _ = brackets.pop(),
            Token::Colon if let Some(name) = rest.next_if(|next| matches!(next, Token::Word(_))) => {
                plain.push(Token::Placeholder(format!(":{name}")));
                continue;
            }
            _ => {}
        }
        let Token::Word(word) = token else {
            plain.push(token);
            continue;
        };
        let within = brackets.last().copied().unwrap_or(Within::Other);
        let is_called = rest.peek() == Some(&Token::LParen);
        let is_first = plain.last() == Some(&Token::LParen);
        let name = Token::Word(Word { keyword: NoKeyword, ..word.clone() });
        if before == AS || plain.last() == Some(&Token::DoubleColon) {
            // The first word of a type says all that matters here.
            while rest
                .next_if(|next| {
                    matches!(keyword(Some(next)), PRECISION | VARYING | WITH | WITHOUT | TIME | ZONE)
                })
                .is_some()
            {}
            plain.push(name);
            continue;
        }
        let follows_a_value = match plain.last() {
            Some(Token::Word(last)) => matches!(last.keyword, NoKeyword | NULL | TRUE | FALSE | END),
            last => last.is_some_and(|last| {
                is_constant(last) || matches!(last, Token::RParen | Token::Placeholder(_))
            }),
        };
        let is_keyword = match word.keyword {
            AND | OR | NOT | IS | NULL | TRUE | FALSE | BETWEEN | IN | LIKE | ILIKE | CASE | WHEN | THEN
            | ELSE | DISTINCT => true,
            END | ESCAPE => follows_a_value,
            CAST | EXTRACT => is_called,
            AS => within == Within::Cast && follows_a_value,
            FILTER => is_called && plain.last() == Some(&Token::RParen),
            SELECT => {
                let starts_a_value =
                    matches!(rest.peek(), Some(Token::Word(_) | Token::Number(..) | Token::LParen));
                is_first
                    && starts_a_value
                    && !matches!(keyword(rest.peek()), AND | OR | IS | IN | BETWEEN | LIKE | ILIKE)
            }
            WHERE => within == Within::Filter && is_first || within == Within::Select && follows_a_value,
            FROM if matches!(within, Within::Extract | Within::Select) && follows_a_value => true,
            FROM => {
                keyword(plain.last()) == DISTINCT && matches!(keyword(plain.iter().nth_back(1)), IS | NOT)
            }
            _ => false,
        };
        let is_typed = matches!(word.keyword, DATE | TIMESTAMP | TIMESTAMPTZ | DATETIME | INTERVAL);
        if is_keyword {
            brackets
                .last_mut()
                .filter(|_| word.keyword == SELECT)
                .into_iter()
                .for_each(|it| *it = Within::Select);
            plain.push(Token::Word(word));
        } else if let Some(Token::Number(mut value, _) | Token::SingleQuotedString(mut value)) =
            rest.next_if(|next| is_typed && is_constant(next))
        {
            let is_unit = |next: &Token| {
                word.keyword == INTERVAL
                    && UNITS.contains(&next.to_string().to_lowercase().trim_end_matches('s'))
            };
            value.extend(rest.next_if(is_unit).map(|unit| format!(" {unit}")));
            let function = Word {
                value: if word.keyword == INTERVAL { "interval" } else { "date" }.into(),
                quote_style: None,
                keyword: NoKeyword,
            };
            let constant = Token::SingleQuotedString(value);
            plain.extend([Token::Word(function), Token::LParen, constant, Token::RParen]);
        } else if is_called && !function_names().contains(&word.value.to_lowercase().as_str()) {
            let help = nearest(&word.value, function_names()).map_or(
                format!(
                    "the functions are {}; for the rest, give some facts a `query`",
                    function_names().join(", ")
                ),
                |near| format!("did you mean `{near}`?"),
            );
            let message = format!("unknown function {}", quoted(&word.value));
            return Err(BadSql(word.value.clone(), message, help));
        } else {
            plain.push(name);
        }
    }
    Ok(plain)
}
