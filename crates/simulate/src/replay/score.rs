//! The totals of a

use loadline_engine::{Decision, Spec};

use super::Moment;
use crate::{
    PodSize, Workload,
    time::{HOUR, Millis},
};

/// What a spec cost, and how well it kept up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The time replayed.
    pub duration: Millis,
    /// The time in which the pods could not keep up.
    pub overloaded: Millis,
    /// The time in which they could not have kept up with [`Replay::margin`](crate::Replay::margin) more.
    pub tight: Millis,
    /// The time spent at `maxReplicas`.
    pub at_max: Millis,
    /// When the most capacity was missing.
    pub worst_shortfall: Option<Shortfall>,
    /// How often the replicas rose.
    pub scale_ups: u32,
    /// How often the replicas fell.
    pub scale_downs: u32,
    /// How often the replicas rose from zero.
    pub cold_starts: u32,
    /// The most replicas.
    pub peak_replicas: i32,
    /// The longest that an item waited, if there is a queue.
    pub longest_wait: Option<Millis>,
    /// How often the engine was asked.
    pub reconciles: i64,
    /// What each pod reserved.
    pub size: PodSize,
    pod_time: f64,
    offered: f64,
    unserved: f64,
}

/// Load beyond the capacity of the ready pods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    /// When.
    pub at: Millis,
    /// How many more pods it would have taken.
    pub pods: f64,
    /// The missing capacity's share of the whole load.
    pub share: f64,
}

impl Score {
    /// The hours for which pods existed, ready or not.
    pub fn pod_hours(&self) -> f64 {
        self.pod_time / HOUR as f64
    }

    /// The mean replicas.
    pub fn mean_replicas(&self) -> f64 {
        self.pod_time / self.duration.max(1) as f64
    }

    /// The share of all load that went beyond the pods' capacity. With a queue there is none, since it waits.
    pub fn unserved_share(&self) -> f64 {
        if self.offered > 0.0 { self.unserved / self.offered } else { 0.0 }
    }

    /// How often the replicas changed.
    pub fn scale_events(&self) -> u32 {
        self.scale_ups + self.scale_downs
    }

    /// The share of the time in which the pods could not keep up.
    pub fn overloaded_share(&self) -> f64 {
        self.overloaded as f64 / self.duration.max(1) as f64
    }

    /// The totals of this replay and one of a later time.
    pub(crate) fn plus(&self, later: &Self) -> Self {
        let shortfalls = self.worst_shortfall.into_iter().chain(later.worst_shortfall);
        Self {
            duration: self.duration + later.duration,
            overloaded: self.overloaded + later.overloaded,
            tight: self.tight + later.tight,
            at_max: self.at_max + later.at_max,
            worst_shortfall: shortfalls.max_by(|a, b| a.pods.total_cmp(&b.pods)),
            scale_ups: self.scale_ups + later.scale_ups,
            scale_downs: self.scale_downs + later.scale_downs,
            cold_starts: self.cold_starts + later.cold_starts,
            peak_replicas: self.peak_replicas.max(later.peak_replicas),
            longest_wait: self.longest_wait.max(later.longest_wait),
            reconciles: self.reconciles + later.reconciles,
            size: later.size,
            pod_time: self.pod_time + later.pod_time,
            offered: self.offered + later.offered,
            unserved: self.unserved + later.unserved,
        }
    }

    pub(super) fn count(&mut self, decision: &Decision) {
        self.cold_starts += u32::from(decision.current == 0 && decision.desired > 0);
        self.scale_ups += u32::from(decision.adds_pods());
        self.scale_downs += u32::from(decision.desired < decision.current);
    }

    pub(super) fn add(&mut self, moment: &Moment, spec: &Spec, workload: &Workload, margin: f64) {
        let length = moment.to - moment.from;
        let time_if = |holds: bool| if holds { length } else { 0 };
        self.size = workload.size;
        self.duration += length;
        self.pod_time += f64::from(moment.replicas) * length as f64;
        self.offered += moment.load * length as f64;
        self.overloaded += time_if(moment.is_overloaded());
        self.tight += time_if(moment.strain * (1.0 + margin) > 1.0);
        self.at_max += time_if(moment.replicas >= spec.max_replicas);
        self.peak_replicas = self.peak_replicas.max(moment.replicas);
        if let Some(queue) = workload.queue {
            let wait = (moment.strain * queue.max_wait.max(1) as f64).round() as Millis;
            self.longest_wait = self.longest_wait.max(Some(wait));
        }
        if moment.is_overloaded() {
            let missing = moment.load - workload.capacity(moment.ready);
            self.unserved += if workload.queue.is_none() { missing * length as f64 } else { 0.0 };
            let pods = missing / workload.capacity(1);
            if pods > self.worst_shortfall.map_or(0.0, |worst| worst.pods) {
                self.worst_shortfall = Some(Shortfall { at: moment.from, pods, share: missing / moment.load });
            }
        }
    }
}
