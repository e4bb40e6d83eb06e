//! Files as people save them give the right times, or an error that names the cause.

mod captures;
mod clocks;
mod consoles;
mod counts;
mod fields;
mod harvests;
mod quantities;
mod support;
mod tables;
mod traces;
