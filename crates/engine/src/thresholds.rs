//! The values at which the count will next move.

use jiff::Timestamp;
use serde::Serialize;

use crate::{Facts, Options, Settings, Snapshot, Spec, evaluate::Inputs};

/// Where one metric starts to want another count, in the unit of its [`Goal`](crate::Goal).
///
/// Bounds, windows and other metrics are not considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Thresholds {
    /// The metric's index in the spec.
    pub metric: usize,
    /// It wants more pods from this level upwards.
    pub up_at: Option<i64>,
    /// It wants fewer pods from this level downwards.
    pub down_at: Option<i64>,
}

/// The thresholds of each metric that can be computed, found by asking the engine about other loads on the same pods.
pub fn thresholds(spec: &Spec, settings: &Settings, snapshot: &Snapshot, now: Timestamp) -> Vec<Thresholds> {
    thresholds_with(spec, settings, snapshot, now, Options::none(), Facts::none())
}

/// [`thresholds`] for the pods and containers that an autoscaler's options count.
pub fn thresholds_with(
    spec: &Spec,
    settings: &Settings,
    snapshot: &Snapshot,
    now: Timestamp,
    options: &Options,
    facts: &Facts,
) -> Vec<Thresholds> {
    let of_metric = |index| Thresholds::of(index, spec, settings, snapshot, now, options, facts);
    (0..spec.metrics.len()).filter_map(of_metric).collect()
}

impl Thresholds {
    /// Those of the metric with this index alone, if it can be computed.
    pub fn of(
        index: usize,
        spec: &Spec,
        settings: &Settings,
        snapshot: &Snapshot,
        now: Timestamp,
        options: &Options,
        facts: &Facts,
    ) -> Option<Self> {
        let scale = snapshot.scale.as_ref().ok()?;
        let inputs = Inputs { spec, settings, snapshot, scale, now, options, facts };
        let measured = inputs.measure(index, spec.metrics.get(index)?).ok()?;
        let wants = |total| {
            let outcome = measured.outcome_at(total);
            let is_surge = inputs.is_surge(outcome.proposal, outcome.ratio, outcome.verdict);
            if is_surge { scale.replicas } else { outcome.proposal }
        };
        let level = |total| measured.outcome_at(total).level;
        let first_not_down = first_total(|total| wants(total) >= scale.replicas);
        Some(Self {
            metric: index,
            up_at: first_total(|total| wants(total) > scale.replicas).map(level).filter(|level| *level >= 0),
            down_at: first_not_down
                .filter(|total| *total > 0)
                .map(|total| level(total - 1))
                .filter(|level| *level >= 0),
        })
    }
}

/// The smallest total that passes a test. Doubling first keeps the search below the range where sums overflow.
fn first_total(passes: impl Fn(i64) -> bool) -> Option<i64> {
    if passes(0) {
        return Some(0);
    }
    let mut passing = (0..56).map(|power| 1_i64 << power).find(|total| passes(*total))?;
    let mut failing = passing / 2;
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        if passes(middle) {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    Some(passing)
}
