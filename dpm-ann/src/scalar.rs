//! The numbers that a network computes with.

use dpm_traits::Duration;
use num_traits::float::FloatCore;

/// A number type for a [`Network`](crate::Network).
///
/// `num_traits::Float` is not used, since its `exp` changes with the features of other crates.
pub trait Scalar: FloatCore + From<f32> {
    /// e to the power of `self`, as the sigmoid needs it: for `f32`, to 1 part in 10⁵ within ±80.
    #[must_use]
    fn exp(self) -> Self;
}

impl Scalar for f32 {
    #[inline]
    fn exp(self) -> Self {
        dpm_traits::math::exp(self)
    }
}

impl Scalar for f64 {
    #[inline]
    fn exp(self) -> Self {
        libm::exp(self)
    }
}

/// A threshold in seconds that can be divided by.
pub(crate) fn positive_secs(threshold: Duration) -> f32 {
    threshold.max(Duration::from_micros(1)).as_secs_f32()
}
