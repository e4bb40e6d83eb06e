//! The parts of a self-contained page with plots.
//!
//! Users' text stays text: maud escapes it in the page, and plotters in the plots.

pub mod axis;
pub mod chart;
pub mod html;
