//! The two output streams of a run, and how it ends: at the end of its input, by an interrupt, or on a failed write.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::BAD_USAGE;
use super::arguments::Common;
use super::pipeline::Message;
use super::progress::Progress;
use crate::monitor::Event;
use crate::notation::InputError;
use crate::report::{Format, Palette, Reporter, Tally, short};

/// As shells count them: 128 and the signal's number.
const SIGNALLED: i32 = 128;
const BROKEN_PIPE: u8 = 141;

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn say(text: &str) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn write_failure(failure: &io::Error) -> InputError {
    InputError::new(format!("cannot write the output: {failure}"))
}

/// What a reporter writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// Findings, on standard output.
    Findings,
    /// Findings, on standard error, because standard output has another use.
    Explanations,
    /// Something about acts that is wanted even under `--quiet`. Findings about no act go to standard error.
    Product,
}

#[derive(Clone, Copy)]
pub struct Voice {
    pub stream: Stream,
    /// The format that input errors are to go with.
    pub format: Format,
    /// Whether the summary counts violations by agent and by rule.
    pub violations: bool,
    /// Whether tables of counts come at the end.
    pub statistics: bool,
}

impl Voice {
    /// JSON has a record for an error that says it all, and no report on standard error may be broken into.
    fn shows_errors(self) -> bool {
        matches!(self.format, Format::Human | Format::Short)
            || (self.format != Format::Json && self.stream != Stream::Explanations)
    }

    /// For people, the tables take the place of the findings. A report for a program keeps them.
    fn has_tables_only(self) -> bool {
        self.statistics && self.stream == Stream::Findings && matches!(self.format, Format::Human | Format::Short)
    }
}

#[derive(Clone)]
pub struct Console(Arc<Mutex<Streams>>);

struct Streams {
    out: BufWriter<Box<dyn Write + Send>>,
    /// Somebody is watching, so a finding is not left in the buffer.
    watched: bool,
    reporter: Box<dyn Reporter>,
    tally: Tally,
    voice: Option<(Voice, Palette)>,
    progress: Progress,
    ended: bool,
}

impl Console {
    /// Under `--quiet` the reporter still runs, unheard.
    pub fn open(reporter: Box<dyn Reporter>, common: &Common, voice: Voice, progress: Progress) -> Console {
        let out: Box<dyn Write + Send> = match voice.stream {
            Stream::Findings | Stream::Explanations if common.quiet => Box::new(io::sink()),
            Stream::Explanations => Box::new(io::stderr()),
            Stream::Findings | Stream::Product => Box::new(io::stdout()),
        };
        let console = Console(Arc::new(Mutex::new(Streams {
            out: BufWriter::with_capacity(64 << 10, out),
            watched: io::stdout().is_terminal(),
            reporter,
            tally: Tally::default(),
            voice: (!common.quiet).then(|| (voice, common.color.palette(&io::stderr()))),
            progress,
            ended: false,
        })));
        // Without a handler an interrupt still ends the run, only less tidily.
        let _ = console.end_on_interrupt();
        console
    }

    fn streams(&self) -> MutexGuard<'_, Streams> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn end_on_interrupt(&self) -> io::Result<()> {
        // If the output is blocked, tidying up never ends; a second interrupt does not wait for it.
        let interrupted = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register_conditional_shutdown(SIGINT, SIGNALLED + SIGINT, Arc::clone(&interrupted))?;
        signal_hook::flag::register(SIGINT, interrupted)?;
        let (mut signals, console) = (signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?, self.clone());
        std::thread::Builder::new().spawn(move || {
            let Some(signal) = signals.forever().next() else { return };
            let mut streams = console.streams();
            if !streams.ended {
                let _ = streams.close();
                streams.say("interrupted: the findings so far are complete, but the rest was not checked");
                std::process::exit(SIGNALLED + signal);
            }
        })?;
        Ok(())
    }

    /// `input` names where the message comes from.
    pub fn deliver(&self, input: &str, message: &Message) -> io::Result<()> {
        let streams = &mut *self.streams();
        let Streams { out, reporter, tally, progress, .. } = streams;
        match message {
            Message::Event(event) => {
                tally.count(event);
                let aside = streams.voice.filter(|(voice, _)| voice.stream == Stream::Product);
                match event {
                    _ if streams.voice.is_some_and(|(voice, _)| voice.has_tables_only()) => Ok(()),
                    Event::Finding(finding)
                        if finding.act.is_none()
                            && let Some((_, palette)) = aside =>
                    {
                        say(short::finding(palette, input, finding).trim_end());
                        reporter.finding(out, input, finding)
                    }
                    Event::Finding(finding) if streams.watched => {
                        progress.aside(|| reporter.finding(out, input, finding).and_then(|()| out.flush()))
                    }
                    Event::Finding(finding) => reporter.finding(out, input, finding),
                    Event::Session(record) => reporter.session(out, input, record),
                    Event::Act(record) => reporter.act(out, input, record),
                }
            }
            Message::Error(error) => {
                tally.input_errors += 1;
                reporter.error(out, input, error).and_then(|()| out.flush())?;
                if let Some((voice, palette)) = streams.voice.filter(|(voice, _)| voice.shows_errors()) {
                    let text = voice.format.error_text(palette, input, error);
                    progress.aside(|| say(text.strip_suffix('\n').unwrap_or(&text)));
                }
                Ok(())
            }
            Message::LeftOut(count) => {
                tally.left_out += count;
                Ok(())
            }
            Message::Flush => out.flush(),
        }
    }

    /// Completes the output and gives the exit status. `written` is how the writing went so far.
    pub fn finish(&self, written: io::Result<()>) -> u8 {
        let mut streams = self.streams();
        let (status, complete) = (streams.tally.exit_status(), written.is_ok());
        match written.and(streams.close()) {
            Ok(()) => {
                let violations =
                    streams.voice.filter(|(voice, _)| voice.violations).and_then(|_| streams.tally.violations());
                let summary = [streams.tally.summary()].into_iter().chain(violations).collect::<Vec<_>>().join("; ");
                // Where standard error is a report for a program, it must stay one.
                if streams.voice.is_some_and(|(voice, _)| {
                    voice.stream != Stream::Explanations || matches!(voice.format, Format::Human | Format::Short)
                }) {
                    streams.say(&summary);
                }
                status
            }
            // The reader has gone, as after `| head`. What was never read cannot be called coherent.
            Err(failure) if failure.kind() == io::ErrorKind::BrokenPipe => {
                if status == 0 && !complete {
                    BROKEN_PIPE
                } else {
                    status
                }
            }
            Err(failure) => {
                streams.say(&format!("error: {}", write_failure(&failure)));
                BAD_USAGE
            }
        }
    }
}

impl Streams {
    fn close(&mut self) -> io::Result<()> {
        self.ended = true;
        self.progress.clear();
        self.reporter.finish(&mut self.out)?;
        match self.voice.map(|(voice, _)| voice).filter(|voice| voice.statistics) {
            Some(voice) if voice.has_tables_only() => self.out.write_all(self.tally.tables().as_bytes())?,
            Some(Voice { format: Format::Json, stream: Stream::Findings | Stream::Explanations, .. }) => {
                writeln!(self.out, "{}", self.tally.record())?
            }
            Some(_) => say(self.tally.tables().trim_end()),
            None => {}
        }
        self.out.flush()
    }

    fn say(&self, text: &str) {
        if self.voice.is_some() {
            say(&format!("dialint: {text}"));
        }
    }
}
