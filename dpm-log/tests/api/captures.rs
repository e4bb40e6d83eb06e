//! Power analysers' files give the right watts.

use dpm_log::capture::{self, Capture, Options, Sample};

fn read(text: &str, settle: impl FnOnce(&mut Options)) -> Result<(Vec<Sample>, Capture), String> {
    let (mut options, mut samples) = (Options::default(), Vec::new());
    settle(&mut options);
    let capture = capture::read(text.as_bytes(), "capture.csv", &options, |sample| {
        samples.push(sample)
    });
    Ok((samples, capture.map_err(|error| error.to_string())?))
}

/// Each capture here has 2, 40 and 3 mW, half a second apart.
#[track_caller]
fn assert_samples(text: &str, settle: impl FnOnce(&mut Options)) {
    let (samples, _) = read(text, settle).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let rounded = samples
        .iter()
        .map(|sample| (sample.time_s, (sample.watts * 1e9).round() / 1e6));
    assert_eq!(
        Vec::from_iter(rounded),
        [(0.0, 2.0), (0.5, 40.0), (1.0, 3.0)],
        "{text}"
    );
}

#[test]
fn currents_take_the_supply() {
    for text in [
        "Timestamp(ms),Current(uA),D0-D7\n0,1000,00000000\n500,20000,10000000\n1000,1500,00000000\n",
        "Zeit [s];Strom [mA]\n0;1\n0,5;20\n1;1,5\n",
        "Time (ms),Current (u A)\n0,1000\n500,20000\n1000,1500\n",
        "Time,Channel A\n(s),(mA)\n0,1\n0.5,20\n1,1.5\n",
        "time,current\ns,mA\n0,1\n0.5,20\n1,1.5\n",
        "Time (s),Current(mA) - channel 1\n0,1\n0.5,20\n1,1.5\n",
        "# time,JS110-7.i\n0,1e-3\n0.5,2e-2\n1,1.5e-3\n",
        "time_s,draw\n0,1 mA\n0.5,0.02 A\n1,1500 µA\n",
        "Style,Standard\nCount,3\nIndex,Reading,Unit,Range,Date,Time,Fractional Seconds\n1,0.001,Amp DC,1,01/02/2024,23:59:59,.25\n\
         2,0.02,Amp DC,1,01/02/2024,23:59:59,.75\n3,0.0015,Amp DC,1,01/03/2024,00:00:00,.25\n",
        "time_s,i_ma,n\n0,1,7\n0.2,NaN,7\n0.5,20,7\n0.7,,7\n1,1.5,7\n1.",
    ] {
        assert_samples(text, |options| options.supply = Some(2.0));
        assert!(
            read(text, |_| {}).unwrap_err().contains("--supply"),
            "{text}"
        );
    }
}

#[test]
fn a_voltage_or_a_power_needs_no_supply() {
    for text in [
        "#time,current,voltage,power,charge,energy\n20240131T235959.500000Z,0.001,2,0.002,1,2\n\
         20240201T000000.000000Z,0.02,2,0.04,2,4\n20240201T000000.500000Z,0.001,3,0.003,3,6\n",
        "#time,current,voltage,power,charge,energy\n0.5,0.001,2,0.002,1,2\n1.0,0.02,2,0.04,2,4\n1.5,0.001,3,0.003,3,6\n",
        "# time,JS220-7.i,JS220-7.v\n0,0.001,2\n0.5,0.02,2\n1,0.001,3\n",
        "# time,JS220-7.i,JS220-7.v,JS220-7.p\n0,9,2,0.002\n0.5,9,2,0.04\n1,9,3,0.003\n",
        "#TIME,CURRENT,VOLTAGE\n0.5,0.001,2\n1.0,0.02,2\n1.5,0.001,3\n",
        "voltage,current,#time\n2,0.001,0.5\n2,0.02,1.0\n3,0.001,1.5\n",
        "Timestamp (S),Arc ADC Current (A),Arc Main Current (A),Arc Main Voltage (V),Arc Main Energy (J)\n0,9,0.001,2,0\n0.5,9,0.02,,1\n1,9,0.001,3,2\n",
        "time,Power (mW)\n23:59:59.5,2\n00:00:00.0,40\n00:00:00.5,3\n",
        "{\"t_ms\":0,\"power_uW\":2000}\n{\"t_ms\":500,\"power_uW\":40000}\n{\"t_ms\":1000,\"power_uW\":3000}\n",
    ] {
        assert_samples(text, |_| {});
    }
}

#[test]
fn what_a_capture_leaves_open_is_asked_for() {
    type Case = (&'static str, &'static str, fn(&mut Options));
    let cases: [Case; 3] = [
        ("time_s,Channel A\n0,2\n0.5,40\n1,3\n", "--unit", |o| {
            o.unit = Some("mW".into())
        }),
        (
            "time_s,a (mW),b (mW)\n0,1,2\n0.5,1,40\n1,1,3\n",
            "--column",
            |o| o.column = Some("b".into()),
        ),
        ("Power (mW)\n2\n40\n3\n", "--sample-rate", |o| {
            o.sample_rate = Some(2.0)
        }),
    ];
    for (text, flag, settle) in cases {
        assert!(read(text, |_| {}).unwrap_err().contains(flag), "{text}");
        assert_samples(text, settle);
    }
    for text in [
        "time_s,mW\n0,1\n2,1\n1,1\n3,1\n",
        "time_s,mW\n0,1\n1,1\n2,x\n3,1\n",
    ] {
        assert!(
            read(text, |_| {})
                .unwrap_err()
                .starts_with("capture.csv:4:")
        );
    }
}

#[test]
fn a_digital_channel_has_its_own_column_or_a_place_among_eight() {
    for text in [
        "Timestamp(ms),Current(uA),D0-D7\n0,1,10000000\n1,1,00100000\n2,1,0\n",
        "Timestamp(ms),Current(uA),D0-D7,D0,D1,D2\n0,1,10000000,1,0,0\n1,1,00100000,0,0,1\n2,1,00000000,0,0,0\n",
    ] {
        let (samples, _) = read(text, |o| {
            (o.supply, o.marker) = (Some(3.0), Some("D2".into()))
        })
        .unwrap();
        assert_eq!(
            Vec::from_iter(samples.iter().map(|sample| sample.is_marked)),
            [false, true, false]
        );
    }
}

#[test]
fn a_pin_that_changed_within_a_sample_is_an_edge() {
    let pins = "0 X X 0 X 1 X 0 X 0".split(' ').enumerate();
    let rows = String::from_iter(pins.map(|(ms, pin)| format!("{ms},1,0{pin}000000\n")));
    let settle = |o: &mut Options| (o.supply, o.marker) = (Some(3.0), Some("D1".into()));
    let (samples, _) = read(&format!("Timestamp(ms),Current(uA),D0-D7\n{rows}"), settle).unwrap();
    let marks = Vec::from_iter(samples.iter().map(|sample| u8::from(sample.is_marked)));
    assert_eq!(marks, [0, 1, 0, 0, 1, 1, 0, 0, 1, 0]);
}

#[test]
fn a_binary_recording_is_told_how_to_export() {
    assert!(read("PK\x03\x04\0", |_| {}).unwrap_err().contains(".ppk2"));
    assert!(
        read("jlsfmt\r\n \n \x1a", |_| {})
            .unwrap_err()
            .contains("pyjls csv")
    );
}
