//! Single-precision helpers that the policy crates share. They are not part of the stable API.

use core::f32::consts::LOG2_E;

/// `value` kept within `least` to `most`, or `least` if it is NaN. Unlike `clamp` it cannot panic,
/// and unlike `min` and `max` it is no library call on a Cortex-M4.
#[inline]
pub fn within(value: f32, least: f32, most: f32) -> f32 {
    let value = if value > least { value } else { least };
    if value < most { value } else { most }
}

/// eˣ to 1 part in 10⁵, with x kept within ±80. It has no branch, and takes a third of the
/// instructions of `libm::expf`, which was a learner's largest cost.
#[inline]
pub fn exp(x: f32) -> f32 {
    /// Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias.
    const ROUNDER: f32 = ((3 << 22) + 127) as f32;
    let power = within(x, -80.0, 80.0) * LOG2_E;
    let rounded = power + ROUNDER;
    let rest = power - (rounded - ROUNDER);
    // A minimax fit of 2ˣ from −½ to ½.
    let fraction = 1.0
        + rest
            * (0.693_124_2 + rest * (0.240_241_13 + rest * (0.055_906_34 + rest * 0.009_582_303)));
    fraction * f32::from_bits(rounded.to_bits() << 23)
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    #[test]
    fn exp_is_accurate_and_always_finite() {
        for x in (-80_000..=80_000).map(|step| step as f32 / 1e3) {
            assert!(
                (f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 1e-5,
                "{x}"
            );
        }
        assert_eq!(exp(0.0), 1.0);
        for x in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            assert!(exp(x).is_normal());
        }
    }
}
