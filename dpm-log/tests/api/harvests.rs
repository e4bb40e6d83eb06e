//! Tables of harvested power are read as their owners meant them.

use dpm_log::harvest::{self, Harvest};

fn read(text: &str) -> Result<Harvest, String> {
    harvest::read(text.as_bytes(), "sun.csv", Some(2.0)).map_err(|error| error.to_string())
}

/// Its hours and milliwatts, and the hour at which it ends.
fn outline(text: &str) -> (Vec<(f64, f64)>, f64) {
    let harvest = read(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let steps = harvest.steps.iter();
    let steps =
        steps.map(|(time, watts)| (time.as_secs_f64() / 3_600.0, (watts * 1e6).round() / 1e3));
    (steps.collect(), harvest.duration.as_secs_f64() / 3_600.0)
}

#[test]
fn any_spelling_gives_the_same_harvest() {
    for text in [
        "time_s,power_w\n0,0\n21600,0.004\n43200,0.009\n64800,0\n",
        "time_s,power\n0,0\n21600,0.004\n43200,0.009\n64800,0\n",
        "hours;Leistung (mW)\n0;-0,2\n6;4\n12;9,0\n18;-0,1\n",
        "time_h,current_ma\n0,0\n6,2\n12,4.5\n18,0\n",
        "date,time,P [mW]\n01/02/2025,12:00,0\n01/02/2025,18:00,4\n02/02/2025,00:00,9\n02/02/2025,06:00,0\n",
        "time,mW\n2025-06-01T18:00Z,0\n2025-06-01T12:00Z,9\n2025-06-01T06:00Z,4\n2025-06-01T00:00Z,0\n",
        "time_h,mW\n0,\n6,4\n12,9\n18,0\n",
        "time_h,mW\n0,0\n6,4\n6,4\n9,\n12,9\n18,0\n",
    ] {
        let steps = vec![(0.0, 0.0), (6.0, 4.0), (12.0, 9.0), (18.0, 0.0)];
        assert_eq!(outline(text), (steps, 24.0), "{text}");
    }
}

#[test]
fn uneven_rows_each_hold_until_the_next() {
    let steps = vec![(0.0, 0.0), (7.0, 1.0), (8.0, 6.0), (17.0, 0.0)];
    assert_eq!(
        outline("time_h,mW\n0,0\n7,1\n8,6\n17,0\n48,0\n"),
        (steps, 48.0)
    );
}

#[test]
fn noon_is_not_stretched_across_a_loggers_gap() {
    let hours = (0..13).chain(40..50).chain(51..53);
    let text = format!(
        "time_h,mW\n{}",
        String::from_iter(hours.map(|hour| format!("{hour},5\n")))
    );
    let (steps, end) = outline(&text);
    assert_eq!(steps[12..15], [(12.0, 5.0), (13.0, 0.0), (40.0, 5.0)]);
    assert_eq!(
        (&steps[23..25], end),
        (&[(49.0, 5.0), (51.0, 5.0)][..], 53.0)
    );
    assert_eq!(
        read(&text).unwrap().warnings,
        ["counted no harvest in 1 gap between the rows (up to 28.0 h, before line 15)"]
    );
}

#[test]
fn the_hour_that_summer_time_repeats_counts_once() {
    let clocks = [
        "00:00", "00:30", "01:00", "01:30", "02:00", "02:30", "02:00", "02:30", "03:00",
    ];
    let rows = clocks.map(|clock| format!("2025-10-26 {clock},1\n"));
    assert_eq!(outline(&format!("time,mW\n{}", rows.concat())).1, 3.5);
}

#[test]
fn nonsense_gets_its_file_and_line() {
    for (text, cause) in [
        (
            "time_h,mW\n0,1\n1,-9999\n2,1\n",
            "sun.csv:3: a harvest cannot be -10.0 W",
        ),
        ("time_h,mW\n0,-1\n1,-2\n", "sun.csv:2: a harvest cannot be"),
        (
            "time_h,mW\n0,1\n5,1\n2,1\n6,1\n",
            "sun.csv:4: the time goes back by 3.00 h",
        ),
        ("time_h,mW\n0,1\n1,cloudy\n2,1\n", "sun.csv:3: \"cloudy\""),
        ("time_h,mW\n0,1\n", "sun.csv:2: a harvest needs"),
        (
            "time_h,mW\n0,1\n1,1\n2,1\n3,1\n9000,1\n",
            "sun.csv:6: the time leaps",
        ),
        ("time_h,light (lux)\n0,1\n1,2\n", "title the columns like"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause) && !error.contains("--"), "{error}");
    }
}
