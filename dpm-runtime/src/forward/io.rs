//! embedded-io's `Read` and `Write`. `read_exact` and `write_all` are one use each, so that nothing
//! comes in the middle of a message. An empty buffer is no use at all.

use super::macros::{error_type, implement, methods};
use crate::error::CallError;
use core::fmt::Debug;
use embedded_io::{ErrorKind, ReadExactError};

impl<D: embedded_io::Error, E: Debug> embedded_io::Error for CallError<D, E> {
    fn kind(&self) -> ErrorKind {
        self.driver().map_or(ErrorKind::Other, D::kind)
    }
}

error_type!(embedded_io::ErrorType);

macro_rules! streams {
    ($kind:ident, $io:ident $(, $async:tt, $await:tt)?) => {
        implement!($kind: $io::Read {
            $($async)? fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Self::Error> {
                if buffer.is_empty() {
                    return Ok(0);
                }
                self.get()$(.$await)??.read(buffer)$(.$await)?.map_err(CallError::Driver)
            }

            $($async)? fn read_exact(
                &mut self,
                buffer: &mut [u8],
            ) -> Result<(), ReadExactError<Self::Error>> {
                if buffer.is_empty() {
                    return Ok(());
                }
                let mut driver = self.get()$(.$await)?.map_err(CallError::Power)?;
                driver.read_exact(buffer)$(.$await)?.map_err(|error| match error {
                    ReadExactError::UnexpectedEof => ReadExactError::UnexpectedEof,
                    ReadExactError::Other(error) => CallError::Driver(error).into(),
                })
            }
        });
        implement!($kind: $io::Write {
            $($async)? fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
                if bytes.is_empty() {
                    return Ok(0);
                }
                self.get()$(.$await)??.write(bytes)$(.$await)?.map_err(CallError::Driver)
            }

            $($async)? fn write_all(&mut self, bytes: &[u8]) -> Result<(), Self::Error> {
                if bytes.is_empty() {
                    return Ok(());
                }
                self.get()$(.$await)??.write_all(bytes)$(.$await)?.map_err(CallError::Driver)
            }

            methods!($kind: fn flush() -> (););
        });
    };
}

streams!(asynch, embedded_io_async, async, await);
streams!(blocking, embedded_io);
