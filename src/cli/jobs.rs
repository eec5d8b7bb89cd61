//! Turns the paths on the command line into the inputs to read, in order.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::settings::{Plan, Planner};
use crate::input::{Source, Statements, extension, search};
use crate::notation::InputError;

pub struct Job {
    pub source: Source,
    pub name: String,
    /// An error here is what a search found in place of an input.
    pub plan: Result<Arc<Plan>, InputError>,
}

impl Job {
    fn new(source: Source, plan: Result<Arc<Plan>, InputError>) -> Job {
        Job { name: source.name(), source, plan }
    }

    pub fn open(&self) -> Result<(Arc<Plan>, Box<dyn Statements>), InputError> {
        let plan = self.plan.clone()?;
        let statements = plan.reading.statements(&self.source, self.source.text(self.source.open()?.bytes));
        Ok((plan, statements))
    }
}

/// The one input of a subcommand that takes no folder. It may be typed at a terminal.
pub fn single(path: Option<&Path>, planner: &mut Planner) -> Result<Job> {
    let source =
        path.filter(|path| *path != Path::new("-")).map_or(Source::StandardInput, |path| Source::File(path.to_owned()));
    if path.is_some_and(Path::is_dir) {
        return Err(InputError::new(format!("`{}` is a folder, but this command reads one file", source.name())).into());
    }
    Ok(Job::new(source, Ok(Arc::clone(planner.general()))))
}

/// Nobody means to type a whole transcript at a terminal, so a command with no path does not wait for one.
pub fn require_input() -> Result<(), InputError> {
    let help =
        "usage: dialint [OPTIONS] [PATH]...; name a file or a folder, or `-` to type acts here; see `dialint --help`";
    if io::stdin().is_terminal() { Err(InputError::new("there is nothing to check").with_help(help)) } else { Ok(()) }
}

pub fn gather(paths: &[PathBuf], planner: &mut Planner) -> Result<Vec<Job>> {
    if paths.is_empty() {
        require_input()?;
    }
    let mut jobs = Vec::new();
    for path in paths.iter().map(PathBuf::as_path).chain(paths.is_empty().then_some(Path::new("-"))) {
        let plan = Ok(Arc::clone(planner.general()));
        if path == Path::new("-") {
            jobs.push(Job::new(Source::StandardInput, plan));
        } else if path.is_dir() {
            let found = search(path, |file| extension(file).is_some_and(|extension| extension == "lc"));
            if found.is_empty() {
                jobs.push(Job::new(
                    Source::File(path.to_owned()),
                    Err(InputError::new("this folder holds no transcript")),
                ));
            }
            jobs.extend(
                found
                    .into_iter()
                    .map(|(file, trouble)| Job::new(Source::File(file), trouble.map_or(plan.clone(), Err))),
            );
        } else {
            jobs.push(Job::new(Source::File(path.to_owned()), plan));
        }
    }
    Ok(jobs)
}
