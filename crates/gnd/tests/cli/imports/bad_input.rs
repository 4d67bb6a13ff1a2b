use verdict::Verdict;

use super::{edges_of, project};
use crate::project::{Project, assert_has};
use crate::rule_file::assert_refused;

/// A project whose only source is `text`, in the language of `name`.
fn single(name: &str, text: &str) -> Project {
    let source = if name.ends_with(".py") {
        "python: ."
    } else if name.ends_with(".rs") {
        "rust: ."
    } else {
        "javascript: ."
    };
    project(
        source,
        "acyclic: true",
        &[(name, text), ("Cargo.toml", "[package]\nname = \"k\"\n[lib]\npath = \"a.rs\"")],
    )
}

#[verdict::test]
fn a_file_that_does_not_parse_is_named_and_never_passes(v: &Verdict) {
    v.p_all(
        "its rule is unchecked",
        [("a.py", "\nimport ("), ("a.ts", "\nimport {"), ("a.rs", "\nuse ;")],
        |(name, text)| {
            let run = single(name, text).run("check --allow-vacuous");
            run.exit == 4
                && run.stderr.contains(&format!("{name}:2: "))
                && run.stdout.contains(&format!("{name} does not parse (source-unparsed)"))
        },
    );
}

#[verdict::test]
fn no_depth_overflows_the_stack(v: &Verdict) {
    let shapes = [
        ("a.py", "x = ", "(", "1", ")"),
        ("a.py", "x = ", "-", "1", ""),
        ("a.py", "x = ", "1 + ", "1", ""),
        ("a.py", "x = ", "lambda a, b: ", "1", ""),
        ("a.js", "x = ", "[", "1", "]"),
        ("a.js", "x = ", "!", "1", ""),
        ("a.js", "x = ", "a => ", "1", ""),
        ("a.js", "x = ", "`${", "1", "}`"),
        ("a.js", "x = ", "<a>", "", "</a>"),
        ("a.js", "", "if (a) {}\nelse ", "{}", ""),
        ("a.js", "", "if (a)\n", "b", ""),
        ("a.ts", "let x: ", "A<B, ", "C", ">"),
        ("a.ts", "x = [", "a<b, ", "1]", ""),
        ("a.rs", "const X: u8 = ", "(", "1", ")"),
        ("a.rs", "const X: u8 = ", "-", "1", ""),
        ("a.rs", "type X = ", "A<B, ", "C", ">"),
    ];
    let cases = shapes.iter().flat_map(|shape| [900, 45_000, 100_000].map(|depth| (shape, depth)));
    v.p_all("each is read, or refused by name", cases, |&((name, start, open, middle, close), depth)| {
        let run = single(name, &format!("{start}{}{middle}{};\n", open.repeat(depth), close.repeat(depth)))
            .run("check");
        run.exit == 2 || run.exit == 4 && depth > 900 && run.stderr.contains("nests more than")
    });
}

#[test]
fn a_large_minified_file_is_not_taken_for_a_deep_one() {
    let flat = [
        ("a.ts", "type T = ", "| 'a' ", ";"),
        ("a.js", "switch (x) {", "case 1: ", "}"),
        ("a.js", "<ul>", "<li>a b</li>", "</ul>;"),
    ];
    let read = flat.map(|(name, start, part, end)| {
        edges_of(&single(name, &format!("{start}{}{end}require('x')", part.repeat(30_000)))).concat()
    });
    assert_eq!(read, ["a.ts > !x", "a.js > !x", "a.js > !x"]);
    let hidden = format!("if(a)/\"/.test({}", "(".repeat(3000));
    assert_has(&single("a.js", &hidden).run("check").stderr, "nests more than");
    assert_has(&single("a.ts", &"f<(a=".repeat(30)).run("check").stderr, "nests more than");
    let line = "function f(a){return/[('\"]/.test(a)?'((':`${a}(`}var b=f(1)/2;".repeat(40_000);
    assert_eq!(edges_of(&single("a.js", &format!("{line}require('x')"))), ["a.js > !x"]);
    assert_eq!(
        edges_of(&single("a.js", &format!("{}require('x')", "a.b = c(1) + 2\n".repeat(20_000)))),
        ["a.js > !x"]
    );
}

#[cfg(unix)]
#[test]
fn loops_of_links_are_not_followed() {
    let project = project("python: p", "acyclic: true", &[("p/__init__.py", "import os")]);
    for (target, link) in [(".", "p/again"), ("b.py", "p/a.py"), ("a.py", "p/b.py")] {
        std::os::unix::fs::symlink(target, project.path().join(link)).unwrap();
    }
    assert_eq!(edges_of(&project), ["p > !os"]);
}

#[test]
fn a_path_without_source_and_a_misspelt_column_exit_3() {
    let refused = |source, rule, parts: &[&str]| {
        assert_refused(&project(source, rule, &[("src/shop/a.py", "import os")]), "", parts)
    };
    refused("python: [src/shop, src/shpo]", "acyclic: true", &["gnd.yaml:3:33", "did you mean `src/shop`?"]);
    refused("javascript: src", "acyclic: true", &["holds no javascript source file"]);
    refused("rust: .", "acyclic: true", &["Cargo.toml"]);
    refused("python: src, exclude: '*.py'", "acyclic: true", &["`exclude`"]);
    refused("python: src, rust: .", "acyclic: true", &["exactly one of"]);
    refused("python: src", "acyclic: true, where: kind = lazy", &["`kind = 'lazy'`"]);
    assert_has(
        &project("python: src", "acyclic: true, where: extrenal", &[]).run("validate").stderr,
        "did you mean `external`?",
    );
}
