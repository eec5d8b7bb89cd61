//! Turns the paths on the command line into the inputs to read, in order.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings::{Plan, Planner};
use crate::input::{Format, Source, Statements, search};
use crate::notation::InputError;
use crate::words::{count, printable, series};

pub struct Job {
    pub source: Source,
    pub name: String,
    /// An error here stands in place of the input.
    pub plan: Result<Arc<Plan>, InputError>,
}

impl Job {
    fn new(source: Source, planner: &mut Planner) -> Job {
        let plan =
            source.path().map(|path| planner.for_path(path)).unwrap_or_else(|| Ok(Arc::clone(planner.general())));
        let plan = plan.and_then(|plan| match plan.reading.format_of(&source) {
            format if planner.maps_by_flag() && !format.has_records => {
                Err(InputError::new(format!("a mapping needs JSON or CSV, but this is read as {}", format.name))
                    .with_help("name its format with `--from`"))
            }
            _ => Ok(plan),
        });
        Job { name: source.name(), source, plan }
    }

    fn refused(path: PathBuf, error: InputError) -> Job {
        let source = Source::File(path);
        Job { name: source.name(), source, plan: Err(error) }
    }

    pub fn open(&self) -> Result<(Arc<Plan>, Box<dyn Statements>), InputError> {
        let plan = self.plan.clone()?;
        let statements = plan.reading.statements(&self.source, self.source.text(self.source.open()?.bytes));
        Ok((plan, statements))
    }
}

fn source(path: Option<&Path>) -> Source {
    path.filter(|path| *path != Path::new("-")).map_or(Source::StandardInput, |path| Source::File(path.to_owned()))
}

/// The one input of a subcommand that takes no folder.
pub fn single(path: Option<&Path>, planner: &mut Planner) -> Result<Job, InputError> {
    match path.filter(|path| path.is_dir()) {
        Some(folder) => {
            Err(InputError::new(format!("`{}` is a folder, but this command reads one file", folder.display())))
        }
        None => Ok(Job::new(source(path), planner)),
    }
}

/// Nobody means to type a whole transcript at a terminal, so a command with no path does not wait for one.
pub fn require_input() -> Result<(), InputError> {
    let help =
        "usage: dialint [OPTIONS] [PATH]...; name a file or a folder, or `-` to type acts here; see `dialint --help`";
    if io::stdin().is_terminal() { Err(InputError::new("there is nothing to check").with_help(help)) } else { Ok(()) }
}

/// `remark` hears of the logs that a search has passed over.
pub fn gather(paths: &[PathBuf], planner: &mut Planner, mut remark: impl FnMut(&str)) -> Result<Vec<Job>, InputError> {
    if paths.is_empty() {
        return require_input().map(|()| vec![Job::new(Source::StandardInput, planner)]);
    }
    let mut jobs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            jobs.push(Job::new(source(Some(path)), planner));
            continue;
        }
        let mut others = BTreeMap::<&str, u64>::new();
        let found = search(path, |file| {
            let is_wanted = planner.for_path(file).is_ok_and(|plan| plan.reading.wants(file));
            Format::of_path(file)
                .into_iter()
                .filter(|_| !is_wanted)
                .for_each(|format| *others.entry(format.name).or_default() += 1);
            is_wanted
        });
        let passed_over = (!others.is_empty()).then(|| {
            let flags = series(others.keys().map(|name| format!("`--from {name}`")), "or");
            format!(
                "passed over {} in another format; to check those, use {flags}",
                count(others.values().sum(), "file")
            )
        });
        if found.is_empty() {
            let help = passed_over
                .unwrap_or_else(|| "a folder is searched for .lc files, or with `--from` for that format's".to_owned());
            jobs.push(Job::refused(path.clone(), InputError::new("this folder holds no transcript").with_help(help)));
        } else if let Some(passed_over) = passed_over {
            remark(&printable(&format!("dialint: {}: {passed_over}", path.display())));
        }
        jobs.extend(found.into_iter().map(|(file, trouble)| match trouble {
            Some(error) => Job::refused(file, error),
            None => Job::new(Source::File(file), planner),
        }));
    }
    Ok(jobs)
}
