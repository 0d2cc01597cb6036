//! Findings and decisions as text, JSON and HTML.

pub mod answer;
pub mod chart;
pub mod manual;
pub mod monitor;
mod options;
pub mod page;
pub mod report;
pub mod simulation;
pub mod terminal;
pub mod top;
