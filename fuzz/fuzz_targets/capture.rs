//! Any bytes give a device and sound bursts, or a one-line error; and the same for a harvest.
#![no_main]

use dpm_sim::measure::{Measurement, Options};
use dpm_traits::Duration;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&bits, text)) = data.split_last() else {
        return;
    };
    // A seed ends with a line feed, which stands for a supply and no more.
    let is_set = |bit: u8| (bits ^ b'\n') >> bit & 1 == 1;
    let mut options = Options::default();
    options.capture.supply = (!is_set(0)).then_some(3.0);
    options.capture.unit = is_set(1).then(|| "mA".into());
    options.capture.marker = is_set(2).then(|| "D0".into());
    options.capture.sample_rate = is_set(3).then_some(1e3);
    [options.wake, options.service, options.tail, options.min_gap] =
        [4, 5, 6, 7].map(|bit| is_set(bit).then_some(Duration::from_millis(1)));
    match dpm_log::harvest::read(text, "harvest", options.capture.supply) {
        Ok(harvest) => {
            let steps = &harvest.steps;
            assert!(steps.is_sorted_by(|a, b| a.0 < b.0));
            assert!(
                steps
                    .iter()
                    .all(|step| (0.0..f64::INFINITY).contains(&step.1))
            );
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
    let measured = match Measurement::read(text, "capture", &options) {
        Ok(measured) => measured,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    let mut pairs = measured.bursts.windows(2);
    assert!(pairs.all(|pair| pair[0].span.end <= pair[1].span.start));
    assert!(measured.requests().count() >= measured.bursts.len().max(1));
    assert!(measured.burst_j().is_finite() && measured.replay().simulated_j.is_finite());
});
