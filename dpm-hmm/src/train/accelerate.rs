//! Baum-Welch in far fewer passes, by SQUAREM (Varadhan and Roland, 2008, scheme 3).
//!
//! Near an optimum, successive steps point the same way and shrink slowly. Two of them show how far
//! to leap. Leaps are made in the square roots of the probabilities, which keeps those positive.

use super::baum_welch::BaumWelch;
use super::hmm::Hmm;
use crate::dense::normalise;

/// What the longest leap grows by after one that pays, and shrinks by after one that does not.
const GROWTH: f64 = 4.0;

/// Leaps at most `leaps` times, at three passes each, until one gains under `tolerance` in
/// log-likelihood. No leap lowers the likelihood.
pub(super) fn accelerate(run: &mut BaumWelch, leaps: usize, tolerance: f64) {
    let (mut last, mut longest) = (f64::NEG_INFINITY, GROWTH);
    for _ in 0..leaps {
        let first = run.hmm().clone();
        let before = run.step();
        if before - last < tolerance {
            return;
        }
        last = before;
        let second = run.hmm().clone();
        let to_beat = run.step();
        let third = run.hmm().clone();
        let (leapt, length) = leap([&first, &second, &third], longest);
        run.jump_to(leapt);
        if run.step() < to_beat {
            run.jump_to(third);
            longest = (length / GROWTH).max(1.0);
        } else if length == longest {
            longest *= GROWTH;
        }
    }
}

/// Where three successive models are heading, and the length of the leap in steps.
fn leap(models: [&Hmm; 3], longest: f64) -> (Hmm, f64) {
    let [first, second, third] = models.map(|hmm| {
        let rows = hmm.transition.iter().chain(&hmm.emission);
        rows.flatten().map(|p| p.sqrt())
    });
    // Each root, its first step, and the change from that step to the next.
    let course = (first.zip(second).zip(third)).map(|((a, b), c)| (a, b - a, c - 2.0 * b + a));
    let speed: f64 = course.clone().map(|(_, step, _)| step * step).sum();
    let bend: f64 = course.clone().map(|(.., change)| change * change).sum();
    let length = (speed / bend.max(f64::MIN_POSITIVE))
        .sqrt()
        .clamp(1.0, longest);

    let mut leapt = models[2].clone();
    let mut roots =
        course.map(|(root, step, change)| root + length * (2.0 * step + length * change));
    for row in leapt.transition.iter_mut().chain(&mut leapt.emission) {
        for (p, root) in row.iter_mut().zip(&mut roots) {
            *p = root * root;
        }
        normalise(row);
    }
    (leapt, length)
}
