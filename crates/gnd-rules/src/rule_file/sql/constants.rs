//! Finds the items of a SELECT that are constants. Rows that hold nothing else cannot be told from those of another day.

use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::query::keyword;

/// The name of each, in lower case. It is empty for one without a name.
pub(in crate::rule_file) fn constant_items(sql: &str) -> Vec<String> {
    let mut tokens = Tokenizer::new(&GenericDialect, sql).tokenize().unwrap_or_default();
    tokens.retain(|token| !matches!(token, Token::Whitespace(_) | Token::Minus));
    let starts_an_item = |token: &Token| {
        *token == Token::Comma || matches!(keyword(token), Keyword::SELECT | Keyword::DISTINCT)
    };
    let ends_an_item = |token: &Token| {
        matches!(token, Token::Comma | Token::RParen)
            || matches!(keyword(token), Keyword::FROM | Keyword::WHERE | Keyword::UNION)
    };
    let item = |at: usize| {
        let rest = &tokens[at + 1..];
        let mut depth = 0;
        let ends_here = |token: &Token| {
            let is_the_end = depth == 0 && ends_an_item(token);
            depth += i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen);
            is_the_end
        };
        let item = &rest[..rest.iter().position(ends_here).unwrap_or(rest.len())];
        let (value, name) = match item {
            [value @ .., word, Token::Word(name)] if keyword(word) == Keyword::AS => {
                (value, name.value.to_lowercase())
            }
            [value, Token::Word(name)] => (std::slice::from_ref(value), name.value.to_lowercase()),
            _ => (item, String::new()),
        };
        // The only words of a constant are `cast`, and the type that it is cast to.
        let is_a_name = |(at, token): (usize, &Token)| {
            let is_a_type =
                at > 0 && (value[at - 1] == Token::DoubleColon || keyword(&value[at - 1]) == Keyword::AS);
            *token == Token::Mul
                || matches!(token, Token::Word(_))
                    && !is_a_type
                    && !matches!(keyword(token), Keyword::CAST | Keyword::AS)
        };
        (!value.iter().enumerate().any(is_a_name)).then_some(name)
    };
    (0..tokens.len()).filter(|&at| starts_an_item(&tokens[at])).filter_map(item).collect()
}

#[cfg(test)]
mod tests {
    use super::constant_items;

    #[test]
    fn only_constants_are_found() {
        let sql = "with a as (select 1 as one, id, 'x'::text word, cast(-2 as int) as two, 3 three from t) select count(*) as n, a.*, 0 from a";
        assert_eq!(
            constant_items(&sql.replace("text word", "text as word")),
            ["one", "word", "two", "three", ""]
        );
    }
}
