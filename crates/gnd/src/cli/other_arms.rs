//! Flags of other tools for this model language. They are known so that they can be refused by name.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

/// Each flag of `gnd check`, and the arm that it belongs to.
const OF_CHECK: &[(&str, &str)] = &[
    ("pre", "transition"),
    ("steps", "transition"),
    ("post", "transition"),
    ("compiled-operations", "transition"),
    ("anchors", "anchor"),
    ("document", "anchor"),
    ("composition", "composition"),
    ("sources", "composition"),
    ("admission", "admission"),
];
const OF_COVERAGE: &[(&str, &str)] = &[
    ("experiments", "experiment"),
    ("verify", "verify"),
    ("conformance", "conformance"),
    ("transition", "transition"),
];

/// Those that were given, of `gnd coverage` or else of `gnd check`.
pub(super) struct OtherArms<const COVERAGE: bool>(Vec<(&'static str, &'static str)>);

impl<const COVERAGE: bool> OtherArms<COVERAGE> {
    const KNOWN: &[(&str, &str)] = if COVERAGE { OF_COVERAGE } else { OF_CHECK };

    pub(super) fn flags(&self) -> Vec<String> {
        self.0.iter().map(|(flag, _)| format!("--{flag}")).collect()
    }

    pub(super) fn unsupported(&self) -> Option<String> {
        let (_, arm) = self.0.first()?;
        let instead = if COVERAGE {
            "the only evidence that gnd reads is --check"
        } else {
            "gnd checks populations against a model"
        };
        Some(format!("{}: the {arm} arm is unsupported; {instead}", self.flags().join(", ")))
    }
}

impl<const COVERAGE: bool> FromArgMatches for OtherArms<COVERAGE> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(Self::KNOWN.iter().copied().filter(|(flag, _)| matches.contains_id(flag)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}

impl<const COVERAGE: bool> Args for OtherArms<COVERAGE> {
    fn augment_args(command: Command) -> Command {
        let hidden = |flag| Arg::new(flag).long(flag).hide(true).action(ArgAction::Append).num_args(0..=1);
        command.args(
            Self::KNOWN.iter().map(|&(flag, _)| hidden(flag).value_parser(clap::value_parser!(OsString))),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
