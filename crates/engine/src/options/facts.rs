//! What the options need to know beyond a snapshot, and how to tell it from little.

use jiff::Timestamp;

use crate::{Labels, Name, Reference};

/// A name can be no longer, so a ReplicaSet's is cut short to make room for its hash.
const LONGEST_NAME: usize = 253;

/// What is known of an autoscaler's surroundings. The default knows of nothing unusual.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// The indices in [`Snapshot::pods`](crate::Snapshot::pods), ascending, of pods that the target does not own.
    pub foreign_pods: Vec<usize>,
    /// Whether the target's pods are of several revisions. A scale with more replicas than it asks for is taken as a
    /// rollout too.
    pub rolling_out: bool,
    /// Since when a metric has failed: see [`Status::failing_since`](crate::Status::failing_since).
    pub failing_since: Option<Timestamp>,
    /// For the Autoscaler kind: a HorizontalPodAutoscaler with the same target, to which it gives way.
    pub rival: Option<Name>,
    /// Whether it is known that no other autoscaler scales the target. With `own-pods-only`, others may then select
    /// the same pods.
    pub has_target_to_itself: bool,
    /// For the Autoscaler kind: why an API server would refuse the spec in a HorizontalPodAutoscaler.
    pub spec_fault: Option<String>,
}

/// Where a pod comes from, as far as the pod itself tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lineage<'a> {
    /// The kind in the ownerReference that controls it; empty if none does.
    pub owner_kind: &'a str,
    /// The name in that reference.
    pub owner_name: &'a str,
    /// Its `pod-template-hash` label, which Deployments set.
    pub template_hash: Option<&'a str>,
}

impl Facts {
    /// Nothing unusual, for as long as anyone needs to borrow it.
    pub fn none() -> &'static Self {
        static NONE: Facts = Facts {
            foreign_pods: Vec::new(),
            rolling_out: false,
            failing_since: None,
            rival: None,
            has_target_to_itself: false,
            spec_fault: None,
        };
        &NONE
    }

    /// What follows from the lineage of each of a snapshot's pods, in order.
    pub fn of_pods<'a>(target: &Reference, pods: impl IntoIterator<Item = Lineage<'a>>) -> Self {
        let (mut facts, mut revision) = (Self::default(), None);
        for (index, pod) in pods.into_iter().enumerate() {
            if pod.is_owned_by(target) {
                facts.rolling_out |= *revision.get_or_insert(pod.owner_name) != pod.owner_name;
            } else {
                facts.foreign_pods.push(index);
            }
        }
        facts
    }
}

impl<'a> Lineage<'a> {
    /// From a pod's controlling owner and its labels.
    pub fn new(owner_kind: &'a str, owner_name: &'a str, labels: &'a Labels) -> Self {
        Self { owner_kind, owner_name, template_hash: labels.get("pod-template-hash").map(AsRef::as_ref) }
    }

    /// Whether the pod is the target's. What lies between the two is known by its name alone.
    pub fn is_owned_by(&self, target: &Reference) -> bool {
        let (stem, suffix) = self.owner_name.rsplit_once('-').unwrap_or_default();
        let is_cut = self.owner_name.len() == LONGEST_NAME && target.name.starts_with(stem);
        let is_named_after = stem == target.name || is_cut;
        match (target.kind.as_str(), self.owner_kind) {
            (kind, owner) if kind == owner => self.owner_name == target.name,
            ("Deployment", "ReplicaSet") => is_named_after && self.template_hash == Some(suffix),
            ("Rollout", "ReplicaSet") => is_named_after && self.template_hash != Some(suffix),
            ("DeploymentConfig", "ReplicationController") => is_named_after && suffix.parse::<u64>().is_ok(),
            ("Deployment" | "Rollout" | "DeploymentConfig" | "StatefulSet" | "ReplicaSet", _)
            | ("ReplicationController", _)
            | (_, "" | "Job" | "DaemonSet" | "Node") => false,
            // A custom resource may own its pods through workloads of any name.
            _ => true,
        }
    }
}
