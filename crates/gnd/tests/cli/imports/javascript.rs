use super::{edges, edges_from, project};
use crate::rule_file::findings;

#[test]
fn every_form_of_import_is_found_with_its_kind() {
    let text = r#"/// <reference path="e.d.ts" />
import a from "./a.js";
import { type B } from "./b";
export * from "./c";
export type { D } from "./d.json";
import fs = require("node:fs");
const page = () => require(`pkg/sub`);
const later = import("./a"), unknown = import(name), text = "require('quoted')";
let x: import("@scope/types").T;
"#;
    let files = [
        ("s/main.ts", text),
        ("s/a.ts", ""),
        ("s/b.tsx", "<a>it's</a>"),
        ("s/c/index.js", "return <b/>"),
        ("s/d.json", "{}"),
        ("s/e.d.ts", ""),
    ];
    let found: Vec<String> =
        edges("javascript: s", &files).iter().map(|edge| edge.replace("s/main.ts > ", "")).collect();
    assert_eq!(
        found,
        [
            "s/e.d.ts type",
            "s/a.ts",
            "s/b.tsx type",
            "s/c/index.js",
            "s/d.json type",
            "!fs",
            "!pkg/sub lazy",
            "s/a.ts lazy",
            "!@scope/types type"
        ]
    );
}

#[test]
fn aliases_resolve_without_anything_installed() {
    let files = [
        (
            "tsconfig.json",
            "{ \"extends\": [\"@tsconfig/absent\", \"./base\"], // a comment\n \"references\": [{ \"path\": \"gone\" }], }",
        ),
        ("base.json", r#"{ "compilerOptions": { "baseUrl": "src", "paths": { "@app/*": ["lib/*"] } } }"#),
        ("package.json", r##"{ "imports": { "#log": "./src/lib/log.ts", "#dep": "left-pad" } }"##),
        (
            "src/main.ts",
            "import '@app/db';\nimport 'lib/util';\nimport '#log';\nimport '#dep';\nimport '../tools/x';\nimport '@app/gone';\nimport './gone';\nimport '@/unknown';",
        ),
        ("src/lib/db.ts", ""),
        ("src/lib/log.ts", ""),
        ("src/lib/util.ts", ""),
        ("tools/x.js", ""),
    ];
    let found: Vec<String> =
        edges("javascript: src", &files).iter().map(|edge| edge.replace("src/main.ts", "")).collect();
    assert_eq!(
        found,
        [
            " > src/lib/db.ts",
            " > src/lib/util.ts",
            " > src/lib/log.ts",
            " > !#dep",
            " > !tools/x.js",
            " > src/lib/gone",
            " > src/gone",
            " > !@/unknown",
            "unknown: :8: `@`",
            "unresolved: :6: `@app/gone`",
            "unresolved: :7: `./gone`",
        ]
    );
}

#[test]
fn the_members_of_a_workspace_are_found_by_name_even_unbuilt() {
    let members = [
        ("p/app/package.json", r#"{ "name": "app", "dependencies": { "react": "19" } }"#),
        (
            "p/app/i.js",
            "import '@w/db';\nrequire('@w/db');\nimport 'ui';\nimport 'ui/dist/button';\nimport '@w/db/private';\nimport 'react';",
        ),
        ("p/app/fixture/package.json", r#"{ "name": "react" }"#),
        ("p/app/node_modules/react/index.js", "import 'x'"),
        (
            "p/db/package.json",
            r#"{ "name": "@w/db", "exports": { "import": "./e.mjs", "require": "./c.cjs" } }"#,
        ),
        ("p/db/e.mjs", ""),
        ("p/db/c.cjs", ""),
        ("p/ui/package.json", r#"{ "name": "ui", "main": "dist/index.js" }"#),
        ("p/ui/src/index.ts", ""),
        ("p/ui/src/button.ts", ""),
    ];
    for root in
        [("package.json", r#"{ "workspaces": ["p/*"] }"#), ("pnpm-workspace.yaml", "packages:\n  - 'p/*'\n")]
    {
        let found: Vec<String> = edges("javascript: .", &[&members[..], &[root]].concat())
            .iter()
            .map(|edge| edge.replace("p/app/i.js", ""))
            .collect();
        assert_eq!(
            found,
            [
                " > p/db/e.mjs",
                " > p/db/c.cjs",
                " > p/ui/src/index.ts",
                " > p/ui/src/button.ts",
                " > p/db/private",
                " > !react",
                "unresolved: :5: `@w/db/private`"
            ]
        );
    }
}

#[test]
fn segments_part_only_at_slashes_and_a_broken_tsconfig_is_no_pass() {
    let files = [("s/db.js", "import './web/a.js'"), ("s/web/a.js", "")];
    let verdict = |rule, files: &[_]| findings(&project("javascript: s", rule, files), "").remove(0);
    assert_eq!(verdict("layers: [s/web, s/db]", &files), "pattern-unmatched");
    assert_eq!(
        verdict("layers: [./s/web/, s/db.js]", &files),
        serde_json::json!([["s/db.js", "s/web/a.js"]])
    );
    assert_eq!(
        verdict("acyclic: true", &[files[0], files[1], ("tsconfig.json", "{ oops")]),
        "source-unparsed"
    );
}

#[test]
fn a_built_entry_leads_to_its_source() {
    let files = [
        ("a/package.json", r#"{ "dependencies": { "b": "file:../b" } }"#),
        ("a/src/i.ts", "import 'b'; import './both.js'"),
        ("a/src/both.js", ""),
        ("a/src/both.ts", ""),
        ("b/package.json", r#"{ "exports": { ".": "./dist/esm/main.js" } }"#),
        ("b/dist/esm/main.js", ""),
        ("b/src/main.ts", ""),
        ("b/src/index.ts", ""),
    ];
    assert_eq!(
        edges("javascript: [a/src, b/src]", &files),
        ["a/src/i.ts > a/src/both.ts", "a/src/i.ts > b/src/main.ts"]
    );
}

#[test]
fn a_declared_package_is_external_and_what_may_be_an_unknown_alias_is_named() {
    let files = [
        ("package.json", r#"{ "dependencies": { "firebase": "1" } }"#),
        (
            "tsconfig.json",
            r#"{ "extends": "./.generated/tsconfig.json", "compilerOptions": { "baseUrl": "s" } }"#,
        ),
        ("s/firebase/own.ts", "import 'firebase/app';\nimport '@components/b';"),
    ];
    assert_eq!(
        edges("javascript: s", &files),
        [
            "s/firebase/own.ts > !firebase/app",
            "s/firebase/own.ts > !@components/b",
            "unknown: s/firebase/own.ts:2: `@components`"
        ]
    );
}

#[test]
fn components_and_hidden_files_are_read() {
    let component = "<template>import 'no'</template>\n<script setup lang=\"ts\" generic=\"T extends A<B>\">\nimport './.h/x'\nlet a: T\n</script>";
    let project = project(
        "javascript: s",
        "acyclic: true",
        &[("s/a.vue", component), ("s/.h/x.js", "import '../a.vue'")],
    );
    crate::project::assert_has_row(
        &project.run("check").stdout,
        "s/.h/x.js:1 s/.h/x.js imports s/a.vue\n s/a.vue:3 s/a.vue imports s/.h/x.js\n",
    );
}

#[test]
fn loaders_workers_globs_and_jsdoc_import_too() {
    let text = r#"/** @import { A } from "./a" */
/** @type {Map<string, { b: import('./b').B }>} @example await import("sample") */
define("own", ["require", "./c", "text!./c.html", "lib/d"], function () { require(["./e"], () => {}) });
new Worker(new URL("./f.js", import.meta.url), { type: "module" });
navigator.serviceWorker.register(new URL("g.js", import.meta.url));
import.meta.glob(["./many/**/*.js", "!**/skip.js"], { eager: true });
require.context("./few", false, /\.json$/);
const load = createRequire(import.meta.url); load(x ? "./h" : "./" + "i");
new URL("./many", import.meta.url); import(`./${x}`);
"#;
    let names = "a.js b.js c.js c.html lib/d.js e.js f.js g.js h.js i.js many/1.js many/x/2.js many/skip.js many/3.ts few/1.json few/2.js few/x/3.json";
    let paths: Vec<String> = names.split(' ').map(|name| format!("s/{name}")).collect();
    let files: Vec<_> = paths.iter().map(|path| (path.as_str(), "")).chain([("s/main.js", text)]).collect();
    let expected = "a.js type,b.js type,c.html,c.js,e.js lazy,lib/d.js,f.js lazy,g.js lazy,many/1.js,many/x/2.js,few/1.json,h.js,i.js";
    assert_eq!(edges_from("s/main.js", "javascript: s", &files).join(",").replace("s/", ""), expected);
}

#[test]
fn each_platforms_file_is_imported() {
    let files = |manifest| {
        let sources = ["s/a.ts", "s/a.ios.ts", "s/a.test.ts", "s/b/index.native.js", "s/b/index.web.js"]
            .map(|it| (it, ""));
        [&sources[..], &[("package.json", manifest), ("s/main.ts", "import './a'; import './b'")]].concat()
    };
    let found = |manifest| edges_from("s/main.ts", "javascript: s", &files(manifest));
    assert_eq!(found("{}"), ["s/a.ts", "s/b/index.native.js", "s/b/index.web.js"]);
    assert_eq!(
        found(r#"{ "dependencies": { "expo": "1" } }"#),
        ["s/a.ios.ts", "s/a.ts", "s/b/index.native.js", "s/b/index.web.js"]
    );
}

#[test]
fn a_value_leads_to_the_code_and_a_type_to_its_declaration() {
    let exports = r#"{ "name": "m", "exports": { ".": { "types": "./i.d.ts", "browser": "./b.js", "default": "./i.js" }, "./x": "./esm/x.server.min.js" } }"#;
    let files = [
        ("package.json", r#"{ "workspaces": ["m"] }"#),
        (
            "a.ts",
            "import './c';\nimport type { T } from './c.js';\nimport 'm';\nimport './only';\nimport 'm/x'",
        ),
        ("m/package.json", exports),
    ];
    let sources =
        ["c.js", "c.d.ts", "only.d.ts", "m/i.js", "m/b.js", "m/i.d.ts", "m/src/x.ts", "m/src/x.server.ts"]
            .map(|it| (it, ""));
    assert_eq!(
        edges_from("a.ts", "javascript: .", &[&files[..], &sources].concat()),
        ["c.js", "c.d.ts type", "m/b.js", "m/i.js", "only.d.ts", "m/src/x.server.ts"]
    );
}
