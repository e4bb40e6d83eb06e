//! What must hold for every policy.

/// Runs the body once for each policy, with its name and a function from a goal to a policy.
macro_rules! for_each_policy {
    (|$name:ident, $make:ident| $body:block) => {
        struct Test(&'static str);
        impl every_policy::Job for Test {
            fn run<P>(self, $make: impl Fn(dpm_traits::Goal) -> Option<P>)
            where
                P: dpm_traits::Policy + dpm_traits::snapshot::Persist + 'static,
            {
                let $name = self.0;
                $body
            }
        }
        for name in every_policy::NAMES {
            assert!(every_policy::with_policy(name.as_bytes(), Test(name)));
        }
    };
}

mod field_cases;
mod modem;
mod released;
mod snapshots;

#[test]
fn the_list_has_the_policies_of_the_command_and_no_others() {
    let all = dpm_sim::PolicySpec::all(&every_policy::CAMERA);
    let mut theirs = Vec::from_iter(all.iter().map(ToString::to_string));
    // The command ranks the fixed timeout twice.
    theirs.retain(|name| name != "timeout:0");
    // A controller comes from a file, so the catalogue has none.
    let is_named = |name: &&&str| !name.starts_with('+') && !name.starts_with("controller:");
    let mut ours = Vec::from_iter(every_policy::NAMES.iter().filter(is_named).copied());
    ours.sort_unstable();
    theirs.sort_unstable();
    assert_eq!(ours, theirs);
}
