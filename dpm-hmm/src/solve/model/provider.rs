//! A real device as a Markov chain over slots.
//!
//! Observations are those of the exact course through a slot, and only the state is rounded. A
//! controller would otherwise come to rely on sights that a real manager never gives it, such as
//! every wake ending just as a slot does.

use super::course::{Course, Hardware, Passage};
use super::pomdp::{Costs, Pomdp};
use crate::solve::sparse::{Sparse, round_fairly, tidy};
use crate::table::{Layout, Mode};
use dpm_traits::{Device, Duration};
use std::prelude::rust_2024::*;
use std::vec;

/// When in a slot its requests may come, and when a passage may end, in sixteenths. One fixed time
/// would always miss, or always hit, a short service. The two columns are uncorrelated.
const TIMES: [(u8, u8); 8] = [
    (1, 7),
    (3, 13),
    (5, 1),
    (7, 11),
    (9, 5),
    (11, 15),
    (13, 3),
    (15, 9),
];
/// A state for each slot of a hold would be exact, but many times larger.
const HOLD_STAGES: usize = 3;

pub(super) struct Provider {
    layout: Layout,
    hardware: Hardware,
    /// The hold runs out after this many stages of random length. Zero stands for an endless hold.
    hold_stages: usize,
    stages_per_slot: f64,
}

impl Provider {
    pub fn new(device: &Device, layout: Layout, hold: Option<Duration>) -> Self {
        let hold = hold.map(|hold| (hold.as_secs_f64() / layout.slot.as_secs_f64()).max(1.0));
        let hold_stages = hold.map_or(0, |slots| HOLD_STAGES.min(slots as usize));
        Self {
            layout,
            hardware: Hardware::new(device, layout),
            hold_stages,
            stages_per_slot: hold.map_or(0.0, |slots| hold_stages as f64 / slots),
        }
    }

    /// Phases are numbered: awake, waking until the 1st, 2nd, … slot from now, asleep, entering
    /// likewise, asleep with 1, 2, … stages of the hold gone by, and in the tail until the 1st,
    /// 2nd, … slot from now.
    pub fn phases(&self) -> usize {
        self.last_held() + 1 + slots_spanned(self.hardware.tail)
    }

    fn last_held(&self) -> usize {
        self.last_entering() + self.hold_stages
    }

    fn asleep(&self) -> usize {
        1 + slots_spanned(self.hardware.wake)
    }

    fn last_entering(&self) -> usize {
        self.asleep() + slots_spanned(self.hardware.entry)
    }

    /// The odds of each end of a slot, as (phase × queue levels + queue, observation), and its costs.
    pub fn slot(
        &self,
        phase: usize,
        queue: usize,
        action: usize,
        arrivals: &[(usize, f64)],
    ) -> (Sparse<(usize, usize)>, Costs) {
        let capacity = usize::from(self.layout.queue);
        let is_in_tail = phase > self.last_held();
        let stage = if is_in_tail {
            0
        } else {
            phase.saturating_sub(self.last_entering())
        };
        let hold_is_over = stage > 0 && stage == self.hold_stages;
        let action = if hold_is_over { action.min(1) } else { action };
        let (mut ends, mut costs) = (Vec::new(), Costs::default());
        for (&(count, p), times) in arrivals
            .iter()
            .flat_map(|count| TIMES.map(|times| (count, times)))
        {
            let p = p / TIMES.len() as f64;
            let [arrival, ending] = <[u8; 2]>::from(times).map(|time| f64::from(time) / 16.0);
            let mut course = self.start(phase, queue, ending);
            let was_steady = self.hardware.passage(course.mode).is_none() && !is_in_tail;
            course.advance(&self.hardware, action, arrival);
            let timed_by_slot =
                was_steady && (count == 0 || self.hardware.passage(course.mode).is_some());
            course.queue += count as f64;
            course.advance(&self.hardware, action, 1.0 - arrival);

            let seen = self.layout.observation(
                course.mode,
                course.queue.ceil() as u32,
                count.min(255) as u8,
            );
            let overflow = self.shed_overflow(&mut course);
            costs.power += p * (course.energy + count as f64 * self.hardware.service_energy);
            costs.waiting += p * course.waiting;
            costs.loss += p * overflow;
            costs.arrivals += p * count as f64;
            for (phase, p_phase) in self.next_phases(&course, stage, timed_by_slot) {
                for (queue, p_queue) in round_fairly(course.queue) {
                    ends.push((
                        (phase * (capacity + 1) + queue, seen),
                        p * p_phase * p_queue,
                    ));
                }
            }
        }
        costs.accepted = costs.arrivals;
        tidy(&mut ends);
        (ends, costs)
    }

    /// `ending`, from 0 to 1, is when in its last slot a passage under way will end.
    fn start(&self, phase: usize, queue: usize, ending: f64) -> Course {
        let (mode, slots) = match (phase, phase.checked_sub(self.asleep())) {
            (0, _) => (Mode::Awake, 0),
            _ if phase > self.last_held() => (Mode::Awake, phase - self.last_held()),
            (slots, None) => (Mode::Waking, slots),
            (_, Some(slots @ 1..)) if phase <= self.last_entering() => (Mode::Entering, slots),
            _ => (Mode::Asleep, 0),
        };
        let time_left = |passage: Passage| (slots - 1) as f64 + ending * passage.time.min(1.0);
        Course {
            mode,
            time_left: self.hardware.passage(mode).map_or(0.0, time_left),
            tail_left: if mode == Mode::Awake && slots > 0 {
                time_left(self.hardware.tail)
            } else {
                0.0
            },
            queue: queue as f64,
            energy: 0.0,
            waiting: 0.0,
        }
    }

    /// Requests past the queue leave the model here, so all that they will still cost is charged now.
    fn shed_overflow(&self, course: &mut Course) -> f64 {
        let (hardware, capacity) = (&self.hardware, f64::from(self.layout.queue));
        let overflow = (course.queue - capacity).max(0.0);
        let until_awake =
            course.time_left + hardware.wake.time * f64::from(course.mode == Mode::Entering);
        let until_served = hardware.service_time * (capacity + (overflow + 1.0) / 2.0);
        course.waiting += overflow * (until_awake + until_served);
        course.energy +=
            overflow * (hardware.idle_power - hardware.sleep_power) * hardware.service_time;
        course.queue = course.queue.min(capacity);
        overflow
    }

    /// `timed_by_slot` says that a passage under way began at a fixed time in the slot, not a random one.
    fn next_phases(&self, course: &Course, stage: usize, timed_by_slot: bool) -> Sparse {
        let under_way = |passage: Passage, when_over: usize| {
            // The last slot of a passage is taken to hold this much of it, on average.
            let mean = passage.time.min(1.0) / 2.0;
            let slots = match course.time_left {
                left if !timed_by_slot => left.ceil(),
                left if left < mean => left / mean,
                left => left - mean + 1.0,
            };
            let phase =
                |(slots, p): (usize, f64)| (when_over + slots.min(slots_spanned(passage)), p);
            round_fairly(slots).map(phase).collect()
        };
        let held = |(stage, p): (usize, f64)| match stage.min(self.hold_stages) {
            0 => (self.asleep(), p),
            stage => (self.last_entering() + stage, p),
        };
        match course.mode {
            Mode::Awake => {
                let (tail, is_serving) = (self.hardware.tail, course.queue > 0.0);
                let left = if is_serving {
                    tail.time
                } else {
                    course.tail_left
                };
                match (left.ceil() as usize).min(slots_spanned(tail)) {
                    0 => vec![(0, 1.0)],
                    slots => vec![(self.last_held() + slots, 1.0)],
                }
            }
            Mode::Waking => under_way(self.hardware.wake, 0),
            Mode::Entering => under_way(self.hardware.entry, self.asleep()),
            Mode::Asleep if course.queue == 0.0 => vec![(self.asleep(), 1.0)],
            Mode::Asleep => round_fairly(stage as f64 + self.stages_per_slot)
                .map(held)
                .collect(),
        }
    }
}

fn slots_spanned(passage: Passage) -> usize {
    passage.time.ceil().min(Pomdp::MAX_STATES as f64) as usize
}
