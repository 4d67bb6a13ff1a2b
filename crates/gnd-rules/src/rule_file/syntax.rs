//! A rule file as it is written.

use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_document::{
    Definitions, Event, Filled, Literal, Node, NonEmpty, Pairs, Shape, Spanned, Within, keywords, records,
};
use serde_json::{Value as Json, json};

pub(super) type Names = OneOrMore<Spanned<Word>>;

keywords! {
    pub enum CellType as "type" {
        Text = "text", Integer = "integer", Number = "number", Boolean = "boolean", Date = "date", DateTime = "datetime"
    }
}

records! {
    pub(super) struct Document {
        version: Within<1, 1>,
        /// Where each table is, by the name that rules know it by.
        facts: Pairs<Spanned<Either<Word, Facts>>>,
        /// Each rule, by its name.
        rules: Spanned<Rules>,
    }

    pub(super) struct Facts {
        /// A path, glob or folder of CSV, TSV, JSON Lines, JSON (each also `.gz`), Parquet, xlsx or SQLite files.
        file: Option<Spanned<Word>>,
        /// The URL of a PostgreSQL database, or `$NAME` for the environment variable that holds it.
        postgres: Option<Spanned<Word>>,
        /// The URL of a Trino catalog and schema, or `$NAME` for the environment variable that holds it.
        trino: Option<Spanned<Word>>,
        /// The import graph of Python packages, or of folders that hold them. Each path may be a glob.
        python: Option<Names>,
        /// The import graph of the JavaScript and TypeScript in some folders. Each path may be a glob.
        javascript: Option<Names>,
        /// The import graph of Cargo workspaces or packages. Each path may be a glob.
        rust: Option<Names>,
        /// Globs of the source files and folders to leave out.
        exclude: Option<Spanned<Names>>,
        /// For `javascript`: each name that imports start with, and the folder or file that it stands for, or a list of those.
        alias: Option<Spanned<Pairs<Names>>>,
        /// For `javascript`: the packages that no manifest or lockfile names, such as those that a plug-in supplies.
        external: Option<Spanned<Names>>,
        /// The sheet of a workbook that has several.
        sheet: Option<Word>,
        /// The table or view of a database, or of a SQLite file that has several.
        table: Option<Word>,
        /// The columns that identify a row from one run to the next. They need not be unique.
        key: Option<Names>,
        /// Cell texts that mean no value, beside the empty cell.
        missing: Option<OneOrMore<Spelling>>,
        /// Adds the rule `<facts>.types`. Other rules see a cell that is not of its type as missing.
        types: Option<Pairs<CellType>>,
        /// The two columns that graph rules read. The default is `[from, to]`.
        edge: Option<Spanned<NonEmpty<Spanned<Word>, 2>>>,
        /// Such as `20%`. With a baseline, losing more of the rows leaves their rules unchecked. The default is 50%, from 10 rows on.
        max_shrink: Option<Spanned<Spelling>>,
        /// The character between the cells of a CSV file, or `tab`.
        separator: Option<Spanned<String>>,
        /// `.` or `,`: the mark before the decimals, where numbers are written as text.
        decimal: Option<Spanned<String>>,
        /// Such as `windows-1252`. UTF-8, and UTF-16 with a byte order mark, need none.
        encoding: Option<Spanned<String>>,
        /// How dates are spelt, in the notation of `strftime`, such as `"%d/%m/%Y"`.
        date_format: Option<Spanned<String>>,
        /// The line or spreadsheet row that names the columns, from 1.
        header_row: Option<Within<1, 1_000_000>>,
        /// Whether the row below the header holds units, and is no fact.
        units_row: Option<bool>,
        /// The character round the cells of a CSV file, or `none`. Setting it allows cells whose lines look like rows.
        quote: Option<Spanned<String>>,
        /// The character before a quote inside a cell, such as `'\'`. Unset, such a quote is doubled.
        escape: Option<Spanned<String>>,
        /// What starts a line of a CSV file that is no row, such as `"#"`.
        comment: Option<Spanned<String>>,
        /// `true` lets a row of a CSV file have fewer cells than the header. The rest are missing.
        short_rows: Option<bool>,
        /// How many of the last rows of a CSV file or a sheet are no facts. Unset, a last row of totals is none.
        footer_rows: Option<Within<0, 1_000_000>>,
    }

    pub(super) struct Rule {
        /// The facts that the rule judges.
        facts as "in": Spanned<Word>,
        /// No two rows agree in these columns.
        unique: Option<Spanned<Names>>,
        /// Every row has these columns.
        required: Option<Spanned<Names>>,
        /// Each column, and the `facts.column` that must hold its value.
        references: Option<Spanned<Pairs<Spanned<String>>>>,
        /// A SQL condition that no row may make false.
        check: Option<Spanned<String>>,
        /// How many rows each group may have.
        count: Option<Spanned<Count>>,
        /// A SQL condition on the aggregates of each group.
        aggregate: Option<Spanned<Aggregate>>,
        /// No edge lies on a loop.
        acyclic: Option<Spanned<Either<bool, Acyclic>>>,
        /// Patterns from the top layer down. The siblings of an inner list, and the matches of a wildcard there, may not use each other.
        layers: Option<Spanned<NonEmpty<Level>>>,
        /// No edge leads from one set of nodes to another.
        forbid: Option<Spanned<Forbid>>,
        /// For `layers` and `forbid`: also follow chains through other nodes.
        indirect: Option<Spanned<bool>>,
        /// The patterns that may match no node.
        allow_unmatched: Option<Spanned<Names>>,
        /// A SQL condition. Only the rows for which it is true are judged.
        filter as "where": Option<Spanned<String>>,
        /// What to do when the rule fails.
        remedy: Option<Filled<2000>>,
        /// Makes breaking the rule a warning.
        advisory: Option<bool>,
        /// With fewer subjects the rule is unchecked. The default is 1, and 0 lets it pass with none.
        min_subjects: Option<Within<0>>,
        /// `false` makes every violation new. That is the default for a rule that reads the clock.
        baseline: Option<bool>,
    }

    pub(super) struct Count {
        per: Names,
        min: Option<Within<0>>,
        max: Option<Within<0>>,
    }

    pub(super) struct Aggregate {
        /// Without it, all rows are one group.
        per: Option<Names>,
        check: Spanned<String>,
    }

    pub(super) struct Acyclic {
        /// Merges nodes into the name that this pattern matches, such as `"shop.*"`.
        between: Spanned<Word>,
    }

    pub(super) struct Forbid {
        /// Patterns. One that starts with `!` takes nodes out.
        from: Spanned<Names>,
        to: Spanned<Names>,
    }
}

/// A name, which may look like a whole number.
#[derive(Clone, Debug)]
pub(super) struct Word(pub(super) String);

impl Shape for Word {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.literal() {
            Some(Literal::Integer(number)) => Some(Self(number.to_string())),
            Some(Literal::Boolean(_)) => {
                let error =
                    Diagnostic::error(ErrorCode::ShapeType, node.span(), "expected a name, found a boolean");
                errors.push(
                    error.help("name the column, as in `unique: id`; if that is its name, put it in quotes"),
                );
                None
            }
            _ => <Filled>::decode(node, errors).map(|text| Self(text.0)),
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": ["string", "integer"], "minLength": 1 })
    }
}

/// Text, or a number as it is spelt.
#[derive(Clone, Debug)]
pub(super) struct Spelling(pub(super) String);

impl Shape for Spelling {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.literal() {
            Some(Literal::Integer(number) | Literal::Float(number)) => Some(Self(number.to_string())),
            Some(Literal::Text(text)) => Some(Self(text.to_string())),
            None if matches!(node.event(), Event::ListStart | Event::MapStart) => {
                String::decode(node, errors).map(Self)
            }
            _ => {
                let error = Diagnostic::error(
                    ErrorCode::ShapeType,
                    node.span(),
                    "YAML does not read this word as text",
                );
                errors.push(error.help("put it in quotes, as in `missing: [\"NULL\"]`"));
                None
            }
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": ["string", "number"] })
    }
}

/// One item needs no list.
#[derive(Clone, Debug)]
pub(super) struct OneOrMore<T>(pub(super) Vec<T>);

impl<T: Shape> Shape for OneOrMore<T> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.items() {
            Some(_) => NonEmpty::<T>::decode(node, errors).map(|list| Self(list.0)),
            None => T::decode(node, errors).map(|item| Self(vec![item])),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [T::schema(definitions), NonEmpty::<T>::schema(definitions)] })
    }
}

/// One level of `layers`: a pattern, or a list of siblings.
#[derive(Debug)]
pub(super) struct Level {
    pub(super) names: Names,
    pub(super) is_a_list: bool,
}

impl Shape for Level {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        Some(Self { names: Names::decode(node, errors)?, is_a_list: node.items().is_some() })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Names::schema(definitions)
    }
}

/// A scalar that is short for a map.
#[derive(Debug)]
pub(super) enum Either<S, L> {
    Short(S),
    Long(Box<L>),
}

impl<S: Shape, L: Shape> Shape for Either<S, L> {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        match node.entries() {
            Some(_) => L::decode(node, errors).map(|long| Self::Long(Box::new(long))),
            None => S::decode(node, errors).map(Self::Short),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "anyOf": [S::schema(definitions), L::schema(definitions)] })
    }
}

/// Faulty rules are reported and left out, so that the others are still validated.
#[derive(Debug)]
pub(super) struct Rules {
    pub(super) entries: Vec<(Spanned<String>, Rule)>,
}

impl Shape for Rules {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        if matches!(node.event(), Event::Null) {
            return Some(Self { entries: Vec::new() });
        }
        let entries = node.or_report(node.entries(), "a map from names to rules", errors)?;
        Some(Self {
            entries: entries
                .filter_map(|(name, rule)| Some((name.clone(), Rule::decode(rule, errors)?)))
                .collect(),
        })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "object", "additionalProperties": Rule::schema(definitions) })
    }
}
