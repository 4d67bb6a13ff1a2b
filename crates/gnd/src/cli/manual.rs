//! The manual page and the shells' completions, both made from the flags.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::arguments::{Arguments, EXIT_CODES};

pub(super) fn completions(shell: Shell) -> Vec<u8> {
    // Some shells' scripts would offer the hidden flags, which exist only to be refused.
    let visible = |command: &Command| {
        let bare = Command::new(command.get_name().to_owned())
            .about(command.get_about().cloned().unwrap_or_default());
        bare.args(command.get_arguments().filter(|argument| !argument.is_hide_set()))
    };
    let (all, mut script) = (Arguments::command(), Vec::new());
    let mut gnd =
        visible(&all).version(env!("CARGO_PKG_VERSION")).subcommands(all.get_subcommands().map(visible));
    clap_complete::generate(shell, &mut gnd, "gnd", &mut script);
    script
}

/// One page, with a section for each command.
pub(super) fn write_page(out: &mut dyn Write) -> io::Result<()> {
    let mut gnd = Arguments::command().disable_help_subcommand(true);
    gnd.build();
    let page = Man::new(gnd.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    for command in gnd.get_subcommands() {
        let (page, mut section) = (Man::new(command.clone()), Vec::new());
        page.render_description_section(&mut section)?;
        page.render_synopsis_section(&mut section)?;
        page.render_options_section(&mut section)?;
        let section =
            String::from_utf8_lossy(&section).replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
        write!(out, ".SH \"GND {}\"\n{section}", command.get_name().to_uppercase())?;
    }
    writeln!(out, ".SH \"EXIT STATUS\"")?;
    for (code, meaning) in EXIT_CODES.lines().skip(1).filter_map(|line| line.trim().split_once(' ')) {
        writeln!(out, ".TP\n{code}\n{}", meaning.trim().replace('-', "\\-"))?;
    }
    Ok(())
}
