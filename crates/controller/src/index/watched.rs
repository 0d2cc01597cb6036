//! The kinds that the index watches.

use std::sync::{Arc, LazyLock};

use loadline_cluster::Resource;
use loadline_engine::{Kind, Reference};

/// The kinds whose Scale can be told from the object itself: group, kind and plural, all at `v1`.
pub(super) const WORKLOADS: [(&str, &str, &str); 4] = [
    ("apps", "Deployment", "deployments"),
    ("apps", "StatefulSet", "statefulsets"),
    ("apps", "ReplicaSet", "replicasets"),
    ("", "ReplicationController", "replicationcontrollers"),
];

/// What a watch follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Watched {
    Autoscalers(Kind),
    Pods,
    /// One of [`WORKLOADS`].
    Workload(u8),
}

impl Watched {
    pub fn all() -> impl Iterator<Item = Self> {
        let workloads = (0..).map(Self::Workload).take(WORKLOADS.len());
        Kind::ALL.map(Self::Autoscalers).into_iter().chain([Self::Pods]).chain(workloads)
    }

    pub fn of_target(target: &Reference) -> Option<Self> {
        let is_it = |(group, kind, _)| target.group() == group && target.kind == kind;
        Self::all().find(|watched| watched.workload().is_some_and(is_it))
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Autoscalers(Kind::Hpa) => "horizontalpodautoscalers",
            Self::Autoscalers(Kind::Autoscaler) => "autoscalers",
            _ => self.workload().map_or("pods", |(.., plural)| plural),
        }
    }

    pub fn workload(self) -> Option<(&'static str, &'static str, &'static str)> {
        WORKLOADS.get(self.place()?).copied()
    }

    pub fn place(self) -> Option<usize> {
        if let Self::Workload(place) = self { Some(place.into()) } else { None }
    }
}

/// Where a target is served, if it is one of [`WORKLOADS`]. Every cluster has those, so discovery need not be asked.
pub(crate) fn built_in(target: &Reference) -> Option<Arc<Resource>> {
    static RESOURCES: LazyLock<[Arc<Resource>; WORKLOADS.len()]> = LazyLock::new(|| {
        WORKLOADS.map(|(group, kind, plural)| {
            let (group, version, kind, plural) = (group.into(), "v1".into(), kind.into(), plural.into());
            let scale = Some("autoscaling/v1".into());
            Resource { group, version, kind, plural, namespaced: true, scale }.into()
        })
    });
    RESOURCES.get(Watched::of_target(target)?.place()?).cloned()
}
