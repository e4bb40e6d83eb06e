//! A timeout as one would write it without this project: the yardstick for a manager's cost.

use crate::replay::{Firmware, News};
use dpm_traits::{Command, Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Default)]
enum Board {
    #[default]
    Idle,
    Working,
    Asleep,
}

/// Sleeps after ten idle seconds. It trusts its board and its clock, and keeps no totals.
#[derive(Default)]
pub struct ByHand {
    board: Board,
    pending: u32,
    alarm: Option<Instant>,
}

impl Firmware for ByHand {
    #[inline(never)]
    fn step(&mut self, news: News, now: Instant) -> Option<Command> {
        match news {
            News::Alarm => {}
            News::Request => self.pending += 1,
            News::Served => (self.board, self.pending) = (Board::Idle, self.pending - 1),
            News::Asleep => self.board = Board::Asleep,
            News::Awake => self.board = Board::Idle,
        }
        let command = match (self.board, self.pending) {
            (Board::Idle, 1..) => Command::Serve,
            (Board::Asleep, 1..) => Command::Wake,
            (Board::Idle, 0) if news == News::Alarm => Command::Sleep(0),
            (Board::Idle, 0) => {
                self.alarm = Some(now + TIMEOUT);
                return None;
            }
            _ => return None,
        };
        (self.board, self.alarm) = (Board::Working, None);
        Some(command)
    }

    fn alarm(&self) -> Option<Instant> {
        self.alarm
    }
}
