//! Base-2 logarithms in fixed point.
//!
//! Prices and devices span twenty decades. As logarithms their products, quotients and roots are
//! 32-bit sums and shifts, good to about 0.1%.

use core::ops::{Add, Sub};
use dpm_traits::Duration;
use serde::{Deserialize, Serialize};

const FRACTION_BITS: u32 = 16;
const ONE: u32 = 1 << FRACTION_BITS;

/// log₂ of a quantity, in 65,536ths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Log2(pub i32);

impl Log2 {
    /// Stands for the logarithm of 0: no product of real figures brings it back into range.
    pub const OF_ZERO: Self = Self::bits(-512);
    pub const OF_ONE: Self = Self(0);
    pub const OF_MILLION: Self = Self(1_306_235);

    /// The logarithm of 2 to the power `bits`.
    pub const fn bits(bits: i32) -> Self {
        Self(bits << FRACTION_BITS)
    }

    pub const fn of(value: u64) -> Self {
        let Some(whole) = value.checked_ilog2() else {
            return Self::OF_ZERO;
        };
        let fraction = (value << (63 - whole) >> (63 - FRACTION_BITS)) as u32 % ONE;
        let curve = bulge(fraction, 27_710 - fraction * 10_430 / ONE);
        Self(((whole << FRACTION_BITS) + fraction + curve) as i32)
    }

    #[inline]
    pub const fn of_micros(span: Duration) -> Self {
        Self::of(span.as_micros())
    }

    /// The quantity, to the nearest whole number. From 2⁶² on it saturates.
    #[inline(never)] // Each copy takes 100 bytes.
    pub const fn value(self) -> u64 {
        self.inline_value()
    }

    /// The same, for the compiler to work out where the device and the price are constants.
    #[inline]
    pub const fn inline_value(self) -> u64 {
        let fraction = self.0 as u32 % ONE;
        let mantissa = ONE + fraction - bulge(fraction, 19_950 + fraction * 5_130 / ONE);
        match self.whole() {
            ..-1 => 0,
            whole @ -1..62 => ((mantissa as u64) << 46 >> (61 - whole)).div_ceil(2),
            62.. => u64::MAX,
        }
    }

    /// The quantity, or `most` if that is less.
    pub fn value_up_to(self, most: u32) -> u32 {
        self.value().min(most.into()) as u32
    }

    pub const fn micros(self) -> Duration {
        Duration::from_micros(self.value())
    }

    /// The logarithm of the sum of two whole quantities.
    pub const fn plus(self, other: Self) -> Self {
        Self::of(self.value().saturating_add(other.value()))
    }

    /// `self + other`, where a trait cannot be called.
    pub const fn times(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    /// `self - other`, likewise.
    pub const fn over(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }

    /// The logarithm of the square root.
    pub const fn root(self) -> Self {
        Self(self.0 >> 1)
    }

    /// The whole part, rounded down.
    pub const fn whole(self) -> i32 {
        self.0 >> FRACTION_BITS
    }
}

/// How far the curve lies from its chord: `height` × f × (1 − f).
#[inline]
const fn bulge(fraction: u32, height: u32) -> u32 {
    fraction * (ONE - fraction) / ONE * height / ONE
}

impl Add for Log2 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.times(other)
    }
}

impl Sub for Log2 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.over(other)
    }
}
