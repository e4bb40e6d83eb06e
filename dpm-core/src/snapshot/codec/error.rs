//! The format's one error.

/// The bytes are not a value of the type, or the type is not plain data.
#[derive(Debug, thiserror::Error)]
#[error("not a value that a snapshot can hold")]
pub struct Unfit;

impl serde::ser::Error for Unfit {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

impl serde::de::Error for Unfit {
    fn custom<T>(_: T) -> Self {
        Self
    }
}
