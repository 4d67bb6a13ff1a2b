use anstyle::{AnsiColor, Style};

use crate::entry::Gravity;

pub(super) const PLAIN: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const LABEL: Style = AnsiColor::Cyan.on_default().bold();
pub(super) const PLACE: Style = AnsiColor::Blue.on_default().bold();

/// Of a verdict. Only what changes the exit code is red.
pub(super) fn of(level: Option<Gravity>) -> Style {
    match level {
        Some(Gravity::Error) => AnsiColor::Red.on_default().bold(),
        Some(Gravity::Warning) => AnsiColor::Yellow.on_default().bold(),
        Some(Gravity::Standing) => AnsiColor::Yellow.on_default(),
        None => AnsiColor::Green.on_default(),
    }
}
