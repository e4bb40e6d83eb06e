//! A processing board, behind three pins and a transport.

use crate::capture::ImageSet;
use crate::countdown::Countdown;
use crate::transport::{Reply, Transport};
use dpm_traits::{Device, Duration, Instant, Report, ServiceProvider};
use embedded_hal::digital::{InputPin, OutputPin};

/// The wires to the board, all active high. Both outputs must start low.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pins<W, S, R> {
    /// Held high until the board is ready, or has had its time. Each attempt gives a new edge.
    pub wake: W,
    /// Held high until the board is suspended, has declined, or has had its time.
    pub suspend: S,
    /// High from when the board can take images until it is suspended, and so can be woken. Pull it
    /// down, so that it also falls when the board resets.
    pub ready: R,
}

/// How long a [`Board`] waits for an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Timing {
    /// For `ready` to fall; the board has then refused. Default: a second more than twice the entry
    /// time.
    pub suspend: Duration,
    /// For `ready` to rise. Default: the device's [transition timeout](Device::transition_timeout),
    /// which grows after each wake that has timed out.
    pub wake: Duration,
    /// For a set to be confirmed. Default: a second more than eight times the service time.
    pub transfer: Duration,
    /// How often to look during a command, if `ready` or the transport has no interrupt. Default:
    /// they have.
    pub poll_every: Option<Duration>,
}

/// Why a [`Board`]'s command failed. No set is lost by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum BoardError<T> {
    /// The pin of this name could not be set or read.
    #[error("the {0} pin failed")]
    Pin(&'static str),
    /// The link failed.
    #[error("transport: {0}")]
    Transport(T),
    /// `ready` did not rise in time.
    #[error("the board did not wake in time")]
    NotReady,
    /// The set of this number was not confirmed in time.
    #[error("the board did not confirm set {0} in time")]
    NotConfirmed(u32),
    /// `ready` fell while the board had the set of this number.
    #[error("the board went down before confirming set {0}")]
    WentDown(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum Task {
    Suspend,
    Wake,
    Transfer(u32),
}

/// Suspends and wakes a board with one sleep state, and has it process sets of `N` images.
///
/// It also reports a board that wakes or goes down unasked, or is suspended at the start.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Board<W, S, R, T, const N: usize> {
    /// The wires, to wait for an edge of `ready`.
    pub pins: Pins<W, S, R>,
    /// The link.
    pub transport: T,
    timing: Timing,
    transition_timeout: Duration,
    longest_timeout: Duration,
    /// How long to wait for the next wake, if the last has timed out.
    longer_wake: Option<Duration>,
    task: Option<(Task, Countdown)>,
    /// The level of `ready` that the manager knows of.
    known_ready: bool,
    /// A task failed at this time, and the manager may not know the level that it left.
    look_again: Option<Instant>,
}

impl<W: OutputPin, S: OutputPin, R: InputPin, T: Transport, const N: usize> Board<W, S, R, T, N> {
    /// A board with the default [`Timing`] for `device`.
    pub fn new(pins: Pins<W, S, R>, transport: T, device: &Device) -> Self {
        let (margin, transition_timeout) = (Duration::from_secs(1), device.transition_timeout());
        let timing = Timing {
            suspend: device.sleep_state(device.deepest()).entry.time * 2 + margin,
            wake: transition_timeout,
            transfer: device.service_time() * 8 + margin,
            poll_every: None,
        };
        let board = Self {
            pins,
            transport,
            timing,
            transition_timeout,
            longest_timeout: device.transition_timeout_after(u8::MAX),
            longer_wake: None,
            task: None,
            known_ready: true,
            look_again: None,
        };
        board.with_timing(|_| {})
    }

    /// Changes the timing. No transition is given longer than the device's transition timeout, at
    /// which the manager would have to guess.
    #[must_use]
    pub fn with_timing(mut self, change: impl FnOnce(&mut Timing)) -> Self {
        let timing = &mut self.timing;
        change(timing);
        timing.suspend = timing.suspend.min(self.transition_timeout);
        timing.wake = timing.wake.min(self.transition_timeout);
        timing.poll_every = timing
            .poll_every
            .map(|every| every.max(Duration::from_micros(1)));
        self
    }

    fn drive(&mut self, task: Task, high: bool) -> Result<(), BoardError<T::Error>> {
        match task {
            Task::Suspend => self
                .pins
                .suspend
                .set_state(high.into())
                .or(Err(BoardError::Pin("suspend"))),
            Task::Wake => self
                .pins
                .wake
                .set_state(high.into())
                .or(Err(BoardError::Pin("wake"))),
            Task::Transfer(_) => Ok(()),
        }
    }

    fn begin(
        &mut self,
        now: Instant,
        task: Task,
        timeout: Duration,
    ) -> Result<(), BoardError<T::Error>> {
        // A pin that could not be lowered earlier would contradict this task, or give it no edge.
        self.drive(Task::Suspend, false)?;
        self.drive(Task::Wake, false)?;
        self.drive(task, true)?;
        self.task = Some((task, Countdown::new(now, timeout)));
        Ok(())
    }

    /// Reads messages up to the one that answers `task`. The others answer tasks long given up.
    fn is_answered(
        &mut self,
        now: Instant,
        task: Option<Task>,
    ) -> Result<bool, BoardError<T::Error>> {
        while let Some(reply) = self.transport.poll(now).map_err(BoardError::Transport)? {
            let answers = match reply {
                Reply::Confirmed(number) => Task::Transfer(number),
                Reply::StaysAwake => Task::Suspend,
            };
            if task == Some(answers) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn look(&mut self, now: Instant) -> Result<Option<Report>, BoardError<T::Error>> {
        let late = self
            .task
            .as_mut()
            .is_some_and(|(_, timeout)| timeout.has_run_out(now));
        let task = self.task.map(|(task, _)| task);
        let answered = self.is_answered(now, task);
        let ready = self.pins.ready.is_high().or(Err(BoardError::Pin("ready")));
        // The link to a board that is going down, or is not yet up, may well fail: only a transfer
        // depends on it.
        Ok(match (task, answered) {
            (Some(Task::Transfer(_)), Ok(true)) => Some(Report::Served),
            (Some(Task::Transfer(number)), answered) => match ready? {
                false => return Err(BoardError::WentDown(number)),
                true if late => return Err(BoardError::NotConfirmed(number)),
                true => answered.map(|_| None)?,
            },
            (Some(Task::Suspend), answered) => match ready? {
                false => Some(Report::Asleep),
                true => (late || matches!(answered, Ok(true))).then_some(Report::Refused),
            },
            (Some(Task::Wake), _) => match ready? {
                false if late => return Err(BoardError::NotReady),
                ready => ready.then_some(Report::Awake),
            },
            (None, _) => match (self.known_ready, ready?) {
                (false, true) => Some(Report::Awake),
                (true, false) => Some(Report::Asleep),
                _ => None,
            },
        })
    }
}

impl<W: OutputPin, S: OutputPin, R: InputPin, T: Transport, const N: usize> ServiceProvider
    for Board<W, S, R, T, N>
{
    type Request = ImageSet<T::Image, N>;
    type Error = BoardError<T::Error>;

    fn sleep(&mut self, now: Instant, _: u8) -> Result<(), Self::Error> {
        self.begin(now, Task::Suspend, self.timing.suspend)
    }

    fn wake(&mut self, now: Instant) -> Result<(), Self::Error> {
        self.begin(
            now,
            Task::Wake,
            self.longer_wake.unwrap_or(self.timing.wake),
        )
    }

    fn serve(&mut self, now: Instant, set: &Self::Request) -> Result<(), Self::Error> {
        self.begin(now, Task::Transfer(set.number), self.timing.transfer)?;
        self.transport.send(now, set).map_err(|error| {
            self.task = None;
            self.transport.abort();
            BoardError::Transport(error)
        })
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Report>, Self::Error> {
        self.look_again = None;
        let mut news = self.look(now);
        if let Some((task, _)) = self.task.take_if(|_| !matches!(news, Ok(None))) {
            news = self.drive(task, false).and(news);
            if news.is_err() {
                self.look_again = Some(now);
                if let Task::Transfer(_) = task {
                    self.transport.abort();
                }
            }
        }
        if let Ok(Some(report @ (Report::Asleep | Report::Awake))) = news {
            self.known_ready = report == Report::Awake;
            self.longer_wake = None;
        } else if matches!(news, Err(BoardError::NotReady))
            && self.timing.wake == self.transition_timeout
        {
            let last = self.longer_wake.unwrap_or(self.timing.wake);
            self.longer_wake = Some(self.longest_timeout.min(last + last));
        }
        news
    }

    fn poll_at(&self) -> Option<Instant> {
        let own = self.task.map(|(_, timeout)| {
            let next_look = timeout.checked_at + self.timing.poll_every.unwrap_or(Duration::MAX);
            timeout.ends_at().min(next_look)
        });
        Instant::earliest(own.or(self.look_again), self.transport.poll_at())
    }
}
