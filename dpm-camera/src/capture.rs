//! From a detected event to a synchronised set of images.

use super::countdown::Countdown;

use dpm_traits::{Duration, Instant, Priority, ServiceRequestor};

/// The always-on sensor that notices something worth a picture.
pub trait EventDetector {
    /// What the sensor can fail with.
    type Error;

    /// Returns the priority of the next event, if there has been one.
    ///
    /// It is not called during a capture. Keep the events of that time, or merge them, as suits you.
    ///
    /// # Errors
    /// If the sensor has failed.
    fn poll(&mut self, now: Instant) -> Result<Option<Priority>, Self::Error>;

    /// When to be polled at the latest. The default relies on an interrupt to cause a poll.
    fn poll_at(&self) -> Option<Instant> {
        None
    }
}

/// The cameras that wait for a trigger.
pub trait Cameras {
    /// An image, or more likely a handle to its buffer.
    type Image;
    /// What the cameras can fail with.
    type Error;

    /// Triggers all the cameras at once, for the set of this number.
    ///
    /// # Errors
    /// If any could not be triggered. The others' images are still collected.
    fn trigger(&mut self, now: Instant, set: u32) -> Result<(), Self::Error>;

    /// Returns the next image that has come in, if any.
    ///
    /// # Errors
    /// If a camera has failed.
    fn poll(&mut self, now: Instant) -> Result<Option<Frame<Self::Image>>, Self::Error>;

    /// Takes an image back. Each comes back exactly once.
    fn release(&mut self, image: Self::Image, fate: Fate);

    /// When to be polled at the latest. The default relies on an interrupt to cause a poll.
    fn poll_at(&self) -> Option<Instant> {
        None
    }
}

/// One camera's answer to a trigger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Frame<I> {
    /// The number that the trigger gave.
    pub set: u32,
    /// Which camera, from 0.
    pub camera: usize,
    /// What it took.
    pub image: I,
}

/// What became of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Fate {
    /// The board confirmed its set.
    Processed,
    /// Its set found the queue full, and is counted as lost.
    QueueFull,
    /// It came too late for its set, or twice, or from an unknown camera.
    Stray,
}

/// What `N` cameras took at one trigger.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ImageSet<I, const N: usize> {
    /// Counts the triggers, and wraps.
    pub number: u32,
    /// When the cameras were triggered.
    pub taken_at: Instant,
    /// By camera; `None` where one did not answer in time.
    pub images: [Option<I>; N],
}

/// A failure of a [`Capture`], which goes on afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum CaptureError<D, C> {
    /// The event detector failed.
    #[error("event detector: {0}")]
    Detector(D),
    /// The cameras failed.
    #[error("cameras: {0}")]
    Cameras(C),
    /// No camera answered this trigger, so there is nothing to queue.
    #[error("no camera answered trigger {0}")]
    NoImages(u32),
}

#[derive(Debug)]
struct Gathering<I, const N: usize> {
    set: ImageSet<I, N>,
    priority: Priority,
    timeout: Countdown,
}

/// Triggers `N` cameras at each event, and makes one request of their images.
#[derive(Debug)]
pub struct Capture<D, C: Cameras, const N: usize> {
    /// The source of events.
    pub detector: D,
    /// The source of images.
    pub cameras: C,
    timeout: Duration,
    next_number: u32,
    gathering: Option<Gathering<C::Image, N>>,
    /// A set was given up at this time, and events may be waiting behind it.
    look_again: Option<Instant>,
}

impl<D: EventDetector, C: Cameras, const N: usize> Capture<D, C, N> {
    /// A set is queued once it is complete, or with what it has `timeout` after its trigger.
    pub const fn new(detector: D, cameras: C, timeout: Duration) -> Self {
        const { assert!(N > 0, "a set needs at least one camera") };
        Self {
            detector,
            cameras,
            timeout,
            next_number: 0,
            gathering: None,
            look_again: None,
        }
    }

    /// Numbers the sets from `number`, not 0. After a reset, this keeps the board from taking a new
    /// set for one that it has done.
    #[must_use]
    pub const fn starting_at(mut self, number: u32) -> Self {
        self.next_number = number;
        self
    }

    fn trigger(&mut self, now: Instant, priority: Priority) -> Result<(), C::Error> {
        let number = self.next_number;
        self.next_number = number.wrapping_add(1);
        let set = ImageSet {
            number,
            taken_at: now,
            images: [const { None }; N],
        };
        self.gathering = Some(Gathering {
            set,
            priority,
            timeout: Countdown::new(now, self.timeout),
        });
        self.cameras.trigger(now, number)
    }

    fn gather(&mut self, now: Instant) -> Result<(), C::Error> {
        while let Some(frame) = self.cameras.poll(now)? {
            let open = self
                .gathering
                .as_mut()
                .filter(|open| open.set.number == frame.set);
            match open.and_then(|open| open.set.images.get_mut(frame.camera)) {
                Some(slot @ None) => *slot = Some(frame.image),
                _ => self.cameras.release(frame.image, Fate::Stray),
            }
        }
        Ok(())
    }

    fn release(&mut self, set: ImageSet<C::Image, N>, fate: Fate) {
        for image in set.images.into_iter().flatten() {
            self.cameras.release(image, fate);
        }
    }
}

impl<D: EventDetector, C: Cameras, const N: usize> ServiceRequestor for Capture<D, C, N> {
    type Request = ImageSet<C::Image, N>;
    type Error = CaptureError<D::Error, C::Error>;

    fn poll(&mut self, now: Instant) -> Result<Option<(Self::Request, Priority)>, Self::Error> {
        self.look_again = None;
        let mut outcome = Ok(());
        if self.gathering.is_none() {
            outcome = match self.detector.poll(now) {
                Ok(Some(priority)) => self.trigger(now, priority).map_err(CaptureError::Cameras),
                other => other.map(drop).map_err(CaptureError::Detector),
            };
        }
        // A set that is ready goes before an error, or a camera that keeps failing would keep the
        // others' images from the queue.
        outcome = outcome.and(self.gather(now).map_err(CaptureError::Cameras));
        let ended = self.gathering.take_if(|open| {
            open.timeout.has_run_out(now) || open.set.images.iter().all(Option::is_some)
        });
        match ended {
            None => outcome.map(|()| None),
            Some(ended) if ended.set.images.iter().any(Option::is_some) => {
                Ok(Some((ended.set, ended.priority)))
            }
            Some(ended) => {
                self.look_again = Some(now);
                Err(CaptureError::NoImages(ended.set.number))
            }
        }
    }

    fn rejected(&mut self, _: Instant, set: Self::Request) {
        self.release(set, Fate::QueueFull);
    }

    fn served(&mut self, _: Instant, set: Self::Request) {
        self.release(set, Fate::Processed);
    }

    fn poll_at(&self) -> Option<Instant> {
        let own = match &self.gathering {
            Some(open) => Some(open.timeout.ends_at()),
            None => self.look_again.or(self.detector.poll_at()),
        };
        Instant::earliest(own, self.cameras.poll_at())
    }
}

#[cfg(feature = "defmt")]
impl<D, C: Cameras, const N: usize> defmt::Format for Capture<D, C, N> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(
            f,
            "Capture {{ next_number: {}, gathering: {} }}",
            self.next_number,
            self.gathering.is_some()
        );
    }
}
