use crate::run;
use dpm_test::{VirtualClock, check_suspend};
use dpm_traits::Duration;
use drop_in::devices::W25Q32;
use drop_in::simulated::flash::{Chip, Spi};
use drop_in::simulated::time;
use drop_in::{blocking_flash, flash};

fn board() -> (VirtualClock, Spi, Chip) {
    let (clock, (spi, chip)) = (VirtualClock::default(), Spi::with_chip());
    time::start(&clock);
    (clock, spi, chip)
}

#[test]
fn sequential_storage_keeps_every_record_on_a_chip_that_is_mostly_powered_down() {
    let (clock, spi, chip) = board();
    // Enough to go round both sectors twice.
    let uploaded = run(&clock, flash::managed_log(chip, &clock, 100));
    assert_eq!(uploaded, Vec::from_iter(1..=100));
    assert_eq!(spi.power_downs(), 100);
    assert!(spi.time_down() > Duration::from_millis(99_800));
}

#[test]
fn the_same_caller_works_on_the_bare_driver() {
    let (clock, spi, chip) = board();
    assert_eq!(run(&clock, flash::log(chip, 10)), Vec::from_iter(1..=10));
    assert_eq!(spi.power_downs(), 0);
}

#[test]
#[should_panic(expected = "addressed while powered down")]
fn the_chip_fails_a_caller_that_does_not_wake_it() {
    let (clock, _, mut chip) = board();
    chip.enable_power_down_mode().unwrap();
    run(&clock, flash::log(chip, 1));
}

#[test]
fn a_main_loop_powers_the_chip_down_between_writes() {
    let (clock, spi, chip) = board();
    assert_eq!(
        blocking_flash::main_loop(chip, clock, 20),
        Vec::from_iter(0..20)
    );
    assert_eq!(spi.power_downs(), 19);
    assert!(spi.time_down() > Duration::from_millis(18_900));
}

#[test]
fn the_chip_survives_any_interleaving() {
    check_suspend(&W25Q32, |clock| {
        time::start(&clock);
        let (spi, chip) = Spi::with_chip();
        (chip, move || !spi.is_down())
    })
    .unwrap();
}

#[test]
fn either_kind_takes_at_most_15_lines() {
    for source in [
        include_str!("../../src/flash.rs"),
        include_str!("../../src/blocking_flash.rs"),
    ] {
        let code = || (source.lines()).filter(|line| !line.is_empty() && !line.starts_with("//"));
        let from_tag = code().skip_while(|line| !line.contains("struct PowerDown"));
        let suspend = from_tag.take_while(|&line| line != "}").count() + 1;
        let uses = ["PowerManager::", "Managed::", "flash.run()", "flash.poll()"];
        let set_up = code().filter(|line| uses.iter().any(|name| line.contains(name)));
        let lines = suspend + set_up.count();
        assert!((10..=15).contains(&lines), "{lines} lines");
    }
}
