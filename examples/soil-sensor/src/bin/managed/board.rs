// cargo add dpm-rl embassy-futures
use core::{convert::Infallible, pin::Pin, pin::pin};
use dpm_rl::*;
use embassy_futures::select::{select, select_array};

pub mod radio {
    use dpm_rl::*;

    // radio
    pub static DEVICE: Device = checked!(Device::builder()
        .idle_watts(0.00264).busy_watts(0.297).service_secs(0.165)
        .sleep_watts(2.31e-6) // warm
        .wake_secs(0.0004).wake_joules(1.056e-6)
        .sleep_watts(6.6e-7) // cold
        .wake_secs(0.006).wake_joules(2.97e-5)
        .build());

    pub fn power_manager(now: Instant) -> PowerManager<ShadowQ> {
        let goal = checked!(Goal::price(0.0));
        let policy = ShadowQ::new(&DEVICE, goal);
        PowerManager::new(&DEVICE, policy, now)
    }

    /// The room that `Managed` needs for callers that wait. The simulation had up to 1.
    pub const WAITERS: usize = 4;

    // What the log's requests ask for. Pass one to get_with(), or to a manager's request_with().
    pub const REQUEST: Demand = Demand::within(Duration::from_secs(60));

    /// A driver `T` under this manager. `C` is `&` the clock, or `&` the rail.
    pub type Part<T, C, Tag = ()> = dpm_rl::Managed<T, ShadowQ, C, WAITERS, Tag>;
}

// Its figures include the parts asleep on it.
pub mod boost {
    use dpm_rl::*;

    // boost
    pub static DEVICE: Device = checked!(Device::builder()
        .idle_watts(0.0001518).busy_watts(0.0001518).service_secs(0.0)
        .sleep_watts(6.6e-7) // s1
        .wake_secs(0.004).wake_joules(0.0001300132)
        .build());

    pub fn power_manager(now: Instant) -> PowerManager<ShadowQ> {
        let goal = checked!(Goal::price(0.0));
        let policy = ShadowQ::new(&DEVICE, goal);
        PowerManager::new(&DEVICE, policy, now)
    }

    /// The room that `Managed` needs for callers that wait. The simulation had up to 0.
    pub const WAITERS: usize = 4;

    /// A driver `T` under this manager. `C` is `&` the clock, or `&` the rail.
    pub type Part<T, C, Tag = ()> = dpm_rl::Managed<T, ShadowQ, C, WAITERS, Tag>;
}

// What it draws asleep is counted at its rail.
pub mod probe {
    use dpm_rl::*;

    // probe
    pub static DEVICE: Device = checked!(Device::builder()
        .idle_watts(0.0032967).busy_watts(0.0164967).service_secs(0.02)
        .sleep_watts(0.0) // s1
        .wake_secs(1.0).wake_joules(0.0032967)
        .build());

    pub fn power_manager(now: Instant) -> PowerManager<ShadowQ> {
        let goal = checked!(Goal::price(0.0));
        let policy = ShadowQ::new(&DEVICE, goal);
        PowerManager::new(&DEVICE, policy, now)
    }

    /// The room that `Managed` needs for callers that wait. The simulation had up to 1.
    pub const WAITERS: usize = 4;

    // What the log's requests ask for. Pass one to get_with(), or to a manager's request_with().
    pub const REQUEST: Demand = Demand::URGENT;

    /// A driver `T` under this manager. `C` is `&` the clock, or `&` the rail.
    pub type Part<T, C, Tag = ()> = dpm_rl::Managed<T, ShadowQ, C, WAITERS, Tag>;
}

pub mod air {
    use dpm_rl::*;

    // air
    pub static DEVICE: Device = checked!(Device::builder()
        .idle_watts(1.32e-5).busy_watts(0.00165).service_secs(0.001)
        .sleep_watts(3.3e-7) // s1
        .wake_secs(0.01).wake_joules(1.32e-5)
        .build());

    pub fn power_manager(now: Instant) -> PowerManager<ShadowQ> {
        let goal = checked!(Goal::price(0.0));
        let policy = ShadowQ::new(&DEVICE, goal);
        PowerManager::new(&DEVICE, policy, now)
    }

    /// The room that `Managed` needs for callers that wait. The simulation had up to 1.
    pub const WAITERS: usize = 4;

    // What the log's requests ask for. Pass one to get_with(), or to a manager's request_with().
    pub const REQUEST: Demand = Demand::URGENT;

    /// A driver `T` under this manager. `C` is `&` the clock, or `&` the rail.
    pub type Part<T, C, Tag = ()> = dpm_rl::Managed<T, ShadowQ, C, WAITERS, Tag>;
}

pub mod flash {
    use dpm_rl::*;

    // flash
    pub static DEVICE: Device = checked!(Device::builder()
        .idle_watts(2.64e-5).busy_watts(0.0132).service_secs(0.002)
        .sleep_watts(3.3e-8) // s1
        .entry_secs(3e-5).entry_joules(7.92e-10)
        .wake_secs(5e-5).wake_joules(1.32e-7)
        .build());

    pub fn power_manager(now: Instant) -> PowerManager<ShadowQ> {
        let goal = checked!(Goal::price(0.0));
        let policy = ShadowQ::new(&DEVICE, goal);
        PowerManager::new(&DEVICE, policy, now)
    }

    /// The room that `Managed` needs for callers that wait. The simulation had up to 1.
    pub const WAITERS: usize = 4;

    // What the log's requests ask for. Pass one to get_with(), or to a manager's request_with().
    pub const REQUEST: Demand = Demand::URGENT;

    /// A driver `T` under this manager. `C` is `&` the clock, or `&` the rail.
    pub type Part<T, C, Tag = ()> = dpm_rl::Managed<T, ShadowQ, C, WAITERS, Tag>;
}

/// Manages the drivers until `tasks` ends. Give it as `async |radio, boost, probe, air, flash| { .. }`,
/// in which each `get_with` returns your own driver.
#[allow(clippy::too_many_arguments, clippy::type_complexity)]
pub async fn run_board<
    C: Clock,
    D0: Suspend<T0>, T0,
    D1: Suspend<T1>, T1,
    D2: Suspend<T2>, T2,
    D3: Suspend<T3>, T3,
    D4: Suspend<T4>, T4,
>(
    clock: C,
    radio: D0,
    boost: D1,
    probe: D2,
    air: D3,
    flash: D4,
    tasks: impl AsyncFnOnce(
        &radio::Part<D0, &C, T0>,
        &boost::Part<D1, &C, T1>,
        &probe::Part<D2, &boost::Part<D1, &C, T1>, T2>,
        &air::Part<D3, &C, T3>,
        &flash::Part<D4, &C, T4>,
    ),
) -> Result<(), ConfigError> {
    let now = clock.now();
    let radio = radio::Part::with_waiters(radio, radio::power_manager(now), &clock);
    let boost = boost::Part::with_waiters(boost, boost::power_manager(now), &clock);
    let air = air::Part::with_waiters(air, air::power_manager(now), &clock);
    let flash = flash::Part::with_waiters(flash, flash::power_manager(now), &clock);
    let probe = probe::Part::with_waiters(probe, probe::power_manager(now), &boost);
    let runners: [Pin<&mut dyn Future<Output = Infallible>>; 5] = [
        pin!(radio.run()),
        pin!(boost.run()),
        pin!(probe.run()),
        pin!(air.run()),
        pin!(flash.run()),
    ];
    select(select_array(runners), tasks(&radio, &boost, &probe, &air, &flash)).await;
    Ok(())
}
