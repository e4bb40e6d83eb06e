//! The Rust for a board: each part, and the function that joins them.

use super::demands;
use super::device::rust_lines;
use super::names::identifiers;
use super::recipe::{Recipe, goal_expression};
use crate::board::{BoardError, BoardScenario, Excess, Steady};
use dpm_traits::Goal;

/// The most callers that can wait for one `Managed`.
pub const MOST_WAITERS: usize = 254;

impl BoardScenario {
    /// Items that need only `core`. Each part gets those of [`rust_lines`], a `Demand` for each kind
    /// of its requests, and room for the most callers that wait. On a board they are in a module for
    /// each part, and a function `run_board` joins drivers, rails and the budget.
    ///
    /// # Errors
    /// As for [`steady`](Self::steady).
    pub fn rust_lines(&self, goal: Goal) -> Result<String, BoardError> {
        self.rust_lines_from(goal, &self.steady(Some(goal))?)
    }

    /// The same, for a caller that has the steady state under `goal` already.
    ///
    /// # Errors
    /// If the goal is not one for a board.
    pub fn rust_lines_from(&self, goal: Goal, steady: &Steady) -> Result<String, BoardError> {
        let goal = match Excess::of(goal, steady) {
            Some(_) => goal.with_starting_price(steady.price),
            None => goal,
        };
        let (board, first) = (self.board(), self.first_goal(goal));
        let items = |index: usize| {
            let (part, scenario) = (board.managed_device(index)?, self.part(index));
            let waiting = steady.parts[index].most_waiting;
            // Parts with the same room share their code.
            let room = waiting.next_power_of_two().clamp(4, MOST_WAITERS);
            let policy = &board.parts[index].policy;
            Ok::<_, BoardError>(format!(
                "{}\n/// The room that `Managed` needs for callers that wait. The simulation had up to {waiting}.\n\
                 pub const WAITERS: usize = {room};\n{}",
                rust_lines(&part, scenario.limits, policy, first, self.seed),
                demands::items(&scenario, &part.activity_names),
            ))
        };
        if board.is_device() {
            return items(0);
        }

        let names = identifiers(board.parts.iter().map(|part| part.name.as_str()), "part");
        let has_budget = self.budget(goal)?.is_some();
        let mut adds = vec!["// cargo add dpm-rl embassy-futures".to_owned()];
        let mut text = format!(
            "\nuse core::{{convert::Infallible, pin::Pin, pin::pin}};\n\
             use dpm_rl::*;\n\
             use embassy_futures::select::{{{}, select_array}};\n",
            if has_budget { "select3" } else { "select" },
        );
        for (index, name) in names.iter().enumerate() {
            let kind = Recipe::new(&board.parts[index].policy, first, self.seed).kind;
            let alias = format!(
                "\n/// A driver `T` under this manager. `C` is `&` the clock, or `&` the rail.\n\
                 pub type Part<T, C, Tag = ()> = dpm_rl::Managed<T, {kind}, C, WAITERS, Tag>;\n"
            );
            let items = items(index)? + &alias;
            let (add, items) = items.split_once('\n').unwrap_or_default();
            if !adds.iter().any(|known| known.starts_with(add)) {
                adds.push(add.into());
            }
            let (note, items) = (self.note(index)?, indented(items));
            text += &format!("\n{note}pub mod {name} {{\n{items}}}\n");
        }
        Ok(adds.join("\n") + &text + &self.run_board(&names, goal, has_budget))
    }

    fn note(&self, index: usize) -> Result<&'static str, BoardError> {
        let (board, part) = (self.board(), &self.board().parts[index]);
        Ok(match (part.rail(), board.parts_on(index).next()) {
            _ if board.managed_device(index)? == part.description => "",
            (Some(_), None) => "// What it draws asleep is counted at its rail.\n",
            (None, _) => "// Its figures include the parts asleep on it.\n",
            _ => {
                "// Its figures include the parts asleep on it; its own sleep is counted at its rail.\n"
            }
        })
    }

    /// The type of the part at `index` in `run_board`, whose driver is `D` and tag `T` with its number.
    fn part_type(&self, names: &[String], index: usize) -> String {
        let rail = self.board().parts[index].rail();
        let supply = rail.map_or("C".into(), |rail| self.part_type(names, rail));
        format!("{}::Part<D{index}, &{supply}, T{index}>", names[index])
    }

    fn run_board(&self, names: &[String], goal: Goal, has_budget: bool) -> String {
        let board = self.board();
        let each = |form: &dyn Fn(usize, &str) -> String| {
            String::from_iter(
                names
                    .iter()
                    .enumerate()
                    .map(|(index, name)| form(index, name)),
            )
        };
        let mut body = vec!["let now = clock.now();".to_owned()];
        let mut rails_first = Vec::from_iter(0..names.len());
        rails_first.sort_by_key(|&index| board.rails_of(index).count());
        body.extend(rails_first.into_iter().map(|index| {
            let (part, name) = (&board.parts[index], &names[index]);
            let supply = part.rail().map_or("clock", |rail| &names[rail]);
            let recipe = Recipe::new(&part.policy, self.first_goal(goal), self.seed);
            let check = if recipe.is_fallible() { "?" } else { "" };
            format!("let {name} = {name}::Part::with_waiters({name}, {name}::power_manager(now){check}, &{supply});")
        }));
        body.push(format!(
            "let runners: [Pin<&mut dyn Future<Output = Infallible>>; {}] = [\n{}];",
            names.len(),
            each(&|_, name| format!("    pin!({name}.run()),\n")),
        ));
        let follows = has_budget && board.harvest.is_some() && goal == self.first_goal(goal);
        let store = board.battery.filter(|_| follows);
        if has_budget {
            let gauge = store.map_or(String::new(), |store| {
                let capacity_j = store.usable_j() as f32;
                format!("        _ = budget.set_charge(charge_joules(), {capacity_j:?});\n")
            });
            body.push(format!(
                "let mut budget = Budget::new({})?\n    .with_baseline(Power::from_picowatts({}));\n\
                 let governing = async {{\n    loop {{\n{gauge}        \
                 let again = budget.update(clock.now(), &mut [\n{}        ]);\n        \
                 clock.wait_until(again).await;\n    }}\n}};",
                goal_expression(goal),
                self.baseline().as_picowatts(),
                each(&|_, name| format!("            &mut &{name},\n")),
            ));
        }
        let parts = Vec::from_iter(names.iter().map(|name| format!("&{name}"))).join(", ");
        body.push(match has_budget {
            true => format!("select3(select_array(runners), governing, tasks({parts})).await;"),
            false => format!("select(select_array(runners), tasks({parts})).await;"),
        });
        let (gauge_doc, gauge) = match store {
            Some(_) => (
                "/// `charge_joules` reads how much usable energy the store holds.\n",
                "    mut charge_joules: impl FnMut() -> f32,\n",
            ),
            None => ("", ""),
        };
        format!(
            "\n/// Manages the drivers until `tasks` ends. Give it as `async |{}| {{ .. }}`,\n\
             /// in which each `get_with` returns your own driver.\n{gauge_doc}\
             #[allow(clippy::too_many_arguments, clippy::type_complexity)]\n\
             pub async fn run_board<\n    C: Clock,\n{}>(\n    clock: C,\n{}{gauge}    \
             tasks: impl AsyncFnOnce(\n{}    ),\n) -> Result<(), ConfigError> {{\n{}    Ok(())\n}}\n",
            names.join(", "),
            each(&|index, _| format!("    D{index}: Suspend<T{index}>, T{index},\n")),
            each(&|index, name| format!("    {name}: D{index},\n")),
            each(&|index, _| format!("        &{},\n", self.part_type(names, index))),
            indented(&body.join("\n")),
        )
    }
}

fn indented(text: &str) -> String {
    let indent = |line: &str| match line {
        "" => "\n".into(),
        _ => format!("    {line}\n"),
    };
    text.lines().map(indent).collect()
}
