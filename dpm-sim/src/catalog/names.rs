//! A policy's name, read and written.

use super::error::PolicyError;
use super::forecast::{FORECAST_PLACES, MOST_PLACES};
use super::list::{LISTED, PolicySpec};
use crate::controller::ControllerFile;
use crate::hindsight::FixedRule;
use dpm_log::units;
use dpm_traits::Duration;
use std::fmt;
use std::str::FromStr;

impl FromStr for PolicySpec {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        let (name, argument) = text.split_once(':').unwrap_or((text, ""));
        let needs = |what| PolicyError::Argument(text.into(), what);
        match name {
            "timeout" => units::duration(argument)
                .map(Self::Timeout)
                .map_err(|_| needs("a number of seconds, zero or more,")),
            "n-policy" => match argument.parse() {
                Ok(batch @ 1..) => Ok(Self::NPolicy(batch)),
                _ => Err(needs("a number of requests, one or more,")),
            },
            "fixed-rule" => read_rule(argument)
                .map(Self::FixedRule)
                .ok_or_else(|| needs("figures such as 2s,depth=0,batch=4,hold=1min")),
            "shadow-q-forecast" if name == text => Ok(Self::ShadowQForecast(MOST_PLACES)),
            "shadow-q-forecast" => match argument.parse() {
                Ok(places) if FORECAST_PLACES.contains(&places) => {
                    Ok(Self::ShadowQForecast(places))
                }
                _ => Err(needs("2, 4, 8, 16, 32 or 64 places")),
            },
            "controller" if argument.is_empty() => Err(needs("a file from `dpm solve --output`")),
            "controller" => ControllerFile::read(argument.as_ref())
                .map(Self::Controller)
                .map_err(|error| PolicyError::File(error.to_string())),
            // The paper's name for `oltp` under a mean goal.
            "oapp" if name == text => Ok(Self::Oltp),
            _ => match LISTED.iter().find(|listed| listed.name == text) {
                Some(listed) => Ok(listed.spec.clone()),
                None => Err(PolicyError::Unknown(text.into())),
            },
        }
    }
}

impl fmt::Display for PolicySpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timeout(timeout) => write!(f, "timeout:{}", timeout.as_secs_f64()),
            Self::NPolicy(batch) => write!(f, "n-policy:{batch}"),
            Self::FixedRule(rule) => write_rule(rule, f),
            Self::ShadowQForecast(MOST_PLACES) => f.write_str("shadow-q-forecast"),
            Self::ShadowQForecast(places) => write!(f, "shadow-q-forecast:{places}"),
            Self::Controller(file) => write!(f, "controller:{}", file.name),
            _ => f.write_str(self.listed().ok_or(fmt::Error)?.name),
        }
    }
}

/// Of `batch` and `hold`, one that is left out sets no limit; with neither, the rule wakes at once.
fn read_rule(text: &str) -> Option<FixedRule> {
    if text == "never" {
        return Some(FixedRule::NEVER_SLEEP);
    }
    let mut figures = text.split(',');
    let timeout = units::duration(figures.next()?).ok()?;
    let (mut depth, mut batch, mut hold) = (0, None, None);
    for figure in figures {
        match figure.split_once('=')? {
            ("depth", value) => depth = value.parse().ok()?,
            ("batch", value) => batch = Some(value.parse().ok().filter(|&batch| batch > 0)?),
            ("hold", value) => hold = Some(units::duration(value).ok()?),
            _ => return None,
        }
    }
    let (batch, hold) = match (batch, hold) {
        (None, None) => (1, Duration::ZERO),
        _ => (batch.unwrap_or(u32::MAX), hold.unwrap_or(Duration::MAX)),
    };
    Some(FixedRule {
        timeout: Some(timeout),
        depth,
        hold,
        batch,
    })
}

fn write_rule(rule: &FixedRule, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Some(timeout) = rule.timeout else {
        return f.write_str("fixed-rule:never");
    };
    write!(f, "fixed-rule:{}", timeout.as_secs_f64())?;
    if rule.depth > 0 {
        write!(f, ",depth={}", rule.depth)?;
    }
    let is_timed = rule.hold < Duration::MAX;
    if rule.holds() && (rule.batch < u32::MAX || !is_timed) {
        write!(f, ",batch={}", rule.batch)?;
    }
    if rule.holds() && is_timed {
        write!(f, ",hold={}", rule.hold.as_secs_f64())?;
    }
    Ok(())
}
