//! A device as a constant for the C library.

use super::description::Description;
use dpm_traits::{Duration, Limits, Transition};
use std::cell::Cell;

impl Description {
    /// A C header that defines this device as a `dpm_device_constant`, named after it in capitals,
    /// and the number of each of its activities.
    ///
    /// The constant holds integers alone, with all that the builder works out from the figures, so
    /// firmware links neither floating point nor the builder's checks.
    ///
    /// ```
    /// let modem = dpm_sim::device::Description::preset("nrf9160").unwrap();
    /// assert!(modem.to_c().contains("static const dpm_device_constant NRF9160_DEVICE = {"));
    /// ```
    pub fn to_c(&self) -> String {
        let (fields, device) = (self.c_fields(&Checksum::default()), identifier(&self.name));
        let mut names: Vec<String> = Vec::new();
        for activity in &self.activity_names {
            let mut name = words(activity).join("_");
            // Two names may differ only in what an identifier cannot hold.
            while name.is_empty() || names.contains(&name) {
                name.push('X');
            }
            names.push(name);
        }
        let activities: String = (names.iter().enumerate())
            // C keeps 0 for the device's usual work.
            .map(|(index, name)| format!("#define {device}_{name} {}\n", index + 1))
            .collect();
        format!(
            "// Printed by `dpm devices --c`. To change a figure, edit the device file and print it again.\n\
             // The units are microseconds, picowatts and picojoules.\n\
             #pragma once\n\n\
             #include \"dpm.h\"\n\n\
             static const dpm_device_constant {device} = {{\n    {},\n}};\n{activities}",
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
        let late: Vec<_> = depths()
            .flat_map(|depth| device.late_wakes(depth).map(move |late| (depth, late)))
            .collect();
        if !device.activities().is_empty() {
            fields.push(sum.field("activity_count", device.activities().len() as u64));
        }
        if !late.is_empty() {
            fields.push(sum.field("late_count", late.len() as u64));
            fields.push(sum.list("late_depths", late.iter().map(|it| it.0.into())));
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
            time("tail_us", device.tail()),
        ]);
        let states = depths().zip(device.sleep_states()).map(|(depth, state)| {
            let mut fields = vec![
                sum.field("sleep_pw", state.power.as_picowatts()),
                transition("entry", state.entry),
                transition("wake", state.wake),
                sum.field("cycle_pj", state.cycle_energy.as_picojoules()),
                time("break_even_us", state.break_even),
                time("min_time_us", device.min_time(depth)),
            ];
            fields.extend(device.upkeep(depth).map(|it| {
                let energy = sum.field("energy_pj", it.energy.as_picojoules());
                format!(".upkeep = {{{}, {energy}}}", time("every_us", it.every))
            }));
            fields.extend(device.refresh(depth).map(|it| {
                let wake = transition("wake", it.wake);
                format!(".refresh = {{{}, {wake}}}", time("every_us", it.every))
            }));
            fields
        });
        fields.extend(array("states", states));
        let late_wakes = (late.iter())
            .map(|(_, late)| vec![time("after_us", late.after), transition("wake", late.wake)]);
        fields.extend(array("late_wakes", late_wakes));
        let activities = device.activities().iter().map(|it| {
            let busy = sum.field("busy_pw", it.busy.as_picowatts());
            vec![busy, time("service_us", it.service)]
        });
        fields.extend(array("activities", activities));
        fields.push(format!(".checksum = {}", literal(sum.0.get())));
        fields
    }
}

/// Writes fields, and adds up their values.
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

/// `text` is the user's, so only its ASCII letters and digits are kept.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    (words
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_uppercase))
    .collect()
}

/// The word `DEVICE` keeps the result apart from a vendor's macros, such as `NRF9160`.
fn identifier(name: &str) -> String {
    let file = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let mut words = words(file.strip_suffix(".toml").unwrap_or(file));
    let starts_with_digit = (words.first()).is_some_and(|word| word.starts_with(char::is_numeric));
    words.insert(
        if starts_with_digit { 0 } else { words.len() },
        "DEVICE".into(),
    );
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
