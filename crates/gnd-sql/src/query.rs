//! The `query` of some facts, as a table of its engine.

use gnd_core::ErrorCode;
use gnd_engine::expression::Constant;
use gnd_facts::{QueryPiece, SourceError, SqlQuery};

use crate::dialect::Dialect;

/// `inputs` has a query for each of the facts that it reads. The result is in brackets, where only a SELECT can stand.
pub(crate) fn relation(
    query: &SqlQuery,
    inputs: &[&String],
    dialect: &dyn Dialect,
) -> Result<String, SourceError> {
    let piece = |piece: &QueryPiece| match piece {
        QueryPiece::Sql(sql) => Ok(sql.clone()),
        QueryPiece::Value(value) => literal(value, dialect).map(|literal| format!("({literal})")),
    };
    let own = query.pieces.iter().map(piece).collect::<Result<String, _>>()?;
    if inputs.is_empty() {
        return Ok(format!("({own})"));
    }
    // The names of the facts come on a level of their own, so that none hides a table from the query of another.
    let numbered =
        Vec::from_iter(inputs.iter().enumerate().map(|(at, input)| format!("gnd_input_{at} AS ({input})")));
    let named = Vec::from_iter(
        query
            .inputs
            .iter()
            .enumerate()
            .map(|(at, (_, name))| format!("{name} AS (SELECT * FROM gnd_input_{at})")),
    );
    Ok(format!(
        "(WITH {} SELECT * FROM (WITH {} SELECT * FROM ({own}) AS q) AS q)",
        numbered.join(", "),
        named.join(", ")
    ))
}

fn literal(value: &Constant, dialect: &dyn Dialect) -> Result<String, SourceError> {
    Ok(match value {
        Constant::Truth(truth) => truth.to_string(),
        Constant::Number(number) => number.to_string(),
        Constant::Instant(instant) => dialect.instant(*instant),
        Constant::Text(text) if dialect.can_spell(text) => dialect.literal(text),
        _ => {
            let message = "a variable holds a backslash or a control character, which this engine may not read as it is";
            return Err(SourceError::new(
                ErrorCode::DatabaseQuery,
                message,
                "remove it, or use the variable in `where`",
            ));
        }
    })
}
