//! The engine against values that real controllers gave. `tests/differential` checks it against running ones.

#![allow(clippy::unwrap_used)]

mod json;
mod keda;
mod limits;
mod metrics;
mod options;
mod properties;
mod quantity;
mod recent_releases;
mod rising_load;
mod safeguards;
mod scene;
mod schedule;
mod selector;
mod settle;
mod status;
