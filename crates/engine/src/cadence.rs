//! When the next reconcile is due.
//!
//! After a scale-up, the samples that call for the next one may come at any moment. The stock controller sees them up to
//! a period later. `control` takes extra looks for a while, but never scales up twice within a period: without a
//! `behavior`, the period is the rate limit. An extra look that adds no pods is dropped, and leaves no history.

use crate::{MetricsApi, Settings, Subject};

const LOOKS_PER_PERIOD: i64 = 3;
/// Long enough for most pods to start and be sampled.
const FOLLOW_UP_PERIODS: i64 = 8;

/// One autoscaler's schedule. Times are in milliseconds, counted from any of its regular reconciles.
#[derive(Clone, Copy, Debug)]
pub struct Cadence {
    /// The sync period.
    pub period: i64,
    /// When the latest scale-up was due, if [it is followed up](Subject::follows_up).
    pub scaled_up: Option<i64>,
}

impl Cadence {
    /// When the reconcile after the one at `last` is due.
    pub fn next(self, last: i64) -> i64 {
        let beat = |period: i64| (last.div_euclid(period.max(1)) + 1) * period.max(1);
        let regular = beat(self.period);
        // A longer period than the default was chosen to miss short bursts.
        let is_prompt = i128::from(self.period) <= Settings::DEFAULT_SYNC_PERIOD.as_millis();
        match self.scaled_up.filter(|at| is_prompt && last - at < self.period * FOLLOW_UP_PERIODS) {
            Some(at) => beat(self.period / LOOKS_PER_PERIOD).min(regular).max(at + self.period),
            None => regular,
        }
    }

    /// Whether the reconcile that is due at this time is an extra look.
    pub fn is_extra(self, due: i64) -> bool {
        due.rem_euclid(self.period.max(1)) != 0
    }
}

impl Subject {
    /// Whether its controller looks more often after a scale-up. Not with an adapter's metrics, which may cost money to
    /// read, nor with a period that its owner chose.
    pub fn follows_up(&self, settings: &Settings) -> bool {
        let mut sources = self.spec.metrics.iter().map(|metric| &metric.source);
        settings.is_control()
            && !self.options.no_settle
            && self.options.sync_period.is_none()
            && sources.clone().any(|source| source.resource() == Some("cpu"))
            && sources.all(|source| source.api() == MetricsApi::Resource)
    }
}
