//! One entry of `facts`: where its rows are, how they are spelt, and which columns the rules read.

use encoding_rs::Encoding;
use foldhash::HashMap;
use gnd_core::cell::{DateFormat, column_key};
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, Span};
use gnd_document::Spanned;

use super::code::Code;
use super::database::Database;
use super::streaming::Streaming;
use super::syntax::{CellType, Either, Facts, Spelling, Word};

#[derive(Clone, Debug, Default)]
pub struct FactsSpec {
    pub name: String,
    /// For source code, its first path, and for a database, its table.
    pub path: String,
    pub code: Option<Code>,
    pub database: Option<Database>,
    pub path_span: Span,
    pub dialect: Dialect,
    /// In percent.
    pub max_shrink: Option<f64>,
    /// Every column that the rule file names.
    pub columns: Vec<Column>,
    /// The columns of the table that the rules are run on. Each row's place follows them.
    pub views: Vec<View>,
    /// `None` if every view of every row is held.
    pub streaming: Option<Streaming>,
    pub(super) key: Vec<Spanned<Word>>,
    pub(super) edge: Option<[Spanned<Word>; 2]>,
    column_positions: HashMap<String, usize>,
    view_positions: HashMap<View, usize>,
}

/// What settles the ambiguities of a file.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub missing: Vec<String>,
    pub sheet: Option<String>,
    pub table: Option<String>,
    pub separator: Option<u8>,
    pub decimal: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    pub date_format: Option<DateFormat>,
    pub header_row: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    /// Where it is first named.
    pub span: Span,
    pub cell_type: Option<CellType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub column: usize,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Each date and truth value in its one spelling, so that all formats agree.
    Canonical,
    /// For text functions, which may be there to check the spelling.
    AsWritten,
    /// Only the cells that are not of the column's type.
    Mistyped,
}

impl FactsSpec {
    /// Facts at `path`, of which no column is named yet.
    pub fn at(name: &str, path: &str) -> Self {
        Self { name: name.into(), path: path.into(), ..Self::default() }
    }

    pub(super) fn new(name: &str, whole: &Spanned<Either<Word, Facts>>, errors: &mut Diagnostics) -> Self {
        let at = |path: &str, path_span| Self { path_span, ..Self::at(name, path) };
        let written = match &whole.value {
            Either::Short(path) => return at(&path.0, whole.span),
            Either::Long(written) => written,
        };
        let mut spec = match (
            &written.file,
            &Code::declared(written, errors)[..],
            &Database::declared(written)[..],
        ) {
            (None, [], [(database, span)]) => Self {
                database: Some(database.clone()),
                dialect: dialect(written, errors),
                ..at(&Database::table(written, whole.span, errors), *span)
            },
            (Some(file), [], []) => Self { dialect: dialect(written, errors), ..at(&file.0, file.span) },
            (None, [code], []) => Self { code: Some(code.clone()), ..at(&code.roots[0].0, code.roots[0].1) },
            _ => {
                let error = Diagnostic::error(
                    "shape:one-of",
                    whole.span,
                    "facts have exactly one of `file`, `postgres`, `trino`, `python`, `javascript` and `rust`",
                );
                errors.push(error.help("give each source facts of its own"));
                return at("", whole.span);
            }
        };
        let Facts {
            sheet, table, missing, types, separator, decimal, encoding, date_format, header_row, ..
        } = &**written;
        let texts = [separator, decimal, encoding, date_format];
        let has_table_settings = sheet.is_some()
            || table.is_some()
            || missing.is_some()
            || types.is_some()
            || header_row.is_some()
            || texts.iter().any(|it| it.is_some());
        if if spec.code.is_some() { has_table_settings } else { written.exclude.is_some() } {
            let error =
                Diagnostic::error("rules:setting", whole.span, "a setting here is for another kind of facts");
            errors.push(error.help(
                "`exclude` is for source code, which otherwise has only `key`, `edge` and `max_shrink`",
            ));
        }
        let percent = |text: &Spelling| {
            text.0.strip_suffix('%')?.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it))
        };
        spec.max_shrink = setting(&written.max_shrink, percent, "write a share from `0%` to `100%`", errors);
        spec.key = written.key.iter().flat_map(|key| key.0.clone()).collect();
        refuse_repeats(spec.key.iter().map(|name| (name.0.as_str(), name.span)), errors);
        for name in spec.key.clone() {
            spec.column(&name.0, name.span);
        }
        let types = || written.types.iter().flat_map(|types| &types.0);
        refuse_repeats(types().map(|(name, _)| (name.as_str(), name.span)), errors);
        for (name, cell_type) in types() {
            let column = spec.column(name, name.span);
            spec.columns[column].cell_type = Some(*cell_type);
        }
        let pair = |ends: &gnd_document::NonEmpty<Spanned<Word>, 2>| <[_; 2]>::try_from(ends.0.clone()).ok();
        spec.edge = setting(&written.edge, pair, "name two columns, as in `[parent, child]`", errors);
        refuse_repeats(spec.edge.iter().flatten().map(|name| (name.0.as_str(), name.span)), errors);
        for name in spec.edge.clone().into_iter().flatten() {
            spec.column(&name.0, name.span);
        }
        spec
    }

    pub(super) fn separator(&self) -> Option<&'static str> {
        self.code.as_ref().map(|code| code.language.separator())
    }

    /// The same facts, with a view of each of `names` and no other.
    pub fn showing(&self, names: &[String]) -> Self {
        let mut spec =
            Self { views: Vec::new(), view_positions: HashMap::default(), streaming: None, ..self.clone() };
        for name in names {
            let column = spec.column(name, spec.path_span);
            spec.view(column, Form::Canonical);
        }
        spec
    }

    /// The position of a column, which is added if it is new.
    pub(super) fn column(&mut self, name: &str, span: Span) -> usize {
        *self.column_positions.entry(column_key(name)).or_insert_with(|| {
            self.columns.push(Column { name: name.into(), span, cell_type: None });
            self.columns.len() - 1
        })
    }

    /// The position of a view, which is added if it is new.
    pub(super) fn view(&mut self, column: usize, form: Form) -> usize {
        *self.view_positions.entry(View { column, form }).or_insert_with(|| {
            self.views.push(View { column, form });
            self.views.len() - 1
        })
    }
}

fn dialect(written: &Facts, errors: &mut Diagnostics) -> Dialect {
    let separator = |text: &String| match text.as_bytes() {
        b"tab" | b"\\t" => Some(b'\t'),
        &[mark] if !b"\"\r\n\0".contains(&mark) && !mark.is_ascii_alphanumeric() => Some(mark),
        _ => None,
    };
    let decimal = |text: &String| [b'.', b','].into_iter().find(|&mark| text.as_bytes() == [mark]);
    let encoding = |label: &String| {
        let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        known(label).or_else(|| known(&label.replace(['-', '_'], "")))
    };
    Dialect {
        missing: written.missing.iter().flat_map(|list| &list.0).map(|marker| marker.0.clone()).collect(),
        sheet: written.sheet.as_ref().map(|name| name.0.clone()),
        table: written.table.as_ref().map(|name| name.0.clone()),
        separator: setting(
            &written.separator,
            separator,
            "write one mark in quotes, such as `\";\"`, or `tab`",
            errors,
        ),
        decimal: setting(&written.decimal, decimal, "write `\".\"` or `\",\"`", errors),
        encoding: setting(
            &written.encoding,
            encoding,
            "write a name such as `windows-1252`, `utf-16le` or `shift_jis`",
            errors,
        ),
        date_format: setting(
            &written.date_format,
            |format| DateFormat::new(format),
            "write a `strftime` format with a year, a month and a day, such as `\"%d/%m/%Y\"`",
            errors,
        ),
        header_row: written.header_row.map(|row| row.0 as u32),
    }
}

fn setting<W, T>(
    written: &Option<Spanned<W>>,
    read: impl Fn(&W) -> Option<T>,
    help: &str,
    errors: &mut Diagnostics,
) -> Option<T> {
    let written = written.as_ref()?;
    let read = read(written);
    if read.is_none() {
        errors.push(
            Diagnostic::error("rules:setting", written.span, "this setting cannot have this value")
                .help(help),
        );
    }
    read
}

pub(super) fn refuse_repeats<'a>(names: impl Iterator<Item = (&'a str, Span)>, errors: &mut Diagnostics) {
    let mut seen = HashMap::default();
    for (name, span) in names {
        if let Some(first) = seen.insert(column_key(name), span) {
            let error = Diagnostic::error("rules:repeated", span, format!("{} is given twice", quoted(name)));
            errors.push(
                error
                    .related(first, "first given here")
                    .help("remove one, or name the column that was meant"),
            );
        }
    }
}
