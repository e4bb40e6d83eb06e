//! What a part can be given besides its clock or rail. Each wraps the last argument of `Managed::new`.

use crate::host::Host;
use crate::log_line::LogLine;
use crate::part::Use;
use crate::sync::RawMutex;
use crate::totals::Totals;
use core::marker::PhantomData;

/// The items of [`Host`] that no wrapper changes.
macro_rules! same_clock_and_rail {
    () => {
        type Clock = C::Clock;
        type Rail = C::Rail;

        fn clock(&self) -> &C::Clock {
            self.supply.clock()
        }

        fn rail(&self) -> Option<&C::Rail> {
            self.supply.rail()
        }

        fn drive_rails(&self) {
            self.supply.drive_rails();
        }
    };
}

/// Runs a part's manager under the mutex `M`, in place of [`DefaultMutex`](crate::DefaultMutex).
///
/// The parts on a rail have the rail's kind of mutex, so give this to the topmost.
///
/// ```
/// # use dpm_runtime::{Clock, Managed, NoopMutex, Suspend, WithMutex};
/// # fn make(driver: impl Suspend, manager: dpm_traits::PowerManager<impl dpm_traits::Policy>, clock: impl Clock) {
/// let modem = Managed::new(driver, manager, WithMutex::<_, NoopMutex>::new(clock));
/// # }
/// ```
#[derive(Debug)]
pub struct WithMutex<C, M> {
    supply: C,
    mutex: PhantomData<fn() -> M>,
}

impl<C, M: RawMutex> WithMutex<C, M> {
    /// Wraps a clock or a rail.
    pub const fn new(supply: C) -> Self {
        Self {
            supply,
            mutex: PhantomData,
        }
    }
}

impl<K, C: Host<K>, M: RawMutex> Host<K> for WithMutex<C, M> {
    type Mutex = M;
    type Tally = C::Tally;

    const LOGS: bool = C::LOGS;

    same_clock_and_rail!();

    fn log(&self, used: Use) {
        self.supply.log(used);
    }
}

/// Keeps [totals](crate::Control::totals) for up to `HOLDERS` sources, reasons and parts on a rail.
///
/// A holder pays for the wake that it needs, for its use, and for the idle time and the entry into
/// sleep that follow, until another takes over. The rest is sleep, wakes that nobody waited for, and
/// the holders that found no room. Together they are all the part's energy.
///
/// ```
/// # use dpm_runtime::{Clock, Managed, Suspend, WithTotals};
/// # fn make(driver: impl Suspend, manager: dpm_traits::PowerManager<impl dpm_traits::Policy>, clock: impl Clock) {
/// let modem = Managed::new(driver, manager, WithTotals::<_, 4>::new(clock));
/// for (holder, total) in modem.totals() {
///     println!("{holder:?}: {} wakes, {} J", total.wakes, total.joules());
/// }
/// # }
/// ```
#[derive(Debug)]
pub struct WithTotals<C, const HOLDERS: usize> {
    supply: C,
}

impl<C, const HOLDERS: usize> WithTotals<C, HOLDERS> {
    /// Wraps a clock or a rail.
    pub const fn new(supply: C) -> Self {
        Self { supply }
    }
}

impl<K, C: Host<K>, const HOLDERS: usize> Host<K> for WithTotals<C, HOLDERS> {
    type Mutex = C::Mutex;
    type Tally = Totals<HOLDERS>;

    const LOGS: bool = C::LOGS;

    same_clock_and_rail!();

    fn log(&self, used: Use) {
        self.supply.log(used);
    }
}

/// Hands a [`LogLine`] for each caller's use to `F`, as the use ends and with no mutex held.
///
/// The `dpm` command reads a console that has such lines, to replay them under another policy.
///
/// ```
/// # use dpm_runtime::{Clock, Managed, Suspend, WithLog};
/// # use std::println as info;
/// # fn make(driver: impl Suspend, manager: dpm_traits::PowerManager<impl dpm_traits::Policy>, clock: impl Clock) {
/// // `info!` is that of `log` or of `defmt`.
/// let modem = Managed::new(driver, manager, WithLog::new(clock, "modem", |line| info!("{}", line)));
/// # }
/// ```
#[derive(Debug)]
pub struct WithLog<C, F = fn(LogLine<'_>)> {
    supply: C,
    part: &'static str,
    write: F,
}

impl<C, F: Fn(LogLine<'_>)> WithLog<C, F> {
    /// Wraps a clock or a rail. `part` is the name in each line, and must have no spaces.
    pub const fn new(supply: C, part: &'static str, write: F) -> Self {
        Self {
            supply,
            part,
            write,
        }
    }
}

impl<K, C: Host<K>, F: Fn(LogLine<'_>)> Host<K> for WithLog<C, F> {
    type Mutex = C::Mutex;
    type Tally = C::Tally;

    const LOGS: bool = true;

    same_clock_and_rail!();

    fn log(&self, used: Use) {
        let part = self.part;
        (self.write)(LogLine { part, used });
        self.supply.log(used);
    }
}
