//! The Rust that sets up in firmware the board that was simulated.

use super::description::Board;
use super::scenario::{BoardError, BoardScenario, first_price};
use crate::compare::{Recipe, goal_expression, rust_lines};
use dpm_traits::Goal;

/// Rust's keywords, and the names that the printed code uses itself.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield application budget clock core dpm_rl embassy_futures now pricing runners select \
    select3 select_array";

impl BoardScenario {
    /// Items that need only `core`: a module for each part, as [`rust_lines`] gives it, and a function
    /// `run_board` that joins drivers, rails and the budget.
    ///
    /// # Errors
    /// If the goal is not one for a board.
    pub fn rust_lines(&self, goal: Goal) -> Result<String, BoardError> {
        let names = identifiers(&self.board);
        let has_budget = self.budget(goal)?.is_some();
        let select = if has_budget { "select3" } else { "select" };
        let mut text = format!(
            "// cargo add dpm-rl embassy-futures\n\
             use core::{{convert::Infallible, pin::Pin, pin::pin}};\n\
             use dpm_rl::*;\n\
             use embassy_futures::select::{{{select}, select_array}};\n"
        );
        for (index, name) in names.iter().enumerate() {
            text += &self.module(index, name, first_price(goal))?;
        }

        let mut body = vec!["let now = clock.now();".to_owned()];
        let mut rails_first = Vec::from_iter(0..names.len());
        rails_first.sort_by_key(|&index| self.board.rails_of(index).count());
        body.extend(rails_first.into_iter().map(|index| {
            let (part, name) = (&self.board.parts[index], &names[index]);
            let supply = part.rail.map_or("clock", |rail| &names[rail]);
            let recipe = Recipe::new(&part.policy, first_price(goal), self.seed);
            let check = if recipe.is_fallible() { "?" } else { "" };
            format!(
                "let {name} = Managed::new({name}, {name}::power_manager(now){check}, &{supply});"
            )
        }));
        let each = |form: fn(&String) -> String| Vec::from_iter(names.iter().map(form));
        body.push(format!(
            "let runners: [Pin<&mut dyn Future<Output = Infallible>>; {}] = [\n{}];",
            names.len(),
            each(|name| format!("    pin!({name}.run()),\n")).concat(),
        ));
        if has_budget {
            body.push(format!(
                "let mut budget = Budget::new({})?\n    .with_baseline(Power::from_picowatts({}));",
                goal_expression(goal),
                self.baseline().as_picowatts(),
            ));
            body.push(format!(
                "let pricing = async {{\n    loop {{\n        \
                 let again = budget.update(clock.now(), &mut [\n{}        ]);\n        \
                 clock.wait_until(again).await;\n    }}\n}};",
                each(|name| format!("            &mut &{name},\n")).concat(),
            ));
        }
        body.push(format!(
            "let application = async {{\n    // Your tasks go here. They call {0}.get() or {0}.get_within(deadline).\n}};",
            names[0]
        ));
        let pricing = if has_budget { "pricing, " } else { "" };
        body.push(format!(
            "{select}(select_array(runners), {pricing}application).await;\nOk(())"
        ));
        Ok(format!(
            "{text}\npub async fn run_board(\n    clock: impl Clock,\n{}) -> Result<(), ConfigError> {{\n{}}}\n",
            each(|name| format!("    {name}: impl Suspend,\n")).concat(),
            indented(&body.join("\n")),
        ))
    }

    fn module(&self, index: usize, name: &str, price: Goal) -> Result<String, BoardError> {
        let (part, description) = (&self.board.parts[index], self.board.managed_device(index)?);
        let note = match (part.rail, self.board.parts_on(index).next()) {
            _ if description == part.description => "",
            (Some(_), None) => "// What it draws asleep is counted at its rail.\n",
            (None, _) => "// Its figures include the parts asleep on it.\n",
            _ => {
                "// Its figures include the parts asleep on it; its own sleep is counted at its rail.\n"
            }
        };
        let lines = rust_lines(
            &description,
            self.part(index).limits,
            &part.policy,
            price,
            self.seed,
        );
        Ok(format!(
            "\n{note}pub mod {name} {{\n{}}}\n",
            indented(&lines)
        ))
    }
}

fn indented(text: &str) -> String {
    let indent = |line: &str| match line {
        "" => "\n".into(),
        _ => format!("    {line}\n"),
    };
    text.lines().map(indent).collect()
}

/// A different name in snake case for each part.
fn identifiers(board: &Board) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for part in &board.parts {
        let words = part.name.split(|c: char| !c.is_ascii_alphanumeric());
        let mut name = Vec::from_iter(words.filter(|word| !word.is_empty()))
            .join("_")
            .to_lowercase();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, "part");
        }
        while RESERVED.split(' ').any(|word| word == name) || names.contains(&name) {
            name += "_part";
        }
        names.push(name);
    }
    names
}
