//! `gnd coverage`: each element of a model, and what saved reports say of it.

use std::io::{self, Write};

use gnd_core::words::loggable;
use serde_json::{Value as Json, json};

#[derive(Clone, Copy, PartialEq)]
pub enum CensusClass {
    Operation,
    FactType,
    Constraint,
    Derivation,
}

pub struct Element {
    pub address: String,
    pub class: CensusClass,
    pub is_positional: bool,
    /// Each report that names the element, and its own words for it.
    pub evidence: Vec<(String, Json)>,
}

pub struct Census {
    pub model: String,
    pub version: u64,
    pub digest: String,
    pub reports: Vec<String>,
    /// The reports of runs that judged nothing.
    pub refused: Vec<String>,
    pub elements: Vec<Element>,
}

const REFUSED: &str = "the check was refused before it judged anything";

impl CensusClass {
    fn word(self) -> &'static str {
        ["operation", "fact_type", "constraint", "derivation"][self as usize]
    }
}

impl Element {
    /// A report may name an element that it did not exercise.
    fn is_exercised(&self) -> bool {
        let is_exercise = |quote: &Json| {
            matches!(quote["verdict"].as_str(), Some("pass" | "fail" | "warning"))
                || quote["facts"].as_u64() > Some(0)
        };
        self.evidence.iter().any(|(_, quote)| is_exercise(quote))
    }
}

impl Census {
    fn of(&self, class: CensusClass) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(move |element| element.class == class)
    }

    /// The format also has room for claims by experiments, of which there are never any.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let derivations = self.of(CensusClass::Derivation).next().map(|_| CensusClass::Derivation);
        let counts = [CensusClass::Operation, CensusClass::FactType, CensusClass::Constraint].into_iter().chain(derivations).map(|class| {
            let (all, named) = (self.of(class).count(), self.of(class).filter(|element| !element.evidence.is_empty()).count());
            (class.word(), json!({ "in_model": all, "claimed": 0, "corroborated": 0, "unclaimed": all, "unclaimed_with_evidence": named }))
        });
        let elements = self.elements.iter().map(|element| {
            let evidence = element
                .evidence
                .iter()
                .map(|(path, quote)| json!({ "source": "check", "path": path, "quote": quote }));
            json!({
                "address": element.address,
                "class": element.class.word(),
                "addressing": if element.is_positional { "positional" } else { "declared-id" },
                "status": "unclaimed",
                "claims": [],
                "evidence": Json::from_iter(evidence),
            })
        });
        let refused =
            Json::from_iter(self.refused.iter().map(|path| json!({ "path": path, "reason": REFUSED })));
        let census = json!({
            "schema_version": if derivations.is_some() { 4 } else { 3 },
            "tool": "gnd",
            "command": "coverage",
            "gnd_version": env!("CARGO_PKG_VERSION"),
            "model": { "path": self.model, "version": self.version, "digest": self.digest },
            "sources": {
                "check": self.reports, "refused": refused,
                "experiments": [], "verify": [], "conformance": [], "transition": [], "unbound": [],
            },
            "census": Json::from_iter(counts),
            "elements": Json::from_iter(elements),
            "unmatched_covers": [],
            "unstable_addresses": [],
            "covers_exemptions": [],
        });
        writeln!(out, "{census:#}")
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = |text: String| writeln!(out, "{}", loggable(&text));
        let headings = [
            (CensusClass::FactType, "FACT TYPES"),
            (CensusClass::Constraint, "CONSTRAINTS"),
            (CensusClass::Derivation, "DERIVATIONS"),
            (CensusClass::Operation, "OPERATIONS"),
        ];
        for (class, heading) in headings.into_iter().filter(|&(class, _)| self.of(class).next().is_some()) {
            let exercised = self.of(class).filter(|it| it.is_exercised()).count();
            line(format!("{heading}: {} of {} exercised", exercised, self.of(class).count()))?;
            for element in self.of(class) {
                let mark = if element.is_exercised() { "exercised" } else { "not exercised" };
                let caveat = if element.is_positional { " (unstable: it has no id)" } else { "" };
                line(format!("  [{mark}] {}{}", element.address, caveat))?;
                for (path, quote) in &element.evidence {
                    let said = quote["verdict"]
                        .as_str()
                        .map_or_else(|| format!("facts={}", quote["facts"]), str::to_owned);
                    line(format!("    {path}: {}", said))?;
                }
            }
        }
        self.refused.iter().try_for_each(|path| line(format!("note: {path} is no evidence: {REFUSED}")))
    }
}
