//! The pods, as the snapshot that the engine reads. Pods that were created together are one member of it.

use std::sync::Arc;

use loadline_engine::{Member, Phase, Pod, Readiness, Reading, Scale, Snapshot, Spec, Truth};

use crate::{
    Timing, Workload,
    time::{DAY, Millis, timestamp},
};

pub(super) struct Fleet<'a> {
    workload: &'a Workload,
    /// Its members go from oldest to newest.
    pub snapshot: Snapshot,
    /// When each member was created.
    pub births: Vec<Millis>,
    /// How many members, from the oldest on, are ready.
    ready_members: usize,
    replicas: i32,
    ready: i32,
}

impl<'a> Fleet<'a> {
    /// Pods that have long been ready.
    pub fn new(workload: &'a Workload, spec: &Spec, replicas: i32, now: Millis) -> Self {
        let reading = |metric: &loadline_engine::Metric| match metric.source.is_per_pod() {
            true => Reading::PerPod { listed: Vec::new(), unlisted: Vec::new() },
            false => Reading::Values(Vec::new()),
        };
        let readings = spec.metrics.iter().map(reading).collect();
        let snapshot = Snapshot::new(Scale::default(), Vec::new(), readings);
        let mut fleet = Self { workload, snapshot, births: Vec::new(), ready_members: 0, replicas: 0, ready: 0 };
        fleet.resize(replicas, now - DAY - fleet.unsettled_for());
        fleet.advance(now);
        fleet
    }

    pub fn replicas(&self) -> i32 {
        self.replicas
    }

    pub fn ready(&self) -> i32 {
        self.ready
    }

    /// How far the old pods' CPU samples are behind the usual delay, and those of pods that have just arrived ahead of it.
    ///
    /// That is the order in which load is counted twice. The more pods there are, the more their clocks even out.
    pub fn skew(&self) -> Millis {
        let old = self.snapshot.pods.first().filter(|_| self.ready_members > 1);
        old.map_or(0, |old| (self.workload.timing.metric_spread as f64 / 2.0 / f64::from(old.copies).sqrt()) as Millis)
    }

    /// Sets the target's replicas, and runs as many of them as there is room for.
    pub fn ask_for(&mut self, replicas: i32, now: Millis) {
        let fitting = replicas.min(self.workload.room(now).max(self.replicas));
        if fitting != self.replicas {
            self.resize(fitting, now);
        }
        self.snapshot.scale = Ok(Scale::of(replicas));
    }

    /// Starts pods, or removes the newest, as a ReplicaSet does.
    fn resize(&mut self, replicas: i32, now: Millis) {
        if replicas > self.replicas {
            let pod = Pod {
                phase: Phase::Running,
                start_time: Some(timestamp(now)),
                ready: Some(Readiness { status: Truth::False, since: timestamp(now) }),
                spec: self.workload.pod.clone(),
                ..Pod::default()
            };
            self.snapshot.pods.push(Member::own(pod, replicas.abs_diff(self.replicas)));
            self.births.push(now);
        }
        let mut surplus = (self.replicas - replicas).max(0).unsigned_abs();
        while let Some(newest) = self.snapshot.pods.last_mut().filter(|_| surplus > 0) {
            let removed = surplus.min(newest.copies);
            (newest.copies, surplus) = (newest.copies - removed, surplus - removed);
            if newest.copies == 0 {
                self.snapshot.pods.pop();
                self.births.pop();
            }
        }
        self.replicas = replicas;
        self.ready = self.ready.min(replicas);
        self.ready_members = self.ready_members.min(self.births.len());
        self.snapshot.scale = Ok(Scale::of(replicas));
        self.advance(now);
    }

    /// Lets pods become ready.
    pub fn advance(&mut self, now: Millis) {
        let startup = self.workload.timing.startup;
        while let Some(birth) = self.births.get(self.ready_members).filter(|birth| **birth + startup <= now) {
            let member = &mut self.snapshot.pods[self.ready_members];
            let since = timestamp(birth + startup);
            Arc::make_mut(&mut member.pod).ready = Some(Readiness { status: Truth::True, since });
            self.ready += member.copies.cast_signed();
            self.ready_members += 1;
        }
    }

    /// Merges the pods that no sample from this time on can tell apart.
    pub fn merge(&mut self, sampled_from: Millis) {
        while self.births.get(1).is_some_and(|birth| birth + self.unsettled_for() <= sampled_from) {
            self.births.remove(1);
            self.snapshot.pods[0].copies += self.snapshot.pods.remove(1).copies;
            self.ready_members -= 1;
        }
    }

    /// For how long after its creation a pod differs from older ones, in its usage or to the engine.
    fn unsettled_for(&self) -> Millis {
        let Workload { timing, options, .. } = self.workload;
        (timing.startup + timing.warmup).max(options.warm_up.map_or(0, |warm_up| warm_up.as_millis() as Millis))
    }

    /// When a pod next becomes ready or warm.
    pub fn next_change(&self, now: Millis) -> Millis {
        let Timing { startup, warmup, .. } = self.workload.timing;
        let changes = self.births.iter().flat_map(|birth| [birth + startup, birth + startup + warmup]);
        changes.filter(|change| *change > now).min().unwrap_or(Millis::MAX)
    }
}
