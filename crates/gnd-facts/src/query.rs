//! A SELECT whose result is some facts.

use gnd_core::{Span, TableId};
use gnd_engine::expression::Constant;

/// A name in the quotes of standard SQL.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

#[derive(Clone, Debug)]
pub struct SqlQuery {
    pub pieces: Vec<QueryPiece>,
    /// The other facts that it reads, each with its name as the query spells it.
    pub inputs: Vec<(TableId, String)>,
    /// As it is written.
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum QueryPiece {
    Sql(String),
    /// That of a variable. Each engine has its own way to write one.
    Value(Constant),
}
