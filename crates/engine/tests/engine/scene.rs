//! One autoscaler and what its controller sees.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use loadline_engine::*;
use serde_json::{Value, json};

pub const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

#[derive(Clone, Debug)]
pub struct Scene {
    pub subject: Subject,
    pub settings: Settings,
    pub snapshot: Snapshot,
    pub history: History,
}

pub fn ago(seconds: i64) -> Timestamp {
    NOW - SignedDuration::from_secs(seconds)
}

pub fn cpu(amount: &str) -> Resources {
    [("cpu", amount.parse().unwrap())].into_iter().collect()
}

pub fn failed(error: &str) -> Reading {
    Reading::Failed(Failure::Fetch { error: FetchError::other(error) })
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
            subject: Spec {
                scale_target_ref: Reference::default(),
                min_replicas: 1,
                max_replicas: 100,
                metrics: vec![Metric::utilization("cpu", target)],
                behavior: None,
            }
            .into(),
            settings: Settings::default(),
            snapshot: Snapshot::new(
                Scale::of(replicas),
                (0..usage.len()).map(|index| Member::own(pod(index), 1)).collect(),
                vec![Reading::PerPod { listed: usage.iter().map(sample).collect(), unlisted: Vec::new() }],
            ),
            history: History::elapsed(),
        }
    }

    /// So many ready pods, and an External metric alone.
    pub fn external(target: Value, replicas: usize, values: &[&str]) -> Self {
        let mut scene = Self::cpu(50, &vec![50; replicas]);
        scene.subject.spec.metrics.clear();
        scene.snapshot.readings.clear();
        scene.and_external(
            target,
            Reading::Values(values.iter().map(|value| value.parse::<Quantity>().unwrap().milli()).collect()),
        )
    }

    pub fn and_external(mut self, target: Value, reading: Reading) -> Self {
        let metric = json!({"type": "External", "external": {"metric": {"name": "queue"}, "target": target}});
        self.subject.spec.metrics.push(serde_json::from_value(metric).unwrap());
        self.snapshot.readings.push(reading);
        self
    }

    pub fn version(self, minor: u16) -> Self {
        Self { settings: Settings::stock(Version { minor }), ..self }
    }

    pub fn behavior(mut self, behavior: Value) -> Self {
        self.subject.spec.behavior = Some(serde_json::from_value(behavior).unwrap());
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

    /// Under `loadline control`.
    pub fn control(&self) -> Self {
        Self { settings: self.settings.for_control(self.subject.kind), ..self.clone() }
    }

    pub fn options(&self, options: Options) -> Self {
        // Options are tried over hours, on samples that stay as they are.
        let safeguards = Some(Safeguards { max_sample_age: SignedDuration::MAX });
        let settings = Settings { safeguards, ..self.control().settings };
        Self { subject: Subject { options: options.shared(), ..self.subject.clone() }, settings, ..self.clone() }
    }

    /// Under `control`, with one option in place of any before it.
    pub fn option(&self, name: &str, value: &str) -> Self {
        self.options(Options::parse([(format!("loadline.dev/{name}"), value)]))
    }

    /// With what a status, and these answers in place of its readings, tell.
    pub fn observing(&self, status: Option<&Status>, fetched: Vec<Fetched>) -> Self {
        let Snapshot { scale, pods, neighbours, .. } = self.snapshot.clone();
        let observed = Observed { scale, pods, fetched, status, neighbours };
        Self { snapshot: Snapshot::observed(&self.subject, &self.settings, observed, NOW), ..self.clone() }
    }

    fn input(&self, now: Timestamp) -> Input<'_> {
        let Self { subject, settings, snapshot, history } = self;
        Input { subject, settings, snapshot, history: Some(history), now }
    }

    pub fn decide(&self) -> Decision {
        self.decide_at(NOW)
    }

    pub fn decide_at(&self, now: Timestamp) -> Decision {
        decide(self.input(now))
    }

    pub fn thresholds(&self) -> Vec<Thresholds> {
        thresholds(self.input(NOW), &self.decide()).collect()
    }

    /// The status that follows another.
    pub fn status_after(&self, previous: &Status) -> Status {
        self.report(&self.decide()).status(previous, NOW)
    }

    pub fn proposal(&self) -> Option<i32> {
        self.decide().proposal()
    }

    pub fn report<'a>(&'a self, decision: &'a Decision) -> Report<'a> {
        Report {
            namespace: "shop",
            generation: None,
            subject: &self.subject,
            settings: &self.settings,
            decision,
            write_error: None,
        }
    }

    /// The replica count after each of several reconciles 16 seconds apart, with a proposal given for each.
    pub fn run(mut self, proposals: &[i64]) -> Vec<i32> {
        self.history = History::default();
        let step = |(tick, proposal): (usize, &i64)| {
            let now = NOW + SignedDuration::from_secs(16 * tick as i64);
            self.snapshot.readings = vec![Reading::Values(vec![proposal * 1000])];
            let decision = self.decide_at(now);
            self.history.record(&self.subject.spec, &self.settings, &decision, now);
            self.history.record_scale(&self.subject.spec, &self.settings, &decision, now);
            let replicas = decision.desired;
            self.snapshot.scale = Ok(Scale { replicas, status_replicas: replicas, selector_fault: None });
            replicas
        };
        proposals.iter().enumerate().map(step).collect()
    }
}
