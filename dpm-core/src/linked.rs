//! Code that is linked only into firmware that needs it.

use core::fmt;

/// Points to a table of functions, or to none. Where the choice is made at compile time, the linker
/// drops a table that nothing points to.
#[repr(transparent)]
pub(crate) struct Linked<T: 'static>(pub Option<&'static T>);

impl<T> Clone for Linked<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Linked<T> {}

/// There is one table of each type.
impl<T> PartialEq for Linked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_some() == other.0.is_some()
    }
}

impl<T> Eq for Linked<T> {}

impl<T> fmt::Debug for Linked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.is_some().fmt(f)
    }
}

#[cfg(feature = "defmt")]
impl<T> defmt::Format for Linked<T> {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.0.is_some().format(f);
    }
}
