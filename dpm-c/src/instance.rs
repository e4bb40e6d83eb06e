//! What lives in a `dpm_manager` and in a `dpm_board`, which point to each other.

use crate::clock::Clock;
use crate::gate::{Gate, Position};
use crate::inbox::Inbox;
use crate::policy::{AnyPolicy, Manager};
use crate::port::Port;
use crate::shared::Shared;
use crate::status::dpm_status::{self, *};
use crate::status::input;
use crate::storage::{DPM_MAX_WAITERS, Fits, dpm_board, dpm_manager, dpm_place, shortfall};
use core::cell::UnsafeCell;
use core::iter::successors;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;
use dpm_traits::{Device, Duration, Instant};

pub(crate) type Outcome = Result<(), dpm_status>;

/// Any bytes are a value of this type. The gate says which of the rest can be read.
#[repr(C)]
pub(crate) struct Instance {
    pub gate: Gate,
    pub contents: UnsafeCell<MaybeUninit<Contents>>,
    pub link: UnsafeCell<MaybeUninit<Link>>,
    pub own_places: UnsafeCell<MaybeUninit<[dpm_place; DPM_MAX_WAITERS]>>,
    /// For dpm_attach, which makes a board of one part.
    pub own_board: UnsafeCell<MaybeUninit<Board>>,
}

const _: Fits = [(); shortfall::<Instance, dpm_manager>()];
const _: Fits = [(); shortfall::<Board, dpm_board>()];

/// The first until the manager is attached, and then the second.
#[repr(C)]
pub(crate) union Contents {
    manager: ManuallyDrop<Manager>,
    _shared: ManuallyDrop<Shared>,
}

/// Written once, as the manager is attached, so it can be read without the mutex.
pub(crate) struct Link {
    pub board: &'static Board,
    pub rail: Option<Member>,
    /// Firmware with no rail thus has none of their code.
    pub join: Join,
    pub next: Option<Member>,
    pub inbox: Inbox,
    /// Enters the board for a call. Firmware that attaches nothing thus has none of a board's code.
    pub call: fn(Member, Rebase, &mut Call<'_>) -> Outcome,
}

/// Brings a part and its rail into line, unless they are; returns whether it did.
pub(crate) type Join = fn(&mut State, Member) -> bool;

pub(crate) type Call<'a> = dyn FnMut(&mut State) -> Outcome + 'a;

/// In place of the clock's own word: its reading, and the time since the last.
pub(crate) type Rebase = Option<(u64, Duration)>;

impl Instance {
    pub unsafe fn at(place: *mut dpm_manager) -> Result<&'static Self, dpm_status> {
        // SAFETY: the pointer is valid if it is not null, for as long as it is used.
        unsafe { input(place.cast_const().cast()) }
    }

    /// Whether it can be started. A board of several parts would go on using it as it was.
    pub fn check_free(&'static self) -> Outcome {
        match self.member() {
            Ok(it) if !ptr::addr_eq(it.link().board, self.own_board.get()) => {
                Err(DPM_ERROR_ATTACHED)
            }
            _ => Ok(()),
        }
    }

    /// Nothing else may be using the instance.
    // Apart from its caller, whose frame holds a whole policy.
    #[inline(never)]
    pub unsafe fn install(&self, device: &'static Device, policy: AnyPolicy, now: Instant) {
        // SAFETY: the caller has said so.
        unsafe { (self.contents.get().cast::<Manager>()).write(Manager::new(device, policy, now)) };
        self.gate.set(Position::Open);
    }

    /// Makes a call that only a manager with no callbacks takes.
    pub fn report(&self, call: impl FnOnce(&mut Manager) -> Outcome) -> Outcome {
        self.gate.enter()?;
        // SAFETY: the gate was open, so there is a manager, which is this call's alone.
        let outcome = call(unsafe { &mut *self.contents.get().cast() });
        self.gate.set(Position::Open);
        outcome
    }

    pub fn member(&'static self) -> Result<Member, dpm_status> {
        match self.gate.check() {
            Err(DPM_ERROR_ATTACHED) => Ok(Member(self)),
            Err(error) => Err(error),
            Ok(()) => Err(DPM_ERROR_NOT_ATTACHED),
        }
    }
}

/// A manager that is on a board.
#[derive(Clone, Copy)]
pub(crate) struct Member(&'static Instance);

impl Member {
    pub unsafe fn at(place: *mut dpm_manager) -> Result<Self, dpm_status> {
        // SAFETY: as there.
        unsafe { Instance::at(place) }?.member()
    }

    pub fn as_ptr(self) -> *mut dpm_manager {
        ptr::from_ref(self.0).cast_mut().cast()
    }

    pub fn link(self) -> &'static Link {
        // SAFETY: it was written before the gate was shut, and is not written again.
        unsafe { (*self.0.link.get()).assume_init_ref() }
    }

    /// Itself, then each rail above it.
    pub fn and_rails(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |it| it.link().rail)
    }

    /// Has the inbox read: now if the board can be entered, and otherwise as soon as it can.
    pub fn announce(self) {
        let Link {
            board, call, inbox, ..
        } = self.link();
        inbox.has_news.store(true, SeqCst);
        board.has_news.store(true, SeqCst);
        if board.port.in_interrupt() {
            board.port.set_alarm(Some(Duration::ZERO));
        } else {
            // If this has interrupted a call, that call reads the news before it ends.
            _ = call(self, None, &mut |_| Ok(()));
        }
    }
}

/// Parts that share a port, and so a mutex.
pub(crate) struct Board {
    pub gate: Gate,
    /// An inbox has changed since they were last read.
    pub has_news: AtomicBool,
    pub port: Port,
    pub state: UnsafeCell<State>,
}

impl Board {
    /// `place` must be left to the board for as long as that is used.
    pub unsafe fn install(place: *mut Self, port: Port, wraps_at_us: u64) -> &'static Self {
        // SAFETY: the memory is the caller's to give.
        let board = unsafe {
            (&raw mut (*place).has_news).write(AtomicBool::new(false));
            (&raw mut (*place).port).write(port);
            (&raw mut (*place).state).write(UnsafeCell::new(State {
                clock: Clock::new(wraps_at_us),
                first: None,
                alarm: None,
                must_set_alarm: false,
                is_settled: false,
                shutdown: Shutdown::None,
                steward: None,
            }));
            &*place
        };
        board.gate.set(Position::Open);
        board
    }

    pub unsafe fn at(place: *mut dpm_board) -> Result<&'static Self, dpm_status> {
        let board = NonNull::new(place.cast::<Self>()).ok_or(DPM_ERROR_ARGUMENT)?;
        // SAFETY: the pointer is valid, and the gate shows whether it is to a board.
        unsafe {
            match (*board.as_ptr()).gate.check() {
                Ok(()) | Err(DPM_ERROR_BUSY) => Ok(board.as_ref()),
                Err(_) => Err(DPM_ERROR_UNINITIALISED),
            }
        }
    }
}

/// How far a call that puts parts to sleep now has got.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shutdown {
    None,
    Serving,
    Sleeping,
}

/// Something that looks over the parts at the start of each call: a budget.
pub(crate) trait Steward {
    fn steer(&mut self, state: &mut State);
}

/// All that the board's gate guards. That includes its members.
pub(crate) struct State {
    pub clock: Clock,
    /// The last to be added, so that each part comes before its rail.
    pub first: Option<Member>,
    /// When the port was last asked to run the board.
    pub alarm: Option<Instant>,
    pub must_set_alarm: bool,
    /// Neither a part nor the time has changed since the board was settled.
    pub is_settled: bool,
    pub shutdown: Shutdown,
    pub steward: Option<NonNull<dyn Steward>>,
}

impl State {
    pub fn members(&self) -> impl Iterator<Item = Member> + use<> {
        successors(self.first, |it| it.link().next)
    }

    /// `member` must be of this board.
    pub fn shared(&self, member: Member) -> &Shared {
        // SAFETY: the state is borrowed, and with it each member's contents.
        unsafe { &*member.0.contents.get().cast() }
    }

    /// Likewise, for a change, after which the board is to be settled.
    pub fn edit(&mut self, member: Member) -> &mut Shared {
        self.is_settled = false;
        // SAFETY: as above, exclusively.
        let shared: &mut Shared = unsafe { &mut *member.0.contents.get().cast() };
        shared.joined = None;
        shared
    }

    /// Both of a part and its rail, for a change that only those on the rail need hear of.
    pub fn edit_with_rail(&mut self, member: Member, rail: Member) -> (&mut Shared, &mut Shared) {
        // SAFETY: as above, and a rail was a member before its part was, so they are not the same.
        (
            unsafe { &mut *member.0.contents.get().cast() },
            self.edit(rail),
        )
    }
}
