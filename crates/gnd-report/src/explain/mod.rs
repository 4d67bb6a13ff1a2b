//! What each kind of rule and each code means. `gnd explain`, verdicts and the manual all take their words from here.
//!
//! In the text files a line is `names | meaning | example`.

use gnd_core::words::{nearest, quoted};

pub struct Glossary {
    title: &'static str,
    introduction: &'static str,
    text: &'static str,
}

pub const RULE_KINDS: Glossary = Glossary {
    title: "Kinds of rule",
    introduction: "The kinds from `unique` on belong to a [rule file](rule-file.md). For those before, each example is a [constraint](constraints.md) for the model in `examples/shop`, less the keys that every constraint has.",
    text: include_str!("rule_kinds.txt"),
};
pub const REASON_CODES: Glossary = Glossary {
    title: "Reason codes",
    introduction: "The `reason_code` of a verdict says why its rule is unchecked.",
    text: include_str!("reason_codes.txt"),
};
pub const ERROR_CODES: Glossary = Glossary {
    title: "Error codes",
    introduction: "The `rule_id` of an issue or a warning says what is wrong with a file.",
    text: include_str!("error_codes.txt"),
};
const ALL: [&Glossary; 3] = [&RULE_KINDS, &REASON_CODES, &ERROR_CODES];

pub struct Entry {
    names: &'static str,
    meaning: &'static str,
    pub example: &'static str,
}

impl Entry {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }
}

impl Glossary {
    pub fn entries(&self) -> impl Iterator<Item = Entry> + use<> {
        self.text.lines().filter_map(|line| {
            let (names, rest) = line.split_once(" | ")?;
            rest.split_once(" | ").map(|(meaning, example)| Entry { names, meaning, example })
        })
    }

    /// A page of the manual.
    pub fn page(&self) -> String {
        let rows = self.entries().map(|entry| {
            let names: Vec<String> = entry.names().map(|name| format!("`{name}`")).collect();
            format!("| {} | {} | {} |\n", names.join(", "), entry.meaning, entry.example)
        });
        let Self { title, introduction, .. } = self;
        let head = format!(
            "<!-- Made by `cargo xtask generate` from crates/gnd-report/src/explain. -->\n\n# {title}\n\n{introduction}"
        );
        format!(
            "{head} `gnd explain NAME` prints one entry.\n\n| Name | Means | Example |\n|---|---|---|\n{}",
            rows.collect::<String>()
        )
    }
}

/// Of a reason code or an error code.
pub(crate) fn meaning(code: &str) -> Option<&'static str> {
    let mut entries = REASON_CODES.entries().chain(ERROR_CODES.entries());
    entries.find(|entry| entry.names().any(|name| name == code)).map(|entry| entry.meaning)
}

/// The entry for `topic` or, without one, the list of topics. A code may be given without its prefix.
pub fn explain(topic: Option<&str>) -> Result<String, String> {
    let names = |glossary: &Glossary| glossary.entries().flat_map(|entry| entry.names());
    let Some(topic) = topic else {
        let list = |glossary: &Glossary| {
            format!(
                "{}\n{}",
                glossary.title,
                names(glossary).map(|name| format!("  {name}\n")).collect::<String>()
            )
        };
        return Ok(ALL.map(list).join("\n"));
    };
    let is_meant =
        |name: &&str| *name == topic || name.split_once(':').is_some_and(|(_, bare)| bare == topic);
    let explained = ALL.iter().flat_map(|glossary| glossary.entries()).filter_map(|entry| {
        Some(format!("{}: {}.\n\nExample: {}\n", entry.names().find(is_meant)?, entry.meaning, entry.example))
    });
    let explained: Vec<String> = explained.collect();
    if !explained.is_empty() {
        return Ok(explained.join("\n"));
    }
    let help = nearest(topic, ALL.into_iter().flat_map(names))
        .map_or("`gnd explain` lists them".into(), |near| format!("did you mean `{near}`?"));
    Err(format!("{} is no kind of rule and no code; {help}", quoted(topic)))
}
