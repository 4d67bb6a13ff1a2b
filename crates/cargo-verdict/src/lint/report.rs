//! Makes each finding a rule of gnd's, whose offending rows are its sites.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use globset::GlobSet;
use gnd_core::words::{counted, listed};
use gnd_core::{ErrorCode, Phrase, Place, Pool, Span, Table, Value, column, sha256_hex};
use gnd_engine::{
    BoundRule, Layout, Offence, Plan, Precondition, Reason, RowShape, RulePlan, Settings, Test, Window,
    World, judge_all,
};
use gnd_facts::SourceError;
use gnd_report::{Baseline, Body, Coverage, Judgement, ModelTraits, Report, Request, Tool, Verdict};
use gnd_rules::{Modality, Rule};
use gnd_sources::code::moves;
use gnd_sources::store::Store;

use super::Lint;
use super::catalogue::{self, Entry, Kind, Level};
use super::project::{Project, Reader};

pub(super) fn new(lint: &Lint, exclude: &GlobSet) -> Report {
    // A manifest stands for its package.
    let (folder, root) = match (lint.path.parent(), lint.path.file_name().and_then(|name| name.to_str())) {
        (Some(folder), Some(name)) if lint.path.is_file() => {
            (folder, if name == "Cargo.toml" { "" } else { name })
        }
        _ => (lint.path.as_path(), ""),
    };
    let (store, given) = (Store::Folder(folder.into()), lint.path.display().to_string());
    let manifest = store.shown("Cargo.toml");
    let request = Request {
        tool: Tool::Lint,
        // What concerns no file in particular is shown at this one.
        model: if root.is_empty() && Path::new(&manifest).is_file() { manifest } else { given.clone() },
        names_population: given != ".",
        population: Some(given),
        rule_ids: true,
        flags: lint.flags(),
        ..Request::default()
    };
    let names: String =
        entries(lint).map(|entry| format!("{} {:?}\n", entry.name, lint.level(entry.kind))).collect();
    let model = ModelTraits {
        digest: Some(format!("sha256:{}", sha256_hex(names.as_bytes()))),
        ..Default::default()
    };
    let (issues, rooted_paths, inputs) =
        (Default::default(), Default::default(), vec![request.model.clone().into()]);
    gnd_console::guarded(
        Report { request, model, issues, body: Body::Refused, rooted_paths, inputs },
        |report| {
            let (checks_asserts, is_compared) =
                (lint.level(Kind::UnguardedAssert) != Level::Off, lint.baseline.is_some());
            let (file_bytes, parsed) = (lint.max_file_bytes, Default::default());
            let reader = Reader { root, exclude, file_bytes, checks_asserts, is_compared, parsed };
            let judgement = judge(lint, &reader, folder, report);
            judgement
                .map(|it| Body::Judged(it.into()))
                .map_err(|(file, error)| report.issues.error(error.into_issue(&file, "$")))
                .ok()
        },
    )
}

fn entries(lint: &Lint) -> impl Iterator<Item = &'static Entry> {
    catalogue::ALL.iter().filter(|entry| lint.level(entry.kind) != Level::Off)
}

fn judge(
    lint: &Lint,
    reader: &Reader<'_>,
    folder: &Path,
    report: &mut Report,
) -> Result<Judgement, (String, SourceError)> {
    if !lint.path.is_dir() && !lint.path.is_file() {
        let error =
            SourceError::new(ErrorCode::InputMissing, "there is no such folder or file", "check the path");
        return Err((lint.path.display().to_string(), error));
    }
    let mut read = |store: &Store| {
        let project = reader.read(store).map_err(|(path, error)| (store.shown(&path), error))?;
        report.issues.warn_of(
            project.unread.iter().map(|(path, error)| error.clone().into_issue(&store.shown(path), "$")),
        );
        let paths = project.digests.keys().chain(project.unread.iter().map(|(path, _)| path));
        report.inputs.extend(paths.map(|path| store.shown(path).into()));
        Ok(project)
    };
    let store = Store::Folder(folder.into());
    let (head, mut base) = (read(&store)?, None);
    if let Some(given) = &lint.baseline {
        let of_the_base = |error| (given.display().to_string(), error);
        let earlier = Store::earlier(given, folder).map_err(of_the_base)?;
        let mut project = read(&earlier)?;
        let seen = if let Store::Git(revision) = &earlier {
            revision.renames().map_err(of_the_base)?
        } else {
            Vec::new()
        };
        let moved = moves(&project.digests, &head.digests, &seen);
        project
            .sites
            .iter_mut()
            .for_each(|(path, _)| moved.get(&path[..]).into_iter().for_each(|&new| *path = new.into()));
        let digests: String =
            project.digests.iter().map(|(path, digest)| format!("{digest} {path}\0")).collect();
        base = Some((project, Baseline::of_facts(given, sha256_hex(digests.as_bytes()))));
    }

    let (mut tables, (base, baseline)) =
        (Tables { store: &store, pool: Pool::default(), files: HashMap::default() }, base.unzip());
    let rules: Vec<Rule> = entries(lint)
        .map(|entry| rule(entry, lint.level(entry.kind), tables.plan(&head, entry.kind, true)))
        .collect();
    let earlier: Vec<RulePlan> = base
        .iter()
        .flat_map(|base| entries(lint).map(move |entry| (base, entry.kind)))
        .map(|(base, kind)| tables.plan(base, kind, false))
        .collect();
    let Tables { pool, files, .. } = tables;
    let judged = |plans: Vec<BoundRule<'_>>| {
        judge_all(&plans, &World::default(), &pool, Settings { strict: false, join_rows: 0 })
    };
    let findings = judged(rules.iter().map(|rule| BoundRule::new(&rule.plan)).collect());
    let mut earlier = judged(earlier.iter().map(BoundRule::new).collect()).into_iter();
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|file| file.1);
    let coverage =
        [("files", head.digests.len() - head.goldens), ("tests", head.tests), ("goldens", head.goldens)];
    let coverage = coverage.map(|(name, facts)| Coverage::new(name, facts));
    Ok(Judgement {
        left_out: 0,
        verdicts: rules
            .into_iter()
            .zip(findings)
            .map(|(rule, found)| Verdict::new(Arc::new(rule), found, earlier.next()))
            .collect(),
        derivations: Vec::new(),
        coverage: coverage.into(),
        baseline,
        pool,
        files: files.into_iter().map(|file| file.0).collect(),
    })
}

fn rule(entry: &Entry, level: Level, plan: RulePlan) -> Rule {
    Rule {
        id: Some(entry.name.into()),
        modality: if level == Level::Error { Modality::Alethic } else { Modality::Deontic },
        remedy: Some(entry.remedy.into()),
        ..Rule::new(format!("lint.{}", entry.name), Span::default(), entry.name, entry.statement.into(), plan)
    }
}

/// The head and the base share these, so that equal keys are equal values.
struct Tables<'a> {
    store: &'a Store,
    pool: Pool,
    files: HashMap<String, usize>,
}

impl Tables<'_> {
    /// A row is a file, a test and the number of the site within it, which are its key; then its place and its code.
    /// The honest spelling comes last.
    fn plan(&mut self, project: &Project, kind: Kind, is_head: bool) -> RulePlan {
        let mut sites: Vec<_> = project.sites.iter().filter(|(_, site)| site.kind == kind).collect();
        sites.sort_by_key(|(path, site)| (path, site.line));
        let mut columns: [Vec<Value>; 5] = Default::default();
        for (path, site) in &sites {
            let (shown, next) =
                (self.store.shown(path).replace(std::path::MAIN_SEPARATOR, "/"), self.files.len());
            let [file, test, code, instead] =
                [&shown, &site.test, &site.code, &site.instead].map(|it| self.pool.text(it));
            let place = Place { file: *self.files.entry(shown).or_insert(next), line: site.line };
            let test = if site.test.is_empty() { Value::NULL } else { test };
            columns
                .iter_mut()
                .zip([file, test, place.to_value(), code, instead])
                .for_each(|(cells, cell)| cells.push(cell));
        }
        let mut plan = Plan::default();
        let rows = plan.constant(Table::new(columns.map(column).into(), sites.len()));
        let numbered = plan.window(rows, [0, 1], Window::Rank);
        let rows = plan.project(numbered, [0, 1, 5, 2, 3, 4]);
        let shape = RowShape::Numbered { names: vec!["file".into(), "test".into()], shown_from: 2 };
        let phrase = Phrase::default().code(4).if_present(" in ", 1);
        let layout = Layout {
            aside: Phrase::default().verbatim(5),
            place: Some(3),
            ..Layout::new(shape, phrase, ["place breaks this", "places break this"])
        };
        let subjects = plan.constant(Table::new(Vec::new(), project.tests));
        let unread = (!project.unread.is_empty()).then(|| {
            let files = listed(project.unread.iter().take(1).map(|(path, _)| self.store.shown(path)), "and");
            let more = (project.unread.len() > 1)
                .then(|| format!(" and {}", counted(project.unread.len() - 1, "other file", "other files")));
            let why = format!("{files}{} could not be parsed", more.unwrap_or_default());
            Precondition::Unchecked { when: Vec::new(), reason: Reason::SourceUnparsed, why }
        });
        let none =
            Precondition::Vacuous { when: vec![Test::NoRows(subjects)], why: "no test was found".into() };
        RulePlan {
            plan,
            preconditions: Vec::new(),
            offences: vec![Offence { rows, layout }],
            // A base only supplies keys.
            preconditions_of_a_pass: unread.into_iter().chain([none]).filter(|_| is_head).collect(),
            subjects,
            without_subjects: String::new(),
        }
    }
}
