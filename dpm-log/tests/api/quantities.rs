//! Quantities as people write them, and as messages do.

use dpm_log::text::{figure, printable, seconds, watts};
use dpm_log::units::{Unit, parse, price, share};

#[test]
fn prefixes_and_spellings_are_scaled() {
    let any = [
        Unit::Second,
        Unit::Watt,
        Unit::Ampere,
        Unit::Joule,
        Unit::Coulomb,
    ];
    for (text, expected) in [
        ("2", (2.0, Unit::Second)),
        ("2 weeks", (1_209_600.0, Unit::Second)),
        ("2min", (120.0, Unit::Second)),
        (" 130\u{a0}μs ", (130e-6, Unit::Second)),
        ("1e-1 kW", (100.0, Unit::Watt)),
        ("900 nA", (900e-9, Unit::Ampere)),
        ("2000 mAh", (7_200.0, Unit::Coulomb)),
        ("0.5 Wh", (1_800.0, Unit::Joule)),
    ] {
        assert_eq!(parse(text, &any), Ok(expected));
    }
}

#[test]
fn prices_and_shares_take_units() {
    let prices = ["0.5", "500 mW", "500mJ/s", "30 J/min"].map(price);
    assert_eq!(prices, [0.5; 4].map(Ok));
    assert_eq!(["0.25", "25%", " 25 % "].map(share), [0.25; 3].map(Ok));
    for text in ["-1", "NaN", "2 s", "2 J/V", "2 J/"] {
        assert!(price(text).is_err() && share(text).is_err(), "{text}");
    }
}

#[test]
fn faults_are_named() {
    for (text, fault) in [
        ("1,5 W", "comma"),
        ("-1 W", "negative"),
        ("1e999 W", "finite"),
        ("NaN", "not a number"),
        ("3 MW", "wrong unit"),
        ("3 s", "wrong unit"),
    ] {
        assert!(
            parse(text, &[Unit::Watt])
                .unwrap_err()
                .to_string()
                .contains(fault),
            "{text}"
        );
    }
}

#[test]
fn figures_have_three_digits_and_a_fitting_unit() {
    assert_eq!(
        [9.996, 0.012345, 12345.6, 1e-9].map(figure),
        ["10.0", "0.0123", "12346", "1.00e-9"]
    );
    assert_eq!(
        [0.0, 2.6e-5, 0.99999].map(watts),
        ["0 W", "26.0 µW", "1.00 W"]
    );
    assert_eq!(
        [0.0015, 160.0, 86_400.0].map(seconds),
        ["1.50 ms", "160 s", "24.0 h"]
    );
}

#[test]
fn control_characters_are_escaped() {
    assert_eq!(printable("é\n\u{1b}[2J\u{202e}"), r"é\n\u{1b}[2J\u{202e}");
}
