//! Validates one rule, and notes the columns that it reads.

use gnd_core::cell::Instant;
use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::Spanned;

use super::facts::{FactsSpec, Form, refuse_repeats};
use super::graph_rules::{self, GraphRule};
use super::sql;
use super::syntax::{self, Names};
use super::table_rules::{self, TableRule};
use crate::Modality;

/// A valid rule, not yet planned.
#[derive(Debug)]
pub struct Declared {
    pub name: String,
    /// The position of the facts that it is `in`.
    pub facts: usize,
    /// Whether a base may give it keys.
    pub has_baseline: bool,
    /// Each column that it reads, as the positions of some facts and of their column.
    pub reads: Vec<(usize, usize)>,
    /// Equal digests give equal keys for equal facts.
    pub digest: String,
    pub(super) span: Span,
    pub(super) kind: &'static str,
    pub(super) modality: Modality,
    pub(super) remedy: Option<String>,
    pub(super) floor: u64,
    pub(super) filter: Option<sql::Test>,
    /// Its position among the sieves of its facts, if it is judged as they are read.
    pub(super) sieve: Option<usize>,
    /// The views of its facts that it works on. A [`Field`] is a position in this list.
    pub(super) views: Vec<usize>,
    pub(super) body: Body,
}

#[derive(Debug)]
pub(super) enum Body {
    Table(TableRule),
    Graph(GraphRule),
}

/// A column as one rule sees it.
#[derive(Clone, Debug)]
pub(super) struct Field {
    pub(super) at: usize,
    /// Its position among the columns of its facts.
    pub(super) column: usize,
    /// As the rule file spells it here.
    pub(super) name: String,
}

pub(super) struct Context<'a> {
    /// The whole rule file.
    pub(super) text: &'a str,
    pub(super) now: Instant,
    /// Whether offending rows will be compared with those of another day.
    pub(super) is_compared: bool,
    pub(super) facts: &'a mut [FactsSpec],
    pub(super) errors: &'a mut Diagnostics,
}

/// The columns that one rule has named so far.
pub(super) struct Scope<'s, 'a> {
    pub(super) context: &'s mut Context<'a>,
    pub(super) table: usize,
    pub(super) reads: Vec<(usize, usize)>,
    pub(super) reads_the_clock: bool,
    views: Vec<usize>,
}

impl<'s, 'a> Scope<'s, 'a> {
    fn new(context: &'s mut Context<'a>, table: usize) -> Self {
        Self { context, table, reads: Vec::new(), reads_the_clock: false, views: Vec::new() }
    }

    pub(super) fn spec(&self) -> &FactsSpec {
        &self.context.facts[self.table]
    }

    /// The position of a column among those of the facts.
    pub(super) fn column(&mut self, name: &str, span: Span) -> usize {
        self.context.facts[self.table].column(name, span)
    }

    pub(super) fn form(&self, field: &Field) -> Form {
        self.spec().views[self.views[field.at]].form
    }

    pub(super) fn field(&mut self, name: &str, span: Span, form: Form) -> Field {
        let spec = &mut self.context.facts[self.table];
        let column = spec.column(name, span);
        let view = spec.view(column, form);
        let at = self.views.iter().position(|&known| known == view).unwrap_or_else(|| {
            self.reads.push((self.table, column));
            self.views.push(view);
            self.views.len() - 1
        });
        Field { at, column, name: name.into() }
    }

    pub(super) fn fields(&mut self, names: &Names, form: Form) -> Vec<Field> {
        refuse_repeats(names.0.iter().map(|name| (name.0.as_str(), name.span)), self.context.errors);
        names.0.iter().map(|name| self.field(&name.0, name.span, form)).collect()
    }

    pub(super) fn key(&mut self) -> Vec<Field> {
        self.spec().key.clone().iter().map(|name| self.field(&name.0, name.span, Form::Canonical)).collect()
    }

    /// What a baseline knows a row without a key by. It is not among the `reads`, since no verdict depends on it.
    pub(super) fn identity(&mut self) -> Vec<Field> {
        let spec = self.spec();
        if !self.context.is_compared || !spec.key.is_empty() || spec.columns.is_empty() {
            return Vec::new();
        }
        // The names of modules must stay apart, so that they can follow a file that has moved.
        match spec.code {
            Some(_) => ["from", "to", "kind"].map(|name| self.unwritten_field(name)).into(),
            None => vec![self.unread_view(0, Form::Digest)],
        }
    }

    /// A column that the rule does not name. It stays out of the `reads`, and so out of the rule's digest.
    pub(super) fn unwritten_field(&mut self, name: &str) -> Field {
        let column = self.column(name, self.spec().path_span);
        self.unread_view(column, Form::Canonical)
    }

    fn unread_view(&mut self, column: usize, form: Form) -> Field {
        self.views.push(self.context.facts[self.table].view(column, form));
        Field { at: self.views.len() - 1, column, name: String::new() }
    }

    pub(super) fn error<T>(
        &mut self,
        code: ErrorCode,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.context.errors.push(Diagnostic::error(code, span, message).help(help));
        None
    }

    fn finish(self, name: String, span: Span, kind: &'static str, body: Body) -> Declared {
        let Self { table, reads, reads_the_clock, views, .. } = self;
        let (has_baseline, modality) = (!reads_the_clock, Modality::Alethic);
        Declared {
            name,
            facts: table,
            has_baseline,
            reads,
            digest: String::new(),
            span,
            kind,
            modality,
            remedy: None,
            floor: 1,
            filter: None,
            sieve: None,
            views,
            body,
        }
    }
}

impl Context<'_> {
    pub(super) fn table(&mut self, name: &str, span: Span) -> Option<usize> {
        let found = self.facts.iter().position(|facts| facts.name == name);
        if found.is_none() {
            let error = Diagnostic::error(
                ErrorCode::RulesUnknownFacts,
                span,
                format!("there are no facts named {}", quoted(name)),
            );
            self.errors.push(error.suggest(name, self.facts.iter().map(|facts| facts.name.as_str())));
        }
        found
    }
}

pub(super) fn rule(
    name: &Spanned<String>,
    written: &syntax::Rule,
    context: &mut Context<'_>,
) -> Option<Declared> {
    if name.trim().is_empty() {
        context.errors.push(
            Diagnostic::error(ErrorCode::RulesName, name.span, "this rule has no name").help("give it one"),
        );
    }
    let (table, kind) =
        (context.table(&written.facts.0, written.facts.span), kind(name, written, context.errors));
    let mut scope = Scope::new(context, table?);
    let filter = written.filter.as_ref().map(|text| sql::condition(text, &mut scope));
    let body = match kind? {
        "acyclic" | "layers" | "forbid" => Body::Graph(graph_rules::declare(written, &mut scope)?),
        _ => Body::Table(table_rules::declare(written, &mut scope)?),
    };
    let rule = scope.finish(name.value.clone(), name.span, kind?, body);
    Some(Declared {
        has_baseline: written.baseline.unwrap_or(rule.has_baseline),
        modality: if written.advisory == Some(true) { Modality::Deontic } else { Modality::Alethic },
        remedy: written.remedy.as_ref().map(|remedy| remedy.0.clone()),
        floor: written.min_subjects.map_or(1, |floor| floor.0),
        filter: filter.map_or(Some(None), |parsed| parsed.map(Some))?,
        ..rule
    })
}

/// The one kind that the rule has.
fn kind(name: &Spanned<String>, written: &syntax::Rule, errors: &mut Diagnostics) -> Option<&'static str> {
    macro_rules! spans {
        ($($key:ident),*) => { [$((stringify!($key), written.$key.as_ref().map(|value| value.span))),*] };
    }
    let kinds = spans!(unique, required, references, check, count, aggregate, acyclic, layers, forbid);
    let given: Vec<_> = kinds.iter().filter_map(|&(kind, span)| Some((kind, span?))).collect();
    let error = match given[..] {
        [] => Diagnostic::error(
            ErrorCode::RulesKind,
            name.span,
            format!("the rule {} has no kind", quoted(name)),
        )
        .help(format!("add one of {}", kinds.map(|(kind, _)| quoted(kind)).join(", "))),
        [(kind, _)] => {
            let homes: [&[&str]; 2] = [&["layers", "forbid"], &["layers", "forbid", "acyclic"]];
            for ((key, span), homes) in spans!(indirect, allow_unmatched).into_iter().zip(homes) {
                if span.is_some() && !homes.contains(&kind) {
                    let error = Diagnostic::error(
                        ErrorCode::RulesKind,
                        span,
                        format!("`{key}` means nothing for `{kind}`"),
                    );
                    errors.push(error.help(format!(
                        "remove it; it belongs to {}",
                        listed(homes.iter().map(|it| quoted(it)), "and")
                    )));
                }
            }
            return Some(kind);
        }
        [(first, _), (second, span), ..] => Diagnostic::error(
            ErrorCode::RulesKind,
            span,
            format!("this rule is both `{first}` and `{second}`"),
        )
        .help("split it into one rule for each kind"),
    };
    errors.push(error);
    None
}

/// The rule that the `types` of some facts add, if they have any.
pub(super) fn types_rule(table: usize, facts: &mut [FactsSpec], is_compared: bool) -> Option<Declared> {
    let (name, errors) = (format!("{}.types", facts[table].name), &mut Diagnostics::default());
    let mut context = Context { text: "", now: Instant::since_epoch(0, true)?, is_compared, facts, errors };
    let mut scope = Scope::new(&mut context, table);
    let body = Body::Table(table_rules::declare_types(&mut scope)?);
    let span = scope.spec().path_span;
    Some(scope.finish(name, span, "types", body))
}
