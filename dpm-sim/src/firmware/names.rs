//! Users' names as Rust's identifiers.

/// Rust's keywords, and the names that the printed code uses itself.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield again budget charge_joules clock core device dpm_rl embassy_futures governing now pin \
    runners select select3 select_array tasks waiters";

/// A different name in snake case for each of `texts`. `filler` is added where one would not do.
pub(super) fn identifiers<'a>(texts: impl Iterator<Item = &'a str>, filler: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for text in texts {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        let mut name = Vec::from_iter(words.filter(|word| !word.is_empty()))
            .join("_")
            .to_lowercase();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, filler);
        }
        while RESERVED.split(' ').any(|word| word == name) || names.contains(&name) {
            name = format!("{name}_{filler}");
        }
        names.push(name);
    }
    names
}
