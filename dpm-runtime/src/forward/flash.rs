//! `NorFlash`.

use super::macros::{error_type, implement, methods};
use crate::error::CallError;
use core::fmt::Debug;
use core::ops::Deref;
use embedded_storage::nor_flash::{ErrorType, NorFlashError, NorFlashErrorKind};

/// A `Managed` flash chip, which has the `NorFlash` traits. It derefs to the `Managed`.
///
/// `into_flash` makes one. It reads the capacity then, since `capacity()` cannot wait for a driver
/// that is in use.
#[derive(Debug)]
pub struct ManagedFlash<M> {
    managed: M,
    capacity: usize,
}

impl<M> ManagedFlash<M> {
    /// Gives the `Managed` back.
    pub fn into_managed(self) -> M {
        self.managed
    }
}

impl<M> Deref for ManagedFlash<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.managed
    }
}

impl<D: NorFlashError, E: Debug> NorFlashError for CallError<D, E> {
    fn kind(&self) -> NorFlashErrorKind {
        self.driver().map_or(NorFlashErrorKind::Other, D::kind)
    }
}

error_type!(ErrorType, in ManagedFlash);

macro_rules! flash {
    ($kind:ident, $storage:ident) => {
        impl<T, P, C, const N: usize, Tag> crate::$kind::Managed<T, P, C, N, Tag>
        where
            T: crate::$kind::Suspend<Tag> + $storage::nor_flash::ReadNorFlash,
            P: dpm_traits::Policy,
            C: crate::$kind::Supply,
        {
            /// Adds the driver's `NorFlash` traits.
            pub fn into_flash(mut self) -> ManagedFlash<Self> {
                ManagedFlash {
                    capacity: self.driver.lender.get_mut().capacity(),
                    managed: self,
                }
            }
        }

        implement!($kind: $storage::nor_flash::ReadNorFlash, in ManagedFlash {
            const READ_SIZE: usize = T::READ_SIZE;

            methods!($kind: fn read(offset: u32, bytes: &mut [u8]) -> (););

            fn capacity(&self) -> usize {
                self.capacity
            }
        });
        implement!($kind: $storage::nor_flash::NorFlash, in ManagedFlash {
            const WRITE_SIZE: usize = T::WRITE_SIZE;
            const ERASE_SIZE: usize = T::ERASE_SIZE;

            methods!($kind:
                fn erase(from: u32, to: u32) -> ();
                fn write(offset: u32, bytes: &[u8]) -> ();
            );
        });
        implement!($kind: $storage::nor_flash::MultiwriteNorFlash, in ManagedFlash {});
    };
}

flash!(asynch, embedded_storage_async);
flash!(blocking, embedded_storage);
