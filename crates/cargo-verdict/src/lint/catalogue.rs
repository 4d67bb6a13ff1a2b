//! The findings: their names, how grave each is, and what `cargo verdict explain` says of it.

use gnd_core::words::suggestion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    SilentSkip,
    EmptyTest,
    DroppedMatch,
    UnguardedLoop,
    UncheckedZip,
    UnguardedClaim,
    UnguardedAssert,
    ConstantClaim,
    FoldedGate,
    GateReadsPopulation,
    MixedDialect,
    PrintedVerdict,
    LabelLineBreak,
    PanickingDoctest,
    BlessedFailure,
    BadExemption,
    StaleExemption,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    Error,
    Warning,
    Off,
}

pub(super) struct Entry {
    pub(super) kind: Kind,
    pub(super) name: &'static str,
    pub(super) level: Level,
    /// What must hold, as a sentence without a full stop.
    pub(super) statement: &'static str,
    pub(super) remedy: &'static str,
    why: &'static str,
    /// What is found, and its honest spelling. The tests lint both.
    examples: [&'static str; 2],
}

pub(super) const ALL: [Entry; 17] = [
    Entry {
        kind: Kind::SilentSkip,
        name: "silent-skip",
        level: Level::Error,
        statement: "no test may skip its checks in silence",
        remedy: "Record the skip with `v.skipped`, mark the test `#[ignore = \"…\"]`, or fail where it cannot run.",
        why: "A test that returns early, or whose checks stand under an `if` without an `else`, is shown as passed. So\n\
              nobody can tell a machine that checked it from one that did not, or whether any machine ever does.",
        examples: [
            "#[test]\nfn fused() {\n    if !has_gpu() {\n        return;\n    }\n    assert!(is_fused());\n}",
            "#[verdict::test]\nfn fused(v: &Verdict) {\n    if !has_gpu() {\n        return v.skipped(Skip::backend(\"cpu\"), \"it is fused\");\n    }\n    v.p(\"it is fused\", is_fused());\n}",
        ],
    },
    Entry {
        kind: Kind::EmptyTest,
        name: "empty-test",
        level: Level::Error,
        statement: "no test may be empty",
        remedy: "Write the test, delete it, or mark it `#[ignore = \"…\"]`.",
        why: "Its name promises a check, and it is counted among those that passed.",
        examples: [
            "#[test]\nfn fused() {\n    // To do.\n}",
            "#[test]\n#[ignore = \"there is no kernel yet\"]\nfn fused() {}",
        ],
    },
    Entry {
        kind: Kind::DroppedMatch,
        name: "dropped-match",
        level: Level::Error,
        statement: "the answer of `matches!` must be used",
        remedy: "Put it inside `assert!`.",
        why: "It reads like an assertion, but only gives a boolean. The compiler does not warn when that is dropped.",
        examples: [
            "#[test]\nfn summed() {\n    matches!(sum(), 1..);\n}",
            "#[test]\nfn summed() {\n    assert!(matches!(sum(), 1..));\n}",
        ],
    },
    Entry {
        kind: Kind::UnguardedLoop,
        name: "unguarded-loop",
        level: Level::Warning,
        statement: "a loop that holds all of a test's checks must have an element",
        remedy: "Assert first that there is one, or use `v.p_all`.",
        why: "If the folder of cases has moved, or the code under test finds nothing, the loop never runs and the test passes.",
        examples: [
            "#[test]\nfn priced() {\n    for price in load() {\n        assert!(price > 0);\n    }\n}",
            "#[test]\nfn priced() {\n    let prices = load();\n    assert!(!prices.is_empty());\n    for price in prices {\n        assert!(price > 0);\n    }\n}",
        ],
    },
    Entry {
        kind: Kind::UncheckedZip,
        name: "unchecked-zip",
        level: Level::Off,
        statement: "what is compared through `zip` must have its length checked",
        remedy: "Compare the lengths first, or use `zip_eq` or `v.p_all2`.",
        why: "`zip` stops at the end of the shorter side. A result that is cut short, or empty, agrees with any reference.\n\
              But types often fix the lengths, and the lint sees none, so this is off until `--deny` or `--warn` names it.",
        examples: [
            "#[test]\nfn scaled() {\n    let (got, want) = (scale(), reference());\n    for (a, b) in got.iter().zip(&want) {\n        assert_eq!(a, b);\n    }\n}",
            "#[test]\nfn scaled() {\n    let (got, want) = (scale(), reference());\n    assert_eq!(got.len(), want.len());\n    for (a, b) in got.iter().zip(&want) {\n        assert_eq!(a, b);\n    }\n}",
        ],
    },
    Entry {
        kind: Kind::UnguardedClaim,
        name: "unguarded-claim",
        level: Level::Error,
        statement: "a claim about every element must have an element",
        remedy: "Use `p_all`, `p_none` or `p_empty`, which fail on an empty population.",
        why: "`all`, `!any` and `is_empty` hold when there is nothing to look at. The claim then prints the same line\n\
              as one that was checked on a thousand elements.",
        examples: [
            "#[verdict::test]\nfn priced(v: &Verdict) {\n    let ok = prices().iter().all(|price| *price > 0);\n    v.p(\"each is positive\", ok);\n}",
            "#[verdict::test]\nfn priced(v: &Verdict) {\n    v.p_all(\"each is positive\", prices(), |price| *price > 0);\n}",
        ],
    },
    Entry {
        kind: Kind::UnguardedAssert,
        name: "unguarded-assert",
        level: Level::Off,
        statement: "an assertion about every element must have an element",
        remedy: "Assert first that the population is not empty, or use `v.p_all`.",
        why: "`all`, `!any` and `is_empty` hold when there is nothing to look at. In an `assert!` the population is\n\
              usually known from the lines above, so this is off until `--deny` or `--warn` names it.",
        examples: [
            "#[test]\nfn priced() {\n    let prices = load();\n    assert!(prices.iter().all(|price| *price > 0));\n}",
            "#[test]\nfn priced() {\n    let prices = load();\n    assert!(!prices.is_empty());\n    assert!(prices.iter().all(|price| *price > 0));\n}",
        ],
    },
    Entry {
        kind: Kind::ConstantClaim,
        name: "constant-claim",
        level: Level::Error,
        statement: "no claim or assertion may be a constant `true`",
        remedy: "Claim the fact itself or, if it cannot be evaluated here, say so with `v.skipped`.",
        why: "It cannot fail, and it is recorded as evaluated. A sweep then takes it for proof that some machine\n\
              checked the claim.",
        examples: [
            "#[verdict::test]\nfn fused(v: &Verdict) {\n    v.p(\"it is fused\", true);\n}",
            "#[verdict::test]\nfn fused(v: &Verdict) {\n    v.skipped(Skip::backend(\"cpu\"), \"it is fused\");\n}",
        ],
    },
    Entry {
        kind: Kind::FoldedGate,
        name: "folded-gate",
        level: Level::Error,
        statement: "no gate may be folded into the value of a claim",
        remedy: "Use `v.gated` or `v.skipped`, which record a skip where the gate is closed.",
        why: "`!open || ok` is true wherever the gate is closed, and is recorded there as evaluated.",
        examples: [
            "#[verdict::test]\nfn fused(v: &Verdict) {\n    v.p(\"it is fused\", !has_gpu() || is_fused());\n}",
            "#[verdict::test]\nfn fused(v: &Verdict) {\n    if has_gpu() {\n        v.p(\"it is fused\", is_fused());\n    } else {\n        v.skipped(Skip::backend(\"cpu\"), \"it is fused\");\n    }\n}",
        ],
    },
    Entry {
        kind: Kind::GateReadsPopulation,
        name: "gate-reads-population",
        level: Level::Error,
        statement: "no gate may read the population that it guards",
        remedy: "Gate on the capability that fills the population, so that an empty one still fails.",
        why: "A gate that closes whenever the population is empty turns the very fault that the claim exists to catch\n\
              into a skip.",
        examples: [
            "#[verdict::test]\nfn seeded(v: &Verdict) {\n    let seeds = propose();\n    v.gated_all(!seeds.is_empty(), Skip::backend(\"cpu\"), \"each is sound\", &seeds, is_sound);\n}",
            "#[verdict::test]\nfn seeded(v: &Verdict) {\n    let seeds = propose();\n    v.gated_all(has_gpu(), Skip::backend(\"cpu\"), \"each is sound\", &seeds, is_sound);\n}",
        ],
    },
    Entry {
        kind: Kind::MixedDialect,
        name: "mixed-dialect",
        level: Level::Error,
        statement: "no label may reach both `pass_fail` and `skipped`",
        remedy: "Use `v.gated`, or `v.p` in place of `pass_fail`.",
        why: "`pass_fail` prints `PASS` and a skip prints `true`. So the golden that one machine writes fails on the\n\
              machine that skips, which is seldom the one that updates it.",
        examples: [
            "#[verdict::test]\nfn deep(v: &Verdict) {\n    if has_stack() {\n        v.pass_fail(\"it recurses\", recurses());\n    } else {\n        v.skipped(Skip::environment(\"a small stack\"), \"it recurses\");\n    }\n}",
            "#[verdict::test]\nfn deep(v: &Verdict) {\n    v.gated(has_stack(), Skip::environment(\"a small stack\"), \"it recurses\", recurses());\n}",
        ],
    },
    Entry {
        kind: Kind::PrintedVerdict,
        name: "printed-verdict",
        level: Level::Error,
        statement: "no verdict may only be printed",
        remedy: "Use `v.p` or `pf!`, which print the same line and fail the test.",
        why: "The test passes when it prints `false`, and updating its golden then blesses the failure.",
        examples: [
            "#[verdict::test]\nfn summed(v: &Verdict) {\n    println!(\"the sums agree: {}\", sum() == reference());\n}",
            "#[verdict::test]\nfn summed(v: &Verdict) {\n    v.p(\"the sums agree\", sum() == reference());\n}",
        ],
    },
    Entry {
        kind: Kind::LabelLineBreak,
        name: "label-line-break",
        level: Level::Error,
        statement: "no label may hold a line break",
        remedy: "Keep the label to one line. A `\\` at the end of a source line continues a string without a break.",
        why: "A claim is one line of a transcript, where the break becomes a space. A search for the label, as it is\n\
              printed, then does not find its source.",
        examples: [
            "#[verdict::test]\nfn summed(v: &Verdict) {\n    v.p(\"the sums\\nagree\", sum() == reference());\n}",
            "#[verdict::test]\nfn summed(v: &Verdict) {\n    v.p(\"the sums agree\", sum() == reference());\n}",
        ],
    },
    Entry {
        kind: Kind::PanickingDoctest,
        name: "panicking-doctest",
        level: Level::Error,
        statement: "no doc test with claims may be `should_panic`",
        remedy: "Run the claim that is meant to fail under `verdict::control`.",
        why: "Such a doc test passes whenever its process fails, so any false claim in it makes it pass.",
        examples: [
            "/// ```should_panic\n/// verdict::scope(|v| v.p(\"one is two\", 1 == 2));\n/// ```\npub fn one() {}\n\n#[test]\nfn summed() {\n    assert!(sum() > 0);\n}",
            "/// ```\n/// verdict::control(|v| v.p(\"one is two\", 1 == 2));\n/// ```\npub fn one() {}\n\n#[test]\nfn summed() {\n    assert!(sum() > 0);\n}",
        ],
    },
    Entry {
        kind: Kind::BlessedFailure,
        name: "blessed-failure",
        level: Level::Error,
        statement: "no golden may hold a failure",
        remedy: "Mend the test and update the golden or, if it pins a failure on purpose, mark it as a negative control.",
        why: "A golden that holds a failed claim passes for as long as the claim fails. One that does so on purpose is\n\
              a negative control: put `negative_control` in its path or its test's name, or write\n\
              `// verdict: negative-control(PATH) REASON` in a Rust file.",
        examples: [
            "#[test]\nfn summed() {\n    assert_snapshot!(printed(), @\"FAILED: 1 check did not hold.\");\n}",
            "#[test]\nfn summed_negative_control() {\n    assert_snapshot!(printed(), @\"FAILED: 1 check did not hold.\");\n}",
        ],
    },
    Entry {
        kind: Kind::BadExemption,
        name: "bad-exemption",
        level: Level::Error,
        statement: "an exemption must name a finding and give a reason",
        remedy: "Write `// verdict: allow(FINDING) REASON`.",
        why: "Without its reason, nobody can tell whether an exemption still holds. It exempts nothing until it has one.",
        examples: [
            "// verdict: allow(unchecked-zip)\n#[test]\nfn prefix() {\n    got().zip(want()).for_each(|(a, b)| assert_eq!(a, b));\n    assert!(got().count() > 1);\n}",
            "// verdict: allow(unchecked-zip) only the common prefix is promised\n#[test]\nfn prefix() {\n    got().zip(want()).for_each(|(a, b)| assert_eq!(a, b));\n    assert!(got().count() > 1);\n}",
        ],
    },
    Entry {
        kind: Kind::StaleExemption,
        name: "stale-exemption",
        level: Level::Error,
        statement: "an exemption must exempt something",
        remedy: "Delete it, or move it above the statement or the function that it is about.",
        why: "An exemption that has outlived its finding would hide the next one in the same place.",
        examples: [
            "// verdict: allow(silent-skip) it needs a GPU\n#[test]\nfn fused() {\n    assert!(is_fused());\n}",
            "#[test]\nfn fused() {\n    assert!(is_fused());\n}",
        ],
    },
];

impl Kind {
    pub(super) fn entry(self) -> &'static Entry {
        &ALL[self as usize]
    }

    pub(super) fn named(name: &str) -> Result<Self, String> {
        let spelt = name.trim().trim_start_matches("constraint:").replace('_', "-");
        let found = ALL.iter().find(|entry| entry.name == spelt).map(|entry| entry.kind);
        found.ok_or_else(|| {
            format!("`{name}` is no finding; {}", suggestion(name, ALL.iter().map(|it| it.name)))
        })
    }
}

pub(crate) fn explain(finding: Option<&str>) -> Result<String, String> {
    let level = |entry: &Entry| ["error", "warning", "off"][entry.level as usize];
    let Some(finding) = finding else {
        return Ok(ALL
            .iter()
            .map(|it| format!("{:22} {:8} {}\n", it.name, level(it), it.statement))
            .collect());
    };
    let entry @ Entry { name, statement, why, remedy, .. } = Kind::named(finding)?.entry();
    let [found, honest] = entry.examples.map(|code| code.replace('\n', "\n    "));
    Ok(format!(
        "{name} ({} by default): {statement}\n\n{why}\n\n{remedy}\n\nFound:\n\n    {found}\n\nInstead:\n\n    {honest}\n",
        level(entry)
    ))
}
