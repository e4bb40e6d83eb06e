//! The checks pass what is sound, and find what is not.

mod policies;
mod providers;
mod saving;
