//! When the next reconcile is due.
//!
//! After a scale-up, the samples that call for the next one may come at any moment. The stock controller sees them up to
//! a period later. `control` looks more often for a while, but never scales up twice within a period: without a
//! `behavior`, the period is the rate limit.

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
        match self.scaled_up {
            Some(at) if last - at < self.period * FOLLOW_UP_PERIODS => {
                beat(self.period / LOOKS_PER_PERIOD).max(at + self.period)
            }
            _ => beat(self.period),
        }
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
