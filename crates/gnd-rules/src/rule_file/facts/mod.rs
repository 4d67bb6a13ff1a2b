//! Validates one entry of `facts`.

mod code;
mod derived;
mod dialect;

use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostics, ErrorCode, Span, TableId};
use gnd_document::{
    Definitions, Fields, Node, NonEmpty, Pairs, Record, Shape, Spanned, Within, record_schema, records,
};
use gnd_facts::{CellType, Database, EngineKind, FactsOrigin, FactsSpec, Language, Origins};
use serde_json::{Value as Json, json};

pub(super) use self::code::{check_columns, identity_views, keep_specifiers};
pub(super) use self::derived::derive;
use super::syntax::{Marker, Names, OneOrMore, Word, refuse_repeats};
use crate::rule_file::syntax::listed_in_full;

const FILE: &str = "file";
const FILE_DESCRIPTION: &str = "A path, glob or folder of CSV, TSV, JSON Lines, JSON (each also `.gz` or `.zst`), Parquet, Arrow, xlsx or SQLite files, or `-` for stdin.";

records! {
    struct FactsSettings {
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
        /// One SELECT, in the SQL of the database. Without a database, it reads other facts by their names.
        query: Option<Spanned<String>>,
        /// For `adbc`: the name of the driver, if that is not the scheme of the URI.
        driver: Option<Spanned<Word>>,
        /// The other facts that these are a part of.
        from: Option<Spanned<Word>>,
        /// A SQL condition. Only the rows for which it is true are facts.
        filter as "where": Option<Spanned<String>>,
        /// More columns to show of each offending row.
        show: Option<Names>,
        /// The columns that identify a row from one run to the next. They need not be unique.
        key: Option<Names>,
        /// Cell texts that mean no value, beside the empty cell.
        missing: Option<OneOrMore<Marker>>,
        /// Adds the rule `<facts>.types`. Other rules see a cell that is not of its type as missing.
        types: Option<Pairs<CellType>>,
        /// The two columns that graph rules read. The default is `[from, to]`.
        edge: Option<Spanned<NonEmpty<Spanned<Word>, 2>>>,
        /// Such as `20%`. With a baseline, losing more of the rows leaves their rules unchecked. The default is 50%, from 10 rows on.
        max_shrink: Option<Spanned<Marker>>,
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
}

/// An entry whose shape is right.
pub(super) struct WrittenFacts {
    pub(super) name: String,
    span: Span,
    /// Exactly one is valid.
    origins: Vec<WrittenOrigin>,
    /// `None` for a bare path.
    settings: Option<FactsSettings>,
}

enum WrittenOrigin {
    File(Spanned<Word>),
    Database(Database, Span),
    Code(&'static Language, Names),
}

fn origin_keys(origins: &Origins) -> impl Iterator<Item = &'static str> {
    let engines = origins.engines.iter().map(|engine| engine.key);
    [FILE].into_iter().chain(engines).chain(origins.languages.iter().map(|language| language.key))
}

pub(super) fn schema(origins: &Origins, definitions: &mut Definitions) -> Json {
    let long = definitions.named("Facts", |definitions| {
        let mut schema = record_schema::<FactsSettings>(definitions);
        Fields::describe::<Option<Word>>(FILE, FILE_DESCRIPTION, &mut schema, definitions);
        for engine in &origins.engines {
            Fields::describe::<Option<Word>>(engine.key, engine.description, &mut schema, definitions);
        }
        for language in &origins.languages {
            Fields::describe::<Option<Names>>(language.key, language.description, &mut schema, definitions);
        }
        schema
    });
    json!({ "anyOf": [Word::schema(definitions), long] })
}

impl WrittenFacts {
    pub(super) fn decode(
        name: &str,
        node: Node<'_>,
        known: &Origins,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let bare = Self { name: name.into(), span: node.span(), origins: Vec::new(), settings: None };
        if node.entries().is_none() {
            return Some(Self { origins: vec![WrittenOrigin::File(Shape::decode(node, errors)?)], ..bare });
        }
        let keys = Vec::from_iter(origin_keys(known).chain(FactsSettings::KEYS.iter().copied()));
        let fields = Fields::new(node, &keys, errors)?;
        let mut origins = Vec::new();
        origins.extend(fields.node(FILE).map(|path| Shape::decode(path, errors).map(WrittenOrigin::File)));
        for &engine in &known.engines {
            let Some(address) = fields.node(engine.key) else { continue };
            let database = Word::decode(address, errors).map(|Word(address)| Database {
                engine,
                address,
                driver: None,
                setup: Vec::new(),
            });
            origins.push(database.map(|database| WrittenOrigin::Database(database, address.span())));
        }
        for &language in &known.languages {
            let Some(roots) = fields.node(language.key) else { continue };
            origins.push(Names::decode(roots, errors).map(|roots| WrittenOrigin::Code(language, roots)));
        }
        let settings = FactsSettings::from_fields(&fields, errors)?;
        Some(Self { origins: origins.into_iter().collect::<Option<_>>()?, settings: Some(settings), ..bare })
    }

    /// Whether it has `types` of its own.
    pub(super) fn has_types(&self) -> bool {
        self.settings.as_ref().is_some_and(|settings| settings.types.is_some())
    }

    /// All but what [follows from other facts](derive).
    pub(super) fn validate(&self, id: TableId, known: &Origins, errors: &mut Diagnostics) -> FactsSpec {
        let mut spec = FactsSpec::at(&self.name, "");
        spec.id = id;
        spec.path_span = self.span;
        match (&self.origins[..], &self.settings) {
            ([], Some(settings @ FactsSettings { from: Some(from), query: None, .. })) => {
                spec.path_span = from.span;
                self.refuse_readings(settings, errors);
            }
            (
                [] | [WrittenOrigin::Database(..)],
                Some(settings @ FactsSettings { from: None, query: Some(query), table: None, .. }),
            ) => {
                self.refuse_file_settings(settings, errors);
                spec.path = format!("the query of {}", self.name);
                spec.path_span = query.span;
            }
            (
                _,
                Some(
                    FactsSettings { from: Some(Spanned { span, .. }), .. }
                    | FactsSettings { query: Some(Spanned { span, .. }), .. },
                ),
            ) => {
                let help =
                    "`from` stands alone, and `query` alone or beside a database, in place of its `table`";
                errors.report(ErrorCode::ShapeOneOf, *span, "these facts have a second source", help);
                return spec;
            }
            ([WrittenOrigin::File(path)], _) => (spec.path, spec.path_span) = (path.0.clone(), path.span),
            ([WrittenOrigin::Database(_, span)], Some(settings)) => {
                spec.path = self.table(settings, errors);
                spec.path_span = *span;
            }
            ([WrittenOrigin::Code(language, roots)], Some(settings)) => {
                let code = code::declare(language, roots, settings, errors);
                (spec.path, spec.path_span) = code.roots[0].clone();
                spec.origin = FactsOrigin::Code(code);
            }
            _ => {
                let message = format!(
                    "facts have exactly one of {}",
                    listed_in_full(origin_keys(known).chain(["query", "from"]))
                );
                errors.report(ErrorCode::ShapeOneOf, self.span, message, "give each source facts of its own");
                return spec;
            }
        }
        if let Some(settings) = &self.settings {
            if let [WrittenOrigin::Database(database, _)] = &self.origins[..] {
                let driver = settings.driver.as_ref().map(|name| name.0.clone());
                spec.origin = FactsOrigin::Database(Database { driver, ..database.clone() });
            }
            self.refuse_foreign(settings, &spec, known, errors);
            refuse_a_driver(settings, &spec, errors);
            if spec.code().is_none() {
                spec.dialect = dialect::declare(settings, errors);
            }
            name_columns(settings, &mut spec, errors);
        }
        spec
    }

    /// Facts that are `from` others have the cells of those.
    fn refuse_readings(&self, settings: &FactsSettings, errors: &mut Diagnostics) {
        let FactsSettings { table, missing, types, decimal, date_format, .. } = settings;
        let given =
            [table.is_some(), missing.is_some(), types.is_some(), decimal.is_some(), date_format.is_some()];
        if settings.are_for_files() || given.contains(&true) {
            let help = "move it to the facts that these are `from`; these take `where`, `key`, `show`, `edge` and `max_shrink`";
            errors.report(ErrorCode::RulesSetting, self.span, "a setting here says how cells are read", help);
        }
    }

    fn refuse_file_settings(&self, settings: &FactsSettings, errors: &mut Diagnostics) {
        if settings.are_for_files() {
            let help = "of those that settle a file, only `missing`, `decimal` and `date_format` apply";
            let message = "a setting here is for files, and this is a database";
            errors.report(ErrorCode::RulesSetting, self.span, message, help);
        }
    }

    /// The table of a database.
    fn table(&self, settings: &FactsSettings, errors: &mut Diagnostics) -> String {
        self.refuse_file_settings(settings, errors);
        let table = settings.table.as_ref().map(|name| name.0.clone());
        let message = "these facts name a database, but no table";
        let help = "add one, as in `table: sales.orders`, or a `query`";
        table.or_else(|| errors.error(ErrorCode::RulesSetting, self.span, message, help)).unwrap_or_default()
    }

    fn refuse_foreign(
        &self,
        settings: &FactsSettings,
        spec: &FactsSpec,
        known: &Origins,
        errors: &mut Diagnostics,
    ) {
        let of_tables = [settings.table.is_some(), settings.missing.is_some(), settings.types.is_some()];
        let of_cells = settings.decimal.is_some() || settings.date_format.is_some();
        let are_for_tables = settings.are_for_files() || of_tables.contains(&true) || of_cells;
        if spec.code().map_or(settings.exclude.is_some(), |_| are_for_tables) {
            let help = "`exclude` is for source code, which otherwise has only `alias`, `external`, `where`, `show`, `key`, `edge` and `max_shrink`";
            let message = "a setting here is for another kind of facts";
            errors.report(ErrorCode::RulesSetting, self.span, message, help);
        }
        let spans = [settings.alias.as_ref().map(|it| it.span), settings.external.as_ref().map(|it| it.span)];
        let has_aliases = spec.code().is_some_and(|code| code.language.has_aliases);
        for span in spans.into_iter().flatten().filter(|_| !has_aliases) {
            let homes = known.languages.iter().filter(|it| it.has_aliases).map(|it| quoted(it.key));
            let message = format!("this setting is only for {}", listed(homes, "and"));
            errors.report(ErrorCode::RulesSetting, span, message, "remove it");
        }
    }
}

fn refuse_a_driver(settings: &FactsSettings, spec: &FactsSpec, errors: &mut Diagnostics) {
    let Some(driver) = &settings.driver else { return };
    if spec.database().is_none_or(|database| database.engine.kind != EngineKind::Drivers) {
        errors.report(ErrorCode::RulesSetting, driver.span, "this setting is only for `adbc`", "remove it");
    } else if !Database::names_a_driver(&driver.0) {
        let message = "a rule file names a driver, and never the path of a library";
        errors.report(
            ErrorCode::RulesSetting,
            driver.span,
            message,
            "write the name of its manifest, such as `snowflake`",
        );
    }
}

fn name_columns(written: &FactsSettings, spec: &mut FactsSpec, errors: &mut Diagnostics) {
    let percent = |text: &Marker| FactsSpec::percent(&text.0);
    spec.max_shrink = setting(&written.max_shrink, percent, "write a share from `0%` to `100%`", errors);
    spec.key = written.key.iter().flat_map(|key| &key.0).map(Word::text).collect();
    refuse_repeats(spec.key.iter().map(|name| (name.as_str(), name.span)), errors);
    for name in spec.key.clone() {
        spec.column(&name, name.span);
    }
    spec.show = written.show.iter().flat_map(|show| &show.0).map(Word::text).collect();
    for name in spec.show.clone() {
        spec.column(&name, name.span);
    }
    let types = || written.types.iter().flat_map(|types| &types.0);
    refuse_repeats(types().map(|(name, _)| (name.as_str(), name.span)), errors);
    for (name, cell_type) in types() {
        let column = spec.column(name, name.span);
        spec.columns[column].cell_type = Some(*cell_type);
    }
    let pair =
        |ends: &NonEmpty<Spanned<Word>, 2>| Vec::from_iter(ends.iter().map(Word::text)).try_into().ok();
    spec.edge = setting(&written.edge, pair, "name two columns, as in `[parent, child]`", errors);
    refuse_repeats(spec.edge.iter().flatten().map(|name| (name.as_str(), name.span)), errors);
    for name in spec.edge.clone().into_iter().flatten() {
        spec.column(&name, name.span);
    }
}

fn setting<W, T>(
    written: &Option<Spanned<W>>,
    read: impl Fn(&W) -> Option<T>,
    help: &str,
    errors: &mut Diagnostics,
) -> Option<T> {
    let written = written.as_ref()?;
    read(written).or_else(|| {
        errors.error(ErrorCode::RulesSetting, written.span, "this setting cannot have this value", help)
    })
}
