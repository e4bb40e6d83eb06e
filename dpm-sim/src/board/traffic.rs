//! One part's requests, as a period of traffic that goes on.

use crate::Trace;
use dpm_log::{Request, Tags, TraceBuilder};
use dpm_traits::{Duration, Instant, Source};
use std::collections::BTreeMap;

/// The requests for one part.
#[derive(Debug)]
pub(super) struct Traffic {
    pub trace: Trace,
    /// The time from the board's first request to this part's.
    pub delay: Duration,
}

/// A request of a [`Traffic`], by its index there, as it is to be in another.
pub(super) type Row = (usize, Request, Tags);

impl Traffic {
    /// Every request, at its time on the board.
    pub fn rows(&self) -> impl Iterator<Item = Row> + Clone {
        (0..self.trace.len()).map(|index| {
            let mut request = self.trace.request(index);
            request.arrival += self.delay;
            (index, request, self.trace.tags(index))
        })
    }

    /// Traffic of these `rows`, with the names of this one.
    pub fn with_rows(&self, rows: impl Iterator<Item = Row>) -> Self {
        let (mut builder, mut first) = (TraceBuilder::default(), None);
        let sources = (0..=u16::MAX).map_while(|n| self.trace.source_name(Source::new(n)));
        sources.for_each(|name| _ = builder.source(name));
        (self.trace.activity_names().iter()).for_each(|name| _ = builder.activity(name));
        for (index, request, tags) in rows {
            first = Instant::earliest(first, Some(request.arrival));
            builder.push_work(request, tags, self.trace.work(index));
        }
        Self {
            trace: builder.finish(),
            delay: first.unwrap_or_default() - Instant::ZERO,
        }
    }

    /// The rows of each source.
    pub fn by_source(&self) -> BTreeMap<Option<Source>, Vec<Row>> {
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        (self.rows()).for_each(|row| sources.entry(row.2.source).or_default().push(row));
        sources
    }
}

/// The time from each row to the next, and from the last to the first of the next `period`.
pub(super) fn gaps(rows: &[Row], period: Duration) -> Vec<Duration> {
    let arrivals = rows.iter().map(|row| row.1.arrival);
    let wrapped = rows.first().map(|row| row.1.arrival + period);
    let next = arrivals.clone().skip(1).chain(wrapped);
    arrivals.zip(next).map(|(this, next)| next - this).collect()
}

/// Whether the rows come from a timer: most of their gaps are within a tenth of the median.
pub(super) fn is_periodic(rows: &[Row], period: Duration) -> bool {
    let mut gaps = gaps(rows, period);
    gaps.sort_unstable();
    let median = gaps.get(gaps.len() / 2).map_or(0, |gap| gap.as_micros());
    let on_beat = (gaps.iter()).filter(|gap| gap.as_micros().abs_diff(median) < median / 10);
    gaps.len() >= 2 && 4 * on_beat.count() >= 3 * gaps.len()
}
