use anstyle::{AnsiColor, Style};

use crate::entry::Level;

pub(super) const PLAIN: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const LABEL: Style = AnsiColor::Cyan.on_default().bold();
pub(super) const PLACE: Style = AnsiColor::Blue.on_default().bold();

/// Of a verdict. Only what changes the exit code is red.
pub(super) fn of(level: Option<Level>) -> Style {
    match level {
        Some(Level::Error) => AnsiColor::Red.on_default().bold(),
        Some(Level::Warning) => AnsiColor::Yellow.on_default().bold(),
        Some(Level::Standing) => AnsiColor::Yellow.on_default(),
        None => AnsiColor::Green.on_default(),
    }
}
