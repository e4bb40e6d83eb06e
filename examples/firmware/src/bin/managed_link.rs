//! Links all of the blocking `Managed` under the proof against panics: rails, tickets, failures,
//! settings, orders, totals, a forwarded trait and a budget. It is built, and never run.
#![no_std]
#![no_main]

use core::hint::black_box;
use dpm_rl::blocking::{Managed, Suspend, Ticket};
use dpm_rl::{
    Activity, Budget, Demand, Instant, LoadSwitch, PowerManager, ShadowQ, Source, WithLog,
    WithTotals,
};
use embedded_hal::delay::DelayNs;
use embedded_hal::{digital, spi};
use every_policy::{CAMERA, GOAL, LIMITS};

dpm_firmware::forbid_panics!();
critical_section::set_impl!(dpm_firmware::masking::Plain);

/// Hardware of any kind, which may fail at any time.
struct Unknown;

impl Suspend for Unknown {
    type Error = u8;

    fn suspend(&mut self, _: u8) -> Result<(), u8> {
        black_box(Ok(()))
    }

    fn resume(&mut self) -> Result<(), u8> {
        black_box(Ok(()))
    }
}

impl spi::ErrorType for Unknown {
    type Error = spi::ErrorKind;
}

impl spi::SpiDevice for Unknown {
    fn transaction(&mut self, _: &mut [spi::Operation<'_, u8>]) -> Result<(), spi::ErrorKind> {
        black_box(Ok(()))
    }
}

impl digital::ErrorType for Unknown {
    type Error = digital::ErrorKind;
}

impl digital::OutputPin for Unknown {
    fn set_low(&mut self) -> Result<(), digital::ErrorKind> {
        black_box(Ok(()))
    }

    fn set_high(&mut self) -> Result<(), digital::ErrorKind> {
        black_box(Ok(()))
    }
}

impl DelayNs for Unknown {
    fn delay_ns(&mut self, _: u32) {}
}

fn now() -> Instant {
    black_box(Instant::ZERO)
}

fn manager() -> PowerManager<ShadowQ> {
    PowerManager::new(&CAMERA, ShadowQ::new(&CAMERA, GOAL), now())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let span = black_box(CAMERA.break_even());
    let (Ok(switch), Ok(mut budget)) = (
        LoadSwitch::active_high(Unknown, Unknown, span),
        Budget::new(black_box(GOAL)),
    ) else {
        dpm_firmware::host::exit(false)
    };
    let rail = Managed::new(switch, manager(), WithTotals::<_, 2>::new(now));
    let part = Managed::new(
        Unknown,
        manager(),
        WithLog::new(&rail, "part", |line| _ = black_box(line)),
    );
    let (mut part, reason) = (black_box(&part), black_box(dpm_rl::Reason::of::<0>()));
    loop {
        _ = black_box(spi::SpiDevice::write(&mut part, &[0]));
        _ = black_box(part.get_from(black_box(Source::new(0))));
        if let Ok(ticket) = part.get_within(span)
            && ticket.is_ready()
        {
            _ = black_box(ticket.get());
        }
        black_box((part.poll(), part.state(), part.fault(), part.take_error()));

        part.set_limits(black_box(LIMITS));
        part.expect(span);
        part.lock_for(reason, span);
        part.found_awake();
        part.found_asleep(black_box(0));
        _ = black_box((part.lock(reason), part.unlock(reason)));
        _ = black_box((
            part.lock_depth(black_box(0)),
            part.unlock_depth(black_box(0)),
        ));
        _ = black_box((part.set_goal(black_box(GOAL)), part.restart(black_box(&[]))));
        black_box(part.manager());

        let activity = black_box(Activity::new(0));
        if let Ok(mut guard) = part
            .get_with(black_box(Demand::NORMAL))
            .and_then(Ticket::get)
        {
            guard.doing(activity);
            black_box(guard.is_wanted());
        }
        if let Ok(mut lock) = part.keep_awake(reason) {
            lock.doing(activity);
        }
        _ = black_box(part.keep_shallow(black_box(0)));
        part.end_lock_for(reason);
        rail.forbid_wakes();
        _ = black_box(rail.sleep_now(&[part]));
        rail.allow_wakes();
        black_box((
            rail.holders().last(),
            rail.totals().last(),
            part.number_on_rail(),
        ));

        _ = black_box(budget.set_goal(black_box(GOAL)));
        black_box(budget.update(now(), &mut [&mut part, &mut &rail]));
        black_box(budget.is_kept());
    }
}
