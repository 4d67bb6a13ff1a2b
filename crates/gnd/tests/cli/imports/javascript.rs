use super::{edges, project};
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
            "!node:fs",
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
            "unresolved: :6: `@app/gone`",
            "unresolved: :7: `./gone`",
            "unresolved: :8: `@/unknown`",
        ]
    );
}

#[test]
fn the_members_of_a_workspace_are_found_by_name_even_unbuilt() {
    let members = [
        ("p/app/package.json", r#"{ "name": "app" }"#),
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
            "doubtful: s/firebase/own.ts:2: `@components/b`"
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
        "s/.h/x.js:1 s/.h/x.js s/a.vue\n - s/a.vue:3 s/a.vue s/.h/x.js\n",
    );
}
