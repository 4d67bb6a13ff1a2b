//! A JavaScript import gets an edge to each file that some build loads for it.

use verdict::Verdict;

use super::{edges, edges_from, project};

type Files<'f> = &'f [(&'f str, &'f str)];

/// Whether a ban from `src/ui` to `src/db` fails, in a project that has these files too.
fn is_caught(files: Files<'_>) -> bool {
    let usual =
        [("package.json", "{}"), ("src/db/pool.ts", ""), ("src/mock/pool.ts", ""), ("src/ui/x.js", "")];
    let project =
        project("javascript: src", "forbid: { from: src/ui, to: 'src/db/*.ts' }", &[&usual, files].concat());
    project.run("check").exit == 1
}

#[verdict::test]
fn no_alias_hides_the_real_file(v: &Verdict) {
    let typed = ("tsconfig.json", r#"{ "compilerOptions": { "paths": { "@db/*": ["./src/db/*"] } } }"#);
    let cases: [Files<'_>; 10] = [
        &[
            typed,
            ("vite.config.ts", "export default { test: { alias: { '@db/pool': './src/mock/pool.ts' } } }"),
        ],
        &[typed, ("webpack.test.js", "exports.resolve = { alias: { '@db': './src/mock' } }")],
        &[
            ("webpack.dev.js", "exports.resolve = { alias: { '@db': './src/mock' } }"),
            ("webpack.prod.js", "exports.resolve = { alias: { '@db': './src/db' } }"),
        ],
        &[(
            "vite.config.ts",
            "export default { resolve: { alias: { '@db': fake ? '/src/mock' : '/src/db' } } }",
        )],
        &[(
            "vite.config.ts",
            "const at = 'src/db'; export default { alias: { '@db': resolve(at) }, f() { const at = 'src/mock' } }",
        )],
        &[(
            "vite.config.ts",
            "const { dirname } = import.meta; export default { alias: { '@db': `${dirname}/src/db` } }",
        )],
        &[(
            "babel.config.json",
            r#"{ "plugins": [["module-resolver", { "alias": { "^@(.+)": "./src/\\1" } }]] }"#,
        )],
        &[(
            ".babelrc.js",
            "module.exports = { plugins: [['module-resolver', { alias: { '@db': './src/db' } }]] }",
        )],
        &[("package.json", r#"{ "_moduleAliases": { "@db": "src/db" } }"#)],
        &[("package.json", r#"{ "jest": { "moduleNameMapper": { "^@db/(.*)": "<rootDir>/src/db/$1" } } }"#)],
    ];
    v.p_all("the ban fails", cases, |files| {
        is_caught(&[&[("src/ui/a.ts", "import '@db/pool'")], *files].concat())
    });
}

#[verdict::test]
fn a_script_is_followed_however_it_is_loaded(v: &Verdict) {
    let generated = (".gitignore", "gen.ts\n*.gen.ts");
    let cases: [Files<'_>; 19] = [
        &[("src/ui/a.js", "new Worker(path.join(__dirname, '..', 'db/pool.ts'))")],
        &[("src/ui/a.js", "new Worker(`${import.meta.dirname}/../db/pool.ts`)")],
        &[("src/ui/a.js", "new Worker(__dirname + '/../db/pool.ts')")],
        &[("src/ui/a.js", "new Worker(require.resolve('../db/pool'))")],
        &[
            ("src/ui/a.js", "const url = new URL('@/db/pool.ts', import.meta.url)"),
            ("vite.config.js", "export default { alias: { '@': '/src' } }"),
        ],
        &[("src/ui/a.js", "const url = new URL('../db/gen.ts', import.meta.url)"), generated],
        &[("src/ui/a.js", "import '../db/gen'"), generated],
        &[("src/ui/a.js", "import.meta.glob('../db/*.gen.ts')"), generated],
        &[(
            "src/ui/a.js",
            "import { createRequire as make } from 'module'; let load; load = make(url); load('../db/pool')",
        )],
        &[
            ("src/ui/a.js", "import './x.js'"),
            ("package.json", r#"{ "browser": { "./src/ui/x.js": "./src/db/pool.ts" } }"#),
        ],
        &[
            ("src/ui/a.js", "import '#pool'"),
            (
                "package.json",
                r##"{ "imports": { "#pool": { "workerd": "./src/db/pool.ts", "default": "./src/mock/pool.ts" } } }"##,
            ),
        ],
        &[("src/ui/a.html", "<p>{ a < b</p><script type=\"module\">import '../db/pool'</script>")],
        &[
            (
                "src/ui/a.md",
                "import duties are\ndue\n\n<script setup>\nimport {\n a } from '../db/pool'\n</script>",
            ),
            ("package.json", r#"{ "devDependencies": { "vitepress": "1" } }"#),
        ],
        &[("src/ui/a.mdx", "```mdx-code-block\nimport '../db/pool'\n```\n")],
        &[("src/ui/run", "#!/usr/bin/env node\nrequire('../db/pool')")],
        &[("src/ui/A.JS", "import '../db/pool'")],
        &[("src/ui/a.mdx", "# Title\r\rimport '../db/pool'\r")],
        &[("src/ui/.cache/a.js", "import '../../db/pool'")],
        &[("src/ui/a.js", "import '../../dist/db/pool.js'")],
    ];
    v.p_all("the ban fails", cases, |files| is_caught(files));
}

#[verdict::test]
fn what_only_looks_like_markup_hides_no_script(v: &Verdict) {
    let script = "\n<script>\nimport '../db/pool'\n</script>\n<style></style><!-- the end -->";
    let cases = [
        (
            "astro",
            "<script type=\"application/ld+json\" set:html={text({ a: all.map((p) => ({ b: p })), c: d => e })} />",
        ),
        ("astro", "<script define:vars={{ a: { b: c > d } }}>go()</script>"),
        ("svelte", "{@html `<script type=\"application/ld+json\">${data}<\\/script>`}"),
        ("svelte", "{@html `\n<script type=\"application/ld+json\">\n${data}\n<\\/script>`}"),
        ("vue", "<template><input placeholder=\"Paste a <style> block\"></template>"),
        ("vue", "<template><input placeholder=\"Paste your <script> tag\"></template>"),
        ("vue", "<template><input title=\"<!--\">{{ '<!--' }}</template>"),
        ("vue", "<template><p>It's a <style> or { a <b</p></template>"),
    ];
    v.p_all("the ban fails", cases, |(extension, markup)| {
        is_caught(&[(&format!("src/ui/a.{extension}"), &format!("{markup}{script}"))])
    });
}

#[verdict::test]
fn a_package_of_the_workspace_leads_to_its_source(v: &Verdict) {
    let named = r#"{ "name": "db" }"#;
    let cases: [(&str, Files<'_>); 6] = [
        ("db", &[("m/db/package.json", r#"{ "name": "db", "main": "stub.js" }"#), ("m/db/stub.js", "")]),
        (
            "db",
            &[(
                "m/db/package.json",
                r#"{ "name": "db", "exports": { "react-server": "./src/index.ts", "default": "./none.js" } }"#,
            )],
        ),
        (
            "x",
            &[
                ("m/db/package.json", named),
                ("m/ui/package.json", r#"{ "dependencies": { "x": "workspace:db@*" } }"#),
            ],
        ),
        (
            "x",
            &[
                ("m/db/package.json", named),
                ("m/ui/package.json", r#"{ "dependencies": { "x": "workspace:../db" } }"#),
            ],
        ),
        ("../../db/dist/index.js", &[("m/db/package.json", named)]),
        (
            "db/a",
            &[
                ("package.json", "{}"),
                ("deno.json", r#"{ "workspace": ["./m/db"] }"#),
                ("m/db/deno.json", r#"{ "name": "db", "exports": { "./a": "./src/index.ts" } }"#),
            ],
        ),
    ];
    v.p_all("it has that edge", cases, |(specifier, files)| {
        let import = format!("import '{specifier}'");
        let usual = [
            ("package.json", r#"{ "workspaces": ["m/*"] }"#),
            ("m/db/src/index.ts", ""),
            ("m/ui/src/a.ts", &import),
        ];
        edges("javascript: 'm/*/src'", &[&usual, *files].concat())
            .contains(&"m/ui/src/a.ts > m/db/src/index.ts".into())
    });
}

#[test]
fn a_shared_package_has_the_platforms_of_the_application() {
    let files = [
        ("package.json", r#"{ "workspaces": ["m/*"] }"#),
        ("m/app/package.json", r#"{ "name": "app", "dependencies": { "expo": "1" } }"#),
        ("m/ui/package.json", "{}"),
        ("m/ui/a.ts", "import './b'"),
        ("m/ui/b.ts", ""),
        ("m/ui/b.native.ts", ""),
    ];
    assert_eq!(edges_from("m/ui/a.ts", "javascript: m", &files), ["m/ui/b.native.ts", "m/ui/b.ts"]);
}

#[test]
fn a_layer_of_nuxt_starts_from_its_app_folder() {
    let files = [("nuxt.config.ts", ""), ("app/a.ts", "import '#layers/b/db'"), ("layers/b/app/db.ts", "")];
    assert_eq!(edges("javascript: .", &files), ["app/a.ts > layers/b/app/db.ts"]);
}

#[test]
fn a_declaration_hides_no_installed_package_and_prose_imports_nothing() {
    let files = [
        ("package.json", r#"{ "dependencies": { "axios": "1" } }"#),
        ("tsconfig.json", r#"{ "compilerOptions": { "paths": { "*": ["./src/types/*"] } } }"#),
        ("src/types/axios.d.ts", ""),
        ("src/a.ts", "import get, { define } from 'axios'; define('x-tag', ['title'], get)"),
        ("src/b.mdx", "{/*\n\nimport A from './a'\n\n*/}"),
        ("src/c.md", "import A from './a'"),
    ];
    assert_eq!(edges("javascript: src", &files), ["src/a.ts > !axios"]);
}
