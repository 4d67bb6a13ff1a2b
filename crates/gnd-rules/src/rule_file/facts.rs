//! One entry of `facts`: where its rows are, how they are spelt, and which columns the rules read.

use foldhash::HashMap;
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::Spanned;
use gnd_engine::expression::Labels;

use super::code::Code;
use super::database::Database;
use super::dialect::Dialect;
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
    /// The positions of the columns in the digest of a row. The rule file need not name them.
    pub digested: Vec<usize>,
    pub(super) key: Vec<Spanned<Word>>,
    pub(super) edge: Option<[Spanned<Word>; 2]>,
    column_positions: HashMap<String, usize>,
    view_positions: HashMap<View, usize>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    /// Where it is first named.
    pub span: Span,
    pub cell_type: Option<CellType>,
    pub labels: Labels,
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
    /// Canonical, but an empty text is missing.
    Filled,
    /// Canonical, but the empty cell of a format that cannot tell it from null is the empty text.
    Emptied,
    /// Canonical, but `NA`, `#REF!` and their kin are texts, for a rule that asks about one.
    Marked,
    /// For `<` and its kin. Each number is read as its column settles it, and is opaque if that does not.
    Ordered,
    /// Where a number or a date is needed: ordered, and filled.
    Measured,
    /// Is of no one column: a number that sums up the [digested](FactsSpec::digested) cells of its row.
    Digest,
}

impl Form {
    /// Whether the marks of numbers are read.
    pub fn reads_numbers(self) -> bool {
        matches!(self, Self::Ordered | Self::Measured)
    }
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
                dialect: Dialect::new(written, errors),
                ..at(&Database::table(written, whole.span, errors), *span)
            },
            (Some(file), [], []) => Self { dialect: Dialect::new(written, errors), ..at(&file.0, file.span) },
            (None, [code], []) => Self { code: Some(code.clone()), ..at(&code.roots[0].0, code.roots[0].1) },
            _ => {
                let error = Diagnostic::error(
                    ErrorCode::ShapeOneOf,
                    whole.span,
                    "facts have exactly one of `file`, `postgres`, `trino`, `python`, `javascript` and `rust`",
                );
                errors.push(error.help("give each source facts of its own"));
                return at("", whole.span);
            }
        };
        let has_table_settings = written.has_file_settings()
            || written.table.is_some()
            || written.missing.is_some()
            || written.types.is_some()
            || written.decimal.is_some()
            || written.date_format.is_some();
        if if spec.code.is_some() { has_table_settings } else { written.exclude.is_some() } {
            let error = Diagnostic::error(
                ErrorCode::RulesSetting,
                whole.span,
                "a setting here is for another kind of facts",
            );
            errors.push(error.help(
                "`exclude` is for source code, which otherwise has only `alias`, `external`, `key`, `edge` and `max_shrink`",
            ));
        }
        let is_javascript = written.javascript.is_some();
        let for_javascript =
            [written.alias.as_ref().map(|it| it.span), written.external.as_ref().map(|it| it.span)];
        for span in for_javascript.into_iter().flatten().filter(|_| !is_javascript) {
            let error =
                Diagnostic::error(ErrorCode::RulesSetting, span, "this setting is only for `javascript`");
            errors.push(error.help("remove it"));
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

    /// The position of the view that holds the digests of rows, if a rule needs those.
    pub fn digest_view(&self) -> Option<usize> {
        self.view_positions.get(&View { column: 0, form: Form::Digest }).copied()
    }

    /// The same facts, whose rows are known by those of their columns' `names` that the base has too.
    pub fn digesting(&self, names: &[String], in_base: Option<&[String]>) -> Self {
        let mut counts = HashMap::<String, usize>::default();
        names.iter().for_each(|name| *counts.entry(column_key(name)).or_default() += 1);
        let in_base: Option<foldhash::HashSet<String>> =
            in_base.map(|names| names.iter().map(|it| column_key(it)).collect());
        // Nothing tells two columns of one name apart.
        let is_known =
            |key: String| counts[&key] == 1 && in_base.as_ref().is_none_or(|keys| keys.contains(&key));
        let mut spec = self.clone();
        for name in names.iter().filter(|name| self.digest_view().is_some() && is_known(column_key(name))) {
            let column = spec.column(name, spec.path_span);
            spec.digested.push(column);
        }
        spec.digested.sort_unstable();
        spec
    }

    /// Those of the [digested](Self::digested) columns.
    pub fn digested_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.digested.iter().map(|&at| column_key(&self.columns[at].name)).collect();
        names.sort();
        names
    }

    /// The position of a column, which is added if it is new.
    pub(super) fn column(&mut self, name: &str, span: Span) -> usize {
        *self.column_positions.entry(column_key(name)).or_insert_with(|| {
            self.columns.push(Column { name: name.into(), span, cell_type: None, labels: Labels::default() });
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

pub(super) fn setting<W, T>(
    written: &Option<Spanned<W>>,
    read: impl Fn(&W) -> Option<T>,
    help: &str,
    errors: &mut Diagnostics,
) -> Option<T> {
    let written = written.as_ref()?;
    let read = read(written);
    if read.is_none() {
        errors.push(
            Diagnostic::error(ErrorCode::RulesSetting, written.span, "this setting cannot have this value")
                .help(help),
        );
    }
    read
}

pub(super) fn refuse_repeats<'a>(names: impl Iterator<Item = (&'a str, Span)>, errors: &mut Diagnostics) {
    let mut seen = HashMap::default();
    for (name, span) in names {
        if let Some(first) = seen.insert(column_key(name), span) {
            let error =
                Diagnostic::error(ErrorCode::RulesRepeated, span, format!("{} is given twice", quoted(name)));
            errors.push(
                error
                    .related(first, "first given here")
                    .help("remove one, or name the column that was meant"),
            );
        }
    }
}
