//! Baum-Welch from one starting model.

use super::expectation::{Expectation, FLOOR, passes_for};
use super::grammar::Grammar;
use super::hmm::{Hmm, check_symbols};
use crate::check::check_size;
use crate::dense::normalise;
use crate::error::{Error, Result};
use std::prelude::rust_2024::*;
use std::sync::Arc;

const MAX_TRELLIS_BYTES: usize = 2 << 30;

/// Baum-Welch (Rabiner's re-estimation formulas), one iteration at a time, on one core.
///
/// [`Hmm::fit`] adds restarts and chooses the number of states.
///
/// Frequent pairs of symbols, and pairs of those, are crossed in one step by the product of their
/// matrices. The result is that of the textbook algorithm, except that no transition or emission
/// probability falls under 1e-12. So nothing underflows, and no later sequence is impossible.
pub struct BaumWelch {
    grammar: Arc<Grammar>,
    passes: Box<dyn Expectation>,
    hmm: Hmm,
}

impl BaumWelch {
    /// Prepares to train `initial` on all of `sequences` together.
    ///
    /// # Errors
    /// If there is no symbol, one is not below [`Hmm::symbols`], or the forward variables of one
    /// compressed sequence would take over 2 GiB.
    pub fn new(initial: Hmm, sequences: &[&[u8]]) -> Result<Self> {
        check_symbols(sequences, initial.symbols())?;
        let (width, passes) = passes_for(initial.states());
        let grammar = Grammar::new(sequences, initial.symbols(), width);
        if grammar.sentences.is_empty() {
            return Err(Error::invalid("sequences", "there is nothing to train on"));
        }
        let trellis = grammar
            .longest_sentence()
            .saturating_mul(width * size_of::<f64>());
        check_size("bytes of forward variables", trellis, MAX_TRELLIS_BYTES)?;
        Ok(Self {
            grammar: Arc::new(grammar),
            passes,
            hmm: floored(initial),
        })
    }

    /// Another run on the same compressed sequences, from a model of the same shape.
    pub(super) fn restart(&self, initial: Hmm) -> Self {
        let (_, passes) = passes_for(initial.states());
        Self {
            grammar: Arc::clone(&self.grammar),
            passes,
            hmm: floored(initial),
        }
    }

    /// Goes on from another model of the same shape.
    pub(super) fn jump_to(&mut self, hmm: Hmm) {
        self.hmm = floored(hmm);
    }

    /// The log-likelihood of the model so far.
    pub(super) fn log_likelihood(&mut self) -> f64 {
        self.passes.log_likelihood(&self.grammar, &self.hmm)
    }

    /// The length of the compressed sequences, which sets the cost of an iteration.
    pub(super) fn steps(&self) -> usize {
        self.grammar.length()
    }

    /// Improves the model once, and returns the log-likelihood that it had before.
    pub fn step(&mut self) -> f64 {
        let (log_likelihood, mut next) = self.passes.counts(&self.grammar, &self.hmm);
        normalise(&mut next.start);
        let rows = next.transition.iter_mut().chain(&mut next.emission);
        for (row, old) in rows.zip(self.hmm.transition.iter().chain(&self.hmm.emission)) {
            // The data say nothing about a state that is never left.
            if !normalise(row).is_normal() {
                row.clone_from(old);
            }
        }
        self.hmm = floored(next);
        log_likelihood
    }

    /// Steps at most `iterations` times, until a step gains under `tolerance` in log-likelihood.
    /// Returns the log-likelihood of the model that results.
    pub fn run(&mut self, iterations: usize, tolerance: f64) -> f64 {
        let mut last = f64::NEG_INFINITY;
        for _ in 0..iterations {
            let log_likelihood = self.step();
            if log_likelihood - last < tolerance {
                break;
            }
            last = log_likelihood;
        }
        self.log_likelihood()
    }

    /// The model so far.
    pub fn hmm(&self) -> &Hmm {
        &self.hmm
    }
}

fn floored(mut hmm: Hmm) -> Hmm {
    for row in hmm.transition.iter_mut().chain(&mut hmm.emission) {
        row.iter_mut().for_each(|p| *p = p.max(FLOOR));
        normalise(row);
    }
    hmm
}
