//! `SpiDevice` and `I2c`.

use super::macros::{error_type, implement, methods};
use crate::error::CallError;
use core::fmt::Debug;
use embedded_hal::i2c::{self, AddressMode};
use embedded_hal::spi;

impl<D: spi::Error, E: Debug> spi::Error for CallError<D, E> {
    fn kind(&self) -> spi::ErrorKind {
        self.driver().map_or(spi::ErrorKind::Other, D::kind)
    }
}

impl<D: i2c::Error, E: Debug> i2c::Error for CallError<D, E> {
    fn kind(&self) -> i2c::ErrorKind {
        self.driver().map_or(i2c::ErrorKind::Other, D::kind)
    }
}

error_type!(spi::ErrorType);
error_type!(i2c::ErrorType);

/// What `SpiDevice` asks of its words.
trait Word: Copy + 'static {}
impl<W: Copy + 'static> Word for W {}

macro_rules! buses {
    ($kind:ident, $hal:ident) => {
        implement!($kind: [W: Word] $hal::spi::SpiDevice<W> {
            methods!($kind:
                fn transaction(operations: &mut [spi::Operation<'_, W>]) -> ();
            );
        });
        // Some drivers have only the simple methods, so each is passed on as it is.
        implement!($kind: [A: AddressMode] $hal::i2c::I2c<A> {
            methods!($kind:
                fn transaction(address: A, operations: &mut [i2c::Operation<'_>]) -> ();
                fn read(address: A, read: &mut [u8]) -> ();
                fn write(address: A, write: &[u8]) -> ();
                fn write_read(address: A, write: &[u8], read: &mut [u8]) -> ();
            );
        });
    };
}

buses!(asynch, embedded_hal_async);
buses!(blocking, embedded_hal);
