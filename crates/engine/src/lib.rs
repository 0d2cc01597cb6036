//! The HorizontalPodAutoscaler algorithm as a pure function.
//!
//! ```text
//! Observed | Status ──▶ Snapshot ─┐
//! Subject, Settings, History, now ┴─ Input ──decide──▶ Decision ──Report──▶ conditions, events, status
//! ```
//!
//! [`decide`] does what the stock controller does in one reconcile, to the last rounding, and returns its reasoning
//! as [`Step`]s. With the [`Settings`] of `loadline control` it adds the [`Safeguards`] and the autoscaler's
//! [`Options`]. It has no clock and no I/O.

#![warn(missing_docs)]

mod api;
mod cadence;
mod decide;
mod decision;
mod evaluate;
mod failure;
mod go;
mod history;
mod input;
mod keda;
mod limit;
mod message;
mod options;
mod ownership;
mod pod;
mod poll;
mod quantity;
mod reading;
mod report;
mod rescale;
mod retrace;
mod safeguards;
mod scrub;
mod selector;
mod settings;
mod snapshot;
mod subject;
mod summary;
mod thresholds;
mod zero;

pub use api::*;
pub use cadence::Cadence;
pub use decide::decide;
pub use decision::*;
pub use failure::*;
pub use history::{History, Recommendation, ScaleEvent};
pub use input::Input;
pub use keda::{Activation, Activity, FallbackBehavior, Keda, KedaFallback, KedaPause, Poll};
pub use options::{Fallback, OptionFault, OptionName, Options, Pause, Problem, Schedule, Skip};
pub use ownership::{Lineage, Member, Ownership};
pub use pod::*;
pub use quantity::{Format, Quantity, QuantityError};
pub use reading::*;
pub use report::{Event, Report};
pub use rescale::Rescale;
pub use scrub::{Scrubbed, scrub};
pub use selector::{LabelSelector, Labels, Operator, Requirement, Selector, SelectorError};
pub use settings::{Gates, Kind, Safeguards, Settings, Version, VersionError};
pub use snapshot::*;
pub use subject::Subject;
pub use thresholds::{Thresholds, thresholds};
pub use zero::ZeroedBy;

/// A short string, such as a name or a label, that usually needs no allocation.
pub type Name = compact_str::CompactString;
