//! One metric's spec or status, in the `v2` shape or the flat one of `v2beta1`.

use loadline_engine::{Metric, MetricId, MetricStatus, Source, Target, TargetKind, Values};
use loadline_yaml::Node;

use crate::read::{int, label_selector, quantity, reference, text};

/// The layouts that HPAs have had. `v2beta2` has that of `v2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    V1,
    V2Beta1,
    V2,
    /// KEDA's own, which has triggers in place of metrics.
    ScaledObject,
}

/// Each metric type, and the field that holds its source.
pub(super) const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

/// The fields for a value, an average value and a utilization.
type Fields = [&'static [&'static str]; 3];
const NESTED_TARGET: Fields = [&["target.value"], &["target.averageValue"], &["target.averageUtilization"]];
const FLAT_TARGET: Fields = [&["targetValue"], &["targetAverageValue", "averageValue"], &["targetAverageUtilization"]];
const CURRENT: Fields = [
    &["current.value", "currentValue"],
    &["current.averageValue", "currentAverageValue", "averageValue"],
    &["current.averageUtilization", "currentAverageUtilization"],
];

impl Shape {
    pub fn of(api_version: &str) -> Self {
        match api_version {
            "autoscaling/v1" => Self::V1,
            "autoscaling/v2beta1" | "autoscaling/v2alpha1" => Self::V2Beta1,
            _ => Self::V2,
        }
    }
}

/// A metric, and the path within it of the field that holds its target.
pub(super) fn spec(shape: Shape, node: &Node) -> Option<(Metric, String)> {
    let (key, body, source) = source(node)?;
    let fields = if shape == Shape::V2 { NESTED_TARGET } else { FLAT_TARGET };
    let mut values = values(body, fields);
    let filled = match values {
        Values { average_value: Some(_), .. } => TargetKind::AverageValue,
        Values { average_utilization: Some(_), .. } if source.resource().is_some() => TargetKind::Utilization,
        Values { value: Some(_), .. } => TargetKind::Value,
        _ => return None,
    };
    let kind = match body.find("target.type").and_then(Node::as_str) {
        Some("Utilization") => TargetKind::Utilization,
        Some("AverageValue") => TargetKind::AverageValue,
        Some("Value") => TargetKind::Value,
        _ => filled,
    };
    // Old servers write a zero for the value that an averaged metric does not have.
    values.value = values.value.filter(|value| value.is_positive() || filled == TargetKind::Value);
    let [value, average_value, utilization] = fields;
    let candidates = match filled {
        TargetKind::Value => value,
        TargetKind::AverageValue => average_value,
        TargetKind::Utilization => utilization,
    };
    let field = candidates.iter().find(|path| body.find(path).is_some())?;
    Some((Metric { source, target: Target { kind, values } }, format!("{key}.{field}")))
}

pub(super) fn status(node: &Node) -> MetricStatus {
    source(node).map_or(MetricStatus::Failed, |(_, body, source)| MetricStatus::Current(source, values(body, CURRENT)))
}

fn source(node: &Node) -> Option<(&'static str, &Node, Source)> {
    let (kind, key) = SOURCES.into_iter().find(|(kind, _)| node.str("type") == Some(kind))?;
    let body = node.get(key)?;
    let metric = || MetricId {
        name: body.get("metric").map_or_else(|| text(body, "metricName"), |metric| text(metric, "name")),
        selector: ["metric.selector", "metricSelector", "selector"]
            .iter()
            .find_map(|path| body.find(path))
            .map(label_selector),
    };
    let source = match kind {
        "Resource" => Source::Resource { name: text(body, "name") },
        "ContainerResource" => {
            Source::ContainerResource { name: text(body, "name"), container: text(body, "container") }
        }
        "Pods" => Source::Pods { metric: metric() },
        "Object" => {
            let object = body.get("describedObject").or(body.get("target")).map(reference).unwrap_or_default();
            Source::Object { object: object.into(), metric: metric() }
        }
        _ => Source::External { metric: metric() },
    };
    Some((key, body, source))
}

fn values(body: &Node, [value, average_value, utilization]: Fields) -> Values {
    let amount = |paths: &[&str]| paths.iter().find_map(|path| quantity(body.find(path)?));
    Values {
        value: amount(value),
        average_value: amount(average_value),
        average_utilization: utilization.iter().find_map(|path| int(body, path)),
    }
}
