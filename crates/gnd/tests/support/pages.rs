//! Runs the examples of a page of the manual.
//!
//! A `console` block holds commands and what they print; a line `...` stands for any lines. A block whose
//! first line is a comment that names a file, such as `# model.yaml`, is written to that file.

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

/// The pages whose commands are those of `cargo verdict`, or else the others that need no server.
pub(crate) fn manual(is_of_cargo_verdict: bool) -> Vec<PathBuf> {
    let is_wanted = |page: &PathBuf| {
        let text = std::fs::read_to_string(page).unwrap_or_default();
        page.extension().is_some_and(|it| it == "md")
            && !["databases.md", "queries.md"].iter().any(|name| page.ends_with(name))
            && text.contains("\n$ cargo verdict") == is_of_cargo_verdict
    };
    files_under(&checkout().join("docs")).into_iter().filter(is_wanted).collect()
}

pub(crate) fn copy_examples(into: &Path) {
    let library = format!("{}/crates", checkout().display()).replace('\\', "/");
    for file in files_under(&checkout().join("examples")) {
        let path = file.strip_prefix(checkout()).unwrap();
        if !path.iter().any(|part| part == "target") {
            write(
                &into.join(path),
                std::fs::read_to_string(&file).unwrap().replace("../../crates", &library),
            );
        }
    }
}

/// Runs one page in a folder that holds the examples, and returns what was wrong with each command, if anything.
pub(crate) fn run_page(page: &Path, program: impl Fn(&str) -> Command) -> Vec<Option<String>> {
    let project = tempfile::tempdir().unwrap();
    copy_examples(project.path());
    let text = std::fs::read_to_string(page).unwrap().replace("\r\n", "\n");
    let (mut commands, mut folder, mut exit) = (Vec::new(), project.path().to_owned(), None);
    for (language, block) in text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    {
        let first_line = block.lines().next().unwrap_or_default();
        let name = first_line.strip_prefix("# ").or(first_line.strip_prefix("// "));
        if let Some(name) = name.filter(|name| name.contains('.') && !name.contains(' ')) {
            write(&folder.join(name), block);
        }
        for step in format!("\n{block}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let printed = if let Some(into) = command.strip_prefix("cd ") {
                folder.push(into);
                String::new()
            } else if command == "echo $?" {
                exit.take().unwrap()
            } else {
                let (command, saved_as) =
                    command.split_once(" > ").map_or((command, None), |(run, file)| (run, Some(file)));
                let mut output = program(command).current_dir(&folder).output().unwrap();
                saved_as
                    .into_iter()
                    .for_each(|file| write(&folder.join(file), std::mem::take(&mut output.stdout)));
                exit = output.status.code().map(|code| code.to_string());
                String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
            };
            let [expected_lines, printed_lines] =
                [expected, &printed].map(|text| text.lines().map(str::trim_end).collect::<Vec<_>>());
            let mismatch = || format!("{}: `{command}` printed {printed:?}. ", page.display());
            commands.push((!matches(&expected_lines, &printed_lines)).then(mismatch));
        }
    }
    commands
}

fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}
