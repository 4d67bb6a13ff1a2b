//! Reads as much of a `query` as gnd must know: that it is one SELECT, its variables, and the facts that it names.
//!
//! It is in its engine's own SQL, so it is only cut into tokens.

use std::ops::Range;

use gnd_core::ErrorCode;
use gnd_core::words::nearest;
use gnd_document::Spanned;
use gnd_facts::{FactsWindow, QueryPiece, SqlQuery};
use sqlparser::dialect::{DuckDbDialect, GenericDialect, PostgreSqlDialect};
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Location, Token, Tokenizer};

use crate::rule_file::scope::Context;

const CLOCKS: [&str; 8] = [
    "current_date",
    "current_timestamp",
    "localtimestamp",
    "now",
    "today",
    "getdate",
    "sysdate",
    "getutcdate",
];

/// A token that is no space and no comment.
struct Piece {
    token: Token,
    bytes: Range<usize>,
}

pub(super) fn keyword(token: &Token) -> Keyword {
    if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword }
}

fn pieces(text: &str, engine: Option<&str>) -> Result<Vec<Piece>, String> {
    let dialect: &dyn sqlparser::dialect::Dialect = match engine {
        Some("postgres") => &PostgreSqlDialect {},
        None | Some("duckdb") => &DuckDbDialect {},
        Some(_) => &GenericDialect,
    };
    let tokens = Tokenizer::new(dialect, text).tokenize_with_location().map_err(|error| error.message)?;
    // The tokenizer counts lines and characters.
    let mut characters = text.chars();
    let mut here = Location::new(1, 1);
    let mut offset_of = |wanted: Location| {
        while here < wanted
            && let Some(character) = characters.next()
        {
            here = if character == '\n' {
                Location::new(here.line + 1, 1)
            } else {
                Location::new(here.line, here.column + 1)
            };
        }
        text.len() - characters.as_str().len()
    };
    let meant = tokens.into_iter().filter(|it| !matches!(it.token, Token::Whitespace(_)));
    Ok(meant
        .map(|it| Piece { bytes: offset_of(it.span.start)..offset_of(it.span.end), token: it.token })
        .collect())
}

/// It is run as a subquery, where nothing but a SELECT can stand, so it must not be able to close that.
fn why_no_select(pieces: &[Piece]) -> Option<&'static str> {
    use Keyword::{FROM, PIVOT, SELECT, TABLE, UNPIVOT, VALUES, WITH};
    let first = pieces.iter().find(|piece| piece.token != Token::LParen).map(|piece| keyword(&piece.token));
    let depth = pieces.iter().try_fold(0_usize, |depth, piece| match piece.token {
        Token::LParen => Some(depth + 1),
        Token::RParen => depth.checked_sub(1),
        _ => Some(depth),
    });
    if pieces.iter().any(|piece| piece.token == Token::SemiColon) {
        Some("it has several statements")
    } else if !matches!(first, Some(SELECT | WITH | FROM | VALUES | TABLE | PIVOT | UNPIVOT)) {
        Some("it does not start with `select` or `with`")
    } else {
        (depth != Some(0)).then_some("its brackets do not pair up")
    }
}

/// The names that stand where a table does.
fn relations(pieces: &[Piece]) -> Vec<&sqlparser::tokenizer::Word> {
    use Keyword::*;
    let mut found = Vec::new();
    // For each open bracket, whether a comma there parts tables.
    let mut lists_tables = vec![false];
    let mut expects_a_table = false;
    for (at, Piece { token, .. }) in pieces.iter().enumerate() {
        let next = pieces.get(at + 1).map(|piece| &piece.token);
        let back = |steps| at.checked_sub(steps).map_or(NoKeyword, |at: usize| keyword(&pieces[at].token));
        let is_listing = lists_tables.last() == Some(&true);
        let mut set_listing =
            |is_listing| lists_tables.last_mut().into_iter().for_each(|it| *it = is_listing);
        expects_a_table = match (token, keyword(token)) {
            (Token::LParen, _) => {
                lists_tables.push(expects_a_table);
                expects_a_table
            }
            (Token::RParen, _) => {
                lists_tables.pop();
                false
            }
            (Token::Comma, _) => is_listing,
            (_, FROM) if back(1) == DISTINCT && matches!(back(2), IS | NOT) || back(3) == EXTRACT => false,
            (_, FROM | JOIN | TABLE | PIVOT | UNPIVOT) => {
                set_listing(true);
                true
            }
            (_, SELECT | WHERE | GROUP | ORDER | WINDOW | WITH | VALUES)
                if !expects_a_table || pieces[at - 1].token == Token::LParen =>
            {
                set_listing(false);
                false
            }
            (Token::Word(word), _)
                if expects_a_table && !matches!(next, Some(Token::Period | Token::LParen)) =>
            {
                found.push(word);
                false
            }
            _ => false,
        };
    }
    found
}

/// `engine` is the key of the database that it names. Without one, it reads other facts.
pub(in crate::rule_file) fn query(
    written: &Spanned<String>,
    engine: Option<&str>,
    window: &mut FactsWindow,
    context: &mut Context<'_>,
) -> Option<SqlQuery> {
    let Spanned { value: text, span } = written;
    let mut refuse =
        |message: String, help: &str| context.errors.error(ErrorCode::RulesQuery, *span, message, help);
    let mut pieces = match pieces(text, engine) {
        Ok(pieces) => pieces,
        Err(cause) => {
            return refuse(format!("this is no valid SQL: {cause}"), "close its quotes and comments");
        }
    };
    while pieces.pop_if(|last| last.token == Token::SemiColon).is_some() {}
    if let Some(why) = why_no_select(&pieces) {
        return refuse(format!("this is not one SELECT: {why}"), "write one query that only reads");
    }
    let mut query = SqlQuery { pieces: Vec::new(), inputs: Vec::new(), text: text.clone(), span: *span };
    let mut copied = 0;
    for triple in pieces.windows(3) {
        let [before, colon, name] = triple else { continue };
        // A colon right after a value is the engine's own, as in `list[1:n]` and `document:field`.
        let is_a_value = matches!(
            before.token,
            Token::Word(_)
                | Token::Number(..)
                | Token::SingleQuotedString(_)
                | Token::RParen
                | Token::RBracket
        );
        let is_attached =
            is_a_value && before.bytes.end == colon.bytes.start || colon.bytes.end != name.bytes.start;
        let (Token::Colon, Token::Word(word), false) = (&colon.token, &name.token, is_attached) else {
            continue;
        };
        let value = match context.vars.read(&word.value, window) {
            Ok(value) => value.clone(),
            Err([message, help]) => return refuse(message, &help),
        };
        query
            .pieces
            .extend([QueryPiece::Sql(text[copied..colon.bytes.start].into()), QueryPiece::Value(value)]);
        copied = name.bytes.end;
    }
    query.pieces.push(QueryPiece::Sql(text[copied..pieces.last()?.bytes.end].into()));
    window.is_moving |=
        pieces.iter().any(|piece| CLOCKS.contains(&text[piece.bytes.clone()].to_lowercase().as_str()));
    if engine.is_some() {
        return Some(query);
    }
    let relations = relations(&pieces);
    for word in &relations {
        let exact = context.facts.position(|facts| facts.name == word.value);
        let named =
            exact.or_else(|| context.facts.position(|facts| facts.name.eq_ignore_ascii_case(&word.value)));
        if let Some(facts) = named.filter(|&facts| query.inputs.iter().all(|known| known.0 != facts)) {
            query.inputs.push((facts, word.to_string()));
        }
    }
    if query.inputs.is_empty() {
        let names = || context.facts.iter().map(|facts| facts.name.as_str());
        let near = relations.iter().find_map(|word| nearest(&word.value, names()));
        let help = "name other facts after `from`, or add a database, such as `duckdb: \":memory:\"`";
        let help = near.map_or(help.into(), |near| format!("did you mean `{near}`?"));
        return refuse("this query reads no facts, and names no database".into(), &help);
    }
    Some(query)
}
