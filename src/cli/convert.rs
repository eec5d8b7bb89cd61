//! `dialint convert`: any input, in the notation or as JSON Lines.

use std::io::{self, BufWriter, Write};

use anyhow::Result;

use super::arguments::Convert;
use super::jobs;
use super::settings::{Manner, Planner};
use super::{BAD_USAGE, console};
use crate::notation::InputError;
use crate::report::Format;
use crate::report::records::Converter;

pub fn run(Convert { path, to, common }: &Convert) -> Result<u8> {
    let mut planner = Planner::new(common, Manner::Check)?;
    if path.is_none() {
        jobs::require_input()?;
    }
    let job = jobs::single(path.as_deref(), &mut planner)?;
    let (mut out, mut converter) = (BufWriter::new(io::stdout().lock()), Converter::default());
    let is_file = job.source.path().is_some_and(|path| path.is_file());
    let mut convert = || -> Result<io::Result<()>, InputError> {
        for written in job.open()?.1 {
            let written = written?;
            converter.refuse_mixed_currencies(&written)?;
            let wrote = converter
                .write(&mut out, *to, &written.statement)
                .and_then(|()| if is_file { Ok(()) } else { out.flush() });
            if wrote.is_err() {
                return Ok(wrote);
            }
        }
        Ok(Ok(()))
    };
    let converted = convert();
    match converted.map(|wrote| wrote.and_then(|()| out.flush())) {
        Ok(Err(failure)) if failure.kind() != io::ErrorKind::BrokenPipe => Err(console::write_failure(&failure).into()),
        Ok(_) => Ok(0),
        Err(error) => {
            drop(out);
            console::say(Format::Human.error_text(common.color.palette(&io::stderr()), &job.name, &error).trim_end());
            Ok(BAD_USAGE)
        }
    }
}
