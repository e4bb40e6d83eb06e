//! What a policy restores itself from.

use super::SnapshotError;
use super::codec::Decoder;
use serde::de::DeserializeOwned;

/// Gives back the state that a [`Writer`](super::Writer) took.
#[derive(Debug)]
pub struct Reader<'a> {
    /// `None` once something could not be read.
    rest: Option<&'a [u8]>,
    is_trial: bool,
    format: u8,
}

impl<'a> Reader<'a> {
    /// Has `restore` read all of `body`: on trial, and if that succeeds, in earnest.
    pub(crate) fn read(
        body: &'a [u8],
        format: u8,
        restore: &mut dyn FnMut(&mut Self),
    ) -> Result<(), SnapshotError> {
        for is_trial in [true, false] {
            let mut input = Self {
                rest: Some(body),
                is_trial,
                format,
            };
            restore(&mut input);
            if !input.rest.is_some_and(<[u8]>::is_empty) {
                return Err(SnapshotError::OtherPolicy);
            }
        }
        Ok(())
    }

    /// Has `restore` read the start of `body`, and returns whether it could.
    pub(crate) fn read_start(body: &'a [u8], format: u8, restore: impl FnOnce(&mut Self)) -> bool {
        let mut input = Self {
            rest: Some(body),
            is_trial: false,
            format,
        };
        restore(&mut input);
        input.rest.is_some()
    }

    /// The format of the snapshot, counted from 1.
    pub fn format(&self) -> u8 {
        self.format
    }

    /// Overwrites `place` with the next state. If that is not a `T`, the snapshot is refused.
    pub fn state<T: DeserializeOwned>(&mut self, place: &mut T) {
        self.migrate(|value| *place = value);
    }

    /// Reads the next state as it was laid out in an earlier [format](Self::format), and gives it
    /// to `convert`, unless this is the trial.
    pub fn migrate<T: DeserializeOwned>(&mut self, convert: impl FnOnce(T)) {
        if let Some(mut decoder) = self.rest.take().map(Decoder)
            && let Ok(value) = T::deserialize(&mut decoder)
        {
            self.rest = Some(decoder.0);
            if !self.is_trial {
                convert(value);
            }
        }
    }
}
