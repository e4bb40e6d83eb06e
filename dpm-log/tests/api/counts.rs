//! Monitors, which count the requests of each interval.

use crate::support::*;
use dpm_log::Options;
use dpm_traits::Duration;

#[test]
fn monitors_are_read_as_they_print() {
    for text in [
        "Linux 6.1.0 (pi) \t01/31/2024 \t_x86_64_\t(4 CPU)\n\n11:59:57 PM  tps  rtps\n11:59:58 PM  1.00  0.00\n\
         11:59:59 PM  0.00  0.00\n\n11:59:59 PM  tps  rtps\n12:00:00 AM  2.00  0.00\nAverage:  1.00  0.00\n",
        "procs ---io--- --timestamp--\n r b bi tps UTC\n 9 9 9 9 2024-01-31 23:59:57\n 1 0 0 1 2024-01-31 23:59:58\n 1 0 0 0 2024-01-31 23:59:59\n 1 0 0 2 2024-02-01 00:00:00\n",
        "time_s,tps (per minute)\n0,60\n1,0\n2,120\n",
        "time_s,tps [1/h]\n0,3600\n1,0\n2,7200\n",
    ] {
        let log = read(text, |options| options.rate_column = vec!["tps".into()]);
        assert_eq!(seconds(&log.unwrap()), [0.0, 2.0, 2.5], "{text}");
        assert_refused(&[(text, "--rate-column")]);
    }
    assert_refused(&[(
        "time_s,load\n0,1 req/s\n1,0.5 req/s\n2,0 req/s\n",
        "--rate-column",
    )]);
}

#[test]
fn regular_samples_are_not_taken_for_requests() {
    let samples = "time_s,n\n0,2\n10.2,0\n19.9,1\n30,0\n";
    assert_refused(&[
        (samples, "--count-column"),
        (
            "time_s,lane,n\n0,a,2\n0,b,1\n5,a,0\n5,b,1\n10,a,3\n10,b,3\n",
            "--rate-column",
        ),
    ]);
    assert_eq!(
        read(samples, |options| options.one_per_row = true)
            .unwrap()
            .trace
            .len(),
        4
    );
    let sparse: String = (0..40)
        .filter(|hour| hour % 3 > 0)
        .map(|hour| format!("{hour},1\n"))
        .collect();
    assert_refused(&[
        (&format!("time_h,n\n{sparse}"), "--count-column"),
        ("time_s,count\n0,5\n7,2\n", "--count-column"),
        (
            "time,1,2\n00:00,5,1\n00:15,7,2\n00:30,0,1\n",
            "column 3 \"2\"",
        ),
    ]);
    assert_times(
        &[0.0, 10.0, 20.0],
        &["time_s\n0\n10\n20\n", "time_s,service_s\n0,1\n10,1\n20,1\n"],
    );
}

#[test]
fn counts_are_spread_over_the_interval_that_they_start() {
    let log = read(
        "time_s,in,out\n20,0,1\n0,1,1\n10,0,0\n50,2,0\n",
        |options| options.count_column = vec!["in".into(), "3".into()],
    )
    .unwrap();
    assert_eq!(seconds(&log), [0.0, 5.0, 20.0, 50.0, 55.0]);
    assert_eq!(
        log.intervals
            .iter()
            .map(|interval| interval.rate())
            .collect::<Vec<_>>(),
        [0.2, 0.0, 1.0 / 30.0, 0.2]
    );

    let sparse = read("time_s,n\n0,2\n100,1\n", |options| {
        options.count_column = vec!["n".into()];
        options.interval = Some(Duration::from_secs(10));
    });
    assert_eq!(seconds(&sparse.unwrap()), [0.0, 5.0, 100.0]);
}

#[test]
fn rates_cover_the_interval_that_they_end_and_carry_fractions() {
    let by_rate = |options: &mut Options| options.rate_column = vec!["reads".into()];
    let monitor = "\"(PDH-CSV 4.0)\",\"\\\\pc\\% processor time\",\"\\\\pc\\disk reads/sec\"\n\
        \"06/29/2017 10:00:00.000\",\" \",\" \"\n\"06/29/2017 10:00:02.000\",\"5\",\"0.75\"\n\"06/29/2017 10:00:06.000\",\"7\",\"0.375\"\n";
    assert_eq!(seconds(&read(monitor, by_rate).unwrap()), [0.0, 2.0, 4.0]);

    let trickle: String = (0..30).map(|second| format!("{second},0.1\n")).collect();
    assert_eq!(
        seconds(&read(format!("time_s,reads\n{trickle}"), by_rate).unwrap()),
        [0.0, 10.0, 20.0]
    );
}

#[test]
fn no_requests_are_made_up_for_the_time_that_a_machine_was_down() {
    let sadf = "# hostname;interval;timestamp;tps\npi;10;2024-01-31 10:00:10 UTC;0.10\npi;10;2024-01-31 10:00:20 UTC;0.10\n\
        pi;-1;2024-01-31 10:59:00 UTC;LINUX-RESTART\t(4 CPU)\n# hostname;interval;timestamp;tps\npi;10;2024-01-31 11:00:10 UTC;0.20\n";
    let sar = "Linux 6.1.0 (pi) \t01/31/2024 \t_x86_64_\t(4 CPU)\n\n09:59:00  LINUX RESTART\t(4 CPU)\n\n10:00:00  tps\n10:00:10  0.10\n\
        10:00:20  0.10\nAverage:  0.10\n\n10:59:00  LINUX RESTART\t(4 CPU)\n\n11:00:00  tps\n11:00:10  0.20\n";
    for text in [sadf, sar] {
        let times = times(text, |options| options.rate_column = vec!["tps".into()]);
        assert_eq!(times, Ok(vec![0.0, 10.0, 3_600.0, 3_605.0]), "{text}");
    }
}

#[test]
fn the_counts_of_several_devices_are_added_only_on_request() {
    let counted = |settle: fn(&mut Options)| {
        times(
            "time_s,device,n\n0,sda,1\n0,sdb,1\n10,sda,1\n10,sdb,0\n",
            |options| {
                options.count_column = vec!["n".into()];
                settle(options);
            },
        )
    };
    assert!(counted(|_| {}).unwrap_err().contains("--only-part"));
    assert_eq!(
        counted(|o| o.only_part = Some("sda".into())),
        Ok(vec![0.0, 10.0])
    );
    assert_eq!(counted(|o| o.merge_parts = true), Ok(vec![0.0, 5.0, 10.0]));
}
