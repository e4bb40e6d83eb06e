//! The catalogue, the yardsticks and the workloads, through the library.

mod hindsight;
mod printed_rust;
mod workloads;
