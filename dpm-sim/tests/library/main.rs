//! The catalogue, the yardsticks and the workloads, through the library.

mod catalog;
mod contract;
mod hindsight;
mod managed;
mod measure;
mod printed_rust;
mod random;
mod workloads;
