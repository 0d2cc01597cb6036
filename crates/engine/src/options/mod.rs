//! What an autoscaler can ask for beyond the stock controller, through `loadline.dev/` annotations.
//!
//! A controller parses the options when the object changes, and in each reconcile builds its readings through them,
//! gathers the [`Facts`], and calls [`decide_with`](crate::decide_with). It writes the scale whenever `desired` differs
//! from `current`: a dry run, a pause and the like have already made the two equal.
//!
//! ```
//! # use loadline_engine::*;
//! # let now = jiff::Timestamp::constant(1_800_000_000, 0);
//! # let spec: Spec = serde_json::from_str(
//! #     r#"{"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 9}"#).unwrap();
//! # let (mut history, previous) = (History::default(), Status::default());
//! # let labels = Labels::from_iter([("pod-template-hash", "6d4cf56db6")]);
//! let options = Options::parse([("loadline.dev/dry-run", "true"), ("loadline.dev/own-pods-only", "true")]);
//! let settings = Settings::default().for_autoscaler_kind();
//!
//! // Resource metrics are read with `options.reading(…)` in place of `Reading::from_usage(…)`.
//! let snapshot = Snapshot::uniform(&spec, &settings, 2, &[Some(160)]);
//! let lineages = [Lineage::new("ReplicaSet", "web-6d4cf56db6", &labels)]; // one for each of `snapshot.pods`
//! let facts = Facts {
//!     failing_since: previous.failing_since(),
//!     rival: Some("web".into()),
//!     ..Facts::of_pods(&spec.scale_target_ref, lineages)
//! };
//!
//! let decision = decide_with(&spec, &settings, &snapshot, &history, now, &options, &facts);
//! history.record(&spec, &settings, &decision, now);
//! assert_eq!((decision.current, decision.desired, decision.wanted()), (2, 2, 4));
//!
//! let report = Report { namespace: "shop", spec: &spec, settings: &settings, decision: &decision, write_error: None };
//! let mut status = report.status(&previous, now);
//! status.summarize(&decision, now); // for the Autoscaler kind's WHY column
//! assert_eq!(status.why(), "dry run: would scale to 4");
//! ```

mod containers;
mod facts;
mod fault;
mod overrule;
mod parse;
mod report;
mod schedule;
mod why;

pub use facts::{Facts, Lineage};
pub use fault::{OptionFault, OptionName, Problem};
use jiff::{SignedDuration, Timestamp};
pub use schedule::Schedule;

use crate::Name;

/// The options of one autoscaler. The default has none set.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Decide and report, but leave the count alone.
    pub dry_run: bool,
    /// Hold the count.
    pub pause: Option<Pause>,
    /// How often to decide, in place of the controller's period.
    pub sync_period: Option<SignedDuration>,
    /// Leave out the pods that the target does not own.
    pub own_pods_only: bool,
    /// The containers that Resource metrics leave out.
    pub skip_containers: Skip,
    /// Utilization is a share of limits.
    pub against_limits: bool,
    /// For so long after a pod starts, its samples are not used.
    pub warm_up: Option<SignedDuration>,
    /// During a rollout, a metric that is not above its target asks for no more pods.
    pub rollout_guard: bool,
    /// The least count while a metric fails.
    pub fallback: Option<Fallback>,
    /// Higher minimums by the clock.
    pub schedule: Option<Schedule>,
    /// The annotations that could not be understood. While there is one, nothing is scaled down.
    pub faults: Vec<OptionFault>,
}

/// For how long the count is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// `None` for as long as the annotation is there.
    pub until: Option<Timestamp>,
}

/// Which containers are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skip {
    /// Those of these names.
    pub named: Vec<Name>,
    /// Those with no request for the resource, or with no limit when utilization is a share of limits.
    pub without_requests: bool,
}

/// What to do when a metric keeps failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fallback {
    /// The count to raise the target to.
    pub replicas: i32,
    /// For how long it must have failed.
    pub after: SignedDuration,
}

impl Options {
    /// What the options' annotations start with.
    pub const PREFIX: &str = "loadline.dev/";

    /// No option, for as long as anyone needs to borrow it.
    pub fn none() -> &'static Self {
        static NONE: Options = Options {
            dry_run: false,
            pause: None,
            sync_period: None,
            own_pods_only: false,
            skip_containers: Skip { named: Vec::new(), without_requests: false },
            against_limits: false,
            warm_up: None,
            rollout_guard: false,
            fallback: None,
            schedule: None,
            faults: Vec::new(),
        };
        &NONE
    }

    /// Whether none is set, well or badly.
    pub fn is_empty(&self) -> bool {
        self == Self::none()
    }

    /// Whether a decision needs the facts of [`Facts::of_pods`].
    pub fn needs_lineage(&self) -> bool {
        self.own_pods_only || self.rollout_guard
    }

    /// The pause that is in force at `now`.
    pub fn pause_at(&self, now: Timestamp) -> Option<Pause> {
        self.pause.filter(|pause| pause.until.is_none_or(|until| now < until))
    }

    /// Those that still apply once each metric's level is known, as it is from a status.
    pub fn after_measuring(&self) -> Self {
        Self {
            own_pods_only: false,
            skip_containers: Skip::default(),
            against_limits: false,
            warm_up: None,
            ..self.clone()
        }
    }
}

impl Skip {
    /// Whether it leaves nothing out.
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && !self.without_requests
    }
}
