//! Reads each row's time, for logs and captures alike.

use crate::columns::time_column::{self, TimeColumn, is_zone};
use crate::columns::time_unit::{self, epoch};
use crate::input::{Problem, refuse};
use crate::notes::Notes;
use crate::options::{DecimalMark, Options, TimeUnit};
use crate::table::kind::Kind;
use crate::table::number::{Number, why_not};
use crate::table::preview::{ConsoleTime, Preview};
use crate::table::row::Row;
use crate::text::{figure, quoted};
use crate::time::jumps::Clock;
use crate::time::stamp::{JOINT, Stamp, Stamps};

pub struct TimeReader<'a> {
    preview: &'a Preview,
    pub column: TimeColumn,
    /// What the times are, if they turn out to have no dates.
    pub clock: Clock,
    mark: Option<DecimalMark>,
    /// The nanoseconds that a plain 1 stands for.
    tick: f64,
    /// A column of zones that cannot be read, and that therefore must not change.
    unread_zone: Option<usize>,
    stamps: Stamps,
    buffer: Vec<u8>,
}

impl<'a> TimeReader<'a> {
    /// The `taken` columns have other jobs.
    pub fn new(
        preview: &'a Preview,
        options: &Options,
        taken: &[usize],
        notes: &mut Notes,
    ) -> Result<Self, Problem> {
        let named = options
            .time_column
            .iter()
            .map(|name| preview.find("--time-column", name));
        let mut named = named.collect::<Result<Vec<_>, _>>()?;
        if preview.console.is_some() && named.is_empty() {
            named = preview.titled(|title| title.text == "time");
        }
        let stamps = Stamps::new(options);
        let column = time_column::choose(preview, &named, taken, &stamps, notes)?;
        if let Some(both) = column.columns().find(|column| taken.contains(column)) {
            refuse!(
                "{} is the time, and cannot have another job",
                preview.name(both)
            );
        }
        let (main, mut buffer) = (column.main(), Vec::new());
        let (mark, title) = (preview.mark(main, options), &preview.titles[main]);
        let unit = match (options.time_unit, preview.console) {
            (Some(unit), _) | (_, Some(ConsoleTime::Uptime(unit))) => unit,
            _ if column.kind > Kind::Number || options.tick_rate.is_some() => TimeUnit::Seconds,
            _ => time_unit::detect(preview, main, mark, notes)?,
        };
        let (tick, format) = match options.tick_rate {
            _ if column.kind > Kind::Number => (
                1e3,
                format!(
                    "as in {}",
                    quoted(column.text(&preview.rows[0], &mut buffer, b' '))
                ),
            ),
            Some(rate @ 1e-3..=1e12) => (1e9 / rate, format!("in ticks of {} Hz", figure(rate))),
            Some(_) => refuse!("--tick-rate must be from 0.001 to 1e12"),
            None => (unit.nanos(), format!("in {}", unit.name())),
        };
        notes.say(format!(
            "The time is {}, {format}.",
            preview.names(column.columns())
        ));

        let counts_from_boot =
            title.has("uptime millis micros tick ticks") || options.tick_rate.is_some();
        let is_epoch = epoch(&preview.values(main)).is_some_and(|(_, found)| found.nanos() == tick);
        let clock = match preview.console {
            Some(ConsoleTime::Uptime(_)) if !is_epoch => Clock::Uptime(tick),
            _ if column.kind > Kind::Number && !counts_from_boot => Clock::Cyclic,
            _ if is_epoch => Clock::Absolute,
            console if console.is_some() || counts_from_boot => Clock::Uptime(tick),
            _ => Clock::Relative(tick),
        };
        let is_unread = |zone: &usize| {
            column.kind > Kind::Number
                && !column.cells.contains(zone)
                && options.time_zone.is_none()
        };
        let unread_zone = preview
            .titled(is_zone)
            .into_iter()
            .find(is_unread)
            .filter(|_| !title.has("utc gmt"));
        Ok(Self {
            preview,
            column,
            clock,
            mark,
            tick,
            unread_zone,
            stamps,
            buffer,
        })
    }

    #[inline]
    pub fn read(&mut self, row: &Row) -> Result<Stamp, String> {
        if self.column.kind == Kind::Number && self.stamps.format.is_none() {
            let (cell, name) = (row.cell(self.column.main()), || {
                self.preview.name(self.column.main())
            });
            let nanos = Number::parse(cell, self.mark).map(|number| number.nanos(self.tick));
            let blame = || format!("{} ({})", why_not(cell, self.mark, "a time"), name());
            return nanos
                .map(|_| Stamp {
                    nanos,
                    ..Stamp::default()
                })
                .ok_or_else(blame);
        }
        let joint = if self.stamps.format.is_some() {
            b' '
        } else {
            JOINT
        };
        let stamp = self
            .stamps
            .parse(self.column.text(row, &mut self.buffer, joint));
        let stamp = stamp.ok_or_else(|| {
            self.blame(
                row,
                "is not a date or time that can be read; see --time-format",
            )
        })?;
        match self.unread_zone {
            Some(zone)
                if stamp.offset.is_none() && row.cell(zone) != self.preview.rows[0].cell(zone) =>
            {
                let name = self.preview.name(zone);
                Err(format!(
                    "the zone in {name} changes; write it like +02:00, or give the log's --time-zone"
                ))
            }
            _ => Ok(stamp),
        }
    }

    /// Says that the time in `row` has a `fault`.
    pub fn blame(&mut self, row: &Row, fault: &str) -> String {
        let text = quoted(self.column.text(row, &mut self.buffer, b' '));
        format!(
            "{text} {fault} ({})",
            self.preview.names(self.column.columns())
        )
    }
}
