//! A device as a constant for the C library.

use super::description::Description;
use dpm_traits::{Duration, Limits, MAX_LATE_WAKES, Transition, integers};
use std::cell::Cell;

/// As the depth of a late wake: this place is empty.
const UNUSED: u8 = u8::MAX;

impl Description {
    /// A C header that defines this device as a `dpm_device_constant`, named after it in capitals.
    ///
    /// The constant holds integers alone, with all that the builder works out from the figures, so
    /// firmware links neither floating point nor the builder's checks.
    ///
    /// ```
    /// let modem = dpm_sim::device::Description::preset("nrf9160").unwrap();
    /// assert!(modem.to_c().contains("static const dpm_device_constant NRF9160_DEVICE = {"));
    /// ```
    pub fn to_c(&self) -> String {
        let fields = self.c_fields(&Checksum::default());
        format!(
            "// Printed by `dpm devices --c`. To change a figure, edit the device file and print it again.\n\
             // The units are microseconds, picowatts and picojoules.\n\
             #pragma once\n\n\
             #include \"dpm.h\"\n\n\
             static const dpm_device_constant {} = {{\n    {},\n}};\n",
            identifier(&self.name),
            fields.join(",\n    ")
        )
    }

    /// In the order of their declaration, as C++ demands.
    fn c_fields(&self, sum: &Checksum) -> Vec<String> {
        let device = &self.device;
        let depths = || 0..=device.deepest();
        let time = |name, span: Duration| sum.field(name, span.as_micros());
        let doubling = |name, after: &dyn Fn(u8) -> Duration| {
            let (first, longest) = (
                time("first_us", after(0)),
                time("longest_us", after(u8::MAX)),
            );
            format!(".{name} = {{{first}, {longest}}}")
        };
        let transition = |name, it: Transition| {
            let energy = sum.field("energy_pj", it.energy.as_picojoules());
            format!(".{name} = {{{}, {energy}}}", time("time_us", it.time))
        };

        let mut fields = vec![sum.field("deepest", device.deepest().into())];
        let flags = [
            ("deepens_asleep", device.deepens_asleep()),
            (
                "has_custom_timeout",
                device.custom_transition_timeout().is_some(),
            ),
            ("has_custom_back_off", device.custom_back_off().is_some()),
        ];
        for (name, _) in flags.iter().filter(|(_, is_set)| *is_set) {
            fields.push(sum.field(name, 1));
        }
        if integers::needs_limit_code(device) {
            fields.push(sum.code("limit_code"));
        }
        if let Some(cycles) = device.cycles_per_day() {
            fields.push(sum.field("cycles_per_day", cycles.into()));
            fields.push(time("cycle_period_us", Limits::new().cycle_period(device)));
        }
        fields.extend([
            doubling("transition_timeout", &|failures| {
                device.transition_timeout_after(failures)
            }),
            doubling("back_off", &|failures| device.back_off(failures)),
            sum.field("idle_pw", device.idle_power().as_picowatts()),
            sum.field("busy_pw", device.busy_power().as_picowatts()),
            time("service_us", device.service_time()),
        ]);
        let states = device.sleep_states().iter().map(|state| {
            vec![
                sum.field("sleep_pw", state.power.as_picowatts()),
                transition("entry", state.entry),
                transition("wake", state.wake),
                sum.field("cycle_pj", state.cycle_energy.as_picojoules()),
                time("break_even_us", state.break_even),
            ]
        });
        fields.extend(array("states", states));

        if !device.is_ideal() {
            fields.push(sum.code("quirk_code"));
            fields.push(sum.field("unit_bits", integers::unit_bits(device).into()));
        }
        let late: Vec<_> = depths()
            .flat_map(|depth| device.late_wakes(depth).map(move |late| (depth, late)))
            .collect();
        let late_depths =
            (0..MAX_LATE_WAKES).map(|index| late.get(index).map_or(UNUSED, |it| it.0));
        fields.push(sum.list("late_depths", late_depths.map(u64::from)));
        if !device.is_ideal() {
            fields.push(time("tail_us", device.tail()));
            let min_times = depths().map(|depth| device.min_time(depth).as_micros());
            fields.push(sum.list("min_time_us", min_times));
        }
        if depths().any(|depth| device.upkeep(depth).is_some()) {
            let upkeep = depths().map(|depth| {
                let (every, energy) = (device.upkeep(depth))
                    .map_or_else(Default::default, |it| (it.every, it.energy));
                vec![
                    time("every_us", every),
                    sum.field("energy_pj", energy.as_picojoules()),
                ]
            });
            fields.extend(array("upkeep", upkeep));
        }
        let late_wakes = (late.iter())
            .map(|(_, late)| vec![time("after_us", late.after), transition("wake", late.wake)]);
        fields.extend(array("late_wakes", late_wakes));
        fields.push(format!(".checksum = {}", literal(sum.0.get())));
        fields
    }
}

/// Writes fields, and adds up their values. A pointer to code counts as one.
#[derive(Default)]
struct Checksum(Cell<u64>);

impl Checksum {
    fn add(&self, value: u64) -> String {
        self.0.set(self.0.get().wrapping_add(value));
        literal(value)
    }

    fn field(&self, name: &str, value: u64) -> String {
        format!(".{name} = {}", self.add(value))
    }

    fn list(&self, name: &str, values: impl Iterator<Item = u64>) -> String {
        let values: Vec<_> = values.map(|value| self.add(value)).collect();
        format!(".{name} = {{{}}}", values.join(", "))
    }

    fn code(&self, name: &str) -> String {
        self.add(1);
        format!(".{name} = &dpm_{name}")
    }
}

/// C has no signed type for the largest values.
fn literal(value: u64) -> String {
    let suffix = if i64::try_from(value).is_ok() {
        ""
    } else {
        "u"
    };
    format!("{value}{suffix}")
}

/// An array of structs, unless it is empty, which C does not allow.
fn array(name: &str, items: impl Iterator<Item = Vec<String>>) -> Option<String> {
    let items: Vec<_> = items.map(|item| item.join(",\n        ")).collect();
    let text = items.join(",\n    }, {\n        ");
    (!items.is_empty()).then(|| format!(".{name} = {{{{\n        {text},\n    }}}}"))
}

/// `name` is the user's text, so only its ASCII letters and digits are kept. The word `DEVICE` keeps
/// the result apart from a vendor's macros, such as `NRF9160`.
fn identifier(name: &str) -> String {
    let file = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let stem = file
        .strip_suffix(".toml")
        .unwrap_or(file)
        .to_ascii_uppercase();
    let mut words: Vec<_> = stem.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    words.retain(|word| !word.is_empty());
    let starts_with_digit = (words.first()).is_some_and(|word| word.starts_with(char::is_numeric));
    words.insert(if starts_with_digit { 0 } else { words.len() }, "DEVICE");
    words.join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_gives_an_identifier() {
        for (name, expected) in [
            ("nrf9160-rai", "NRF9160_RAI_DEVICE"),
            ("parts/my radio.toml", "MY_RADIO_DEVICE"),
            ("4G modem", "DEVICE_4G_MODEM"),
            ("x = {}; int main()\n#é", "X_INT_MAIN_DEVICE"),
            ("模块", "DEVICE"),
        ] {
            assert_eq!(identifier(name), expected);
        }
    }
}
