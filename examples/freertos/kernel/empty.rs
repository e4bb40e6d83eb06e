//! Cargo needs a target. See `Cargo.toml`.
