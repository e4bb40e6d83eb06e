//! Reads a log from text.

use dpm_log::{self as log, Log, Options};

pub fn read(
    text: impl AsRef<[u8]>,
    settle: impl FnOnce(&mut Options),
) -> Result<Log, dpm_log::InputError> {
    let mut options = Options::default();
    settle(&mut options);
    log::read(text.as_ref(), "log.csv", &options)
}

pub fn seconds(log: &Log) -> Vec<f64> {
    log.trace
        .arrivals()
        .iter()
        .map(|arrival| arrival.as_secs_f64())
        .collect()
}

/// Checks every case, so that one run shows every failure.
#[track_caller]
pub fn assert_times(expected: &[f64], texts: &[&str]) {
    let results = texts.iter().map(|text| {
        (
            text,
            read(text, |_| {})
                .map(|log| seconds(&log))
                .map_err(|error| error.to_string()),
        )
    });
    let wrong: Vec<_> = results
        .filter(|(_, times)| times.as_deref() != Ok(expected))
        .map(|case| format!("{case:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
pub fn assert_refused(cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(text, cause)| {
        (
            text,
            cause,
            read(text, |_| {})
                .map(|log| seconds(&log))
                .map_err(|error| error.to_string()),
        )
    });
    let wrong: Vec<_> = results
        .filter(|(_, cause, result)| !result.as_ref().is_err_and(|error| error.contains(**cause)))
        .map(|case| format!("{case:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The times of `text`, or its error.
pub fn times(text: &str, settle: impl FnOnce(&mut Options)) -> Result<Vec<f64>, String> {
    read(text, settle)
        .map(|log| seconds(&log))
        .map_err(|error| error.to_string())
}

/// Each request's source, or "" if it has none.
pub fn sources(log: &Log) -> Vec<&str> {
    let name = |index| log.trace.source_name(log.trace.tags(index).source?);
    (0..log.trace.len())
        .map(|index| name(index).unwrap_or(""))
        .collect()
}
