use serde::{Deserialize, Serialize};

use super::wire::WireMetric;
use crate::{LabelSelector, Name, Quantity, Reference, Selector, Version};

/// One entry of `spec.metrics`. The default is the API server's: 80% CPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WireMetric", into = "WireMetric")]
pub struct Metric {
    /// What is measured.
    pub source: Source,
    /// What it should be.
    pub target: Target,
}

/// What a metric measures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Source {
    /// A resource, summed over each pod's containers.
    Resource { name: Name },
    /// A resource of one container in each pod.
    ContainerResource { name: Name, container: Name },
    /// A custom metric of each pod.
    Pods { metric: MetricId },
    /// A custom metric of one object.
    Object { object: Box<Reference>, metric: MetricId },
    /// A metric from outside the cluster.
    External { metric: MetricId },
}

/// The name of a custom or external metric, and which of its series are meant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MetricId {
    /// The metric's name.
    pub name: Name,
    /// Narrows it by the series' labels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
}

/// The three aggregated APIs that serve metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum MetricsApi {
    Resource,
    Custom,
    External,
}

/// A metric's `target`, as written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Mostly ignored by the controller: see [`Metric::goal`].
    #[serde(rename = "type")]
    pub kind: TargetKind,
    /// The fields that are filled.
    #[serde(flatten)]
    pub values: Values,
}

/// The three ways to state a target or a current value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Values {
    /// A total.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Quantity>,
    /// An amount per pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_value: Option<Quantity>,
    /// A percentage of the pods' requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_utilization: Option<i32>,
}

/// `target.type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum TargetKind {
    Utilization,
    AverageValue,
    Value,
}

/// The target that the controller really aims for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    /// How the metric is compared.
    pub kind: TargetKind,
    /// Percent for `Utilization`, else thousandths.
    pub level: i64,
}

impl Default for Metric {
    fn default() -> Self {
        Self::utilization("cpu", 80)
    }
}

impl Metric {
    /// A resource at a percentage of its request.
    pub fn utilization(resource: &str, percent: i32) -> Self {
        Self { source: Source::Resource { name: resource.into() }, target: Target::utilization(percent) }
    }

    /// The target in force. The filled field decides, whatever `type` says; only Object metrics need both to agree.
    pub fn goal(&self, version: Version) -> Option<Goal> {
        use TargetKind::{AverageValue, Utilization, Value};
        let goal = |kind| self.target.values.level(kind).map(|level| Goal { kind, level });
        match self.source {
            Source::Resource { .. } | Source::ContainerResource { .. } => goal(AverageValue).or(goal(Utilization)),
            Source::Pods { .. } => goal(AverageValue),
            Source::Object { .. } if version.since(27) => goal(self.target.kind).filter(|g| g.kind != Utilization),
            Source::Object { .. } | Source::External { .. } => goal(AverageValue).or(goal(Value)),
        }
    }
}

impl Source {
    /// The `type` of the metric.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Resource { .. } => "Resource",
            Self::ContainerResource { .. } => "ContainerResource",
            Self::Pods { .. } => "Pods",
            Self::Object { .. } => "Object",
            Self::External { .. } => "External",
        }
    }

    /// The resource's or the metric's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Resource { name } | Self::ContainerResource { name, .. } => name,
            Self::Pods { metric } | Self::Object { metric, .. } | Self::External { metric } => &metric.name,
        }
    }

    /// The resource, for Resource and ContainerResource metrics.
    pub fn resource(&self) -> Option<&str> {
        (self.api() == MetricsApi::Resource).then(|| self.name())
    }

    /// The container, for ContainerResource metrics.
    pub fn container(&self) -> Option<&str> {
        match self {
            Self::ContainerResource { container, .. } => Some(container),
            _ => None,
        }
    }

    /// The metric, for Pods, Object and External metrics.
    pub fn id(&self) -> Option<&MetricId> {
        match self {
            Self::Resource { .. } | Self::ContainerResource { .. } => None,
            Self::Pods { metric } | Self::Object { metric, .. } | Self::External { metric } => Some(metric),
        }
    }

    /// Whether each pod has a sample of its own.
    pub fn is_per_pod(&self) -> bool {
        !matches!(self, Self::Object { .. } | Self::External { .. })
    }

    /// The API that serves it.
    pub fn api(&self) -> MetricsApi {
        match self {
            Self::Resource { .. } | Self::ContainerResource { .. } => MetricsApi::Resource,
            Self::Pods { .. } | Self::Object { .. } => MetricsApi::Custom,
            Self::External { .. } => MetricsApi::External,
        }
    }
}

impl MetricId {
    /// Its selector as a query; empty if it has none.
    pub fn query(&self) -> Selector {
        self.selector.as_ref().map(Selector::from).unwrap_or_default()
    }
}

impl MetricsApi {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Resource, Self::Custom, Self::External];

    /// Its API group.
    pub fn group(self) -> &'static str {
        match self {
            Self::Resource => "metrics.k8s.io",
            Self::Custom => "custom.metrics.k8s.io",
            Self::External => "external.metrics.k8s.io",
        }
    }

    /// The word for it in the controller's messages.
    pub fn word(self) -> &'static str {
        match self {
            Self::Resource => "resource",
            Self::Custom => "custom",
            Self::External => "external",
        }
    }
}

impl Target {
    /// A percentage of the pods' requests.
    pub fn utilization(percent: i32) -> Self {
        Self {
            kind: TargetKind::Utilization,
            values: Values { average_utilization: Some(percent), ..Values::default() },
        }
    }

    /// An amount per pod.
    pub fn average_value(amount: Quantity) -> Self {
        Self { kind: TargetKind::AverageValue, values: Values { average_value: Some(amount), ..Values::default() } }
    }

    /// A total.
    pub fn value(amount: Quantity) -> Self {
        Self { kind: TargetKind::Value, values: Values { value: Some(amount), ..Values::default() } }
    }
}

impl Values {
    /// The field of that kind, in the unit of [`Goal::level`].
    pub fn level(&self, kind: TargetKind) -> Option<i64> {
        match kind {
            TargetKind::Utilization => self.average_utilization.map(i64::from),
            TargetKind::AverageValue => self.average_value.map(Quantity::milli),
            TargetKind::Value => self.value.map(Quantity::milli),
        }
    }
}
