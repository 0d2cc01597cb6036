use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::wire::WireMetric;
use crate::{ConditionType, Direction, Reason, Scrubbed, Settings, Source, Spec, Values};

/// What an autoscaler last reported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status<Replicas = i32> {
    /// The `metadata.generation` that the last reconcile saw. Helm and Flux wait for it to catch up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// When it last changed the replica count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_scale_time: Option<Timestamp>,
    /// The target's replica count before the last reconcile.
    pub current_replicas: Replicas,
    /// The last count decided. It keeps its value while reconciles fail.
    pub desired_replicas: Replicas,
    /// One entry for each of the spec's metrics.
    pub current_metrics: Vec<MetricStatus>,
    /// Never removed, so those that a reconcile does not reach go stale.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

/// One entry of `status.currentMetrics`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "WireMetric", into = "WireMetric")]
pub enum MetricStatus {
    /// Written as `{"type": ""}`.
    Failed,
    /// What was measured, and its value.
    Current(Source, Values),
}

/// A condition of an autoscaler.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    /// Such as `ScalingActive`.
    #[serde(rename = "type")]
    pub kind: ConditionType,
    /// Whether it holds.
    pub status: Truth,
    /// When `status` last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Timestamp>,
    /// One word for programs.
    pub reason: Reason,
    /// A sentence for people.
    pub message: Scrubbed,
}

/// A condition's status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Truth {
    True,
    False,
    #[default]
    Unknown,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

impl<Replicas> Status<Replicas> {
    /// The condition of that type.
    pub fn condition(&self, kind: ConditionType) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// The reason of the condition of that type.
    pub fn reason(&self, kind: ConditionType) -> Option<&Reason> {
        self.condition(kind).map(|condition| &condition.reason)
    }

    /// Whether the condition of that type has that reason.
    pub fn says(&self, kind: ConditionType, reason: Reason) -> bool {
        self.reason(kind) == Some(&reason)
    }

    /// Whether the last reconcile could not read the target's scale.
    pub fn lacks_scale(&self) -> bool {
        self.says(ConditionType::AbleToScale, Reason::FailedGetScale)
    }

    /// Whether the last reconcile stopped before it had a proposal, leaving older conditions behind.
    pub fn stopped_early(&self) -> bool {
        self.lacks_scale() || self.condition(ConditionType::ScalingActive).is_some_and(|it| it.status == Truth::False)
    }

    /// The value of the spec's metric with this index, unless it failed or is left over from before a failure.
    pub fn values(&self, metric: usize) -> Option<&Values> {
        // Since 1.27 a failing reconcile writes the metrics too, and marks those that failed.
        let is_current = !self.stopped_early()
            || self.says(ConditionType::ScalingActive, Reason::StandingDown)
            || self.current_metrics.contains(&MetricStatus::Failed);
        self.current_metrics.get(metric).filter(|_| is_current && !self.lacks_scale())?.values()
    }

    /// A metric's [`values`](Self::values) in the unit of its goal.
    pub fn level(&self, spec: &Spec, metric: usize, settings: &Settings) -> Option<i64> {
        self.values(metric)?.level(spec.metrics.get(metric)?.goal(settings.version)?.kind)
    }

    /// The bound or rate limit that the last reconcile ran into.
    pub fn bound(&self) -> Option<Bound> {
        Some(match self.reason(ConditionType::ScalingLimited).filter(|_| !self.stopped_early())? {
            Reason::TooManyReplicas => Bound::MaxReplicas,
            Reason::TooFewReplicas => Bound::MinReplicas,
            Reason::ScaleUpLimit => Bound::ScaleUpRate,
            Reason::ScaleDownLimit => Bound::ScaleDownRate,
            _ => return None,
        })
    }

    /// The stabilization window that held the last reconcile back.
    pub fn stabilized(&self) -> Option<Direction> {
        match self.reason(ConditionType::AbleToScale).filter(|_| !self.stopped_early())? {
            Reason::ScaleUpStabilized => Some(Direction::Up),
            Reason::ScaleDownStabilized => Some(Direction::Down),
            _ => None,
        }
    }

    /// Updates a condition in place or appends it. Its time moves only when its status changes.
    pub fn set_condition(&mut self, mut condition: Condition, now: Timestamp) {
        condition.last_transition_time = Some(now);
        match self.conditions.iter_mut().find(|old| old.kind == condition.kind) {
            Some(old) if old.status == condition.status => {
                *old = Condition { last_transition_time: old.last_transition_time, ..condition };
            }
            Some(old) => *old = condition,
            None => self.conditions.push(condition),
        }
    }

    /// The status with its two counts in another type, such as `Option<i32>` for input that may not show them.
    pub fn with_replicas<T>(self, current_replicas: T, desired_replicas: T) -> Status<T> {
        let Self { observed_generation, last_scale_time, current_metrics, conditions, .. } = self;
        Status { observed_generation, last_scale_time, current_replicas, desired_replicas, current_metrics, conditions }
    }
}

impl<Replicas: Copy + Into<Option<i32>>> Status<Replicas> {
    /// Whether it holds only zeros and nulls, as before the first reconcile.
    pub fn is_empty(&self) -> bool {
        let is_zero = |replicas: Replicas| replicas.into().unwrap_or(0) == 0;
        is_zero(self.current_replicas)
            && is_zero(self.desired_replicas)
            && self.observed_generation.is_none()
            && self.last_scale_time.is_none()
            && self.current_metrics.is_empty()
            && self.conditions.is_empty()
    }
}

impl MetricStatus {
    /// Its value, unless it failed.
    pub fn values(&self) -> Option<&Values> {
        match self {
            Self::Failed => None,
            Self::Current(_, values) => Some(values),
        }
    }
}

/// What can cut a move short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum Bound {
    MinReplicas,
    MaxReplicas,
    ScaleUpRate,
    ScaleDownRate,
}

pub(crate) fn condition(kind: ConditionType, holds: bool, reason: Reason, message: impl Into<Scrubbed>) -> Condition {
    Condition { kind, status: holds.into(), last_transition_time: None, reason, message: message.into() }
}
