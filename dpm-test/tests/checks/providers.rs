//! Defects in a provider are found.

use dpm_test::{Rule, check_provider};
use dpm_traits::{Device, Duration, Instant, Report, ServiceProvider, checked};

#[rustfmt::skip]
static BOARD: Device = checked!(Device::builder()
    .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
    .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
    .build());

#[derive(Clone, Copy, Debug, PartialEq)]
enum Defect {
    ConfirmsTwice,
    MissesALatePoll,
    ConfirmsAWakeAsAService,
    WakesTooSlowly,
    KeepsItsDeadline,
    KeepsReporting,
    NeverServes,
    NeverWakes,
}

struct Board {
    defect: Option<Defect>,
    done_at: Option<Instant>,
    reports: Vec<Report>,
}

impl Board {
    fn has(&self, defect: Defect) -> bool {
        self.defect == Some(defect)
    }

    fn start(&mut self, now: Instant, secs: u64, report: Report) -> Result<(), ()> {
        self.done_at = Some(now + Duration::from_secs(secs));
        self.reports = vec![report; 1 + usize::from(self.has(Defect::ConfirmsTwice))];
        Ok(())
    }
}

impl ServiceProvider for Board {
    type Request = usize;
    type Error = ();

    fn sleep(&mut self, now: Instant, _: u8) -> Result<(), ()> {
        self.start(now, 4, Report::Asleep)
    }

    fn wake(&mut self, now: Instant) -> Result<(), ()> {
        match self.defect {
            Some(Defect::ConfirmsAWakeAsAService) => self.start(now, 6, Report::Served),
            Some(Defect::NeverWakes) => self.start(now, 6, Report::Refused),
            Some(Defect::WakesTooSlowly) => self.start(now, 50, Report::Awake),
            _ => self.start(now, 6, Report::Awake),
        }
    }

    fn serve(&mut self, now: Instant, &request: &usize) -> Result<(), ()> {
        if request == 0 || self.has(Defect::NeverServes) {
            Err(())
        } else {
            self.start(now, 1, Report::Served)
        }
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Report>, ()> {
        let due = |at| at == now || at < now && !self.has(Defect::MissesALatePoll);
        if !self.done_at.is_some_and(due) {
            return Ok(self.has(Defect::KeepsReporting).then_some(Report::Awake));
        }
        Ok(self.reports.pop())
    }

    fn poll_at(&self) -> Option<Instant> {
        self.done_at
            .filter(|_| self.has(Defect::KeepsItsDeadline) || !self.reports.is_empty())
    }
}

#[test]
fn a_sound_provider_passes_and_each_defect_is_found() {
    let check = |defect| {
        check_provider(
            &BOARD,
            || Board {
                defect,
                done_at: None,
                reports: Vec::new(),
            },
            |n| n,
        )
    };
    check(None).unwrap();
    for (defect, rule) in [
        (Defect::ConfirmsTwice, Rule::Answers),
        (Defect::MissesALatePoll, Rule::Progress),
        (Defect::ConfirmsAWakeAsAService, Rule::Answers),
        (Defect::WakesTooSlowly, Rule::Answers),
        (Defect::KeepsItsDeadline, Rule::Progress),
        (Defect::NeverServes, Rule::Answers),
        (Defect::NeverWakes, Rule::Answers),
        (Defect::KeepsReporting, Rule::Progress),
    ] {
        let failure = check(Some(defect)).unwrap_err();
        assert_eq!(failure.violation.rule, rule, "{defect:?}: {failure}");
        assert!(failure.case.0.len() <= 2, "{defect:?}: {failure}");
    }
}
