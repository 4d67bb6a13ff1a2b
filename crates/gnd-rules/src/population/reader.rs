//! The sections of a population, in whatever order they come.

use crate::model::{FactTypeId, Model};
use foldhash::HashMap;
use gnd_core::words::{nearest, quoted};
use gnd_core::{
    Diagnostic, Diagnostics, ErrorCode, Facts, Issues, Limits, Pool, Source, Span, Stored, Table,
};
use gnd_document::{Consumer, Event, Events, Fatal, Shape, Tree, duplicate_key, mismatch};

use super::header::{FormatVersion, Preamble, unknown_fact_type};
use super::rows::RowReader;

const SECTIONS: [&str; 4] = ["population", "facts", "instances", "format_version"];

pub(super) struct PopulationReader<'a> {
    model: &'a Model,
    owner: Option<usize>,
    /// The derived fact types that have rows, and where.
    claims: Vec<(FactTypeId, Span)>,
    limits: &'a Limits,
    pool: &'a mut Pool,
    rows: RowReader<'a>,
    facts: Facts,
    /// The small sections, kept to give their errors a path.
    trees: Vec<(&'static str, Tree)>,
    allows_opaque: bool,
}

impl<'a> PopulationReader<'a> {
    pub(super) fn new(
        source: &'a Source,
        model: &'a Model,
        owner: Option<usize>,
        pool: &'a mut Pool,
        limits: &'a Limits,
    ) -> Self {
        let vocabulary = &model.vocabulary;
        let rosters = vocabulary.object_types.iter().map(|_| 1);
        let widths = vocabulary.fact_types.iter().map(|it| it.roles.len()).chain(rosters);
        let facts =
            Facts(widths.map(|width| Stored { rows: Table::empty(width), ..Stored::default() }).collect());
        let rows = RowReader::new(source, model);
        let claims = Vec::new();
        Self { model, owner, claims, limits, pool, rows, facts, trees: Vec::new(), allows_opaque: false }
    }

    pub(super) fn finish(self, source: &Source) -> (Option<Facts>, Issues) {
        let RowReader { mut errors, first_opaque, .. } = self.rows;
        if let Some((span, path)) = first_opaque.filter(|_| !self.allows_opaque) {
            let error =
                Diagnostic::error(ErrorCode::ShapeVersion, span, "an opaque value needs format version 2")
                    .path(path);
            errors.push(error.help("add `format_version: 2` at the top of the file"));
        }
        for &(fact_type, span) in &self.claims {
            let (stored, id) = (&self.facts[fact_type.table()], &self.model.vocabulary[fact_type].id);
            if !stored.complete && !stored.rows.is_empty() {
                let message =
                    format!("`{id}` is derived, so these facts are a claim, but it is not in `covers`");
                let error =
                    Diagnostic::error(ErrorCode::PopulationUncoveredStructuredDerivedFacts, span, message);
                errors.push(
                    error.path(format!("$.facts.{id}")).help("add it to `covers`, or remove the facts"),
                );
            }
        }
        let path_at = |span| match self.trees.iter().find(|(_, tree)| tree.root().span().contains(span)) {
            Some((section, tree)) => format!("$.{section}{}", &tree.path_at(span)[1..]),
            None => "$".into(),
        };
        ((errors.error_count() == 0).then_some(self.facts), errors.into_issues(source, path_at))
    }

    fn errors(&mut self) -> &mut Diagnostics {
        &mut self.rows.errors
    }

    fn section(&mut self, section: &'static str, events: &mut impl Events) -> Result<(), Fatal> {
        if matches!(section, "facts" | "instances") {
            return self.lists(section, events);
        }
        let tree = Tree::read_value(events, self.limits)?;
        if section == "format_version" {
            self.allows_opaque =
                FormatVersion::decode(tree.root(), self.errors()).is_none_or(|version| version.0 == 2);
        } else if let Some(header) = Preamble::decode(tree.root(), self.errors()) {
            header.apply(tree.root().span(), self.model, &mut self.facts, &mut self.rows.errors);
        }
        self.trees.push((section, tree));
        Ok(())
    }

    /// Reads `facts` or `instances`: a map from a type's id to a list.
    fn lists(&mut self, section: &str, events: &mut impl Events) -> Result<(), Fatal> {
        if !self.rows.open(events, "a map", || format!("$.{section}"))? {
            return Ok(());
        }
        let (model, mut keys) = (self.model, SeenKeys::default());
        let vocabulary = &model.vocabulary;
        while let Some((id, span)) = keys.next(events)? {
            let path = format!("$.{section}.{id}");
            if section == "facts"
                && let Some(fact_type) = vocabulary.find_fact_type(&id)
            {
                self.claims.extend(vocabulary[fact_type].is_computed.then_some((fact_type, span)));
                if vocabulary[fact_type].owner != self.owner {
                    let help = match vocabulary[fact_type].owner {
                        Some(owner) => {
                            format!("remove the key: its facts come from `{}`", model.references[owner].path)
                        }
                        None => "remove the key, or add it to this reference's `fact_types`".into(),
                    };
                    let message = format!("this file does not own `{id}`");
                    let error = Diagnostic::error(ErrorCode::ReferenceOwnership, span, message);
                    self.errors().push(error.path(&path).help(help));
                }
                let stored = &mut self.facts.0[fact_type.table().0];
                self.rows.facts(events, fact_type, &path, self.pool, stored)?;
            } else if section == "instances"
                && let Some(object_type) = vocabulary.find_object_type(&id)
            {
                let stored = &mut self.facts.0[vocabulary.roster(object_type).0];
                self.rows.instances(events, object_type, &path, self.pool, stored)?;
            } else {
                self.errors().push_error_with(|| {
                    if section == "facts" {
                        return unknown_fact_type(ErrorCode::PopulationUnknownFactType, &id, span, model)
                            .path(path);
                    }
                    let message = format!("the model has no object type {}", quoted(&id));
                    let known = vocabulary.object_types.iter().map(|object_type| object_type.id.as_str());
                    Diagnostic::error(ErrorCode::PopulationUnknownObjectType, span, message)
                        .path(path)
                        .suggest(&id, known)
                });
                events.skip_value()?;
            }
        }
        Ok(())
    }
}

impl Consumer for PopulationReader<'_> {
    fn consume(&mut self, events: &mut impl Events) -> Result<(), Fatal> {
        let first = events.next()?;
        if !matches!(first, Event::MapStart) {
            let error = mismatch("a map", &first)
                .help("a population is a map with the keys `population` and `facts`");
            let (is_list, span) = (matches!(first, Event::ListStart), Some(events.span()));
            // A slip in the syntax can make a map look like text, and is then the better thing to report.
            if !is_list {
                events.finish()?;
            }
            return Err(Diagnostic { span, ..error }.into());
        }
        let (start, mut keys) = (events.span(), SeenKeys::default());
        let mut missing = vec!["population", "facts"];
        while let Some((key, span)) = keys.next(events)? {
            if key == "fact_types" || key == "object_types" {
                let message = "this file is a model, not a population";
                let error = Diagnostic::error(ErrorCode::ShapeNotAPopulation, span, message);
                return Err(error.help("name the model first: `gnd check MODEL POPULATION`").into());
            }
            let meant = nearest(&key, SECTIONS);
            missing.retain(|&section| Some(section) != meant);
            match meant.filter(|&section| section == key) {
                Some(section) => self.section(section, events)?,
                None => {
                    let message = format!("unknown key {}", quoted(&key));
                    let error = Diagnostic::error(ErrorCode::ShapeUnknownKey, span, message);
                    self.errors().push(error.path(format!("$.{key}")).suggest(&key, SECTIONS));
                    events.skip_value()?;
                }
            }
        }
        for key in missing {
            let error =
                Diagnostic::error(ErrorCode::ShapeMissingKey, start, format!("the key `{key}` is missing"))
                    .path("$");
            let example = if key == "facts" {
                "`facts: {}`, even if there are none"
            } else {
                "`population: { model: …, source: … }`"
            };
            self.errors().push(error.help(format!("add {example}")));
        }
        Ok(())
    }
}

/// The keys of one map, of which none may repeat.
#[derive(Default)]
struct SeenKeys(HashMap<String, Span>);

impl SeenKeys {
    fn next(&mut self, events: &mut impl Events) -> Result<Option<(String, Span)>, Fatal> {
        let Event::Key(key) = events.next()? else { return Ok(None) };
        let (key, span) = (key.to_owned(), events.span());
        match self.0.insert(key.clone(), span) {
            Some(first) => Err(duplicate_key(&key, span, first).into()),
            None => Ok(Some((key, span))),
        }
    }
}
