use dpm_test::{Executor, VirtualClock, check_suspend};
use dpm_traits::{Duration, Instant};
use drop_in::devices::SX1262;
use drop_in::lora::{Node, alarm, exchange, listen, node};
use drop_in::simulated::radio::{Chip, Radio};
use drop_in::simulated::time;

const PACKET: [u8; 20] = [7; 20];

fn radio(clock: &VirtualClock) -> (Chip, Radio) {
    time::start(clock);
    let chip = Chip::default();
    let radio = crate::run(clock, chip.driver());
    (chip, radio)
}

/// Runs `tasks` for a day, and checks the manager's energy against the chip's.
fn a_day(clock: &VirtualClock, chip: &Chip, node: &Node, tasks: impl Future) {
    let before = chip.joules();
    let mut executor = Executor::new(clock);
    executor.spawn(node.run());
    executor.spawn(tasks);
    executor.run_until(Instant::ZERO + Duration::DAY).unwrap();
    let booked = node.manager().stats().total_joules();
    let drawn = chip.joules() - before;
    println!("the manager booked {booked:.3} J, and the chip drew {drawn:.3} J");
    assert!((booked / drawn - 1.0).abs() < 0.03);
}

#[test]
fn a_class_a_node_books_what_its_chip_draws() {
    let clock = VirtualClock::default();
    let (chip, radio) = radio(&clock);
    let (node, mut answers) = (node(radio, clock.clone()), Vec::new());
    a_day(&clock, &chip, &node, async {
        for number in 0..=255 {
            clock.sleep(Duration::from_secs(300)).await;
            // Every 16th is answered, in the first window or the second.
            if number % 16 == 0 {
                let delay = Duration::from_millis(1070 + 1000 * u64::from(number / 16 % 2));
                chip.put_on_air(clock.now() + delay, &[number]);
            }
            answers.extend(exchange(&node, &PACKET).await.unwrap());
        }
    });
    assert_eq!(chip.sent().len(), 256);
    assert_eq!(answers.concat(), Vec::from_iter((0..=255).step_by(16)));
    assert!(!chip.is_awake());
}

#[test]
fn a_class_c_node_does_too_and_its_alarms_go_out_while_it_listens() {
    let clock = VirtualClock::default();
    let (chip, radio) = radio(&clock);
    let node = node(radio, clock.clone());
    for hour in 0..24 {
        chip.put_on_air(Instant::from_secs(100 + 3600 * u64::from(hour)), &[hour]);
    }
    let (mut heard, mut raised) = (Vec::new(), Vec::new());
    let listener = async { listen(&node, |packet| heard.extend(packet)).await.unwrap() };
    let alarms = async {
        for _ in 0..100 {
            clock.sleep(Duration::from_secs(777)).await;
            raised.push(clock.now());
            alarm(&node, &PACKET).await.unwrap();
        }
    };
    let both = embassy_futures::join::join(listener, alarms);
    a_day(&clock, &chip, &node, both);

    assert_eq!(heard, Vec::from_iter(0..24));
    assert_eq!(chip.sent().len(), 100);
    let sent = chip.sent().into_iter().zip(raised);
    let longest = sent.map(|((sent, _), raised)| sent - raised).max().unwrap();
    println!("the longest wait of an alarm was {longest}");
    assert!(longest < Duration::from_secs(2));
}

#[test]
fn the_radios_suspend_survives_any_interleaving() {
    check_suspend(&SX1262, |clock| {
        // Setting the driver up takes time, which must not be the trial's.
        let (chip, radio) = radio(&VirtualClock::default());
        time::start(&clock);
        (radio, move || chip.is_awake())
    })
    .unwrap();
}
