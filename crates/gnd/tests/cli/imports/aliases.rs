//! The aliases of frameworks, bundlers and installed tsconfigs.

use verdict::Verdict;

use super::{edges, edges_from, project};
use crate::rule_file::compared;
use crate::rule_file::git::committed;

/// Whether `specifier`, beside that one file, leads to `src/lib/db.ts` and nowhere else.
fn leads_to_db(specifier: &str, file: (&str, &str)) -> bool {
    let import = format!("import '{specifier}'");
    let files = [("package.json", "{}"), ("src/main.ts", &import), ("src/lib/db.ts", ""), file];
    edges("javascript: src", &files) == ["src/main.ts > src/lib/db.ts"]
}

#[verdict::test]
fn an_alias_that_a_configuration_spells_out_is_followed(v: &Verdict) {
    let cases = [
        ("vite.config.ts", "export default defineConfig({ resolve: { alias: { '@x': '/src/lib' } } })"),
        (
            "vite.config.mjs",
            "export default { resolve: { alias: { '@x': fileURLToPath(new URL('./src/lib', import.meta.url)) } } }",
        ),
        (
            "vite.config.js",
            "const root = path.dirname(fileURLToPath(import.meta.url)); export default () => ({ resolve: { alias: [{ find: /^@x\\/(.*)/, replacement: `${root}/src/lib/$1` }] } })",
        ),
        (
            "vite.config.js",
            "const r = (...p) => resolve(import.meta.dirname, ...p); const alias = { '@x/': r('src', 'lib') + '/' }; export default { resolve: { alias } }",
        ),
        (
            "webpack.config.js",
            "module.exports = { resolve: { alias: { ...other, '@x': path.resolve(__dirname, 'src/lib') } } }",
        ),
        (
            "config/webpack.dev.js",
            "function at(dir) { return path.join(__dirname, '..', dir) } module.exports = { resolve: { alias: { '@x/db$': at('src/lib/db.ts') } } }",
        ),
        (
            "next.config.js",
            "module.exports = { webpack(config) { config.resolve.alias['@x'] = path.join(process.cwd(), 'src/lib') } }",
        ),
        (
            "vue.config.js",
            "module.exports = { chainWebpack: c => c.resolve.alias.set('a', 'b').set('@x', path.resolve('src/lib')) }",
        ),
        ("astro.config.mjs", "export default { vite: { resolve: { alias: { '@x': './src/lib' } } } }"),
        ("svelte.config.js", "export default { kit: { alias: { '@x/*': 'src/lib/*' } } }"),
        ("jest.config.js", "module.exports = { moduleNameMapper: { '^@x/(.*)$': '<rootDir>/src/lib/$1' } }"),
        (".babelrc", r#"{ "plugins": [["module-resolver", { "alias": { "@x": "./src/lib" } }]] }"#),
        ("deno.json", r#"{ "imports": { "@x/": "./src/lib/" } }"#),
        ("jsconfig.json", r#"{ "compilerOptions": { "paths": { "@x/*": ["./src/lib/*"] } } }"#),
        ("tsconfig.base.json", r#"{ "compilerOptions": { "paths": { "@x/*": ["./src/lib/*"] } } }"#),
    ];
    v.p_all("it leads to its file", cases, |&file| leads_to_db("@x/db", file));
}

#[verdict::test]
fn a_frameworks_aliases_are_known_in_a_fresh_clone(v: &Verdict) {
    let cases = [
        ("$lib/db", ("package.json", r#"{ "devDependencies": { "@sveltejs/kit": "2" } }"#)),
        ("$lib/lib/db", ("svelte.config.js", "export default { kit: { files: { lib: 'src' } } }")),
        ("~/lib/db", ("nuxt.config.ts", "export default defineNuxtConfig({ srcDir: 'src/' })")),
        ("@@/src/lib/db", ("package.json", r#"{ "dependencies": { "nuxt": "4" } }"#)),
        ("#db", ("nuxt.config.ts", "export default { alias: { '#db': '~/src/lib/db' } }")),
        (
            "lib/db",
            ("webpack.config.js", "module.exports = { resolve: { modules: ['src', 'node_modules'] } }"),
        ),
        ("/src/lib/db.ts?raw", ("index.html", "")),
    ];
    v.p_all("each leads to its file", cases, |&(specifier, file)| leads_to_db(specifier, file));
}

#[test]
fn what_a_framework_supplies_is_external() {
    let files = [
        ("package.json", r#"{ "dependencies": { "nuxt": "4", "@nuxtjs/i18n": "1" } }"#),
        (
            "app/a.ts",
            "import '#imports';\nimport '#i18n';\nimport '~/b';\nimport '#shared/c';\nimport '#own'",
        ),
        ("app/b.ts", ""),
        ("shared/c.ts", ""),
    ];
    let found = edges("javascript: .", &files).join(",").replace("app/a.ts > ", "");
    assert_eq!(found, "!#imports,!#i18n,app/b.ts,shared/c.ts,!#own,unknown: app/a.ts:5: `#own`");
}

#[verdict::test]
fn an_untracked_tsconfig_serves_the_head_and_a_commit(v: &Verdict) {
    let cases = [
        ("./.made/tsconfig.json", ".made/tsconfig.json", "../src/lib/*"),
        ("@own/config", "node_modules/@own/config/tsconfig.json", "../../../src/lib/*"),
        ("@own/config/app", "node_modules/@own/config/app.json", "${configDir}/src/lib/*"),
    ];
    v.p_all("the violation is found on both sides", cases, |&(name, path, target)| {
        let config = format!(r#"{{ "extends": "{name}" }}"#);
        let parent = format!(r#"{{ "compilerOptions": {{ "paths": {{ "@x/*": ["{target}"] }} }} }}"#);
        let files = [
            (".gitignore", ".made\nnode_modules"),
            ("package.json", "{}"),
            ("tsconfig.json", &config),
            (path, &parent),
            ("src/main.ts", "import '@x/db'"),
            ("src/lib/db.ts", ""),
        ];
        let project =
            committed(project("javascript: src", "forbid: { from: src/main.ts, to: src/lib }", &files));
        compared(&project, "git:HEAD") == [0, 0, 1, 0]
    });
}

#[test]
fn of_several_folders_the_nearest_is_meant() {
    let files = [
        ("a/src/i.js", "import '@/x'"),
        ("a/src/x.js", ""),
        ("b/src/i.js", "import '@/x'"),
        ("b/src/x.js", ""),
    ];
    assert_eq!(
        edges_from("b/src/i.js", "javascript: '*/src', alias: { '@': [a/src, b/src] }", &files),
        ["b/src/x.js"]
    );
}

#[test]
fn a_configuration_that_refers_to_itself_ends() {
    let doubling: String = (0..60).map(|at| format!("const a{} = [...a{at}, ...a{at}];", at + 1)).collect();
    let config =
        format!("const f = x => f(x) + f(x), a0 = [f(1)]; {doubling} export default {{ alias: a60 }}");
    assert!(!leads_to_db("@x/db", ("vite.config.js", &config)));
}
