//! The seeded workloads have the statistics that they promise.

use dpm_sim::Trace;
use dpm_sim::workload::{RoadDay, Workload};
use dpm_traits::Duration;

fn gaps(trace: &Trace) -> Vec<f64> {
    trace.gaps().map(Duration::as_secs_f64).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn poisson_gaps_are_exponential() {
    let gaps = gaps(
        &Workload::Poisson {
            mean_gap: Duration::from_secs(10),
        }
        .trace(100_000, 1),
    );
    assert!((mean(&gaps) - 10.0).abs() < 0.1);
    let above_mean = gaps.iter().filter(|&&gap| gap > 10.0).count() as f64 / gaps.len() as f64;
    assert!((above_mean - (-1.0f64).exp()).abs() < 0.005);
}

#[test]
fn bursts_have_their_mean_size_and_pause() {
    let (mean_gap, mean_pause) = (Duration::from_millis(10), Duration::from_secs(1_000));
    let gaps = gaps(
        &Workload::Bursty {
            mean_size: 8.0,
            mean_gap,
            mean_pause,
        }
        .trace(100_000, 1),
    );
    let pauses: Vec<_> = gaps.iter().copied().filter(|&gap| gap > 0.5).collect();
    assert!((gaps.len() as f64 / pauses.len() as f64 - 8.0).abs() < 0.2);
    assert!((mean(&pauses) - 1_000.0).abs() < 30.0);
}

#[test]
fn jitter_is_bounded_and_does_not_drift() {
    let (period, jitter) = (Duration::from_secs(60), Duration::from_secs(2));
    let trace = Workload::Periodic { period, jitter }.trace(10_000, 1);
    let offsets = trace
        .arrivals()
        .iter()
        .zip(0..)
        .map(|(at, beat)| at.as_secs_f64() - 60.0 * f64::from(beat));
    let (low, high) = offsets.fold((0.0f64, 0.0f64), |(low, high), x| (low.min(x), high.max(x)));
    assert!((3.99..=4.0).contains(&(high - low)));
}

#[test]
fn road_days_have_the_mean_gaps_of_table_iii_and_quiet_nights() {
    for (day, mean_gap) in RoadDay::TABLE_III
        .iter()
        .zip([6.79, 11.13, 11.07, 9.06, 12.05])
    {
        let trace = day.trace(3);
        assert!((mean(&gaps(&trace)) / mean_gap - 1.0).abs() < 0.01);
        let in_hour = |hour| {
            trace
                .arrivals()
                .iter()
                .filter(|at| at.as_micros() / 3_600_000_000 == hour)
                .count()
        };
        assert!(in_hour(17) > 10 * in_hour(2));
    }
}

#[test]
fn a_seed_fixes_the_trace() {
    assert_eq!(RoadDay::DEFAULT.trace(5), RoadDay::DEFAULT.trace(5));
    assert_ne!(RoadDay::DEFAULT.trace(5), RoadDay::DEFAULT.trace(6));
}
