//! `--output`.

use verdict::Verdict;

use super::{FORMATS, shop};
use crate::project::{Project, assert_has, files_under};

fn read(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.path().join(name)).unwrap()
}

#[verdict::test]
fn one_run_writes_what_a_run_for_each_format_does(v: &Verdict) {
    let project = shop().with("out/html", "an earlier report");
    let outputs = FORMATS.map(|format| format!("--output {format}=out/{format}")).join(" ");
    let run = project.run(&format!("check {outputs} --output csv=new/folder/a=b.csv --output github=-"));
    let printed = |format: &str| project.run(&format!("check --format {format}")).stdout;
    assert_eq!((run.exit, run.stdout), (1, printed("text") + &printed("github")));
    v.p_all("each file is that", FORMATS, |format| {
        read(&project, &format!("out/{format}")) == printed(format)
    });
    assert_eq!(project.run("check --output sarif=-").stdout, printed("sarif"));
    assert_eq!(read(&project, "new/folder/a=b.csv"), printed("csv"));
    assert_eq!(files_under(&project.path().join("out")).len(), FORMATS.len());
}

#[verdict::test]
fn no_input_is_replaced(v: &Verdict) {
    let (sound, refused) = (
        shop(),
        shop()
            .with("refunds.csv", "\"")
            .with("gnd.yaml", "version: 1\nfacts: { o: ord*.csv }\nrules: { r: { in: o, unique: idd } }"),
    );
    let invalid =
        shop().with("gnd.yaml", "version: 1\nfacts: { o: orders.csv }\nrules: { r: { in: o, uniq: id } }");
    let unparsed = shop().with("gnd.yaml", "facts: { o: orders.csv\n");
    let code = Project::empty()
        .with("gnd.yaml", "version: 1\nfacts: { i: { python: p } }\nrules: { r: { in: i, acyclic: true } }")
        .with("p/a.py", "x = 1");
    let cases = [
        (&code, "p/a.py"),
        (&unparsed, "orders.csv"),
        (&sound, "orders.csv"),
        (&sound, "base/../gnd.yaml"),
        (&sound, "base/uses.csv"),
        (&refused, "orders.csv"),
        (&invalid, "orders.csv"),
    ];
    v.p_all("the run is refused, and the file is whole", cases, |(project, input)| {
        let before = read(project, input);
        let run = project.run(&format!("check --baseline base --output csv={input}"));
        run.exit == 64
            && run.stdout.is_empty()
            && run.stderr.contains("would replace")
            && read(project, input) == before
    });
}

#[test]
fn a_report_of_bad_input_replaces_an_earlier_one() {
    let project = shop().with("gnd.yaml", "rules: [").with("log.txt", "all was well");
    assert_eq!(project.run("check --output text=log.txt").exit, 3);
    assert_has(&read(&project, "log.txt"), "nothing was checked");
}

#[test]
fn a_wrong_output_is_named() {
    let project = shop();
    for (flags, exit, message) in [
        ("--output report.html", 64, "write a format and a file"),
        ("--output htm=a", 64, "did you mean `html`?"),
        ("--format json --output junit=-", 64, "stdout holds one format"),
        ("--output html=base", 64, "base is a folder"),
        ("--output html=a --output csv=./a", 64, "names ./a twice"),
        ("gnd.yaml --populations base --format sarif", 64, "only text and json"),
        ("--output html=orders.csv/a --output csv=rows.csv", 70, "cannot write orders.csv/a"),
    ] {
        let run = project.run(&format!("check {flags}"));
        assert_eq!(run.exit, exit, "{flags}");
        assert_has(&run.stderr, message);
    }
    assert_has(&read(&project, "rows.csv"), "priced,fail");
}
