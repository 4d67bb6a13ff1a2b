use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use gnd_core::{Issues, Pool};
use gnd_engine::{Blame, Comparison, Finding, Status, compare};
use gnd_rules::model::{Redaction, Reference};
use gnd_rules::{LayerDrawing, Modality, Rule};
use schemars::JsonSchema;
use serde::Serialize;

/// Everything that one run found.
#[derive(Debug, Default)]
pub struct Report {
    pub request: Request,
    pub model: ModelTraits,
    pub issues: Issues,
    pub body: Body,
    /// The path from the root of the repository, for each file that is named and exists.
    pub rooted_paths: HashMap<String, String>,
    /// The files that the run read or would have read, beside those of the judgement. No format shows them.
    pub inputs: Vec<std::path::PathBuf>,
}

/// What the formats need to know of the model.
#[derive(Debug, Default)]
pub struct ModelTraits {
    /// `None` if the model, or one of its references, did not load.
    pub digest: Option<String>,
    pub is_temporal: bool,
    pub has_derivations: bool,
    pub redactions: Vec<Redaction>,
    pub references: Vec<Reference>,
    /// The offset of each line end in the file.
    pub line_ends: Vec<usize>,
}

/// The command whose report it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Gnd,
    /// `cargo verdict lint`, whose population is a path, and whose rules are built in.
    Lint,
}

impl Tool {
    pub(crate) fn name(self) -> &'static str {
        ["gnd", "cargo-verdict"][self as usize]
    }
}

/// What becomes of the keys of a snapshot that are resolved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Resolved {
    /// Those of a rule that must hold fail the check.
    #[default]
    Fail,
    /// Those of an advisory rule do too.
    Deny,
    Allow,
    Prune,
}

impl Resolved {
    pub fn flag(self) -> Option<&'static str> {
        [None, Some("--deny-resolved"), Some("--allow-resolved"), Some("--prune")][self as usize]
    }
}

/// What was asked for. Paths are as the user gave them.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub tool: Tool,
    pub model: String,
    /// `None` when the model is only validated.
    pub population: Option<String>,
    /// False if that is the folder of a rule file by default.
    pub names_population: bool,
    /// Whether verdicts carry their rule's identity, as in report version 15.
    pub rule_ids: bool,
    pub allow_vacuous: bool,
    pub resolved: Resolved,
    pub strict: bool,
    pub unredacted: bool,
    pub is_rule_file: bool,
    /// The flags that decide the verdicts, as they would be typed.
    pub flags: Vec<String>,
    /// False if no command could run it again, as when its facts are a program's frames.
    pub has_a_command: bool,
}

#[derive(Debug, Default)]
pub enum Body {
    /// The issues say why nothing was judged.
    #[default]
    Refused,
    /// What the file declares, in words.
    Valid(String),
    Judged(Box<Judgement>),
    /// A fault of the program itself.
    Fault(String),
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub verdicts: Vec<Verdict>,
    pub derivations: Vec<Verdict>,
    pub coverage: Vec<Coverage>,
    pub baseline: Option<Baseline>,
    /// Spells out the values of the verdicts' rows.
    pub pool: Pool,
    /// The files that the places of rows point into.
    pub files: Vec<String>,
    /// How many rules `--select` and `--exclude` left out.
    pub left_out: usize,
}

#[derive(Debug)]
pub struct Verdict {
    pub rule: Arc<Rule>,
    pub finding: Finding,
    pub in_base: Option<InBase>,
    /// A cell that redaction has hidden is opaque. These are its roles, where the rule does not declare them.
    pub hidden_roles: Vec<String>,
    /// What the text says under it, if it is broken.
    pub notes: Vec<String>,
    pub layers: Option<LayerDrawing>,
    /// For a rule against loops or chains, the added edges that made its rows new.
    pub blame: Blame,
    /// Why its facts are not whole, if they are not. Then it is broken or unchecked, and more may break it.
    pub gap: Option<String>,
    /// False if a key that the head lacks may only have gone unseen, as when the rule is vacuous.
    pub resolves_keys: bool,
    /// For a rule with a tolerance that some subjects offend.
    pub threshold: Option<Threshold>,
    /// How many keys of a snapshot lie outside today's window, and so are neither standing nor resolved.
    pub keys_outside: usize,
    /// Whether its edges are imports.
    pub is_about_code: bool,
}

#[derive(Clone, Debug)]
pub struct Threshold {
    /// How the failures stand to it, in words.
    pub said: String,
    pub leniency: Leniency,
}

/// What a threshold makes of a rule that some subjects offend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leniency {
    None,
    Warning,
    Pass,
}

#[derive(Debug)]
pub struct InBase {
    pub finding: Finding,
    pub comparison: Comparison,
}

#[derive(Debug)]
pub struct Coverage {
    pub name: String,
    pub is_complete: bool,
    pub facts: usize,
    /// The id of the reference population that owns the fact type.
    pub reference: Option<String>,
    /// What else the text says of them.
    pub details: Vec<String>,
}

#[derive(Debug)]
pub struct Baseline {
    pub population: String,
    pub sha256: String,
    pub is_snapshot: bool,
}

impl Coverage {
    pub fn new(name: &str, facts: usize) -> Self {
        Self { name: name.into(), is_complete: true, facts, reference: None, details: Vec::new() }
    }
}

impl Baseline {
    /// One that was read again from a file, a folder or a commit.
    pub fn of_facts(given: &std::path::Path, sha256: String) -> Self {
        Self { population: given.display().to_string(), sha256, is_snapshot: false }
    }
}

/// The five verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "verdict_word")]
pub(crate) enum Grade {
    Pass,
    Fail,
    Warning,
    Unchecked,
    Vacuous,
}

impl Grade {
    pub(crate) fn word(self) -> &'static str {
        ["pass", "fail", "warning", "unchecked", "vacuous"][self as usize]
    }
}

/// How many rules have each verdict.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "counts", deny_unknown_fields)]
pub(crate) struct Counts {
    pub(crate) pass: usize,
    pub(crate) fail: usize,
    pub(crate) warning: usize,
    pub(crate) unchecked: usize,
    pub(crate) vacuous: usize,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct KeyCounts {
    /// Keys of the head that the base lacks.
    pub(crate) new: usize,
    /// Keys of both.
    pub(crate) standing: usize,
    /// Keys of the base that the head lacks.
    pub(crate) resolved: usize,
    /// Keys of the head whose rule has no id.
    pub(crate) positional_keyed: usize,
    /// Rules that are unchecked in the head or the base.
    pub(crate) undecided: usize,
}

impl Counts {
    pub(crate) fn each(&self) -> [(Grade, usize); 5] {
        use Grade::*;
        let &Self { pass, fail, warning, unchecked, vacuous } = self;
        [(Pass, pass), (Fail, fail), (Warning, warning), (Unchecked, unchecked), (Vacuous, vacuous)]
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.each().map(|(grade, count)| format!("{}={count}", grade.word())).join(" "))
    }
}

impl fmt::Display for KeyCounts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { new, standing, resolved, positional_keyed, undecided } = self;
        write!(
            out,
            "new={new} standing={standing} resolved={resolved} positional_keyed={positional_keyed} undecided={undecided}"
        )
    }
}

impl Request {
    pub(crate) fn command(&self) -> &'static str {
        if self.population.is_some() { "check" } else { "validate" }
    }
}

impl Report {
    /// Nothing has been found yet.
    pub fn new(request: Request) -> Self {
        Self { request, ..Self::default() }
    }

    pub(crate) fn tool(&self) -> &'static str {
        self.request.tool.name()
    }

    pub(crate) fn redaction_mode(&self) -> &'static str {
        if self.request.unredacted { "unredacted" } else { "applied" }
    }

    /// The mode and the roles, if the model redacts any.
    pub(crate) fn redaction_line(&self) -> Option<String> {
        let redactions = self.model.redactions.iter();
        let roles: BTreeSet<String> = redactions
            .flat_map(|it| it.roles.iter().map(|role| format!("{}.{role}", it.fact_type)))
            .collect();
        (!roles.is_empty())
            .then(|| format!("{}: {}", self.redaction_mode(), Vec::from_iter(roles).join(", ")))
    }

    /// The file and the line where a rule is written.
    pub(crate) fn place_of<'a>(&'a self, rule: &'a Rule) -> (&'a str, u32) {
        let line = || self.model.line_ends.partition_point(|&end| end < rule.span.start) as u32 + 1;
        rule.place
            .as_ref()
            .map_or_else(|| (self.request.model.as_str(), line()), |(file, line)| (file, *line))
    }

    pub(crate) fn rooted<'a>(&'a self, file: &'a str) -> &'a str {
        self.rooted_paths.get(file).map_or(file, String::as_str)
    }

    pub fn judgement(&self) -> Option<&Judgement> {
        if let Body::Judged(judgement) = &self.body { Some(judgement) } else { None }
    }
}

impl Verdict {
    pub fn new(rule: Arc<Rule>, finding: Finding, in_base: Option<Finding>) -> Self {
        let in_base =
            in_base.map(|in_base| InBase { comparison: compare(&finding, &in_base), finding: in_base });
        let resolves_keys = finding.is_judged();
        Self {
            rule,
            finding,
            in_base,
            hidden_roles: Vec::new(),
            notes: Vec::new(),
            layers: None,
            blame: Blame::default(),
            gap: None,
            resolves_keys,
            threshold: None,
            keys_outside: 0,
            is_about_code: false,
        }
    }

    pub(crate) fn must_hold(&self) -> bool {
        self.rule.modality == Modality::Alethic && self.leniency() != Leniency::Warning
    }

    fn leniency(&self) -> Leniency {
        self.threshold.as_ref().map_or(Leniency::None, |threshold| threshold.leniency)
    }

    pub fn is_broken(&self) -> bool {
        self.finding.status == Status::Broken && !self.is_tolerated()
    }

    /// Whether it passes although some of its subjects offend.
    pub(crate) fn is_tolerated(&self) -> bool {
        self.leniency() == Leniency::Pass
    }

    pub(crate) fn grade(&self) -> Grade {
        match self.finding.status {
            Status::Held | Status::HeldWithoutSubjects { .. } => Grade::Pass,
            Status::Broken if self.is_tolerated() => Grade::Pass,
            Status::Broken if self.must_hold() => Grade::Fail,
            Status::Broken => Grade::Warning,
            Status::Vacuous { .. } => Grade::Vacuous,
            Status::Unchecked { .. } => Grade::Unchecked,
        }
    }

    pub fn comparison(&self) -> Option<&Comparison> {
        self.in_base.as_ref().map(|in_base| &in_base.comparison)
    }

    /// What the base gave, if it left the rule unchecked.
    pub(crate) fn unchecked_in_base(&self) -> Option<&Finding> {
        let finding = &self.in_base.as_ref()?.finding;
        matches!(finding.status, Status::Unchecked { .. }).then_some(finding)
    }

    pub(crate) fn is_undecided(&self) -> bool {
        self.grade() == Grade::Unchecked || self.unchecked_in_base().is_some() || self.gap.is_some()
    }

    /// Facts that could not be read whole give no exit 0, even if only advisory rules read them.
    pub(crate) fn is_indeterminate(&self) -> bool {
        self.must_hold() && self.is_undecided() || self.gap.is_some()
    }
}

impl Judgement {
    pub(crate) fn all(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().chain(&self.derivations)
    }

    pub(crate) fn broken(&self) -> impl Iterator<Item = &Verdict> {
        self.all().filter(|verdict| verdict.is_broken())
    }

    pub(crate) fn counts(&self) -> Counts {
        let count = |grade| self.all().filter(|verdict| verdict.grade() == grade).count();
        let grades = [Grade::Pass, Grade::Fail, Grade::Warning, Grade::Unchecked, Grade::Vacuous];
        let [pass, fail, warning, unchecked, vacuous] = grades.map(count);
        Counts { pass, fail, warning, unchecked, vacuous }
    }

    /// The keys of a snapshot that are shown to be resolved, and would let their faults return as standing.
    pub(crate) fn stale_keys(&self, counts: impl Fn(&Verdict) -> bool) -> usize {
        let is_snapshot = self.baseline.as_ref().is_some_and(|baseline| baseline.is_snapshot);
        let judged = self.verdicts.iter().filter(|it| is_snapshot && it.resolves_keys && counts(it));
        judged.filter_map(Verdict::comparison).map(|comparison| comparison.resolved).sum()
    }

    /// The resolved keys that did not merely vanish with their facts.
    pub(crate) fn mended(&self) -> usize {
        let judged = self.verdicts.iter().filter(|verdict| verdict.resolves_keys);
        judged.filter_map(Verdict::comparison).map(|comparison| comparison.resolved).sum()
    }

    pub(crate) fn key_counts(&self) -> KeyCounts {
        let mut counts = KeyCounts::default();
        for verdict in &self.verdicts {
            let Some(&Comparison { new, standing, resolved, .. }) = verdict.comparison() else { continue };
            counts.new += new;
            counts.standing += standing;
            counts.resolved += resolved;
            counts.positional_keyed += if verdict.rule.id.is_none() { new + standing } else { 0 };
            counts.undecided += usize::from(verdict.is_undecided());
        }
        counts
    }
}
