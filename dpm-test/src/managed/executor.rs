//! An executor that polls a task only when it has been woken.

use super::clock::VirtualClock;
use crate::violation::{Violation, ensure};
use dpm_traits::{Duration, Instant};
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Wake, Waker};

/// More polls than this at one instant are a spin.
const PATIENCE: usize = 100_000;

/// Runs async tasks on a [`VirtualClock`], so that a test of a day takes a moment.
///
/// ```
/// use dpm_test::{Executor, VirtualClock};
/// use dpm_traits::Duration;
///
/// let clock = VirtualClock::default();
/// let mut executor = Executor::new(&clock);
/// let task = executor.spawn(clock.sleep(Duration::DAY));
/// executor.run_for(Duration::DAY)?;
/// assert!(executor.has_ended(task));
/// # Ok::<(), dpm_test::Violation>(())
/// ```
pub struct Executor<'a> {
    clock: VirtualClock,
    spawned: usize,
    tasks: BTreeMap<Task, (Job<'a>, Waker)>,
    woken: Arc<Woken>,
}

pub type Job<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// Names a task of an [`Executor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task(usize);

#[derive(Default)]
struct Woken(Mutex<VecDeque<Task>>);

impl Woken {
    fn tasks(&self) -> MutexGuard<'_, VecDeque<Task>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Bell(Task, Arc<Woken>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let mut woken = self.1.tasks();
        if !woken.contains(&self.0) {
            woken.push_back(self.0);
        }
    }
}

impl<'a> Executor<'a> {
    /// An executor with no tasks.
    pub fn new(clock: &VirtualClock) -> Self {
        Self {
            clock: clock.clone(),
            spawned: 0,
            tasks: BTreeMap::new(),
            woken: Arc::default(),
        }
    }

    /// Adds a task, which starts when the executor next runs. Its output is dropped.
    pub fn spawn(&mut self, future: impl Future + 'a) -> Task {
        let task = Task(self.spawned);
        self.spawned += 1;
        let waker = Waker::from(Arc::new(Bell(task, self.woken.clone())));
        waker.wake_by_ref();
        let future = Box::pin(async { drop(future.await) });
        self.tasks.insert(task, (future, waker));
        task
    }

    /// Drops a task at the await that it has reached.
    pub fn cancel(&mut self, task: Task) {
        self.tasks.remove(&task);
    }

    /// Whether a task has finished or been cancelled.
    pub fn has_ended(&self, task: Task) -> bool {
        !self.tasks.contains_key(&task)
    }

    /// Runs the tasks for `span`, and then until all of them wait.
    ///
    /// # Errors
    /// If they keep waking each other, so that time cannot pass.
    pub fn run_for(&mut self, span: Duration) -> Result<(), Violation> {
        self.run_until(self.clock.now() + span)
    }

    /// As [`run_for`](Self::run_for), up to the time `end`.
    ///
    /// # Errors
    /// As for `run_for`.
    pub fn run_until(&mut self, end: Instant) -> Result<(), Violation> {
        loop {
            self.run_now(PATIENCE)?;
            if self.clock.now() >= end {
                return Ok(());
            }
            let next = self.clock.next_timer();
            self.clock
                .advance_to(next.map_or(end, |next| next.min(end)));
        }
    }

    /// Polls until all tasks wait, which may take `patience` polls.
    pub(super) fn run_now(&mut self, patience: usize) -> Result<(), Violation> {
        let is_quiet = (0..patience).any(|_| !self.poll_one(0));
        ensure!(is_quiet, Progress, "tasks spin, and never let time pass");
        Ok(())
    }

    /// Polls one of the tasks that have been woken, and returns whether there was any. Choice 0 is
    /// the one that has waited longest.
    pub(super) fn poll_one(&mut self, choice: usize) -> bool {
        let mut woken = self.woken.tasks();
        let index = choice.checked_rem(woken.len());
        let Some(task) = index.and_then(|index| woken.remove(index)) else {
            return false;
        };
        drop(woken);
        if let Some((future, waker)) = self.tasks.get_mut(&task)
            && (future.as_mut().poll(&mut Context::from_waker(waker))).is_ready()
        {
            self.cancel(task);
        }
        true
    }
}

impl fmt::Debug for Executor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executor")
            .field("now", &self.clock.now())
            .field("tasks", &self.tasks.keys())
            .finish_non_exhaustive()
    }
}
