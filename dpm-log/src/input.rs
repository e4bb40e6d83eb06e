//! What the readers of users' files share.

use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fmt;
use std::io::{self, Read};

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

/// Returns a [`Problem`] with these arguments of `format!`, which may follow `LINE =>`.
macro_rules! refuse {
    ($line:expr => $($cause:tt)*) => {
        return Err($crate::input::Problem::at($line, format!($($cause)*)))
    };
    ($($cause:tt)*) => {
        return Err($crate::input::Problem::new(format!($($cause)*)))
    };
}
pub(crate) use refuse;

/// `input` without its byte-order mark, and in UTF-8 if the mark says UTF-16.
pub fn decoded(input: impl Read) -> impl Read {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(input)
}

/// Why a log or a device file could not be read. It displays as `FILE:LINE: cause`.
#[derive(Debug, thiserror::Error)]
pub struct InputError {
    name: String,
    problem: Problem,
}

impl InputError {
    /// The line at fault, counted from 1, unless the fault is the whole file's.
    pub fn line(&self) -> Option<u64> {
        self.problem.line
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problem.line {
            Some(line) => write!(f, "{}:{line}: {}", self.name, self.problem.cause),
            None => write!(f, "{}: {}", self.name, self.problem.cause),
        }
    }
}

#[derive(Debug)]
pub struct Problem {
    line: Option<u64>,
    pub(crate) cause: String,
}

impl Problem {
    pub fn new(cause: impl Into<String>) -> Self {
        let (line, cause) = (None, cause.into());
        Self { line, cause }
    }

    pub fn at(line: u64, cause: impl Into<String>) -> Self {
        let (line, cause) = (Some(line), cause.into());
        Self { line, cause }
    }

    pub fn in_file(self, name: &str) -> InputError {
        let (name, problem) = (name.into(), self);
        InputError { name, problem }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}
