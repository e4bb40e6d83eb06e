//! A scripted board and scripted cameras, behind the adapter's own traits.

use dpm_camera::{Board, Cameras, EventDetector, Fate, Frame, ImageSet, Pins, Reply, Transport};
use dpm_traits::{Duration, Instant, Priority};
use embedded_hal::digital::{ErrorKind, ErrorType, InputPin, OutputPin};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

/// The set's number, and the camera's.
pub type Image = (u32, usize);
pub type MockBoard = Board<Wire, Wire, Wire, Mock, 2>;

/// What the board makes of one command. Unscripted, it suspends in 4 s, wakes in 6 s, and confirms
/// a set in 1 s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    None,
    /// It takes this many seconds more.
    Slow(u64),
    Silent,
    /// It says at once that it stays awake.
    Declines,
    /// Half a second in, it forgets everything and is down for this many seconds.
    Restarts(u64),
    /// It does the work, and its answer is lost.
    LosesReply,
    LinkFails,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Ready(bool),
    Finish(u32, bool),
    Restart(u64),
}

#[derive(Debug, Default)]
pub struct World {
    pub now: Instant,
    pub down: bool,
    pub quirks: VecDeque<Quirk>,
    pub changes: Vec<(Instant, Change)>,
    replies: VecDeque<Reply>,
    link_failed: bool,
    pub broken_wire: Option<&'static str>,
    pub high: Vec<&'static str>,
    /// Rising edges and transfers.
    pub log: Vec<(Instant, &'static str)>,
    pub processed: Vec<u32>,
    pub aborts: usize,

    pub events: VecDeque<(Instant, Priority)>,
    /// The time that each camera takes; `None` if it is broken.
    pub exposure: [Option<Duration>; 2],
    frames: Vec<(Instant, Image)>,
    pub released: Vec<(Image, Fate)>,
}

impl World {
    pub fn next_change(&self) -> Option<Instant> {
        self.changes.iter().map(|&(at, _)| at).min()
    }

    pub fn advance(&mut self, now: Instant) {
        self.now = now;
        while let Some(at) = self.next_change().filter(|&at| at <= now) {
            let index = self
                .changes
                .iter()
                .position(|change| change.0 == at)
                .unwrap();
            match self.changes.remove(index).1 {
                Change::Ready(ready) => self.down = !ready,
                Change::Finish(..) if self.down => {}
                Change::Finish(number, answers) => {
                    self.processed.push(number);
                    self.replies
                        .extend(answers.then_some(Reply::Confirmed(number)));
                }
                Change::Restart(secs) => {
                    self.down = true;
                    self.changes = vec![(at + Duration::from_secs(secs), Change::Ready(true))];
                }
            }
        }
    }

    fn command(&mut self, name: &'static str, secs: u64, mut change: Change) {
        self.log.push((self.now, name));
        let mut takes = Duration::from_secs(secs);
        match (self.quirks.pop_front().unwrap_or(Quirk::None), change) {
            (Quirk::Slow(extra), _) => takes += Duration::from_secs(extra),
            (Quirk::Silent, _) => return,
            (Quirk::Declines, _) => return self.replies.push_back(Reply::StaysAwake),
            (Quirk::Restarts(secs), _) => {
                (takes, change) = (Duration::from_millis(500), Change::Restart(secs))
            }
            (Quirk::LosesReply, Change::Finish(number, _)) => {
                change = Change::Finish(number, false)
            }
            (Quirk::LinkFails, _) => self.link_failed = true,
            _ => {}
        }
        self.changes.push((self.now + takes, change));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Mock(pub Rc<RefCell<World>>);

impl Mock {
    pub fn board(&self) -> MockBoard {
        let wire = |name| Wire(self.clone(), name);
        let pins = Pins {
            wake: wire("wake"),
            suspend: wire("suspend"),
            ready: wire("ready"),
        };
        Board::new(pins, self.clone(), &dpm_sim::device::CAMERA)
    }
}

#[derive(Debug)]
pub struct Wire(Mock, &'static str);

impl Wire {
    fn world(&self) -> Result<std::cell::RefMut<'_, World>, ErrorKind> {
        Some(self.0.0.borrow_mut())
            .filter(|world| world.broken_wire != Some(self.1))
            .ok_or(ErrorKind::Other)
    }
}

impl ErrorType for Wire {
    type Error = ErrorKind;
}

impl OutputPin for Wire {
    fn set_low(&mut self) -> Result<(), ErrorKind> {
        self.world()?.high.retain(|&name| name != self.1);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), ErrorKind> {
        let mut world = self.world()?;
        assert!(
            world.high.is_empty(),
            "{} rises while {:?} is high",
            self.1,
            world.high
        );
        world.high.push(self.1);
        let wakes = self.1 == "wake";
        world.command(self.1, if wakes { 6 } else { 4 }, Change::Ready(wakes));
        Ok(())
    }
}

impl InputPin for Wire {
    fn is_high(&mut self) -> Result<bool, ErrorKind> {
        Ok(!self.world()?.down)
    }

    fn is_low(&mut self) -> Result<bool, ErrorKind> {
        Ok(self.world()?.down)
    }
}

impl Transport for Mock {
    type Image = Image;
    type Error = ();

    fn send<const N: usize>(&mut self, _: Instant, set: &ImageSet<Image, N>) -> Result<(), ()> {
        assert!(
            set.images
                .iter()
                .flatten()
                .all(|image| image.0 == set.number),
            "{set:?} is mixed"
        );
        self.0
            .borrow_mut()
            .command("send", 1, Change::Finish(set.number, true));
        Ok(())
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Reply>, ()> {
        let mut world = self.0.borrow_mut();
        world.advance(now);
        if std::mem::take(&mut world.link_failed) {
            Err(())
        } else {
            Ok(world.replies.pop_front())
        }
    }

    fn abort(&mut self) {
        self.0.borrow_mut().aborts += 1;
    }
}

impl EventDetector for Mock {
    type Error = ();

    fn poll(&mut self, now: Instant) -> Result<Option<Priority>, ()> {
        let events = &mut self.0.borrow_mut().events;
        let due = events.front().is_some_and(|&(at, _)| at <= now);
        Ok(due.then(|| events.pop_front().unwrap().1))
    }

    fn poll_at(&self) -> Option<Instant> {
        self.0.borrow().events.front().map(|&(at, _)| at)
    }
}

impl Cameras for Mock {
    type Image = Image;
    type Error = ();

    fn trigger(&mut self, now: Instant, set: u32) -> Result<(), ()> {
        let world = &mut *self.0.borrow_mut();
        let frames =
            (0..2).filter_map(|camera| Some((now + world.exposure[camera]?, (set, camera))));
        world.frames.extend(frames);
        if world.exposure.contains(&None) {
            Err(())
        } else {
            Ok(())
        }
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Frame<Image>>, ()> {
        let frames = &mut self.0.borrow_mut().frames;
        let image = frames
            .iter()
            .position(|&(at, _)| at <= now)
            .map(|index| frames.remove(index).1);
        Ok(image.map(|image| Frame {
            set: image.0,
            camera: image.1,
            image,
        }))
    }

    fn release(&mut self, image: Image, fate: Fate) {
        let mut world = self.0.borrow_mut();
        assert!(
            fate != Fate::Processed || world.processed.contains(&image.0),
            "{image:?} is lost"
        );
        world.released.push((image, fate));
    }

    fn poll_at(&self) -> Option<Instant> {
        self.0.borrow().frames.iter().map(|&(at, _)| at).min()
    }
}
