//! The Rust that makes each policy.

use crate::catalog::PolicySpec;
use crate::hindsight::FixedRule;
use dpm_traits::{Duration, Goal, Target};

/// How firmware makes the policy that [`PolicySpec::build`] would give.
pub(super) struct Recipe {
    /// The arguments of `cargo add`.
    pub add: &'static str,
    /// The policy's type.
    pub kind: String,
    /// Bindings, of which the last is `policy`. They may use `DEVICE` and `limits`.
    pub statements: Vec<String>,
}

impl Recipe {
    /// The recipe of `policy`. The goal and the seed appear only if it uses them.
    pub fn new(policy: &PolicySpec, goal: Goal, seed: u64) -> Self {
        let (add, kind, source) = parts(policy, goal, seed);
        let mut statements = Vec::new();
        if policy.needs_goal() {
            statements.push(format!("let goal = {};", goal_expression(goal)));
        }
        if source.contains("rng") {
            let is_lent = source.contains("&mut rng");
            let binding = if is_lent { "mut rng" } else { "rng" };
            statements.push(format!("let {binding} = PortableRng::new({seed});"));
        }
        if let PolicySpec::Controller(_) = policy {
            statements.push("// CONTROLLER is what `dpm solve --rust` writes.".into());
            statements.push("CONTROLLER.check_device(&DEVICE)?;".into());
        }
        statements.push(format!("let policy = {source};"));
        Self {
            add,
            kind,
            statements,
        }
    }

    /// The crate whose items the statements use, as Rust names it.
    pub fn library(&self) -> String {
        let package = self.add.split(' ').next().unwrap_or_default();
        package.replace('-', "_")
    }

    /// Whether the statements can return a `ConfigError`.
    pub fn is_fallible(&self) -> bool {
        self.statements.iter().any(|line| line.ends_with("?;"))
    }
}

/// The arguments of `cargo add`, the type, and the expression.
fn parts(policy: &PolicySpec, goal: Goal, seed: u64) -> (&'static str, String, String) {
    let (add, kind, source) = match *policy {
        PolicySpec::Timeout(timeout) => (
            "dpm-policies",
            "FixedTimeout",
            format!("FixedTimeout::new({})", duration(timeout)),
        ),
        PolicySpec::NPolicy(batch) => (
            "dpm-policies --features n-policy",
            "NPolicy",
            format!("NPolicy::new({batch})"),
        ),
        PolicySpec::FixedRule(rule) => ("dpm-policies", "FixedRule", rule_expression(rule)),
        PolicySpec::ShadowQForecast(places) => {
            let source = format!("ShadowQ::forecasting::<{places}>(&DEVICE, goal)");
            return ("dpm-rl", format!("ShadowQ<Forecast<{places}>>"), source);
        }
        PolicySpec::Controller(_) => (
            "dpm-hmm",
            "ControllerPolicy",
            format!(
                "ControllerPolicy::new(CONTROLLER, &limits, {})?",
                seed as u32
            ),
        ),
        _ => {
            let listed = policy.listed().expect("every other policy is listed");
            let maker = listed.maker(goal);
            // The compiler may have wrapped a long expression.
            let words = Vec::from_iter(maker.source.split_whitespace());
            (listed.add, maker.kind, words.join(" "))
        }
    };
    (add, kind.into(), source)
}

fn rule_expression(rule: FixedRule) -> String {
    let timeout = duration(rule.timeout.unwrap_or(Duration::MAX));
    let mut text = format!("FixedRule::new({timeout}, {})", rule.depth);
    if rule.holds() {
        let count = match rule.batch {
            u32::MAX => "u32::MAX".into(),
            count => count.to_string(),
        };
        text += &format!("\n        .with_batch({count}, {})", duration(rule.hold));
    }
    text
}

pub(super) fn goal_expression(goal: Goal) -> String {
    let (constructor, value) = match goal.target() {
        Target::Price(price) => ("price", price.as_watts()),
        Target::Weight(millionths) => ("weight", f64::from(millionths) / 1e6),
        Target::MeanLatency(latency) => ("mean_latency", latency.as_secs_f64()),
        Target::MeanPower(power) => ("mean_power", power.as_watts()),
    };
    let horizon = match goal.horizon() {
        Duration::DAY => String::new(),
        horizon => format!(".with_horizon({})", duration(horizon)),
    };
    let start = (goal.starting_price()).map_or(String::new(), |price| {
        format!(".with_starting_price({price:?})")
    });
    format!("checked!(Goal::{constructor}({value:?})){horizon}{start}")
}

pub(super) fn duration(span: Duration) -> String {
    match span.as_micros() {
        u64::MAX => "Duration::MAX".into(),
        micros if micros % 1_000_000 == 0 => format!("Duration::from_secs({})", micros / 1_000_000),
        micros if micros % 1_000 == 0 => format!("Duration::from_millis({})", micros / 1_000),
        micros => format!("Duration::from_micros({micros})"),
    }
}
