//! Two LoRa nodes on the `lora-phy` driver, with the timing of LoRaWAN's Class A and Class C.

use crate::devices::{RECEIVE, SET_UP, SX1262, TRANSMIT_14_DBM};
use crate::simulated::radio::Radio;
use crate::simulated::time::{after_micros, now};
use dpm_policies::FixedTimeout;
use dpm_runtime::{Guard, Managed, Suspend};
use dpm_test::VirtualClock;
use dpm_traits::{Demand, Duration, PowerManager};
use embassy_futures::select::{Either, select};
use lora_phy::RxMode;
use lora_phy::mod_params::{Bandwidth, CodingRate, ModulationParams, RadioError, SpreadingFactor};

/// The radio, under its manager.
pub type Node = Managed<Radio, FixedTimeout, VirtualClock, 4, WarmSleep>;

/// The radio failed, or could not be woken.
pub type Error = dpm_runtime::CallError<RadioError, RadioError>;

/// Lets this crate implement dpm's trait for another crate's driver.
pub struct WarmSleep;

impl Suspend<WarmSleep> for Radio {
    type Error = RadioError;

    async fn suspend(&mut self, _depth: u8) -> Result<(), RadioError> {
        // The driver skips a sleep if it takes the chip to be asleep, as after half a resume.
        self.resume().await?;
        self.sleep(true).await
    }

    async fn resume(&mut self) -> Result<(), RadioError> {
        // The first call wakes the chip from any state, but only the second tells the driver so.
        self.enter_standby().await?;
        let modulation = modulation(self)?;
        self.prepare_for_cad(&modulation).await
    }
}

/// Puts the radio under a manager. Its `run` needs a task.
pub fn node(radio: Radio, clock: VirtualClock) -> Node {
    let manager = PowerManager::new(&SX1262, FixedTimeout::break_even(&SX1262), clock.now());
    Managed::new(radio, manager, clock)
}

/// Class A: sends a packet, and listens briefly one and two seconds later. It sleeps in between.
/// Returns the answer, if there is one.
pub async fn exchange(node: &Node, packet: &[u8]) -> Result<Option<Vec<u8>>, Error> {
    let mut radio = node.get_with(Demand::URGENT.with_activity(SET_UP)).await?;
    send(&mut radio, packet, 14).await.map_err(Error::Driver)?;
    drop(radio);
    let sent = now();
    for delay in [1, 2] {
        let wait = sent + Duration::from_secs(delay) - now();
        node.expect(wait);
        after_micros(wait.as_micros()).await;
        let mut radio = node.get_with(Demand::URGENT.with_activity(RECEIVE)).await?;
        match receive(&mut radio, RxMode::Single(32)).await {
            Err(RadioError::ReceiveTimeout) => {}
            answer => return answer.map(Some).map_err(Error::Driver),
        }
    }
    Ok(None)
}

/// Class C: listens whenever nobody else wants the radio, and passes each packet to `deliver`.
/// It returns only if the radio fails.
pub async fn listen(node: &Node, mut deliver: impl FnMut(Vec<u8>)) -> Result<(), Error> {
    let mut radio = node.get_with(Demand::URGENT.with_activity(RECEIVE)).await?;
    loop {
        let wanted = radio.wanted();
        match select(receive(&mut radio, RxMode::Continuous), wanted).await {
            Either::First(packet) => deliver(packet.map_err(Error::Driver)?),
            Either::Second(()) => {
                radio.enter_standby().await.map_err(Error::Driver)?;
                radio = radio.give_way().await?;
            }
        }
    }
}

/// Sends a packet at full power, starting within two seconds.
pub async fn alarm(node: &Node, packet: &[u8]) -> Result<(), Error> {
    let demand = Demand::within(Duration::from_secs(2)).with_activity(SET_UP);
    let mut radio = node.get_with(demand).await?;
    send(&mut radio, packet, 22).await.map_err(Error::Driver)
}

async fn send(
    radio: &mut Guard<'_, Radio, Node>,
    packet: &[u8],
    dbm: i32,
) -> Result<(), RadioError> {
    let modulation = modulation(radio)?;
    let mut format = radio.create_tx_packet_params(8, false, true, false, &modulation)?;
    (radio.prepare_for_tx(&modulation, &mut format, dbm, packet)).await?;
    radio.doing((dbm == 14).then_some(TRANSMIT_14_DBM));
    radio.tx().await
}

async fn receive(radio: &mut Radio, mode: RxMode) -> Result<Vec<u8>, RadioError> {
    let (modulation, mut buffer) = (modulation(radio)?, [0; 255]);
    let format = radio.create_rx_packet_params(8, false, 255, false, true, &modulation)?;
    radio.prepare_for_rx(mode, &modulation, &format).await?;
    let (length, _) = radio.rx(&format, &mut buffer).await?;
    Ok(buffer[..length.into()].to_vec())
}

fn modulation(radio: &mut Radio) -> Result<ModulationParams, RadioError> {
    let (spreading, bandwidth) = (SpreadingFactor::_7, Bandwidth::_125KHz);
    radio.create_modulation_params(spreading, bandwidth, CodingRate::_4_5, 868_100_000)
}
