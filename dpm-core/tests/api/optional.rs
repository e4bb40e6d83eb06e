//! Work that may be skipped.

use crate::rig::{Rig, at};
use dpm_traits::{Demand, Event, Share, Source};
use proptest::prelude::*;

#[test]
fn only_optional_work_is_skipped_and_nothing_is_woken_for_it() {
    let mut rig = Rig::board();
    let manager = rig.until(at(100));
    assert!(!manager.skips(at(100), Demand::NORMAL.optional()));
    manager.set_optional_share(at(100), Share::NONE);
    assert!(!manager.skips(at(100), Demand::NORMAL));
    assert!(manager.skips(at(100), Demand::URGENT.optional()));
    let stats = manager.stats();
    assert_eq!(
        (stats.skipped(), stats.lost(), manager.poll_at()),
        (1, 0, None)
    );
    assert_eq!(manager.policy().events.last(), Some(&Event::Skipped));
}

proptest! {
    /// A rare source takes turns with a busy one, in any rhythm.
    #[test]
    fn each_source_gets_its_share_and_none_stops_for_long(share in 0.02..1f32, rhythm in 1..100u16, rare in 1..8u16) {
        let manager = &mut Rig::board().manager;
        manager.set_optional_share(at(0), Share::from_fraction(share));
        let mut skips = |source| manager.skips(at(0), Demand::NORMAL.with_source(Source::new(source)).optional());
        let (mut served, mut run) = (0, 0);
        for _ in 0..500 {
            (0..rhythm).for_each(|_| _ = skips(0));
            (served, run) = if skips(rare) { (served, run + 1) } else { (served + 1, 0) };
            prop_assert!(run as f32 <= 2.0 / share, "{run} in a row");
        }
        prop_assert!((served as f32 - 500.0 * share).abs() <= 4.0, "{served} served");
    }
}
