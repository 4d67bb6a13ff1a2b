//! Each remedy that the lint prints is applied, and the test then compiles, passes and lints clean.

use verdict::Verdict;

use crate::pages::checkout;
use crate::project::Project;

/// What the cases call. There is no GPU, and using one panics.
const HELPERS: &str = r#"#![allow(dead_code, unused)]
use verdict::claims::*;
fn has_gpu() -> bool { false }
fn has_stack() -> bool { true }
fn is_fused() -> bool { assert!(has_gpu()); true }
fn recurses() -> bool { true }
fn numbers() -> Vec<i32> { "1 2".split(' ').flat_map(str::parse).collect() }
use {numbers as load, numbers as prices, numbers as propose, numbers as scale};
fn names() -> Vec<String> { numbers().iter().map(i32::to_string).collect() }
fn is_sound(n: &&i32) -> bool { **n > 0 }
fn is_positive(n: &i32) -> bool { *n > 0 }
fn sum() -> i32 { 3 }
fn drained() -> String { String::new() }
fn printed() -> &'static str { "FAILED: 1 check did not hold." }
fn got() -> impl Iterator<Item = i32> { numbers().into_iter() }
use got as want;
macro_rules! assert_snapshot { ($got:expr, @$want:expr) => { assert_eq!($got, $want) } }
"#;

const CLAIMS: &str = "#[verdict::test] fn t(v: &Verdict) { let xs = load(); BODY }";
const PLAIN: &str = "#[test] fn t() { let xs = load(); BODY }";
const FALLIBLE: &str = "#[verdict::test] fn t(v: &Verdict) -> Result<(), String> { BODY Ok(()) }";
const SKIP: &str = "Skip::backend(\"cpu\")";

/// The code round a finding, with `{}` for the part that the remedy replaces; that part; which of the remedy's spellings is
/// taken; and what fills each of its `…`.
type Case = (&'static str, &'static str, &'static str, usize, &'static [&'static str]);

const CASES: [Case; 33] = [
    (CLAIMS, "if !has_gpu() { {}; } v.p(\"a\", is_fused());", "return", 0, &["no GPU", "a"]),
    (CLAIMS, "if has_gpu() { {}; } assert_eq!(sum(), 3);", "return", 0, &["a GPU", "a"]),
    (FALLIBLE, "if !has_gpu() { {}; } assert!(is_fused());", "return Ok(())", 0, &["no GPU", "a"]),
    ("BODY", "#[test] {} fn t() { if !has_gpu() { RETURN } assert!(is_fused()); }", "", 0, &["no GPU"]),
    (PLAIN, "if has_stack() { assert!(recurses()); } {}", "", 0, &["no stack"]),
    (CLAIMS, "if has_gpu() { assert!(is_fused()); } {}", "", 1, &["no GPU", "a"]),
    (CLAIMS, "if has_stack() { assert!(recurses()); } {}", "", 1, &["no stack", "a"]),
    (
        CLAIMS,
        "match xs.get(9) { Some(x) => v.p(\"a\", *x > 0), {} }",
        "None => {}",
        1,
        &["a short list", "a"],
    ),
    ("BODY", "#[test] {} fn t() {}", "", 0, &["to do"]),
    (PLAIN, "{};", "matches!(sum(), 3)", 0, &["sum(), 3"]),
    (PLAIN, "{} for x in &xs { INSIDE assert!(*x > 0); } AFTER", "", 0, &[]),
    (PLAIN, "let items = got(); {} for x in items { INSIDE assert!(x > 0); } AFTER", "", 0, &[]),
    (PLAIN, "{} load().into_iter().for_each(|x| { INSIDE assert!(x > 0); }); AFTER", "", 0, &[]),
    (
        PLAIN,
        "let mut ys = load(); {}; for (a, b) in ys.drain(..).zip(xs.into_iter().rev()) { assert_ne!(a, b); } assert_eq!(sum(), 3);",
        "",
        0,
        &[],
    ),
    (CLAIMS, "{}; v.p(\"a\", sum() == 3 && xs.into_iter().all(|x| x > 0));", "", 0, &[]),
    (CLAIMS, "{}; v.claim(\"a\", xs.iter().all(is_positive));", "", 0, &[]),
    (CLAIMS, "{};", "v.p_eq(\"a\", xs.iter().all(is_positive), true)", 0, &[]),
    (
        PLAIN,
        "let ys = load(); {}; xs.iter().zip(&ys).for_each(|(a, b)| assert_eq!(a, b)); assert_eq!(sum(), 3);",
        "",
        0,
        &[],
    ),
    (PLAIN, "{}; got().zip(want()).for_each(|(a, b)| assert_eq!(a, b)); assert_eq!(sum(), 3);", "", 0, &[]),
    (PLAIN, "{}; assert!(xs.iter().filter(|x| **x > 1).all(is_positive));", "", 0, &[]),
    (CLAIMS, "{};", "v.p(\"a\", xs.iter().all(|x| *x > 0))", 0, &[]),
    (CLAIMS, "{};", "v.p(\"a\", xs.iter().all(is_positive))", 0, &[]),
    (CLAIMS, "{};", "v.p(\"a\", !names().into_iter().any(|it| it.into_bytes() == []))", 0, &[]),
    (CLAIMS, "{};", "v.p(\"a\", xs.iter().find(|x| **x < 0).is_none())", 0, &[]),
    (
        CLAIMS,
        "{};",
        "v.gated(has_stack(), Skip::backend(\"cpu\"), \"a\", !xs.iter().any(|x| *x < 0))",
        0,
        &[SKIP],
    ),
    (
        CLAIMS,
        "let bad: Vec<_> = xs.iter().filter(|x| **x < 0).collect(); {};",
        "v.p(\"a\", bad.is_empty())",
        0,
        &["&xs", "bad"],
    ),
    (CLAIMS, "{};", "v.p(\"a\", drained().is_empty())", 1, &["drained().is_empty()"]),
    (
        CLAIMS,
        "{};",
        "v.gated(has_stack(), Skip::backend(\"cpu\"), \"a\", drained().is_empty())",
        0,
        &["Skip::backend(\"cpu\"), \"a\", drained().is_empty()"],
    ),
    (CLAIMS, "{};", "v.p(\"a\", true)", 0, &[SKIP]),
    (CLAIMS, "{};", "v.p_all(\"a\", &xs, |_| true)", 0, &["&xs, |_| true"]),
    (CLAIMS, "{};", "v.p(\"a\", !has_gpu() || is_fused())", 0, &["is_fused()", SKIP]),
    (
        CLAIMS,
        "if has_stack() { {} } else { v.skipped(Skip::backend(\"cpu\"), \"a\") }",
        "v.pass_fail(\"a\", recurses())",
        0,
        &["recurses()"],
    ),
    (CLAIMS, "{};", "println!(\"it is three: {}\", sum() == 3)", 0, &["sum() == 3"]),
];

const LINT: &str = "lint --deny unguarded-assert,unguarded-loop,unchecked-zip";

/// The case with its printed remedy applied.
fn mended(&(frame, code, found, spelling, fillings): &Case) -> String {
    let with = |part: &str| frame.replace("BODY", &code.replacen("{}", part, 1));
    let source = format!(
        "{HELPERS}{}",
        with(found).replace("RETURN", "return;").replace("INSIDE", "").replace("AFTER", "")
    );
    let source =
        if !frame.contains("Verdict") { source.replace("use verdict::claims::*;", "") } else { source };
    let printed = Project::empty().with("a.rs", source).run(LINT).printed;
    let mut lines = printed.lines().skip_while(|line| !line.starts_with("    - a.rs:"));
    let spellings: Vec<&str> = lines.nth(1).unwrap_or_default().split('`').skip(1).step_by(2).collect();
    // The remedy for a loop has three parts.
    let [inside, after] = [1, 2].map(|part| spellings.get(part).copied().unwrap_or_default());
    let remedy = spellings
        .get(spelling)
        .copied()
        .unwrap_or_else(|| panic!("no remedy for {code} {found}:\n{printed}"));
    with(&fillings.iter().fold(remedy.to_owned(), |text, filling| text.replacen('…', filling, 1)))
        .replace("RETURN", "")
        .replace("INSIDE", inside)
        .replace("AFTER", after)
}

fn honest_examples() -> Vec<String> {
    let listing = Project::empty().run("explain").printed;
    let example = |line: &str| {
        let text = Project::empty().run(&format!("explain {}", line.split(' ').next().unwrap())).printed;
        text.split_once("\nInstead:\n").unwrap().1.to_owned()
    };
    listing.lines().map(example).collect()
}

#[verdict::test]
fn each_remedy_gives_a_test_that_compiles_passes_and_lints_clean(v: &Verdict) {
    let module = |(at, code): (usize, String)| {
        // The examples of `explain` compare either lists or numbers with a reference, and some need no GPU.
        let reference = if code.contains("scale") { "numbers" } else { "sum" };
        let fused = if code.contains("has_gpu") { "is_fused" } else { "recurses as is_fused" };
        format!("pub mod case{at} {{\nuse super::{{*, {reference} as reference, {fused}}};\n{code}\n}}\n")
    };
    let tests: Vec<String> =
        CASES.iter().map(mended).chain(honest_examples()).enumerate().map(module).collect();
    let manifest = format!(
        "package = {{ name = \"mended\", edition = \"2021\" }}\nworkspace = {{}}\ndependencies.verdict-claims.path = {:?}",
        checkout().join("crates/verdict-claims")
    );
    let project = Project::empty()
        .with("Cargo.toml", manifest)
        .with("Cargo.lock", std::fs::read(checkout().join("Cargo.lock")).unwrap())
        .with("src/lib.rs", format!("{HELPERS}{}", tests.concat()));
    let run = project.run_in("", "run --out out -- cargo test", "remedies");
    let counts = format!("ok. {} passed; 0 failed; 3 ignored", tests.len() - 3);
    v.detail(|| &run.printed).p("they pass", run.exit == 0 && run.printed.contains(&counts));
    let lint = project.run(LINT);
    v.detail(|| &lint.printed).p("they lint clean", lint.exit == 0);
}
