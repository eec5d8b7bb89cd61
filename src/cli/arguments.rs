//! The flags, declared once. The help, the completions and the man page are all made from these.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use super::common::{ColourChoice, Common};
use super::fix::Fix;
use super::hook::{Hook, exit_on_bad_usage};
use super::proxy::Proxy;
use super::test_policy::TestPolicy;
use crate::report::{Audience, Format, convert, trace};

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
#[command(defer = true)]
pub enum Command {
    /// Check transcripts; this is also what happens with no command
    Check(Check),
    /// Answer each incoherent act of a live stream with a violation report
    ///
    /// The report is an act in the notation, from the mediator to the violator and the addressees. With --format json,
    /// every act gets one line with its verdict. A malformed statement is reported and skipped.
    Mediate(Mediate),
    /// Pass a live stream on, without its incoherent acts
    ///
    /// Acts that stand, and all other statements, go to standard output as written. Blocked acts are explained on
    /// standard error, in the chosen format. A malformed statement is reported and skipped.
    Filter(Live<Format>),
    /// Stand between an MCP client and a server on stdio, and stop the calls that break a rule
    Proxy(Proxy),
    /// Repair a history that a provider would refuse
    Fix(Fix),
    /// Judge one hook event of a coding agent, and stop a call that breaks a rule
    Hook(Hook),
    /// Run the examples that policies carry
    TestPolicy(TestPolicy),
    /// Say what is outstanding and what each agent may say now, or try an act
    Next(Next),
    /// Replay a transcript, showing what each act changed
    Trace(Trace),
    /// Print any input in the notation, or as JSON Lines
    Convert(Convert),
    /// List the games, policies and rules, or explain one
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
    /// Print tables of findings by rule and by agent, and of endings, in place of the findings
    #[arg(long)]
    pub statistics: bool,
    /// A label, or file, folder or game: --statistics groups the sessions by it, and --baseline pairs them by it
    #[arg(long, value_name = "FIELD")]
    pub by: Option<String>,
    /// An earlier report in --format json: the findings that it holds are only counted, and do not fail the run
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Ignore the baseline of the settings file, as when you write a new one
    #[arg(long, conflicts_with = "baseline")]
    pub no_baseline: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[group(skip)]
pub struct Live<F: ValueEnum + Clone + Send + Sync + 'static> {
    /// A file or a named pipe; by default, standard input
    pub path: Option<PathBuf>,
    /// How to write reports
    #[arg(long, value_enum, default_value = "human", ignore_case = true)]
    pub format: F,
    /// At the end, print tables of findings by rule and by agent, and of endings, on standard error
    #[arg(long)]
    pub statistics: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[group(skip)]
pub struct Mediate {
    /// Let a settings file that is only found add policies and raise levels, and nothing else
    #[arg(long)]
    pub distrust_config: bool,
    #[command(flatten)]
    pub live: Live<Audience>,
}

#[derive(Args)]
pub struct Next {
    /// The transcript so far; by default, standard input
    pub path: Option<PathBuf>,
    /// Judge this act as if it came next, and exit with its status
    #[arg(long = "try", value_name = "ACT")]
    pub act: Option<String>,
    /// Speak only of this session
    #[arg(long, value_name = "NAME")]
    pub session: Option<String>,
    /// How to write the answer
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Audience,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Trace {
    /// Files, folders to search, or - for standard input, which is also the default
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Show only this session
    #[arg(long, value_name = "NAME")]
    pub session: Option<String>,
    /// How to show the replay
    #[arg(long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    pub format: trace::TraceFormat,
    /// On a page of many sessions, group the rates by a label, or by file, folder or game
    #[arg(long, value_name = "FIELD")]
    pub by: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Convert {
    /// A file; by default, standard input
    pub path: Option<PathBuf>,
    /// What to write
    #[arg(long, alias = "format", value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    pub to: convert::Target,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Explain {
    /// A game, a policy, the file of either, or a rule
    pub name: Option<String>,
    /// Print the game file of a shipped game, as a start for your own
    #[arg(long, requires = "name")]
    pub source: bool,
    /// Print the jq mapping of a preset, such as negmas
    #[arg(long, requires = "name", conflicts_with = "source")]
    pub mapping: bool,
    /// A game file whose game and rules to explain too
    #[arg(long, value_name = "FILE")]
    pub game: Option<String>,
    /// A policy whose rules to explain too; may be repeated
    #[arg(long, value_name = "FILE")]
    pub policy: Vec<PathBuf>,
    /// The settings file, for the game files and policies that it lists
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// When to use colour; auto also obeys NO_COLOR, CLICOLOR and CLICOLOR_FORCE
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

impl Cli {
    /// Parses the arguments of this process. Bad usage ends the process here, with status 2.
    pub fn parse_command() -> Command {
        let mut words: Vec<OsString> = env::args_os().collect();
        let Cli { command, check } = Cli::try_parse_from(&words).unwrap_or_else(|error| exit_on_bad_usage(&error));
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
            Command::Check(Check { common, .. })
            | Command::Mediate(Mediate { live: Live { common, .. }, .. })
            | Command::Filter(Live { common, .. })
            | Command::Proxy(Proxy { common, .. })
            | Command::Fix(Fix { common, .. })
            | Command::Hook(Hook { common, .. })
            | Command::TestPolicy(TestPolicy { common, .. })
            | Command::Next(Next { common, .. })
            | Command::Convert(Convert { common, .. })
            | Command::Trace(Trace { common, .. }) => Some(common),
            _ => None,
        }
    }

    pub fn colour(&self) -> ColourChoice {
        self.common().map(|common| common.color).unwrap_or_default()
    }

    pub fn shows_secrets(&self) -> bool {
        self.common().is_some_and(|common| common.show_secrets)
    }

    pub fn is_quiet(&self) -> bool {
        self.common().is_some_and(|common| common.quiet)
    }
}
