//! Trains many starts of one size, and keeps the likeliest.

use super::accelerate::accelerate;
use super::baum_welch::BaumWelch;
use super::hmm::Hmm;
use crate::error::Result;
use rayon::prelude::*;
use std::prelude::rust_2024::*;

/// The leaps that each start makes in a round, and how many starts go on to the next.
const ROUNDS: [(usize, usize); 3] = [(4, 6), (8, 2), (60, 1)];
/// On short sequences, the rounds are up to this many times longer.
const MOST_STRETCH: usize = 4;
/// A run ends when a leap gains less log-likelihood than this per symbol.
const TOLERANCE: f64 = 1e-7;
/// A race makes hundreds of passes, so sequences that compress to over twice this many steps are
/// cut down to between one and two times as many.
const RACE_STEPS: usize = 1 << 15;
const EXCERPTS: usize = 16;
/// The winner on the excerpts is near its optimum on the whole, so it needs few passes over that.
const POLISH_LEAPS: usize = 5;

/// The log-likelihood of `sequences` under the best model found, and that model.
pub(super) fn race(starts: Vec<Hmm>, sequences: &[&[u8]]) -> Result<(f64, Hmm)> {
    let whole = BaumWelch::new(starts[0].clone(), sequences)?;
    let thinning = whole.steps() / RACE_STEPS;
    if thinning < 2 {
        return Ok(winner(starts, &whole, sequences));
    }
    let excerpts = excerpts(sequences, thinning);
    let trainer = BaumWelch::new(starts[0].clone(), &excerpts)?;
    let (_, hmm) = winner(starts, &trainer, &excerpts);
    Ok(train(hmm, &whole, sequences, POLISH_LEAPS))
}

/// Evenly spaced stretches that hold about one symbol in `thinning`.
fn excerpts<'a>(sequences: &[&'a [u8]], thinning: usize) -> Vec<&'a [u8]> {
    let each = length(sequences) / (thinning * EXCERPTS);
    sequences
        .iter()
        .flat_map(|sequence| sequence.chunks(each))
        .step_by(thinning)
        .collect()
}

fn winner(starts: Vec<Hmm>, trainer: &BaumWelch, sequences: &[&[u8]]) -> (f64, Hmm) {
    let mut field = Vec::from_iter(starts.into_iter().map(|start| (f64::MIN, start)));
    let stretch = (2 * RACE_STEPS / trainer.steps().max(1)).clamp(1, MOST_STRETCH);
    for (leaps, survivors) in ROUNDS {
        field = field
            .into_par_iter()
            .map(|(_, hmm)| train(hmm, trainer, sequences, stretch * leaps))
            .collect();
        field.sort_by(|a, b| b.0.total_cmp(&a.0));
        field.truncate(survivors);
    }
    field.swap_remove(0)
}

fn train(start: Hmm, trainer: &BaumWelch, sequences: &[&[u8]], leaps: usize) -> (f64, Hmm) {
    let mut run = trainer.restart(start);
    accelerate(&mut run, leaps, TOLERANCE * length(sequences) as f64);
    (run.log_likelihood(), run.hmm().clone())
}

fn length(sequences: &[&[u8]]) -> usize {
    sequences.iter().map(|sequence| sequence.len()).sum()
}
