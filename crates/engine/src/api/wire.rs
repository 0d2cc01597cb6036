//! The JSON shape that metric specs and metric statuses share: a `type`, and one field named after it.

use serde::{Deserialize, Serialize};

use crate::{Metric, MetricId, MetricStatus, Name, Reference, Source, Target, Values};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct WireMetric {
    #[serde(rename = "type")]
    kind: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource: Option<Body>,
    #[serde(skip_serializing_if = "Option::is_none")]
    container_resource: Option<Body>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pods: Option<Body>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<Body>,
    #[serde(skip_serializing_if = "Option::is_none")]
    external: Option<Body>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Body {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    described_object: Option<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metric: Option<MetricId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Target>,
    #[serde(skip_serializing_if = "Option::is_none")]
    current: Option<Values>,
}

impl WireMetric {
    fn new(source: Source, body: Body) -> Self {
        let wire = Self { kind: source.kind().into(), ..Self::default() };
        match source {
            Source::Resource { name } => Self { resource: Some(Body { name: Some(name), ..body }), ..wire },
            Source::ContainerResource { name, container } => {
                Self { container_resource: Some(Body { name: Some(name), container: Some(container), ..body }), ..wire }
            }
            Source::Pods { metric } => Self { pods: Some(Body { metric: Some(metric), ..body }), ..wire },
            Source::Object { object, metric } => {
                Self { object: Some(Body { described_object: Some(*object), metric: Some(metric), ..body }), ..wire }
            }
            Source::External { metric } => Self { external: Some(Body { metric: Some(metric), ..body }), ..wire },
        }
    }

    fn split(self) -> Option<(Source, Body)> {
        let bodies = [self.resource, self.container_resource, self.pods, self.object, self.external];
        let mut body = bodies.into_iter().flatten().next()?;
        let source = match self.kind.as_str() {
            "Resource" => Source::Resource { name: body.name.take()? },
            "ContainerResource" => {
                Source::ContainerResource { name: body.name.take()?, container: body.container.take()? }
            }
            "Pods" => Source::Pods { metric: body.metric.take()? },
            "Object" => Source::Object { object: body.described_object.take()?.into(), metric: body.metric.take()? },
            "External" => Source::External { metric: body.metric.take()? },
            _ => return None,
        };
        Some((source, body))
    }
}

impl From<Metric> for WireMetric {
    fn from(metric: Metric) -> Self {
        Self::new(metric.source, Body { target: Some(metric.target), ..Body::default() })
    }
}

impl TryFrom<WireMetric> for Metric {
    type Error = &'static str;

    fn try_from(wire: WireMetric) -> Result<Self, Self::Error> {
        let (source, body) = wire.split().ok_or("a metric needs a type and the source that the type names")?;
        Ok(Self { source, target: body.target.ok_or("a metric needs a target")? })
    }
}

impl From<MetricStatus> for WireMetric {
    fn from(status: MetricStatus) -> Self {
        match status {
            MetricStatus::Failed => Self::default(),
            MetricStatus::Current(source, values) => {
                Self::new(source, Body { current: Some(values), ..Body::default() })
            }
        }
    }
}

impl From<WireMetric> for MetricStatus {
    fn from(wire: WireMetric) -> Self {
        wire.split().map_or(Self::Failed, |(source, body)| Self::Current(source, body.current.unwrap_or_default()))
    }
}
