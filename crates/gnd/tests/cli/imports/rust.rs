use super::{edges, edges_from};

const PACKAGE: (&str, &str) = ("Cargo.toml", "[package]\nname = \"my-app\"\nedition = \"2021\"\n");

#[test]
fn the_module_tree_follows_files_paths_and_inline_modules() {
    let lib = "mod a;\nmod inline { mod deep; }\n#[path = \"other/p.rs\"] mod p;\ncfg_if! { if #[cfg(unix)] { mod u; } }\n#[cfg(windows)] mod absent;\nmod gone;";
    let files = [
        PACKAGE,
        ("src/lib.rs", lib),
        ("src/a.rs", "mod b; #[path = \"lib.rs\"] #[cfg(x)] mod again; use crate::p::q;"),
        ("src/a/b/mod.rs", "use super::super::inline::deep::*;"),
        ("src/inline/deep.rs", "use crate::u;"),
        ("src/other/p.rs", "mod q;"),
        ("src/other/q.rs", "use crate::nothing::X;"),
        ("src/u.rs", ""),
        ("src/stray.rs", "use crate::a;"),
    ];
    assert_eq!(
        edges("rust: .", &files),
        [
            "my_app::a > my_app::p::q",
            "my_app::a::b > my_app::inline::deep",
            "my_app::inline::deep > my_app::u",
            "my_app::p::q > my_app::nothing",
            "my_app::stray > my_app::a",
            "unresolved: src/lib.rs:6: `mod gone`",
            "unresolved: src/other/q.rs:1: `crate::nothing::X`",
        ]
    );
}

#[test]
fn a_path_leads_to_where_its_item_is_defined() {
    let web = "\
use crate::{Pool, open as start};
use std::{io, collections::HashMap};
enum Kind { A }
fn f() -> io::Result<()> { use Kind::*; Pool::new(); Vec::new(); u8::MAX; HashMap::new(); println!(\"{}\", crate::log::line()); }
#[cfg(test)] mod tests { use super::*; }";
    let lib = "mod db { pub struct Pool; pub mod inner { pub fn open() {} } }\nmod log { pub fn line() {} }\nmod web;\npub use db::{Pool, inner::*};";
    let found: Vec<String> = edges("rust: .", &[PACKAGE, ("src/lib.rs", lib), ("src/web.rs", web)])
        .iter()
        .map(|edge| edge.replace("my_app", "m"))
        .collect();
    assert_eq!(
        found,
        [
            "m > m::db",
            "m > m::db::inner",
            "m::web > m::db",
            "m::web > m::db::inner",
            "m::web > !std::collections::HashMap",
            "m::web > !std::io",
            "m::web > m::log lazy",
            "m::web > !std::io::Result",
            "m::web::tests > m::web test",
        ]
    );
}

#[test]
fn crates_are_linked_by_their_manifests() {
    let app = "[package]\nname = \"app\"\nedition.workspace = true\n[dependencies]\nstore.workspace = true\nserde = \"1\"\n[target.'cfg(unix)'.dev-dependencies.kit]\npath = \"../kit\"\n";
    let files = [
        (
            "Cargo.toml",
            "[workspace]\nmembers = [\"c/*\"]\nexclude = [\"c/old\"]\n[workspace.dependencies]\nstore = { path = \"c/db\", package = \"the-db\" }\n",
        ),
        ("c/app/Cargo.toml", app),
        (
            "c/app/src/lib.rs",
            "pub mod run { use store::{Pool, pool::open}; #[derive(serde::Serialize)] struct S; }",
        ),
        ("c/app/src/main.rs", "fn main() { app::run::go() }"),
        ("c/db/Cargo.toml", "[package]\nname = \"the-db\"\n"),
        (
            "c/db/src/lib.rs",
            "pub mod pool { pub struct Pool; use helper; } mod helper {} pub use pool::Pool;",
        ),
        ("c/kit/Cargo.toml", "[package]\nname = \"kit\"\n[lib]\nname = \"test_kit\"\npath = \"k.rs\"\n"),
        ("c/kit/k.rs", ""),
        ("c/old/Cargo.toml", "[package]\nname = \"old\"\n[dependencies]\nx = \"1\""),
        ("c/old/src/lib.rs", ""),
    ];
    assert_eq!(
        edges("rust: .", &files),
        [
            "app > the_db",
            "app > !serde",
            "app > test_kit test",
            "app::main > app::run lazy",
            "app::run > !serde::Serialize",
            "app::run > the_db",
            "app::run > the_db::pool",
            "the_db > the_db::pool",
            "the_db::pool > the_db::helper",
        ]
    );
    crate::project::assert_has_row(
        &super::project("rust: Cargo.toml", "forbid: { from: app, to: test_kit }", &files)
            .run("check")
            .stdout,
        "c/app/Cargo.toml:7 app imports test_kit",
    );
}

#[test]
fn modules_in_macros_and_included_files_are_read() {
    let files = [
        PACKAGE,
        ("src/lib.rs", "#[macro_use] mod m; root!(); include!(\"more.rs\");"),
        ("src/m.rs", "macro_rules! root { () => { pub mod a; } } pub(crate) use other_macro;"),
        ("src/more.rs", "mod b { use crate::a; }"),
        ("src/a.rs", "use crate::b;"),
    ];
    assert_eq!(
        edges("rust: .", &files),
        ["my_app > my_app::m", "my_app::a > my_app::b", "my_app::b > my_app::a"]
    );
}

#[test]
fn globs_pass_on_what_is_visible_and_every_cfg_is_followed() {
    let lib = "\
mod hi { pub struct H; } pub use hi::H;
mod lo { use crate::*; fn f(_: H) {} }
mod x { pub struct T; } mod a { use crate::x::T; } mod b { pub struct T; } mod both { pub use crate::{a::*, b::*}; }
mod unix { pub fn f() {} } mod win { pub fn f() {} }
#[cfg(unix)] use unix as os; #[cfg(windows)] use win as os;
mod user { use crate::{both::T, os::f}; enum E { #[cfg(test)] V(crate::hi::H) } }
mod typo { use hi::H; }";
    let found: Vec<String> = edges("rust: .", &[PACKAGE, ("src/lib.rs", lib)])
        .iter()
        .map(|edge| edge.replace("my_app::", ""))
        .collect();
    let from = |start: &str| found.iter().filter_map(|edge| edge.strip_prefix(start)).collect::<Vec<_>>();
    assert_eq!(
        [from("lo > "), from("user > "), from("unresolved: ")],
        [vec!["my_app", "hi"], vec!["b", "both", "hi test", "unix", "win"], vec!["src/lib.rs:7: `hi::H`"]]
    );
}

#[test]
fn a_file_that_no_mod_reaches_is_named_by_its_path() {
    let manifest = "[package]\nname = \"k\"\nedition = \"2021\"\nbuild = \"src/build.rs\"";
    let uses = "use std::fs;";
    let files = [
        ("Cargo.toml", manifest),
        (
            "src/lib.rs",
            "auto::dir!(); use crate::a::b::*; const T: &str = include_str!(\"sample.rs\"); const U: [u8; 1] = include!(\"table.rs\");",
        ),
        ("src/a/mod.rs", "#[cfg(test)] mod t;"),
        ("src/a/b.rs", "pub use std::fs;"),
        ("src/a/t.rs", uses),
        ("src/sample.rs", "not Rust"),
        ("src/table.rs", "[std::u8::MAX]"),
        ("src/build.rs", uses),
        ("tests/t.rs", uses),
        ("examples/e.rs", uses),
    ];
    assert_eq!(
        edges("rust: .", &files),
        ["k > k::a::b", "k > !std::u8::MAX", "k::a::b > !std::fs", "k::a::t > !std::fs test"]
    );
}

#[test]
fn a_name_alone_leads_through_a_glob_unless_a_variable_hides_it() {
    let lib = "\
#[macro_use] mod m { macro_rules! shout { () => {} } }
mod a { pub fn called() {} } mod b { pub fn passed() {} } mod c { pub fn hidden() {} } mod d { pub fn quoted() {} }
mod prelude { pub use crate::{a::*, b::passed, c::*, d::*}; pub use std::fs::*; }
mod user { use crate::prelude::*;
    fn f(hidden: u8) {
        let called = called();
        x.map(passed); hidden + 1;
        println!(\"{} {}\", quoted(), hidden);
        shout!();
} }";
    assert_eq!(
        edges_from("my_app::user", "rust: .", &[PACKAGE, ("src/lib.rs", lib)])
            .join(",")
            .replace("my_app::", ""),
        "prelude,!std::fs,a lazy,b lazy,d lazy,m lazy"
    );
}

#[test]
fn a_condition_inside_a_macro_or_on_a_re_export_makes_a_test() {
    let lib = "\
cfg_if! { if #[cfg(test)] { use std::a; } else { use std::b; } }
cfg_if! { if #[cfg(not(test))] { use std::c; } else if #[cfg(unix)] { use std::d; } }
fn f() { cfg_if! { if #[cfg(all(test, unix))] { use std::{e, f::g}; } } }
mod clock { #[cfg(test)] pub use std::fake::Now; #[cfg(not(test))] pub use std::time::Now; } use clock::Now;";
    assert_eq!(
        edges_from("my_app", "rust: .", &[PACKAGE, ("src/lib.rs", lib)]).join(",").replace("!std::", ""),
        "a test,b,c,d test,e test,f::g test,my_app::clock,fake::Now test,time::Now"
    );
}

#[test]
fn members_are_found_as_cargo_finds_them_and_dependencies_go_by_their_packages() {
    let manifest =
        |name: &str| format!("[package]\nname = \"{name}\"\n[dependencies]\nweb = {{ package = \"u-req\" }}");
    let [spelt, globbed, left] = ["spelt", "globbed", "left"].map(manifest);
    let files = [
        ("w/Cargo.toml", "[workspace]\nmembers = [\"x/spelt\", \"c/*\"]\nexclude = [\"x\", \"c/left\"]"),
        ("w/x/spelt/Cargo.toml", &spelt),
        ("w/x/spelt/src/lib.rs", "use web::get;"),
        ("w/c/globbed/Cargo.toml", &globbed),
        ("w/c/globbed/src/lib.rs", ""),
        ("w/c/left/Cargo.toml", &left),
        ("w/c/left/src/lib.rs", ""),
    ];
    for source in ["rust: w", "rust: ."] {
        assert_eq!(edges(source, &files), ["globbed > !u_req", "spelt > !u_req", "spelt > !u_req::get"]);
    }
}

#[test]
fn what_is_excluded_or_generated_ends_at_its_name() {
    let files = [
        PACKAGE,
        ("src/lib.rs", "mod old; mod a { use crate::old::X; fn f() { crate::built::run() } }"),
        ("src/old.rs", "use crate::a;"),
    ];
    assert_eq!(
        edges("rust: ., exclude: old.rs", &files),
        ["my_app::a > my_app::built lazy", "my_app::a > my_app::old"]
    );
}

#[verdict::test]
fn a_name_is_hidden_only_where_another_is_in_scope(v: &verdict::Verdict) {
    let is_caught = |code: &str, banned: &str| {
        let code = format!("use crate::prelude::*; {code}");
        let files = [
            (
                "Cargo.toml",
                "[package]\nname = 'k'\nedition = '2021'\n[dependencies]\ntime = '1'\nrustls-webpki = '1'",
            ),
            (
                "src/lib.rs",
                "mod core; mod db; mod mock { pub fn open() {} } mod prelude { pub use crate::db::*; }",
            ),
            ("src/db.rs", "pub const LIMIT: u8 = 1; pub fn open() {} pub trait Save { fn save(&self); }"),
            ("src/core.rs", &code),
        ];
        super::project("rust: .", &format!("forbid: {{ from: k::core, to: {banned} }}"), &files)
            .run("check")
            .exit
            == 1
    };
    let reaching = [
        ("fn f() { use std::time; time::a(); } fn g() { time::now(); }", "time"),
        ("fn f() { webpki::verify(); }", "rustls_webpki"),
        ("#[cfg(test)] use crate::mock::open; fn g() { open() }", "k::db"),
        ("#[cfg(windows)] fn open() {} fn g() { open() }", "k::db"),
        ("fn f() { use crate::mock::open; open() } fn g() { open() }", "k::db"),
        ("fn f() { open(); fn open() {} } fn g() { open() }", "k::db"),
        ("mod open {} fn g() { open() }", "k::db"),
        ("fn g() { println!(\"{LIMIT:>3}\") }", "k::db"),
        ("fn g() { 1.save() }", "k::db"),
        ("fn g() { assert!(one.save()) }", "k::db"),
    ];
    v.p_all("the ban fails", reaching, |(code, banned)| is_caught(code, banned));
    let hidden = [
        ("fn f() { use std::time; time::a(); }", "time"),
        ("fn f() { use crate::mock::open; open() }", "k::db"),
        ("fn f() { open(); fn open() {} }", "k::db"),
        ("fn f<Save>(it: Save) { println!(\"{{LIMIT}}\") }", "k::db"),
    ];
    v.p_none("the ban holds", hidden, |(code, banned)| is_caught(code, banned));
}

#[test]
fn libraries_of_one_name_stay_apart() {
    let manifest = "[package]\nname = 'k'\nedition = '2021'";
    let files = [
        ("one/Cargo.toml", manifest),
        ("one/src/lib.rs", "mod a { use crate::b; } mod b {}"),
        ("two/Cargo.toml", manifest),
        ("two/src/lib.rs", "mod a {} mod b { use crate::a; }"),
    ];
    assert_eq!(edges("rust: .", &files), ["one::k::a > one::k::b", "two::k::b > two::k::a"]);
}
