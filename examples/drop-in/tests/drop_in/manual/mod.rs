//! The manual's listings for `Managed`, where they are compiled and run.

mod managed;
mod modem;
mod recipes;

const PAGES: [&str; 4] = [
    include_str!("../../../../../docs/firmware.md"),
    include_str!("../../../../../docs/managed.md"),
    include_str!("../../../../../docs/recipes.md"),
    include_str!("../../../../../docs/testing.md"),
];
const SOURCES: [&str; 4] = [
    include_str!("managed.rs"),
    include_str!("recipes.rs"),
    include_str!("../lora.rs"),
    include_str!("../../../src/lora.rs"),
];

/// Code without its comments, and without what rustfmt may change.
fn bare(code: &str) -> String {
    let lines = code.lines().filter_map(|line| line.split("//").next());
    let kept = |c: &char| !c.is_whitespace() && *c != ',';
    lines.flat_map(str::chars).filter(kept).collect()
}

#[test]
fn every_paragraph_of_every_listing_is_compiled_here() {
    let compiled = bare(&SOURCES.concat());
    for page in PAGES.map(|page| page.replace('\r', "")) {
        let listings = page.split("```rust\n").skip(1);
        let listings: Vec<_> = listings.filter_map(|it| it.split("```").next()).collect();
        assert!(!listings.is_empty());
        for paragraph in listings.iter().flat_map(|listing| listing.split("\n\n")) {
            assert!(compiled.contains(&bare(paragraph)), "{paragraph}");
        }
    }
}
