//! For each finding, code that triggers it and near misses that do not.

use verdict::Verdict;

use crate::project::Project;

/// Each case is a file of its own, in which `BODY` stands for the case.
fn sorts(v: &Verdict, kind: &str, file: &str, found: &[&str], spared: &[&str]) {
    let name = |at: usize| format!("tests/case{at}.rs");
    let cases = || found.iter().chain(spared).enumerate();
    let project =
        cases().fold(Project::empty(), |it, (at, case)| it.with(&name(at), file.replace("BODY", case)));
    let run = project.run("lint --deny unguarded-assert,unchecked-zip --format json");
    assert_eq!(run.json["warnings"], serde_json::json!([]));
    let verdict =
        run.json["verdicts"].as_array().unwrap().iter().find(|it| it["constraint_type"] == kind).unwrap();
    let rows = |at: usize| {
        verdict["offending_facts"].as_array().unwrap().iter().filter(|row| row["file"] == name(at)).count()
    };
    let wrong: Vec<_> =
        cases().filter(|(at, _)| rows(*at) != usize::from(*at < found.len())).map(|it| it.1).collect();
    v.min(2).detail(|| format!("{wrong:#?}")).p_empty(format!("{kind} sorts its cases"), cases(), &wrong);
}

const TEST: &str = "#[test]\nfn t() {\nBODY\n}";
const CLAIMS: &str = "#[verdict::test]\nfn t(v: &Verdict) {\nlet (xs, ys) = (load(), load());\nBODY\n}";

#[verdict::test]
fn silent_skips(v: &Verdict) {
    let found = [
        "if !gpu() { return; } assert!(f());",
        "if !gpu() { eprintln!(\"skipping\"); return Ok(()); } f()?; Ok(())",
        "let Ok(url) = env::var(\"DB\") else { return }; connect(url);",
        "let db = match open() { Ok(db) => db, Err(_) => return }; assert!(db.ok());",
        "match open() { Ok(db) => assert!(db.ok()), Err(_) => return }",
        "let db = if up() { open() } else { return }; assert!(db.ok());",
        "assert!(f()); if cfg!(windows) { return; } assert!(g());",
        "#[cfg(windows)] return; assert!(f());",
        "if !gpu() { println!(\"skip\"); stop().unwrap(); return; } assert!(f());",
        "if unix() { assert!(f()); if !root() { return; } } assert!(g());",
        "verdict::scope(|v| { v.p(\"a\", a()); if !gpu() { return; } v.p(\"b\", b()); });",
        "macro_rules! need { ($c:expr) => { if !$c { return; } }; } need!(gpu()); assert!(f());",
        "macro_rules! m { (a $x:expr) => { f($x) }; (b $x:expr) => { if $x { return; } }; } m!(a 1); m!(b 2); f();",
        "macro_rules! m { ($x:expr) => { m!($x, 1) }; ($x:expr, $y:expr) => { if $x { return; } }; } m!(1); f();",
        "if !gpu() { std::process::exit(0); } assert!(f());",
        "timed!({ if !gpu() { return; } assert!(f()); });",
        "cfg_if! { if #[cfg(windows)] { return; } else { g(); } } assert!(f());",
        "use verdict::scope; scope(|v| { if !gpu() { return; } v.p(\"b\", b()); });",
        "if gpu() { assert!(f()); }",
        "for size in [1, 2] { if has_avx() { assert!(f(size)); } }",
        "let wide = has_avx(); assert!(f()); if wide { assert!(g()); }",
        "if gpu() { assert!(f()); Ok(()) } else { Ok(()) }",
        "let done = verdict::scope(|v| { v.case(\"c\", || if open { v.p(\"b\", b()); }) })?;",
        "let x = load().unwrap(); unsafe { if let Some(y) = x.get() { assert_eq!(y, 1); } }",
        "if gpu() { check_kernel(); } else { eprintln!(\"no GPU\"); }",
        "match open() { Ok(db) => assert!(db.ok()), Err(_) => {} }",
        "assert!(f()); if is_x86_feature_detected!(\"avx2\") { assert!(g()); }",
        "verdict::scope(|v| { v.p(\"a\", a()); if open { v.p(\"b\", b()); } });",
    ];
    let spared = [
        "let f = |x| { if x { return; } g(); }; f(true);",
        "block_on(async { if done() { return; } g(); }); assert!(f());",
        "for _ in 0..9 { if done() { return; } } assert!(f());",
        "loop { if done() { return; } wait(); }",
        "fn inner() { if done() { return; } g(); } inner();",
        "if windows() { assert!(w()); return; } assert!(f());",
        "if windows() { check_windows(); return; } assert!(f());",
        "if !gpu() { v.skipped(skip, \"a\"); return; } v.p(\"a\", a());",
        "if !gpu() { return v.skipped(skip, \"a\"); } v.p(\"a\", a());",
        "if broken() { return Err(e); } Ok(())",
        "if parse().is_err() { return; } panic!(\"it parsed\");",
        "match parse() { Err(_) => return, Ok(_) => panic!() }",
        "assert!(f()); return Ok(());",
        "macro_rules! ok { ($c:expr) => { if !$c { return Err(1); } }; } ok!(gpu()); assert!(f());",
        "macro_rules! m { ($x:expr, or skip) => { if $x { return; } }; ($x:expr) => { f($x) }; } m!(1); f();",
        "if fork() == 0 { std::process::exit(0); } assert!(f());",
        "if !gpu() { std::process::exit(1); } assert!(f());",
        "if gpu() { assert!(f()); } else { assert!(g()); }",
        "if gpu() { assert!(f()); } else { v.skipped(skip, \"a\") }",
        "for x in [1, 2] { if x > 1 { assert!(f(x)); } }",
        "if got != want { dump(&got); assert_eq!(got, want); }",
        "if f() != 1 { assert!(false, \"wrong\"); }",
        "match open() { Ok(db) => assert!(db.ok()), Err(Busy) => {} Err(_) => panic!() }",
        "assert!(f()); if cfg!(unix) { assert!(g()); }",
        "let x = f(); assert!(x.ok()); if x.is_large() { assert!(g(x)); }",
        "use std::thread::scope; scope(|s| { if done() { return; } g(s); }); assert!(f());",
    ];
    sorts(v, "silent-skip", TEST, &found, &spared);
    let found = [
        "#[tokio::test(flavor = \"multi_thread\")] async fn t() { SKIP }",
        "#[cfg_attr(unix, test)] fn t() { SKIP }",
        "mod a { mod b { #[rstest] fn t(#[case] n: u8) { SKIP } } }",
        "cfg_if! { if #[cfg(unix)] { #[test] fn t() { SKIP } } }",
        "macro_rules! m { ($($n:ident: $t:ty),*) => { $(#[test] fn $n() { let x: $t = 1 $op 2; SKIP })* }; }",
        "macro_rules! m { ($n:ident) => { paste! { #[test] fn [<a_ $n>]() { SKIP } } }; }",
        "proptest! { #[test] fn t(n in 0..9) { SKIP } }",
        "fn main() { verdict::main(|v| { SKIP }) }",
    ];
    let spared = [
        "fn helper() { SKIP }",
        "#[test] #[should_panic] fn t() { SKIP }",
        "proptest! { #[test] fn t(n in 0..9) { if n == 0 { return Ok(()); } assert!(f(n)); } }",
        "fn derive() { quote! { #[test] fn t() { SKIP } } }",
        "const CODE: &str = \"#[test] fn t() { SKIP }\";",
    ];
    let [found, spared] = [&found[..], &spared].map(|cases| {
        Vec::from_iter(cases.iter().map(|case| case.replace("SKIP", "if !gpu() { return; } assert!(f());")))
    });
    let [found, spared] = [&found, &spared].map(|cases| Vec::from_iter(cases.iter().map(String::as_str)));
    sorts(v, "silent-skip", "BODY", &found, &spared);
}

#[verdict::test]
fn zips(v: &Verdict) {
    let found = [
        "for (a, b) in xs.iter().zip(&ys) { assert_eq!(a, b); }",
        "for (i, (a, b)) in zip(&xs, &ys).enumerate() { assert_eq!(a, b, \"{i}\"); }",
        "assert!(xs.iter().zip(&ys).all(|(a, b)| a == b));",
        "xs.iter().zip([1, 2]).for_each(|(a, b)| assert_eq!(a, b));",
        "let pairs = xs.iter().zip(&ys); v.p_all(\"a\", pairs, |(a, b)| a == b);",
        "assert_eq!(zs.len(), 2); for (a, b) in xs.iter().zip(&ys) { assert_eq!(a, b); }",
    ];
    let spared = [
        "assert_eq!(xs.len(), ys.len()); for (a, b) in xs.iter().zip(&ys) { assert_eq!(a, b); }",
        "assert!(xs.len() == ys.len() && xs.iter().zip(&ys).all(|(a, b)| a == b));",
        "for (a, b) in xs.iter().zip([1, 2]) { assert_eq!(a, b); } assert_eq!(xs.len(), 2);",
        "for (a, b) in xs.iter().zip_eq(&ys) { assert_eq!(a, b); }",
        "for (a, b) in [1, 2].iter().zip(WANT) { assert_eq!(f(a), b); }",
        "for (a, b) in xs.iter().zip(0..) { assert_eq!(a, b); }",
        "assert!(xs.iter().zip(xs.iter().skip(1)).all(|(a, b)| a < b));",
        "for (a, b) in xs.iter().zip(&ys) { insert(a, b); }",
        "assert_eq!(xs.iter().count(), ys.len()); for (i, b) in (0..ys.len()).zip(xs.iter()) { assert_eq!(f(i), b); }",
        "let mut n = 0; for (a, b) in xs.iter().zip(&ys) { assert_eq!(a, b); n += 1; } assert_eq!(n, 3);",
        "let xs: [u8; 4] = load(); let mut ys = [0; 4]; for (a, b) in xs.iter().zip(&ys) { assert_eq!(a, b); }",
    ];
    sorts(v, "unchecked-zip", CLAIMS, &found, &spared);
}

#[verdict::test]
fn checks_that_never_run_or_cannot_fail(v: &Verdict) {
    let found = [
        "for x in load() { assert!(good(x)); }",
        "load().iter().for_each(|x| assert!(good(x)));",
        "verdict::scope(|v| v.asserts(\"a\", || for x in load() { assert!(good(x)); }));",
        "let rows = parse(TEXT).unwrap(); for i in 0..rows.len() { assert_eq!(rows[i], 1); }",
        "for file in fs::read_dir(CASES).unwrap() { for line in read(file) { assert!(good(line)); } }",
    ];
    let spared = [
        "let xs = load(); assert!(!xs.is_empty()); for x in xs { assert!(good(x)); }",
        "let mut n = 0; for x in load() { assert!(good(x)); n += 1; } assert_eq!(n, 3);",
        "for x in [1, 2] { assert!(good(x)); }",
        "let text = f(); for end in 0..=text.len() { assert!(good(end)); }",
        "fn cases() -> Vec<u8> { vec![1, 2] } for x in cases() { assert!(good(x)); }",
        "for kind in Kind::all() { assert!(good(kind)); }",
        "for x in load() { warm(x); }",
    ];
    sorts(v, "unguarded-loop", TEST, &found, &spared);
    let spared =
        ["assert!(matches!(f(), Ok(_)));", "let ok = matches!(f(), Ok(_));", "f(|x| { matches!(x, 1) });"];
    sorts(
        v,
        "dropped-match",
        TEST,
        &["matches!(f(), Ok(_));", "let _ = matches!(f(), 1);", "if a() { std::matches!(f(), 1); }"],
        &spared,
    );
    let spared = ["match f() { Ok(_) => assert!(true), Err(_) => assert!(false) }", "assert!(SIZE > 0);"];
    sorts(
        v,
        "constant-claim",
        TEST,
        &["f(); assert!(true);", "f(); assert_eq!(true, true);", "assert!(f() || true, \"why\");"],
        &spared,
    );
    let spared = [
        "#[test] #[ignore] fn t() {}",
        "#[test] fn t() { fn sends<T: Send>() {} }",
        "#[rstest] fn t(db: Db) {}",
    ];
    sorts(
        v,
        "empty-test",
        "BODY",
        &[
            "#[test] fn t() {}",
            "#[test] fn t() -> Result<(), E> { Ok(()) }",
            "#[tokio::test] async fn t() { /* Later. */ }",
        ],
        &spared,
    );
}

#[test]
fn a_doc_test_that_expects_a_panic_round_claims_is_found_in_a_page_too() {
    let kinds = |page: &str| {
        let project = Project::empty().with("a.rs", "#[test] fn t() { f() }").with("README.md", page);
        project.run("lint --format json").kinds().join(" ")
    };
    assert_eq!(kinds("```rust,should_panic\r\nverdict::scope(|v| f(v));\r\n```"), "panicking-doctest");
    assert_eq!(kinds("```should_panic\nf();\n```\n```\nverdict::scope(|v| f(v));\n```"), "");
}

#[verdict::test]
fn quantifiers(v: &Verdict) {
    let found = [
        "CHECK(xs.iter().all(good));",
        "CHECK(!xs.iter().any(bad));",
        "CHECK(xs.is_empty());",
        "let bad = xs.iter().any(bad); let ok = !bad; CHECK(ok);",
        "let bad: Vec<_> = xs.iter().filter(bad).collect(); CHECK(bad.is_empty());",
        "CHECK(xs.iter().filter(bad).count() == 0);",
        "CHECK(f() && xs.iter().all(good));",
        "assert!(!ys.is_empty()); CHECK(xs.iter().all(good));",
        "assert!(!xs.is_empty()); let xs = reload(); CHECK(xs.iter().all(good));",
        "assert_eq!(xs.len(), ys.len()); CHECK(xs.iter().all(good));",
        "let zs = load(); { let zs = [1]; f(zs); } CHECK(zs.iter().all(good));",
        "assert!(!xs.is_empty()); CHECK(xs.iter().filter(red).all(good));",
        "assert!(xs.len() > 0); CHECK(xs.windows(2).all(good));",
        "CHECK((0..0).all(good));",
        "let mut bad = Vec::new(); look(&xs, &mut bad); CHECK(bad.is_empty());",
    ];
    let spared = [
        "CHECK(xs.iter().any(good));",
        "CHECK(!xs.iter().all(good));",
        "CHECK(!xs.is_empty() && xs.iter().all(good));",
        "assert_eq!(xs.len(), 3); CHECK(xs.iter().all(good));",
        "CHECK(xs.iter().all(good)); let n = xs.len(); v.p(\"n\", n > 2);",
        "if xs.is_empty() { panic!() } CHECK(!xs.iter().any(bad));",
        "v.p_all(\"b\", &xs, good); let bad = xs.iter().filter(bad).count(); CHECK(bad == 0);",
        "let zs = vec![1, 2]; CHECK(zs.iter().all(good));",
        "CHECK(NAMES.iter().all(good) && (0..4).all(good));",
        "let stack = Stack::new(); CHECK(stack.is_empty());",
        "CHECK(code() == 0 && stderr().is_empty());",
        "assert!(xs.len() > 1); CHECK(xs.windows(2).all(good));",
        "assert!(xs.iter().any(red)); CHECK(xs.iter().filter(red).all(good));",
        "let zs: Vec<_> = xs.iter().filter(red).collect(); CHECK(!zs.is_empty() && zs.iter().all(good));",
    ];
    for (kind, check) in [
        ("unguarded-claim", "v.p(\"a\", "),
        ("unguarded-claim", "pf!(v, \"{}\", 1, "),
        ("unguarded-assert", "assert!("),
    ] {
        let [found, spared] = [&found[..], &spared]
            .map(|cases| Vec::from_iter(cases.iter().map(|it| it.replace("CHECK(", check))));
        let [found, spared] = [&found, &spared].map(|cases| Vec::from_iter(cases.iter().map(String::as_str)));
        sorts(v, kind, CLAIMS, &found, &spared);
    }
}

#[verdict::test]
fn constants_and_gates(v: &Verdict) {
    let found = [
        "v.p(\"a\", true);",
        "v.p_eq(\"a\", 1, 1);",
        "let ok = !false; v.pass_fail(\"a\", ok);",
        "claimf!(v, \"a\", f() || true);",
        "v.p_all(\"a\", xs, |_| true);",
        "v.p_none(\"a\", xs, |_| false);",
    ];
    let spared = [
        "v.p(\"a\", false);",
        "v.min(3).p_all(\"a\", xs, |_| true);",
        "v.p(\"a\", true && f());",
        "v.p_exists(\"a\", xs, |_| true);",
        "verdict::control_refusal(|v| v.p_all(\"a\", xs, |_| true));",
        "let mut ok = true; ok &= f(); v.p(\"a\", ok);",
        "let ok = true; for ok in xs { v.p(\"a\", ok); }",
        "v.gated(true, skip, \"a\", f());",
        "v.p(\"a (skipped: no GPU)\", true);",
        "match f() { Ok(_) => v.p(\"a\", true), Err(_) => v.p(\"a\", false) }",
    ];
    sorts(v, "constant-claim", CLAIMS, &found, &spared);
    let found = [
        "v.p(\"a\", !open || ok);",
        "v.p(\"a\", ok || !open);",
        "v.p(\"a\", !is_supported() || !leaks());",
        "let value = !gpu() || f(); v.p(\"a\", value);",
        "v.p(\"a\", if gpu() { f() } else { true });",
        "v.p(\"a\", cfg!(windows) || f());",
    ];
    let spared = [
        "v.p(\"a\", n == 1 || n == 2);",
        "v.p(\"a\", !(open || ok));",
        "v.p(\"a\", !reads() || !writes());",
        "v.p(\"a\", if gpu() { f() } else { g() });",
    ];
    sorts(v, "folded-gate", CLAIMS, &found, &spared);
    let found = [
        "v.gated_all(!xs.is_empty(), skip, \"a\", &xs, good);",
        "let open = gpu() && xs.len() > 0; v.gated_exists(open, skip, \"a\", xs.iter(), good);",
        "v.gated(!xs.is_empty(), skip, \"a\", xs.iter().all(good));",
        "if !xs.is_empty() { v.p_all(\"a\", &xs, good) } else { v.skipped(skip, \"a\") }",
    ];
    let spared = [
        "v.gated_all(!ys.is_empty(), skip, \"a\", &xs, good);",
        "let xs = if gpu() { load() } else { vec![] }; v.gated_all(gpu(), skip, \"a\", &xs, good);",
        "if xs.is_empty() { v.fail(\"none\") } else { v.p_all(\"a\", &xs, good) }",
    ];
    sorts(v, "gate-reads-population", CLAIMS, &found, &spared);
}

#[verdict::test]
fn labels_and_prints(v: &Verdict) {
    let found = [
        "if gpu() { v.pass_fail(\"a\", f()) } else { v.skipped(skip, \"a\") }",
        "let label = format!(\"{leg} holds\"); v.skipped(skip, &label); v.pass_fail_all2(label, xs, ys, eq);",
    ];
    let spared =
        ["v.pass_fail(\"a\", f()); v.skipped(skip, \"b\");", "v.p(\"a\", f()); v.skipped(skip, \"a\");"];
    sorts(v, "mixed-dialect", CLAIMS, &found, &spared);
    let found = [
        "println!(\"sums agree: {}\", a == b);",
        "let fine = xs.iter().all(good); println!(\"{leg} is fine: {fine}\");",
        "println!(\"it: {}\", if f() { \"PASS\" } else { \"FAIL\" });",
        "println!(\"it holds: true\");",
    ];
    let spared = [
        "println!(\"rows: {}\", xs.len());",
        "let ok = a == b; println!(\"{leg:9}: {ok}\"); v.claim(leg, ok);",
        "let text = format!(\"it: {}\", a == b);",
    ];
    sorts(v, "printed-verdict", CLAIMS, &found, &spared);
    sorts(
        v,
        "printed-verdict",
        TEST,
        &found[..1],
        &["println!(\"empty: {}\", xs.is_empty()); assert!(f());"],
    );
    let found = ["v.p(\"a\\nb\", f());", "v.p_all(\"a\n b\", xs, good);", "pf!(v, \"{}\\r\", 1, f());"];
    let spared = ["v.p(\"a \\\n b\", f());", "v.p(r\"a\\n\", f());", "v.fail(\"a\\nb\");"];
    sorts(v, "label-line-break", CLAIMS, &found, &spared);
}

#[verdict::test]
fn goldens(v: &Verdict) {
    let source =
        "fn main() { verdict::main(|v| { v.p(\"sums agree\", f()); pf!(v, \"{leg} is fused\", g()); }) }";
    let rows = |path: &str, text: &str| {
        let control = "fn main() { verdict::main(|v| v.exit_negative_control()) }\n// verdict: negative-control(pinned) on purpose";
        let project = Project::empty().with("tests/a.rs", source).with("tests/refusals.rs", control);
        project
            .with("tests/pinned/a.snap", "FAIL: sums agree: false")
            .with(path, text)
            .run("lint --format json")
            .kinds()
            .join(" ")
    };
    let found = [
        ("tests/a.expected", "a\nb\nc\nsums agree: false\n"),
        ("tests/a.expected", "a\r\nb\r\nc\r\nthe GPU is fused: FAIL (got 3)\r\n"),
        ("tests/b.stdout", "one holds: true\nanother holds: false\n"),
        ("tests/snapshots/a.snap", "---\nsource: a.rs\n---\nrows (empty): false\n"),
        ("tests/a.expected", "a\nb\nc\n\u{1b}[31msums\u{a0}agree: false\u{1b}[0m\n"),
        ("tests/golden/a.txt", "FAILED: 2 checks did not hold.\n"),
    ];
    v.p_all("a failure in one is found", found, |(path, text)| rows(path, text) == "blessed-failure");
    let spared = [
        ("tests/a.expected", "sums agree: true\n"),
        ("tests/snapshots/a.snap", "---\nsource: a.rs\n---\nenabled: false\nverbose: true\n"),
        ("tests/a.expected", "a\nb\nverbose (only in debug): false\n"),
        ("tests/negative_control.expected", "sums agree: false\n"),
        ("tests/refusals.expected", "sums agree: false\n"),
        ("tests/a.snap.new", "sums agree: false\n"),
        ("notes.txt", "sums agree: false\n"),
    ];
    v.p_all("a pass, a control and another file are not", spared, |(path, text)| rows(path, text).is_empty());
}

#[verdict::test]
fn exemptions(v: &Verdict) {
    let kinds = |code: &str| {
        let code = code
            .replace("ALLOW", "// verdict: allow(silent-skip) it needs a GPU")
            .replace("SKIP", "if !gpu() { return; }");
        Project::empty().with("a.rs", code).run("lint --format json").kinds().join(" ")
    };
    let cases = [
        ("ALLOW\n#[test]\nfn t() -> Result<(), E> {\nSKIP\nSKIP\nf() }", ""),
        ("#[test]\nALLOW\nfn t() {\nSKIP\nf() }\n#[test]\nfn u() {\nSKIP\nf() }", "silent-skip"),
        ("#[test]\nfn t() {\nALLOW\nif !gpu() {\nreturn;\n}\nSKIP\nf() }", "silent-skip"),
        ("#[test]\nfn t() {\nSKIP ALLOW\nf() }", ""),
        ("#[test]\nfn t() {\nif !gpu() { ALLOW\nreturn;\n}\nf() }", ""),
        ("#[test]\nfn t() {\nALLOW\nf();\nSKIP\nf() }", "silent-skip stale-exemption"),
        ("// verdict: allow-file(silent-skip) no GPU\nfn a() {}\n#[test]\nfn t() {\nSKIP\nf() }", ""),
        ("// verdict: allow(silent-skip) --\n#[test]\nfn t() {\nSKIP\nf() }", "silent-skip bad-exemption"),
        ("// verdict: allow(silent-skips) why\n#[test]\nfn t() { f() }", "bad-exemption"),
        ("// verdict: negative-control(gone.snap) why\n#[test]\nfn t() { f() }", "stale-exemption"),
        ("// verdict: allow(unguarded-assert) it is off\n#[test]\nfn t() { f() }", ""),
        ("// verdict: guilty\n/// ALLOW\n#[test]\nfn t() { f(\"\nALLOW\n\") }", ""),
    ];
    let wrong: Vec<_> = cases.iter().filter(|(code, expected)| kinds(code) != *expected).collect();
    v.detail(|| format!("{wrong:#?}")).p_empty("each covers what it stands above", cases, &wrong);
}

#[test]
fn a_skip_is_followed_through_two_macros_of_the_library() {
    let macros = "macro_rules! leave { () => { return }; }";
    let outer = "macro_rules! on_gpu { () => { if !gpu() { leave!() } }; }";
    let project = Project::empty().with("src/a.rs", macros).with("src/b.rs", outer);
    let project = project.with("tests/t.rs", "#[test] fn t() { on_gpu!(); assert!(f()); }");
    assert_eq!(project.run("lint --format json").kinds(), ["silent-skip"]);
}
