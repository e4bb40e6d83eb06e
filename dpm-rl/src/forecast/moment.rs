//! The present arrival, as every part of the forecast sees it.

/// All longer spans count as this many ticks, so that sums of a few fit 32 bits.
pub(super) const LONG: u32 = 1 << 29;

#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// A clock that wraps. What is a whole turn old may thus seem new, at the cost of one wake.
    pub now: u32,
    /// How long nothing at all has arrived.
    pub quiet: u32,
    /// Arrivals from one source that are less than half of this apart are one burst.
    pub break_even: u32,
    /// Timing errors of a tenth of this are always allowed for.
    pub slack: u32,
    /// How long to wait for a beat that is later than its jitter explains.
    pub grace: u32,
    /// The most that it pays to be awake for a beat that is earlier than usual.
    pub lead: u32,
}

impl Moment {
    /// The dearer a `miss`, the wider the windows that pay, and the more jitter is worth following.
    pub fn new(before: u32, gap: u32, break_even: u32, miss: u32) -> Self {
        // Its fractions must not be zero, and its multiples must fit 16 bits.
        let countable = |span: u32| span.clamp(1 << 7, 1 << 15);
        Self {
            now: before.wrapping_add(gap),
            quiet: gap,
            break_even: countable(break_even),
            slack: countable(break_even.max(miss / 4)),
            grace: countable(break_even.max(miss)) / 16,
            lead: miss.saturating_sub(break_even) / 64,
        }
    }
}

/// `span` in a tick that is 2^`doublings` times shorter, up to `most`.
pub(super) fn rescaled(span: u32, doublings: i32, most: u32) -> u32 {
    let bits = doublings.unsigned_abs().min(31);
    match doublings {
        ..0 => span >> bits,
        0.. if span <= most >> bits => span << bits,
        0.. => most,
    }
}
