//! What is known about autoscalers, whatever it was read from.
//!
//! ```text
//! API replies ─┐
//! manifests ───┼─▶ Reader ─▶ Evidence ─▶ Index ─▶ one Case for each autoscaler
//! pasted text ─┘
//! ```
//!
//! Not seen is not absent: a [`Fact`] is present, absent with proof, or unobserved. Only the fields that bear on
//! autoscaling are kept, so environment values, arguments and Secrets never get this far.

mod case;
mod crd;
mod input;
mod merge;
mod message;
mod model;
mod paste;
mod pattern;
pub mod read;
mod reader;
mod scrub;
mod snapshot;

pub use case::*;
pub use crd::crd;
pub use input::{InputError, Problem};
pub use message::{ApiFault, Message, RescaleReason};
pub use model::*;
pub use reader::Reader;
pub use scrub::scrub;
pub use snapshot::save;
