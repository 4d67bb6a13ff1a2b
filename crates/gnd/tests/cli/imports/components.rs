//! Files that hold scripts among other things.

use verdict::Verdict;

use super::project;

/// Each edge as `line:to`, and then the codes of the warnings.
fn read(name: &str, text: &str) -> String {
    let others = ["a.ts", "b.ts", "c.ts"].map(|name| (name, ""));
    let run = project("javascript: .", "acyclic: true", &[&others[..], &[(name, text)]].concat())
        .run("facts imports");
    let edge = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        format!("{}:{}", cells[5], cells[1])
    };
    let warnings =
        run.stderr.lines().filter_map(|line| Some(line.strip_prefix("warning[")?.split(']').next()?.into()));
    run.stdout.lines().skip(1).map(edge).chain(warnings).collect::<Vec<_>>().join(" ")
}

#[verdict::test]
fn each_import_is_found_on_its_line_and_prose_is_not(v: &Verdict) {
    let cases = [
        (
            "x.vue",
            "<template><p :is=\"() => import('./a')\">import('no')</p></template><script src=\"./b\" />\n<!-- <script>import 'no'</script> -->\n<script setup lang='ts'>import './c'; let x: T</script>",
        ),
        (
            "x.svelte",
            "{#await import('./a') then m}it's import('no'){/await}<script module>import './b'</script>\n<svelte:head><script src=\"/x.js\"></script>{@html `<script>${y}</script>`}</svelte:head>\n<script lang=\"ts\">import './c'</script>",
        ),
        (
            "x.astro",
            "--- import './a'; const s = `\n--- `; await import('./b'); return;\n/**/ import './c' \n---\n<Code code={`import('no')`} /><script type=\"application/ld+json\">{ import }</script>",
        ),
        (
            "x.astro",
            "<script src=\"./a.ts\"></script>{import('./b')}\n<script is:inline src=\"x.js\" />\n<script>import './c'; let x: T</script>",
        ),
        (
            "x.mdx",
            "import './a'; import {} from './b'\nexport const x = () => {\nimport('./c')\n\n}\n\n```js\nimport 'no'\n```\n\nWe\nimport many things, like `{import('no')}`.",
        ),
        (
            "x.gts",
            "import './a'; import './b' // a <template> follows\nexport default class X { <template>{{it's}}</template>; y = <template>z</template> }\nimport './c'",
        ),
    ];
    v.p_all("they are a, b and c", cases, |&(name, text)| {
        ["1:a.ts 1:b.ts 3:c.ts", "1:a.ts 2:b.ts 3:c.ts"].contains(&read(name, text).as_str())
    });
}

#[verdict::test]
fn a_script_that_cannot_be_read_is_named(v: &Verdict) {
    let cases = [
        ("x.vue", "<script lang=\"coffee\">x = 1</script>"),
        ("x.vue", "<script>import './a'"),
        ("x.svelte", "<p/>\n  <script>\nimport {\n</script>"),
        ("x.astro", "---\nimport './a'"),
        ("x.mdx", "import {\n\n# Title"),
        ("x.gjs", "import './a'; <template>"),
        ("x.coffee", "require './a'"),
    ];
    v.p_all("it does not parse", cases, |&(name, text)| read(name, text).ends_with("imports:unparsed"));
}
