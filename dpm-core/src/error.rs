//! Errors in a description of a device, a goal or a policy.

use core::fmt;

/// A figure that makes no sense, named by its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("{field}{} {problem}", InState(*depth))]
pub struct ConfigError {
    field: &'static str,
    problem: &'static str,
    depth: Option<u8>,
}

impl ConfigError {
    /// An error that reads "`field` `problem`", such as "weight must be from 0 to 1".
    pub const fn new(field: &'static str, problem: &'static str) -> Self {
        Self {
            field,
            problem,
            depth: None,
        }
    }

    pub(crate) const fn in_state(self, depth: u8) -> Self {
        Self {
            depth: Some(depth),
            ..self
        }
    }

    /// The field at fault, named as the method that sets it.
    pub const fn field(&self) -> &'static str {
        self.field
    }

    /// What is wrong with the field.
    pub const fn problem(&self) -> &'static str {
        self.problem
    }

    /// The sleep state that the field belongs to, counted from 0.
    pub const fn depth(&self) -> Option<u8> {
        self.depth
    }

    /// Stops the compiler with this error. Only [`checked!`] calls it, and only at compile time.
    #[doc(hidden)]
    pub const fn fail_to_compile(self) -> ! {
        let mut text = [b' '; 160];
        let (field, rest) = text.split_at_mut(self.field.len());
        field.copy_from_slice(self.field.as_bytes());
        let (problem, _) = rest.split_at_mut(1).1.split_at_mut(self.problem.len());
        problem.copy_from_slice(self.problem.as_bytes());
        match core::str::from_utf8(text.trim_ascii_end()) {
            Ok(text) => panic!("{}", text),
            Err(_) => unreachable!(),
        }
    }
}

struct InState(Option<u8>);

impl fmt::Display for InState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .map_or(Ok(()), |depth| write!(f, " of sleep state {depth}"))
    }
}

/// Unwraps a `Result<_, ConfigError>` at compile time.
///
/// A bad figure becomes a compiler error, and the floating point that checks it stays out of the
/// firmware.
///
/// ```
/// use dpm_traits::{Goal, checked};
/// const GOAL: Goal = checked!(Goal::mean_latency(9.0));
/// ```
///
/// ```compile_fail,E0080
/// use dpm_traits::{Goal, checked};
/// const GOAL: Goal = checked!(Goal::weight(1.5)); // "weight must be from 0 to 1"
/// ```
#[macro_export]
macro_rules! checked {
    ($result:expr) => {
        const {
            match $result {
                Ok(value) => value,
                Err(error) => $crate::ConfigError::fail_to_compile(error),
            }
        }
    };
}

/// `option.ok_or(error)?` for `const` code.
macro_rules! require {
    ($option:expr, $field:expr, $problem:expr) => {
        match $option {
            Some(value) => value,
            None => return Err($crate::ConfigError::new($field, $problem)),
        }
    };
}
pub(crate) use require;

/// `result?` for `const` code. A second argument is the sleep state that an error belongs to.
macro_rules! attempt {
    ($result:expr $(, $depth:expr)?) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error$(.in_state($depth as u8))?),
        }
    };
}
pub(crate) use attempt;

pub(crate) const BAD_POWER: &str = "must be a number of watts from 0 to 1.8e7";
pub(crate) const BAD_ENERGY: &str = "must be a number of joules from 0 to 1.8e7";
pub(crate) const BAD_TIME: &str = "must be a finite number of seconds, and not negative";
