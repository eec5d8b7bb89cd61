//! The flags, declared once. The help, the completions and the man page are all made from these.

use std::env;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use super::levels::Levels;
use crate::report::{Audience, Format, Palette, records, trace};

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
    Mediate(Live<Audience>),
    /// Pass a live stream on, without its incoherent acts
    ///
    /// Acts that stand, and all other statements, go to standard output as written. Blocked acts are explained on
    /// standard error, in the chosen format. A malformed statement is reported and skipped.
    Filter(Live<Format>),
    /// Say what is outstanding and what each agent may say now, or try an act
    Next(Next),
    /// Replay a transcript, showing what each act changed
    Trace(Trace),
    /// Print any input in the notation, or as JSON Lines
    Convert(Convert),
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
    /// Print tables of findings by rule and by agent, and of endings, in place of the findings
    #[arg(long)]
    pub statistics: bool,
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
    #[arg(long, value_enum, default_value_t, ignore_case = true, id = "format")]
    pub format: trace::Medium,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Convert {
    /// A file; by default, standard input
    pub path: Option<PathBuf>,
    /// What to write
    #[arg(long, alias = "format", value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    pub to: records::Target,
    #[command(flatten)]
    pub common: Common,
}

// What every command that judges a transcript takes. A doc comment here would replace each command's description.
#[derive(Args)]
#[group(skip)]
pub struct Common {
    /// Use at most N threads, by default one for each core; the output is the same
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Print no findings and no summary, leaving only the exit status
    #[arg(long, short)]
    pub quiet: bool,
    /// When to use colour; auto also obeys NO_COLOR
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColourChoice,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub input: Input,
}

impl Common {
    pub fn remark(&self, text: &str) {
        if !self.quiet {
            super::console::say(text);
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// The input's format, if its extension does not tell: lc, jsonl, json, csv, acl, negmas, geniusweb, negotiation-arena or a2a
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<String>,
    /// A jq expression from each record or document to acts
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub map: Option<String>,
    /// The same, from a file
    #[arg(long, value_name = "FILE", conflicts_with = "map")]
    pub map_file: Option<PathBuf>,
    /// The settings file; by default, the nearest dialint.toml from the working folder upward
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Use no settings file
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Judging")]
pub struct Judging {
    /// Play every session as this game: a name, or the path of a game file
    #[arg(long)]
    pub game: Option<String>,
    /// Go on judging a session after its first incoherent act; only `check` ever stops
    #[arg(long)]
    pub all: bool,
    /// Sort acts that name no session into sessions, by where they are coherent
    #[arg(long)]
    pub classify: bool,
    /// Refuse every act of an agent after its Nth violation
    #[arg(long, value_name = "N")]
    pub ban_after: Option<NonZeroU64>,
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
    /// A game, a game file or a rule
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
    /// The settings file, for the game files that it lists
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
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
            Command::Check(Check { common, .. })
            | Command::Mediate(Live { common, .. })
            | Command::Filter(Live { common, .. })
            | Command::Next(Next { common, .. })
            | Command::Convert(Convert { common, .. })
            | Command::Trace(Trace { common, .. }) => Some(common),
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
