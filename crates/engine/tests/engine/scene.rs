//! One autoscaler and what its controller sees.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use loadline_engine::*;
use serde_json::{Value, json};

pub const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

#[derive(Clone, Debug)]
pub struct Scene {
    pub spec: Spec,
    pub settings: Settings,
    pub snapshot: Snapshot,
    pub history: History,
    pub options: Options,
    pub facts: Facts,
}

pub fn ago(seconds: i64) -> Timestamp {
    NOW - SignedDuration::from_secs(seconds)
}

pub fn cpu(amount: &str) -> Resources {
    [("cpu", amount.parse().unwrap())].into_iter().collect()
}

impl Scene {
    /// One ready pod with a request of 100m for each usage, in millicores, and a target in percent.
    pub fn cpu(target: i32, usage: &[i64]) -> Self {
        let container = Container { name: "app".into(), requests: cpu("100m"), ..Container::default() };
        let pod = |index| Pod {
            name: format!("web-{index}").into(),
            phase: Phase::Running,
            start_time: Some(ago(3600)),
            ready: Some(Readiness { status: Truth::True, since: ago(3500) }),
            spec: Arc::new(PodSpec { containers: vec![container.clone()], ..PodSpec::default() }),
            ..Pod::default()
        };
        let sample =
            |value: &i64| Some(Sample { value: *value, timestamp: ago(5), window: SignedDuration::from_secs(15) });
        let replicas = usage.len() as i32;
        Self {
            spec: Spec {
                scale_target_ref: Reference::default(),
                min_replicas: 1,
                max_replicas: 100,
                metrics: vec![Metric::utilization("cpu", target)],
                behavior: None,
            },
            settings: Settings::default(),
            snapshot: Snapshot {
                scale: Ok(Scale { replicas, status_replicas: replicas, selector_fault: None }),
                pods: (0..usage.len()).map(|index| Arc::new(pod(index)).into()).collect(),
                readings: vec![Reading::PerPod { listed: usage.iter().map(sample).collect(), unlisted: Vec::new() }],
            },
            history: History::elapsed(),
            options: Options::default(),
            facts: Facts::default(),
        }
    }

    /// So many ready pods, and an External metric alone.
    pub fn external(target: Value, replicas: usize, values: &[&str]) -> Self {
        let mut scene = Self::cpu(50, &vec![50; replicas]);
        scene.spec.metrics.clear();
        scene.snapshot.readings.clear();
        scene.and_external(target, Reading::from_values(values.iter().map(|value| value.parse().unwrap())))
    }

    pub fn and_external(mut self, target: Value, reading: Reading) -> Self {
        let metric = json!({"type": "External", "external": {"metric": {"name": "queue"}, "target": target}});
        self.spec.metrics.push(serde_json::from_value(metric).unwrap());
        self.snapshot.readings.push(reading);
        self
    }

    pub fn version(self, minor: u16) -> Self {
        Self { settings: Settings::stock(Version { minor }), ..self }
    }

    pub fn behavior(mut self, behavior: Value) -> Self {
        self.spec.behavior = Some(serde_json::from_value(behavior).unwrap());
        self
    }

    pub fn replicas(mut self, replicas: i32) -> Self {
        self.snapshot.scale.as_mut().unwrap().replicas = replicas;
        self
    }

    pub fn pod(mut self, index: usize, change: impl FnOnce(&mut Pod)) -> Self {
        change(Arc::make_mut(&mut self.snapshot.pods[index].pod));
        self
    }

    pub fn pod_spec(self, index: usize, change: impl FnOnce(&mut PodSpec)) -> Self {
        self.pod(index, |pod| change(Arc::make_mut(&mut pod.spec)))
    }

    pub fn without_sample(mut self, index: usize) -> Self {
        if let Reading::PerPod { listed, .. } = &mut self.snapshot.readings[0] {
            listed[index] = None;
        }
        self
    }

    /// With one option, in place of any before it.
    pub fn option(&self, name: &str, value: &str) -> Self {
        Self { options: Options::parse([(format!("loadline.dev/{name}"), value)]), ..self.clone() }
    }

    pub fn decide(&self) -> Decision {
        self.decide_at(NOW)
    }

    pub fn decide_at(&self, now: Timestamp) -> Decision {
        let Self { spec, settings, snapshot, history, options, facts } = self;
        let decision = decide_with(spec, settings, snapshot, history, now, options, facts);
        if options.is_empty() && facts == Facts::none() {
            // By their text, since a ratio may be NaN.
            assert_eq!(format!("{decision:?}"), format!("{:?}", decide(spec, settings, snapshot, history, now)));
        }
        decision
    }

    pub fn proposal(&self) -> Option<i32> {
        self.decide().proposal()
    }

    pub fn report<'a>(&'a self, decision: &'a Decision) -> Report<'a> {
        Report { namespace: "shop", spec: &self.spec, settings: &self.settings, decision, write_error: None }
    }

    /// The count after each of several reconciles 16 seconds apart, with a proposal given for each.
    pub fn run(mut self, proposals: &[i64]) -> Vec<i32> {
        self.history = History::default();
        let step = |(tick, proposal): (usize, &i64)| {
            let now = NOW + SignedDuration::from_secs(16 * tick as i64);
            self.snapshot.readings = vec![Reading::Values(vec![proposal * 1000])];
            let decision = decide(&self.spec, &self.settings, &self.snapshot, &self.history, now);
            self.history.record(&self.spec, &self.settings, &decision, now);
            self.history.record_scale(&self.spec, &self.settings, &decision, now);
            let replicas = decision.desired;
            self.snapshot.scale = Ok(Scale { replicas, status_replicas: replicas, selector_fault: None });
            replicas
        };
        proposals.iter().enumerate().map(step).collect()
    }
}
