//! The processing board, behind the user's three commands.

use crate::config::{Config, Program};
use crate::spool::set_aside;
use anyhow::{Context, Result, bail};
use dpm_rl::{Device, Duration, Instant, Report, ServiceProvider};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// `EX_DATAERR` of sysexits.h: the set itself is at fault, so trying again is no use.
const BAD_SET: i32 = 65;
const CHECK_EVERY: Duration = Duration::from_millis(5);

/// A child process that does not outlive its task.
struct Running(Child, String);

impl Running {
    fn start(program: &Program, set: Option<&PathBuf>) -> Result<Self> {
        let child = Command::new(&program.name)
            .args(&program.arguments)
            .args(set)
            .stdin(Stdio::null())
            .spawn();
        Ok(Self(
            child.with_context(|| format!("cannot run {:?}", program.name))?,
            program.name.clone(),
        ))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Task<'a> {
    running: Running,
    /// The task's own command, while a wake runs ahead of it.
    then: Option<&'a Program>,
    set: Option<PathBuf>,
    success: Report,
    deadline: Instant,
    next_check: Instant,
}

pub struct Board<'a> {
    config: &'a Config,
    device: Device,
    /// How many wakes in a row have been killed. Each is given longer than the last.
    slow_wakes: u8,
    task: Option<Task<'a>>,
    /// At the start and after a failure, the board may be in either state.
    in_doubt: bool,
}

impl<'a> Board<'a> {
    pub fn new(config: &'a Config, device: Device) -> Self {
        Self {
            config,
            device,
            slow_wakes: 0,
            task: None,
            in_doubt: true,
        }
    }

    fn start(
        &mut self,
        now: Instant,
        program: &'a Program,
        set: Option<PathBuf>,
        success: Report,
    ) -> Result<()> {
        let then = (self.in_doubt && success != Report::Awake).then_some(program);
        let running = match then {
            Some(_) => Running::start(&self.config.wake, None)?,
            None => Running::start(program, set.as_ref())?,
        };
        let timeout = if set.is_some() {
            self.config.process_timeout.0
        } else if success == Report::Awake {
            self.device.transition_timeout_after(self.slow_wakes)
        } else {
            self.device.transition_timeout()
        };
        self.in_doubt = true;
        self.task = Some(Task {
            running,
            then,
            set,
            success,
            deadline: now + timeout,
            next_check: now + CHECK_EVERY,
        });
        Ok(())
    }
}

impl ServiceProvider for Board<'_> {
    type Request = PathBuf;
    type Error = anyhow::Error;

    fn sleep(&mut self, now: Instant, _: u8) -> Result<()> {
        self.start(now, &self.config.suspend, None, Report::Asleep)
    }

    fn wake(&mut self, now: Instant) -> Result<()> {
        self.start(now, &self.config.wake, None, Report::Awake)
    }

    fn serve(&mut self, now: Instant, set: &PathBuf) -> Result<()> {
        self.start(now, &self.config.process, Some(set.clone()), Report::Served)
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Report>> {
        let Some(mut task) = self.task.take() else {
            return Ok(None);
        };
        let Running(child, name) = &mut task.running;
        match (child.try_wait()?, task.then, &task.set) {
            (None, ..) if now >= task.deadline => {
                self.slow_wakes = self
                    .slow_wakes
                    .saturating_add((task.success == Report::Awake).into());
                bail!("{name:?} took too long, and was killed")
            }
            (None, ..) => {}
            (Some(status), Some(program), set) if status.success() => {
                (task.running, task.then) = (Running::start(program, set.as_ref())?, None);
            }
            (Some(status), None, _) if status.success() => {
                (self.in_doubt, self.slow_wakes) = (false, 0);
                return Ok(Some(task.success));
            }
            (Some(_), None, Some(set)) if !set.try_exists()? => {
                eprintln!("{set:?} was taken from the spool");
                return Ok(Some(task.success));
            }
            (Some(status), None, Some(set)) if status.code() == Some(BAD_SET) => {
                eprintln!("{set:?} was refused, and goes to .refused");
                return set_aside(set).and(Ok(Some(task.success)));
            }
            (Some(status), ..) => bail!("{name:?} failed: {status}"),
        }
        task.next_check = now + CHECK_EVERY;
        self.task = Some(task);
        Ok(None)
    }

    fn poll_at(&self) -> Option<Instant> {
        self.task
            .as_ref()
            .map(|task| task.next_check.min(task.deadline))
    }
}
