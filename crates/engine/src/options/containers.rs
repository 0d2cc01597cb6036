//! Which of a pod's containers a resource metric counts, and what their usage is a share of.

use std::collections::HashMap;

use super::Options;
use crate::{Container, Failure, Member, Name, Pod, PodSpec, PodUsage, Quantity, Reading, Resources, Settings, Source};

impl Options {
    /// [`Reading::from_usage`], without the containers that are skipped.
    pub fn reading(&self, source: &Source, pods: &[Member], usage: &[&PodUsage], settings: &Settings) -> Reading {
        if !self.may_skip(source) {
            return Reading::from_usage(source, pods, usage, settings);
        }
        let specs: HashMap<&Name, &PodSpec> = pods.iter().map(|member| (&member.pod.name, &*member.pod.spec)).collect();
        let trim = |usage: &&PodUsage| self.trim(usage, specs.get(&usage.pod).copied(), source, settings);
        let trimmed: Vec<PodUsage> = usage.iter().map(trim).collect();
        Reading::from_usage(source, pods, &trimmed.iter().collect::<Vec<_>>(), settings)
    }

    /// A pod's usage without the containers that a metric skips.
    pub fn trim(&self, usage: &PodUsage, pod: Option<&PodSpec>, source: &Source, settings: &Settings) -> PodUsage {
        let mut usage = usage.clone();
        usage.containers.retain(|(name, _)| !self.skips(name, pod, source, settings));
        usage
    }

    /// Whether a metric leaves out the container of that name, in a pod whose spec may not be known.
    pub fn skips(&self, container: &str, pod: Option<&PodSpec>, source: &Source, settings: &Settings) -> bool {
        let has_no_request = |pod: &PodSpec| {
            let has_one = |it: &Container| it.name == container && it.requests.get(source.name()).is_some();
            !pod.containers.is_empty()
                && !pod.uses_pod_level_requests(source, settings)
                && !pod.containers.iter().any(has_one)
        };
        let skip = &self.skip_containers;
        self.may_skip(source)
            && (skip.named.iter().any(|name| name == container)
                || skip.without_requests && pod.is_some_and(has_no_request))
    }

    /// [`Pod::request`] under these options: what a Utilization target is a percentage of, in thousandths.
    pub fn share(&self, pod: &Pod, source: &Source, settings: &Settings) -> Result<i64, Failure> {
        if !self.against_limits && !self.may_skip(source) {
            return pod.request(source, settings);
        }
        let (spec, resource) = (&*pod.spec, source.name());
        let amount = |container: &Container| self.amounts(container).get(resource).map(Quantity::milli);
        let is_skipped = |container: &&Container| self.skips(&container.name, Some(spec), source, settings);
        if self.is_pod_level(spec, source, settings) {
            let limit = spec.limits.get(resource).filter(|_| self.against_limits);
            let whole = limit.map_or_else(|| pod.request(source, settings), |limit| Ok(limit.milli()))?;
            let skipped = spec.counted(source, settings).filter(is_skipped).filter_map(amount);
            return Ok(skipped.fold(whole, i64::saturating_sub).max(0));
        }
        spec.counted(source, settings).filter(|container| !is_skipped(container)).try_fold(0_i64, |sum, container| {
            amount(container).map(|amount| sum.saturating_add(amount)).ok_or_else(|| {
                let (pod, container) = (pod.name.clone(), container.name.clone());
                match self.against_limits {
                    true => Failure::MissingLimit { pod, container },
                    false => Failure::MissingRequest { pod, container },
                }
            })
        })
    }

    /// Whether a metric has no container left to measure in a pod.
    pub fn skips_all(&self, pod: &PodSpec, source: &Source, settings: &Settings) -> bool {
        self.may_skip(source)
            && !pod.containers.is_empty()
            && pod.counted(source, settings).all(|container| self.skips(&container.name, Some(pod), source, settings))
    }

    /// A ContainerResource metric has already chosen its container.
    fn may_skip(&self, source: &Source) -> bool {
        !self.skip_containers.is_empty() && matches!(source, Source::Resource { .. })
    }

    fn amounts<'a>(&self, container: &'a Container) -> &'a Resources {
        if self.against_limits { &container.limits } else { &container.requests }
    }

    fn is_pod_level(&self, pod: &PodSpec, source: &Source, settings: &Settings) -> bool {
        pod.uses_pod_level_requests(source, settings)
            && (!self.against_limits || pod.limits.get(source.name()).is_some())
    }
}
