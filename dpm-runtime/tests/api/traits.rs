//! A `Managed` stands in for its driver.

use crate::rig::{Broken, Driver, Rig, RunTo, Trouble, manager};
use dpm_runtime::{CallError, Error, Managed, blocking};
use embedded_hal::{i2c, spi};
use embedded_io::ErrorKind;
use embedded_storage::nor_flash::{self, NorFlashError, NorFlashErrorKind};

/// Gives the rig's driver each trait, blocking or async. Each method notes its arguments.
macro_rules! driver {
    ($hal:ident, $io:ident, $storage:ident $(, $async:tt)?) => {
        impl $hal::spi::SpiDevice for Driver<'_> {
            $($async)? fn transaction(&mut self, steps: &mut [spi::Operation<'_, u8>]) -> Result<(), spi::ErrorKind> {
                self.rig.note(format_args!("spi {steps:?}"));
                Err(spi::ErrorKind::Overrun)
            }
        }

        impl $hal::i2c::I2c for Driver<'_> {
            $($async)? fn transaction(&mut self, address: u8, steps: &mut [i2c::Operation<'_>]) -> Result<(), i2c::ErrorKind> {
                self.rig.note(format_args!("i2c {address} {steps:?}"));
                Err(i2c::ErrorKind::Bus)
            }
        }

        impl $io::Read for Driver<'_> {
            $($async)? fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
                buffer[0] = 9;
                Ok(1)
            }
        }

        impl $io::Write for Driver<'_> {
            $($async)? fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
                self.rig.note(format_args!("sends {}", bytes[0]));
                Ok(1)
            }

            $($async)? fn flush(&mut self) -> Result<(), ErrorKind> {
                Err(ErrorKind::TimedOut)
            }
        }

        impl $storage::nor_flash::ReadNorFlash for Driver<'_> {
            const READ_SIZE: usize = 2;

            $($async)? fn read(&mut self, _: u32, _: &mut [u8]) -> Result<(), NorFlashErrorKind> {
                Err(NorFlashErrorKind::OutOfBounds)
            }

            fn capacity(&self) -> usize {
                4096
            }
        }
    };
}

driver!(embedded_hal, embedded_io, embedded_storage);
driver!(
    embedded_hal_async,
    embedded_io_async,
    embedded_storage_async,
    async
);

impl spi::ErrorType for Driver<'_> {
    type Error = spi::ErrorKind;
}

impl i2c::ErrorType for Driver<'_> {
    type Error = i2c::ErrorKind;
}

impl embedded_io::ErrorType for Driver<'_> {
    type Error = ErrorKind;
}

impl nor_flash::ErrorType for Driver<'_> {
    type Error = NorFlashErrorKind;
}

/// Calls each trait on a part that is asleep at first, and whose first resume fails.
macro_rules! use_traits {
    ($rig:ident, $part:ident, $hal:ident, $io:ident, $storage:ident $(, $await:tt)?) => {{
        use $storage::nor_flash::ReadNorFlash;
        let (mut flash, mut part) = ($part, &**$part);
        assert_eq!(ReadNorFlash::capacity(&flash), 4096);
        // These wake nothing, and are no uses.
        assert_eq!($io::Read::read(&mut part, &mut [])$(.$await)?, Ok(0));
        assert_eq!($io::Write::write(&mut part, &[])$(.$await)?, Ok(0));
        $io::Read::read_exact(&mut part, &mut [])$(.$await)?.unwrap();
        $io::Write::write_all(&mut part, &[])$(.$await)?.unwrap();

        $rig.expect_troubles(&[Trouble::Fails]);
        let error = $hal::spi::SpiDevice::write(&mut part, &[1])$(.$await)?.unwrap_err();
        assert_eq!(spi::Error::kind(&error), spi::ErrorKind::Other);
        assert_eq!(error, CallError::Power(Error::Resume(Broken)));

        let error = $hal::spi::SpiDevice::write(&mut part, &[1])$(.$await)?.unwrap_err();
        assert_eq!(spi::Error::kind(&error), spi::ErrorKind::Overrun);
        let error = $hal::i2c::I2c::write_read(&mut part, 72, &[2], &mut [0])$(.$await)?.unwrap_err();
        assert_eq!(i2c::Error::kind(&error), i2c::ErrorKind::Bus);
        let mut received = [0; 3];
        $io::Read::read_exact(&mut part, &mut received)$(.$await)?.unwrap();
        assert_eq!(received, [9; 3]);
        $io::Write::write_all(&mut part, &[3, 4])$(.$await)?.unwrap();
        let error = $io::Write::flush(&mut part)$(.$await)?.unwrap_err();
        assert_eq!(embedded_io::Error::kind(&error), ErrorKind::TimedOut);
        let error = ReadNorFlash::read(&mut flash, 0, &mut [])$(.$await)?.unwrap_err();
        assert_eq!(error.kind(), NorFlashErrorKind::OutOfBounds);

        let _guard = part.get()$(.$await)?.unwrap();
        assert_eq!(ReadNorFlash::capacity(&flash), 4096);
        assert_eq!(part.manager().stats().served(), 6);
    }};
}

const LOG: [&str; 6] = [
    "0 part resumes",
    "4 part resumes",
    "6 spi [Write([1])]",
    "6 i2c 72 [Write([2]), Read([0])]",
    "6 sends 3",
    "6 sends 4",
];

#[test]
fn an_async_part_wakes_for_each_trait_and_passes_on_arguments_and_errors() {
    let rig = Rig::default();
    let part = &Managed::new(rig.driver("part"), manager(), &rig.clock).into_flash();
    part.found_asleep(0);
    let mut tasks = rig.executor();
    tasks.spawn(part.run());
    let caller = tasks.spawn(async {
        use_traits!(
            rig,
            part,
            embedded_hal_async,
            embedded_io_async,
            embedded_storage_async,
            await
        )
    });
    tasks.run_to(10);
    assert!(tasks.has_ended(caller));
    assert_eq!(rig.log(), LOG);
}

#[test]
fn a_blocking_part_wakes_for_each_trait_and_passes_on_arguments_and_errors() {
    let rig = Rig::default();
    let part =
        &blocking::Managed::new(rig.driver("part"), manager(), rig.clock.clone()).into_flash();
    part.found_asleep(0);
    use_traits!(rig, part, embedded_hal, embedded_io, embedded_storage);
    assert_eq!(rig.log(), LOG);
}
