//! The counters of a stand-in kubelet, and their text.

use std::collections::BTreeMap;
use std::fmt::Write;

/// What the node uses beside its containers.
const SYSTEM: (u64, u64) = (500, 1024);
/// With times in eighths of a second, multiples of 125 millicores come through floating point exactly.
const TICK_MILLIS: i64 = 125;

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond() / TICK_MILLIS * TICK_MILLIS
}

/// A CPU counter that rises steadily. Times are Unix milliseconds.
#[derive(Clone, Copy)]
struct Counter {
    started: i64,
    changed: i64,
    micros_when_changed: u64,
    millicores: u64,
    mebibytes: u64,
}

impl Counter {
    fn new(age_seconds: i64, (millicores, mebibytes): (u64, u64)) -> Self {
        let started = now() - age_seconds * 1000;
        Self { started, changed: started, micros_when_changed: 0, millicores, mebibytes }
    }

    fn micros(&self, time: i64) -> u64 {
        self.micros_when_changed + (time - self.changed).max(0) as u64 * self.millicores
    }

    fn set(&mut self, (millicores, mebibytes): (u64, u64)) {
        let changed = now();
        *self = Self { changed, micros_when_changed: self.micros(changed), millicores, mebibytes, ..*self };
    }
}

pub(super) struct Meter {
    node: Counter,
    /// By the labels of the pod, then by name.
    pods: BTreeMap<String, BTreeMap<String, Counter>>,
}

impl Meter {
    pub(super) fn new() -> Self {
        Self { node: Counter::new(7200, SYSTEM), pods: BTreeMap::new() }
    }

    /// With an age, the container starts anew.
    pub(super) fn set(&mut self, pod: String, container: &str, usage: (u64, u64), age_seconds: Option<i64>) {
        let containers = self.pods.entry(pod).or_default();
        match containers.get_mut(container) {
            Some(counter) if age_seconds.is_none() => counter.set(usage),
            _ => drop(containers.insert(container.into(), Counter::new(age_seconds.unwrap_or(3600), usage))),
        }
        self.add_up();
    }

    pub(super) fn remove(&mut self, pod: &str) {
        self.pods.remove(pod);
        self.add_up();
    }

    fn add_up(&mut self) {
        let all = self.pods.values().flat_map(BTreeMap::values);
        self.node.set(all.fold(SYSTEM, |sum, counter| (sum.0 + counter.millicores, sum.1 + counter.mebibytes)));
    }

    pub(super) fn text(&self) -> String {
        let (mut text, time) = (String::new(), now());
        let cpu = |counter: &Counter| counter.micros(time) as f64 / 1e6;
        let memory = |counter: &Counter| (counter.mebibytes << 20) as f64;
        type Read<'a> = &'a dyn Fn(&Counter) -> f64;
        let families: [(&str, &str, Read); _] = [
            ("cpu_usage_seconds_total", "counter", &cpu),
            ("memory_working_set_bytes", "gauge", &memory),
            ("swap_usage_bytes", "gauge", &|_| 0.0),
        ];
        let containers = || {
            let pods = self.pods.iter();
            pods.flat_map(|(pod, all)| {
                all.iter().map(move |(name, one)| (format!("{{container={name:?},{pod}}}"), one))
            })
        };
        let mut family = |name: &str, kind: &str, suffix: &str, series: &mut dyn Iterator<Item = (String, f64)>| {
            writeln!(text, "# HELP {name} [STABLE] As a kubelet would report it\n# TYPE {name} {kind}").unwrap();
            series.for_each(|(labels, value)| writeln!(text, "{name}{labels} {value:e}{suffix}").unwrap());
        };
        let at = &format!(" {time}");
        for (name, kind, value) in families {
            let mut pods = self.pods.iter().map(|(pod, all)| (format!("{{{pod}}}"), all.values().map(value).sum()));
            family(&format!("container_{name}"), kind, at, &mut containers().map(|(labels, one)| (labels, value(one))));
            family(&format!("node_{name}"), kind, at, &mut [(String::new(), value(&self.node))].into_iter());
            family(&format!("pod_{name}"), kind, at, &mut pods);
        }
        let mut starts = containers().map(|(labels, one)| (labels, one.started as f64 / 1e3));
        family("container_start_time_seconds", "gauge", "", &mut starts);
        text + "resource_scrape_error 0\n"
    }
}
