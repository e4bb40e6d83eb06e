//! Plays a trace against a stand-in for the camera's board, in simulated time.

use crate::host::File;
use dpm_traits::{
    Command, Demand, Device, Duration, Instant, Lean, LeanManager, Policy, PowerManager, Source,
};

/// What has roused the firmware.
#[derive(Clone, Copy, PartialEq)]
pub enum News {
    /// The alarm has gone off.
    Alarm,
    /// A request has arrived.
    Request,
    /// The board has served a request.
    Served,
    /// The board is asleep.
    Asleep,
    /// The board is awake.
    Awake,
}

/// A manager in an event loop, perhaps with something wrapped around it.
pub trait Firmware {
    /// Does what is no part of the manager's cost, before a step.
    fn prepare(&mut self, _: News) {}

    /// Reports the news, asks for a command, and sets the alarm.
    fn step(&mut self, news: News, now: Instant) -> Option<Command>;

    /// When the manager last asked to be polled.
    fn alarm(&self) -> Option<Instant>;
}

/// The plainest event loop.
#[repr(C)]
pub struct Plain<M> {
    /// The manager.
    pub manager: M,
    /// Stands for a timer's register.
    pub alarm: Option<Instant>,
}

impl<P: Policy> Plain<PowerManager<P>> {
    #[inline(always)]
    fn report(&mut self, news: News, now: Instant, demand: Demand) -> Option<Command> {
        let manager = &mut self.manager;
        match news {
            News::Alarm => manager.advance(now),
            // No capacity is set, so no request is refused.
            News::Request => _ = manager.request_with(now, demand),
            News::Served => manager.served(now),
            News::Asleep => manager.asleep(now),
            News::Awake => manager.awake(now),
        }
        let next = manager.decide();
        self.alarm = next.poll_at;
        next.command
    }
}

/// The same loop, for requests whose sources are in `sources.bin`.
#[repr(C)]
pub struct Sourced<P> {
    /// The loop.
    pub plain: Plain<PowerManager<P>>,
    /// That of the next request.
    pub source: Source,
    /// Those of the rest.
    pub sources: File,
}

impl<P: Policy> Firmware for Sourced<P> {
    fn prepare(&mut self, news: News) {
        if news == News::Request {
            self.source = Source::new(self.sources.read().unwrap_or(0) as u16);
        }
    }

    #[inline(never)]
    fn step(&mut self, news: News, now: Instant) -> Option<Command> {
        self.plain
            .report(news, now, Demand::NORMAL.with_source(self.source))
    }

    fn alarm(&self) -> Option<Instant> {
        self.plain.alarm
    }
}

impl<P: Policy> Firmware for Plain<PowerManager<P>> {
    // Never inlined, so that it is a call that can be timed.
    #[inline(never)]
    fn step(&mut self, news: News, now: Instant) -> Option<Command> {
        self.report(news, now, Demand::NORMAL)
    }

    fn alarm(&self) -> Option<Instant> {
        self.alarm
    }
}

impl<P: Policy<Lean>> Firmware for Plain<LeanManager<P>> {
    #[inline(never)]
    fn step(&mut self, news: News, now: Instant) -> Option<Command> {
        let manager = &mut self.manager;
        match news {
            News::Alarm => manager.advance(now),
            News::Request => manager.request(now),
            News::Served => manager.served(now),
            News::Asleep => manager.asleep(now),
            News::Awake => manager.awake(now),
        }
        let next = manager.decide();
        self.alarm = next.poll_at;
        next.command
    }

    fn alarm(&self) -> Option<Instant> {
        self.alarm
    }
}

/// The board's states, as `timeline.bin` numbers them.
#[derive(Clone, Copy)]
pub enum Board {
    /// Awake, and not serving.
    Idle,
    /// Serving.
    Busy,
    /// On its way to sleep.
    Entering,
    /// Asleep.
    Asleep,
    /// On its way out of sleep.
    Waking,
}

/// Reads arrivals from `trace.bin`, in microseconds, and runs until the last has been served.
/// Writes the time and the board's state to `timeline.bin` at each change.
///
/// News is handled one piece at a time. The simulator reports all that happens in one microsecond
/// before it polls, so the two may part ways if a request arrives just as the board finishes.
#[inline(always)]
pub fn replay(firmware: &mut (impl Firmware + ?Sized), times: Times) {
    let (mut trace, mut timeline) = (File::open(c"trace.bin"), File::create(c"timeline.bin"));
    let mut log = |now: Instant, state: Board| {
        timeline.write(now.as_micros());
        timeline.write(state as u64);
    };
    let mut arrival = trace.read().map(Instant::from_micros);
    let mut work: Option<(Instant, News, Board)> = None;
    let mut pending = 0u32;

    while arrival.is_some() || pending > 0 {
        let end = work.map(|(end, ..)| end);
        let Some(now) = Instant::earliest(Instant::earliest(arrival, end), firmware.alarm()) else {
            return;
        };
        let news = if let Some((_, news, state)) = work.take_if(|_| end == Some(now)) {
            pending -= u32::from(news == News::Served);
            log(now, state);
            news
        } else if arrival == Some(now) {
            pending += 1;
            arrival = trace.read().map(Instant::from_micros);
            News::Request
        } else {
            News::Alarm
        };
        let (during, takes, done, after) = match firmware.step(news, now) {
            None => continue,
            Some(Command::Serve) => (Board::Busy, times.service, News::Served, Board::Idle),
            Some(Command::Sleep(_)) => (Board::Entering, times.entry, News::Asleep, Board::Asleep),
            Some(Command::Wake) => (Board::Waking, times.wake, News::Awake, Board::Idle),
        };
        log(now, during);
        work = Some((now + takes, done, after));
    }
}

/// How long a board takes. Make it a constant, so that the device itself counts toward the manager's
/// flash.
#[derive(Clone, Copy)]
pub struct Times {
    /// To serve.
    pub service: Duration,
    /// To enter any sleep state.
    pub entry: Duration,
    /// To wake from any.
    pub wake: Duration,
}

impl Times {
    /// Those of the camera.
    pub const CAMERA: Self = Self::of(&every_policy::CAMERA);

    /// Those of a device whose sleep states all take the same times.
    pub const fn of(device: &Device) -> Self {
        Self {
            service: device.service_time(),
            entry: device.sleep_state(0).entry.time,
            wake: device.sleep_state(0).wake.time,
        }
    }
}
