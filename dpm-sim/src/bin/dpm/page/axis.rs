//! Axes whose ticks fall on round figures.

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

/// An axis that is logarithmic if its values span more than a decade.
pub struct Scale {
    is_logarithmic: bool,
    pub range: Range<f64>,
}

impl Scale {
    pub fn over(values: impl Iterator<Item = f64>) -> Self {
        let (least, most) = values.fold((f64::MAX, 0.0f64), |(least, most), value| {
            (least.min(value), most.max(value))
        });
        let scale = Self {
            is_logarithmic: least > 0.0 && most > 12.0 * least,
            range: 0.0..0.0,
        };
        let (start, end) = (scale.position(least), scale.position(most));
        let margin = 0.05
            * (end - start)
                .max(0.2 * end.abs() * f64::from(!scale.is_logarithmic))
                .max(1e-12);
        Self {
            range: start - margin..end + margin,
            ..scale
        }
    }

    pub fn position(&self, value: f64) -> f64 {
        if self.is_logarithmic {
            value.log10()
        } else {
            value
        }
    }

    pub fn value(&self, position: f64) -> f64 {
        if self.is_logarithmic {
            10f64.powf(position)
        } else {
            position
        }
    }

    pub fn axis(&self) -> Ticked {
        let ticks = if self.is_logarithmic {
            let steps: &[f64] = match self.range.end - self.range.start {
                ..2.5 => &[1.0, 2.0, 5.0],
                _ => &[1.0],
            };
            let decades = self.range.start.floor() as i32..=self.range.end as i32;
            decades
                .flat_map(|decade| {
                    steps
                        .iter()
                        .map(move |step| f64::from(decade) + step.log10())
                })
                .collect()
        } else {
            RangedCoordf64::from(self.range.clone()).key_points(9)
        };
        let shown = ticks
            .into_iter()
            .filter(|&at| self.range.contains(&at) && self.value(at) >= 0.0);
        Ticked {
            range: self.range.clone(),
            ticks: shown.collect(),
        }
    }
}

/// A linear axis with chosen ticks.
pub struct Ticked {
    pub range: Range<f64>,
    pub ticks: Vec<f64>,
}

impl Ticked {
    /// For rows of height 1, labelled with `row_label`.
    pub fn rows(count: usize) -> Self {
        Self {
            range: 0.0..count as f64,
            ticks: Vec::new(),
        }
    }
}

impl Ranged for Ticked {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.clone()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}
