//! What each kind of rule and each code means. `gnd explain`, verdicts and the manual all take their words from here.

use std::borrow::Cow;

use gnd_core::ErrorCode;
use gnd_core::words::{nearest, quoted};
use gnd_rules::rule_file::explained_kinds;

pub struct Glossary {
    title: &'static str,
    introduction: &'static str,
    pub entries: fn() -> Vec<Topic>,
}

pub const RULE_KINDS: Glossary = Glossary {
    title: "Kinds of rule",
    introduction: "The kinds from `unique` on belong to a [rule file](rule-file.md). For those before, each example is a [constraint](constraints.md) for the model in `examples/shop`, less the keys that every constraint has.",
    entries: || {
        let topic =
            |(name, meaning, example)| Topic { names: vec![name], meaning: Cow::Owned(meaning), example };
        let kinds = explained_kinds().map(topic);
        parsed(include_str!("constraints.txt")).into_iter().chain(kinds).collect()
    },
};
pub const REASON_CODES: Glossary = Glossary {
    title: "Reason codes",
    introduction: "The `reason_code` of a verdict says why its rule is unchecked.",
    entries: || parsed(include_str!("reason_codes.txt")),
};
pub const ERROR_CODES: Glossary = Glossary {
    title: "Error codes",
    introduction: "The `rule_id` of an issue or a warning says what is wrong with a file.",
    entries: || {
        ErrorCode::EXPLAINED
            .iter()
            .map(|&(names, meaning, example)| Topic { names: names.into(), meaning: meaning.into(), example })
            .collect()
    },
};
const ALL: [&Glossary; 3] = [&RULE_KINDS, &REASON_CODES, &ERROR_CODES];

pub struct Topic {
    pub names: Vec<&'static str>,
    meaning: Cow<'static, str>,
    pub example: &'static str,
}

/// Each line is `names | meaning | example`.
fn parsed(text: &'static str) -> Vec<Topic> {
    let term = |line: &'static str| {
        let (names, rest) = line.split_once(" | ")?;
        let (meaning, example) = rest.split_once(" | ")?;
        Some(Topic { names: names.split(' ').collect(), meaning: meaning.into(), example })
    };
    text.lines().filter_map(term).collect()
}

impl Glossary {
    /// A page of the manual.
    pub fn page(&self) -> String {
        let rows = (self.entries)().into_iter().map(|entry| {
            let names: Vec<String> = entry.names.iter().map(|name| format!("`{name}`")).collect();
            format!("| {} | {} | {} |\n", names.join(", "), entry.meaning, entry.example)
        });
        let Self { title, introduction, .. } = self;
        format!(
            "<!-- Made by `cargo xtask generate`. -->\n\n# {title}\n\n{introduction} `gnd explain NAME` prints one entry.\n\n\
             | Name | Means | Example |\n|---|---|---|\n{}",
            rows.collect::<String>()
        )
    }
}

/// Of a reason code or an error code.
pub(crate) fn meaning(code: &str) -> Option<Cow<'static, str>> {
    let mut entries = [REASON_CODES, ERROR_CODES].into_iter().flat_map(|glossary| (glossary.entries)());
    entries.find(|entry| entry.names.contains(&code)).map(|entry| entry.meaning)
}

/// The entry for `topic` or, without one, the list of topics. A code may be given without its prefix.
pub fn explain(topic: Option<&str>) -> Result<String, String> {
    let names = |glossary: &Glossary| (glossary.entries)().into_iter().flat_map(|entry| entry.names);
    let Some(topic) = topic else {
        let line = |name| format!("  {name}\n");
        let list = |it: &Glossary| format!("{}\n{}", it.title, String::from_iter(names(it).map(line)));
        return Ok(ALL.map(list).join("\n"));
    };
    let is_meant =
        |name: &&str| *name == topic || name.split_once(':').is_some_and(|(_, bare)| bare == topic);
    let explained = ALL.iter().flat_map(|glossary| (glossary.entries)()).filter_map(|entry| {
        let Topic { names, meaning, example } = entry;
        Some(format!("{}: {meaning}.\n\nExample: {example}\n", names.into_iter().find(is_meant)?))
    });
    let explained: Vec<String> = explained.collect();
    if !explained.is_empty() {
        return Ok(explained.join("\n"));
    }
    let help = nearest(topic, ALL.into_iter().flat_map(names))
        .map_or("`gnd explain` lists them".into(), |near| format!("did you mean `{near}`?"));
    Err(format!("{} is no kind of rule and no code; {help}", quoted(topic)))
}
