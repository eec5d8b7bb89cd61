//! The flags, declared once. The help, the completions and the man page are all made from these.

use std::env;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use super::levels::Levels;
use crate::report::{Format, Palette};

const AFTER_HELP: &str = "\
Examples:
  dialint logs/                        check every transcript in a folder
  tail -f agents.lc | dialint --all    report each incoherent act as it comes
  dialint explain no-concession        say what a rule catches, and why

Exit status: 0 coherent, 1 incoherent, 2 bad usage or input, 3 undecided.";

/// Check what agents say to each other, and explain the first incoherent act
#[derive(Parser)]
#[command(name = "dialint", version, args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(after_help = AFTER_HELP, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: Check,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check transcripts; this is also what happens with no command
    Check(Check),
    /// List the games and rules, or explain one
    Explain(Explain),
    /// Show a page of the manual, or save them all
    Man(Man),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Check {
    /// Files, folders to search, or - for standard input, which is also the default
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to write findings
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Go on judging a session after its first incoherent act
    #[arg(long)]
    pub all: bool,
    /// Use at most N threads, by default one for each core; the output is the same
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub common: Common,
}

/// What every command that judges a transcript takes.
#[derive(Args)]
#[group(skip)]
pub struct Common {
    /// Print no findings and no summary, leaving only the exit status
    #[arg(long, short)]
    pub quiet: bool,
    /// When to use colour; auto also obeys NO_COLOR
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColourChoice,
    #[command(flatten)]
    pub judging: Judging,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Judging")]
pub struct Judging {
    /// Play every session as this game
    #[arg(long)]
    pub game: Option<String>,
    /// An agent that buys in negotiations; may be repeated
    #[arg(long, value_name = "NAME")]
    pub buyer: Vec<String>,
    /// An agent that sells in negotiations; may be repeated
    #[arg(long, value_name = "NAME")]
    pub seller: Vec<String>,
    /// Facts and rules that every agent holds, as plain Prolog or .apx; may be repeated
    #[arg(long, value_name = "FILE")]
    pub knowledge: Vec<PathBuf>,
    /// The steps that the reasoner may take on one act before it says "undecided" [default: 10000000]
    #[arg(long, value_name = "STEPS")]
    pub budget: Option<u64>,
    #[command(flatten)]
    pub levels: Levels,
}

#[derive(Args)]
pub struct Explain {
    /// A game or a rule
    pub name: Option<String>,
    /// When to use colour; auto also obeys NO_COLOR
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColourChoice,
}

#[derive(Args)]
pub struct Man {
    /// The page, such as notation or games; by default, the one on the command
    pub page: Option<String>,
    /// Save every page under this folder instead, in man1, man5 and man7
    #[arg(long, value_name = "FOLDER", conflicts_with = "page")]
    pub install: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ColourChoice {
    #[default]
    Auto,
    Always,
    Never,
}

impl ColourChoice {
    pub fn palette(self, stream: &impl IsTerminal) -> Palette {
        let is_wanted = || env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Palette::new(match self {
            ColourChoice::Auto => {
                stream.is_terminal() && is_wanted() && env::var_os("TERM").is_none_or(|name| name != "dumb")
            }
            ColourChoice::Always => true,
            ColourChoice::Never => false,
        })
    }
}

impl Cli {
    /// Bad usage ends the process here, with status 2.
    pub fn command_given() -> Command {
        let mut words: Vec<OsString> = env::args_os().collect();
        let Cli { command, check } = Cli::parse_from(&words);
        // `dialint --game exchange trace FILE` is a natural order to type, and no file is named `trace`.
        let misplaced =
            check.paths.first().filter(|path| !path.exists() && Cli::command().find_subcommand(path).is_some());
        if let Some(position) = misplaced.and_then(|name| words.iter().skip(1).position(|word| word == name)) {
            words[1..=position + 1].rotate_right(1);
            return Cli::parse_from(&words).command.unwrap_or(Command::Check(check));
        }
        command.unwrap_or(Command::Check(check))
    }
}

impl Command {
    fn common(&self) -> Option<&Common> {
        match self {
            Command::Check(Check { common, .. }) => Some(common),
            _ => None,
        }
    }

    pub fn colour(&self) -> ColourChoice {
        self.common().map(|common| common.color).unwrap_or_default()
    }

    pub fn is_quiet(&self) -> bool {
        self.common().is_some_and(|common| common.quiet)
    }
}
