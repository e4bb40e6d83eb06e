//! A call that has a board to itself, and what each such call does on its way in and out.
//!
//! A task that waits for a part wakes it, and its rails, by itself: so a slow part holds up only its
//! own callers. All else is left to whoever runs the board, at the alarm.

use crate::gate::Position;
use crate::instance::{Board, Call, Member, Outcome, Rebase, Shutdown, State};
use crate::status::dpm_status::{self, *};
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::SeqCst;
use dpm_runtime::sans_io::Work;
use dpm_traits::Instant;

pub(crate) struct Session {
    pub board: &'static Board,
}

impl Session {
    pub fn enter(board: &'static Board) -> Result<Self, dpm_status> {
        Self::enter_with(board, None)
    }

    fn enter_with(board: &'static Board, rebase: Rebase) -> Result<Self, dpm_status> {
        if board.port.in_interrupt() {
            return Err(DPM_ERROR_BUSY);
        }
        board.port.lock();
        board.gate.enter().inspect_err(|_| board.port.unlock())?;
        let mut session = Self { board };
        if let Some((reading, elapsed)) = rebase {
            session.clock.rebase(reading, elapsed);
            session.must_set_alarm = true;
        }
        session.catch_up();
        if let Some(mut steward) = session.steward {
            // SAFETY: it outlives the board, whose gate guards it, and does not reach for itself.
            unsafe { steward.as_mut() }.steer(&mut session);
        }
        Ok(session)
    }

    /// For [`Link::call`](crate::instance::Link::call).
    pub fn call(member: Member, rebase: Rebase, call: &mut Call<'_>) -> Outcome {
        call(&mut *Self::enter_with(member.link().board, rebase)?)
    }

    pub fn now(&self) -> Instant {
        self.clock.now()
    }

    /// Carries out the transition that is due, or gives up one that has timed out; or returns false.
    pub fn step(&mut self, member: Member) -> bool {
        let (now, inbox) = (self.now(), &member.link().inbox);
        if self.shared(member).step_at().is_none_or(|at| at > now) {
            return false;
        }
        let shared = self.edit(member);
        if shared.is_pending && shared.part.has_timed_out(now) {
            shared.is_pending = false;
            shared.part.abandon(now);
        } else if let Some(work) = shared.part.step(now) {
            let driver = shared.driver;
            // Any outcome that is here came too late for an earlier transition.
            inbox.take_outcome();
            // A part that lost power while it was held has holders, and no use.
            if work != Work::Resume && inbox.holders() > 0 {
                shared.part.finish(now, false);
            } else {
                let error = self.outside(|| driver.carry_out(work));
                let now = self.now();
                self.edit(member).finish(now, error);
                // A quick interrupt may have come before the callback had returned.
                self.edit(member).read(now, inbox);
            }
        } else {
            return false;
        }
        self.settle();
        self.wake_shutdown();
        true
    }

    /// Runs the caller's code, and lets other calls in meanwhile if the port allows.
    pub fn outside<T>(&mut self, code: impl FnOnce() -> T) -> T {
        if self.board.port.keeps_lock() {
            let outcome = code();
            self.catch_up();
            return outcome;
        }
        self.unlocked(code)
    }

    /// Runs the caller's code, which may make any call.
    pub fn unlocked<T>(&mut self, code: impl FnOnce() -> T) -> T {
        self.leave();
        let outcome = code();
        self.board.port.lock();
        self.board.gate.set(Position::InCall);
        self.catch_up();
        outcome
    }

    /// Waits until `alarm`, or for news on `channel`. The board must be settled.
    pub fn wait<T>(&mut self, channel: *const T, alarm: Option<Instant>) {
        let (board, span) = (self.board, self.clock.until(alarm));
        self.set_alarms();
        if !board.port.keeps_lock() {
            board.gate.set(Position::Open);
        }
        if !board.has_news.load(SeqCst) {
            board.port.wait(channel, span);
        }
        board.gate.set(Position::InCall);
        self.catch_up();
    }

    /// Brings parts and rails into line, and answers the tasks whose turn has come.
    pub fn settle(&mut self) {
        if self.is_settled {
            return;
        }
        while self.members().any(|it| (it.link().join)(self, it))
            || self.members().any(|it| self.answer_task(it))
        {}
        self.members()
            .for_each(|it| self.shared(it).is_attended.set(false));
        for member in self.members() {
            self.shared(member).tell_holder();
            if self.shared(member).has_tasks() {
                member
                    .and_rails()
                    .for_each(|it| self.shared(it).is_attended.set(true));
            }
        }
        self.is_settled = true;
    }

    /// Whether a caller can have the part beside those who hold it.
    pub fn can_share(&self, member: Member) -> bool {
        let shared = self.shared(member);
        self.shutdown != Shutdown::Sleeping && shared.is_held() && !shared.driver.is_exclusive
    }

    /// When a task that waits for `member` has something to do.
    pub fn task_alarm(&self, member: Member) -> Option<Instant> {
        let times = member.and_rails().map(|it| self.shared(it).step_at());
        times.fold(None, Instant::earliest)
    }

    /// When the board has a transition to carry out, or a waiter to call.
    pub fn run_at(&self) -> Option<Instant> {
        let times = self.members().map(|member| {
            let shared = self.shared(member);
            if shared.has_waiters() && (self.can_share(member) || shared.next_waiter().is_some()) {
                return Some(self.now());
            }
            shared.step_at().filter(|_| !shared.is_left_to_task())
        });
        times.fold(None, Instant::earliest)
    }

    /// Reads the clock and the inboxes.
    fn catch_up(&mut self) {
        let reading = self.board.port.reading();
        self.clock.follow(reading);
        self.is_settled = false;
        if self.board.has_news.load(SeqCst) {
            self.board.has_news.store(false, SeqCst);
            for member in self.members() {
                let (now, inbox) = (self.now(), &member.link().inbox);
                if inbox.has_news.load(SeqCst) {
                    inbox.has_news.store(false, SeqCst);
                    self.edit(member).read(now, inbox);
                }
            }
            self.settle();
        }
    }

    /// Answers one task, or makes way for one; or returns false.
    fn answer_task(&mut self, member: Member) -> bool {
        let (now, port, can_share) = (self.now(), &self.board.port, self.can_share(member));
        let shared = self.shared(member);
        // Without threads, a waiter that is ahead cannot be called until this task has returned.
        let is_ordered = shared.driver.is_exclusive && port.can_wait();
        let part = &shared.part;
        let is_next = |place| part.is_next(place) || !is_ordered && part.is_ready(place);
        let next = shared.tasks().find(|&(place, _)| is_next(place));
        if let Some((place, task)) = next {
            (task.answer).set(self.edit(member).take(now, place, &member.link().inbox));
            port.wake(task);
        } else if can_share && shared.has_tasks() {
            self.edit(member).part.release(now);
        } else {
            return false;
        }
        true
    }

    /// Tells each who sleeps if the time for it has changed.
    fn set_alarms(&mut self) {
        let port = &self.board.port;
        for member in self.members() {
            if self.shared(member).is_attended.get() {
                let alarm = self.task_alarm(member);
                for (_, task) in self.shared(member).tasks() {
                    if task.alarm.replace(alarm) != alarm {
                        port.wake(task);
                    }
                }
            }
        }
        let alarm = self.run_at();
        if core::mem::take(&mut self.must_set_alarm) || alarm != self.alarm {
            self.alarm = alarm;
            port.set_alarm(self.clock.until(alarm));
        }
    }

    /// A call that puts parts to sleep now looks again after each change.
    fn wake_shutdown(&self) {
        if self.shutdown != Shutdown::None {
            self.board.port.wake(self.board);
        }
    }

    fn leave(&mut self) {
        let board = self.board;
        loop {
            self.settle();
            self.set_alarms();
            self.wake_shutdown();
            board.gate.set(Position::Open);
            // An interrupt that found the gate shut has left its news to this call.
            if !board.has_news.load(SeqCst) {
                return board.port.unlock();
            }
            board.gate.set(Position::InCall);
            self.catch_up();
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.leave();
    }
}

impl Deref for Session {
    type Target = State;

    fn deref(&self) -> &State {
        // SAFETY: the gate is shut behind this session whenever it can be reached.
        unsafe { &*self.board.state.get() }
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut State {
        // SAFETY: as above.
        unsafe { &mut *self.board.state.get() }
    }
}
