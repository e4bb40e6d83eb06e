//! Turns the figures of a device or board file into SI units.

use super::document::line_number;
use crate::units::{self, Unit};
use dpm_log::input::Problem;
use dpm_traits::Duration;
use std::ops::Range;
use toml::{Spanned, Value};

/// A text with a unit, or a bare number.
pub(crate) type Figure = Spanned<Value>;

pub(crate) struct Figures<'a> {
    text: &'a str,
    pub supply_v: Option<f64>,
}

impl<'a> Figures<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            supply_v: None,
        }
    }

    /// The same at another `supply`, if there is one.
    pub fn with_supply(&self, supply: Option<&Figure>) -> Result<Self, Problem> {
        let supply_v = supply.map(|supply| self.supply(supply)).transpose()?;
        Ok(Self {
            text: self.text,
            supply_v: supply_v.or(self.supply_v),
        })
    }

    pub fn fault(&self, span: Range<usize>, cause: impl Into<String>) -> Problem {
        Problem::at(line_number(self.text, span.start) as u64, cause)
    }

    /// Whether it is a number with no unit.
    pub fn is_bare(figure: &Figure) -> bool {
        let text = figure.get_ref().as_str();
        text.is_none_or(|text| text.trim().parse::<f64>().is_ok())
    }

    fn supply(&self, figure: &Figure) -> Result<f64, Problem> {
        match self.quantity(figure, "supply", &[Unit::Volt])? {
            (0.0, _) => Err(self.fault(figure.span(), "supply must be more than zero")),
            (volts, _) => Ok(volts),
        }
    }

    pub fn seconds(&self, figure: &Figure, key: &str) -> Result<f64, Problem> {
        Ok(self.quantity(figure, key, &[Unit::Second])?.0)
    }

    pub fn duration(&self, figure: &Figure, key: &str) -> Result<Duration, Problem> {
        Duration::from_secs_f64(self.seconds(figure, key)?)
            .ok_or_else(|| self.fault(figure.span(), format!("{key} is too long")))
    }

    pub fn watts(&self, figure: &Figure, key: &str) -> Result<f64, Problem> {
        self.electrical(figure, key, [Unit::Watt, Unit::Ampere])
    }

    pub fn joules(&self, figure: &Figure, key: &str) -> Result<f64, Problem> {
        self.electrical(figure, key, [Unit::Joule, Unit::Coulomb])
    }

    /// A power or an energy, which may be given as a current or a charge.
    fn electrical(&self, figure: &Figure, key: &str, units: [Unit; 2]) -> Result<f64, Problem> {
        let (value, unit) = self.quantity(figure, key, &units)?;
        let cause = match self.supply_v {
            Some(_) if Self::is_bare(figure) && value != 0.0 => {
                "needs its unit, since with a supply it could be in either of two"
            }
            _ if unit == units[0] => return Ok(value),
            Some(volts) => return Ok(value * volts),
            None => {
                "is a current or a charge, so the file needs a voltage, such as supply = \"3.3 V\""
            }
        };
        Err(self.fault(figure.span(), format!("{key} {cause}")))
    }

    fn quantity(
        &self,
        figure: &Figure,
        key: &str,
        accepted: &[Unit],
    ) -> Result<(f64, Unit), Problem> {
        let text = match figure.get_ref() {
            Value::String(text) => text.clone(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            other => other.type_str().into(),
        };
        units::parse(&text, accepted)
            .map_err(|error| self.fault(figure.span(), format!("{key}: {error}")))
    }
}
