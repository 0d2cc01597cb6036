//! What the metrics APIs answer: means over a window that ended a while ago.

use std::collections::VecDeque;

use jiff::SignedDuration;
use loadline_engine::{Reading, Sample, Spec};

use super::{Moment, fleet::Fleet};
use crate::{
    Signal, Timing, Workload,
    time::{Millis, timestamp},
};

/// Keeps a float's last digit from rounding a whole number of thousandths up to the next.
const NOISE: f64 = 1e-12;

pub(super) struct Meter<'a> {
    workload: &'a Workload,
    /// The moments that a sample may still cover, in order.
    past: VecDeque<Moment>,
    /// The time of a regular reconcile.
    start: Millis,
}

impl<'a> Meter<'a> {
    pub fn new(workload: &'a Workload, before_the_start: Moment) -> Self {
        Self { workload, start: before_the_start.to, past: VecDeque::from([before_the_start]) }
    }

    pub fn note(&mut self, moment: Moment) {
        self.past.push_back(moment);
    }

    /// Fills in the readings of the fleet's snapshot.
    pub fn read(&mut self, spec: &Spec, fleet: &mut Fleet<'_>, now: Millis) {
        let Timing { startup, warmup, metric_window, metric_spread, .. } = self.workload.timing;
        let metric_delay = self.sample_age(now);
        let (from, to) = (now - metric_delay - metric_window, now - metric_delay);
        let earliest = from - metric_spread / 2;
        while self.past.front().is_some_and(|moment| moment.to <= earliest) {
            self.past.pop_front();
        }
        fleet.merge(earliest);
        let (window, skew) = (SignedDuration::from_millis(metric_window), fleet.skew());
        let metrics = spec.metrics.iter().zip(&self.workload.signals);
        for ((metric, signal), reading) in metrics.zip(&mut fleet.snapshot.readings) {
            match reading {
                Reading::PerPod { listed, .. } => {
                    let skew = if metric.source.resource() == Some("cpu") { skew } else { 0 };
                    let sample = |(member, birth): (usize, &Millis)| {
                        let ahead = if member == 0 { -skew } else { skew.min(metric_delay) };
                        let (from, to, ready) = (from + ahead, to + ahead, birth + startup);
                        // A kubelet measures a pod from its start, but an application reports only once it is up.
                        let is_sampled = if metric.source.resource().is_some() { *birth <= from } else { ready < to };
                        let value = |moment: &Moment| {
                            let share = if moment.from < ready { 0.0 } else { 1.0 / f64::from(moment.ready.max(1)) };
                            let shared = if signal.is_backlog { moment.backlog } else { moment.work };
                            signal.value(shared * share, moment.from < ready + warmup)
                        };
                        is_sampled.then(|| Sample {
                            value: self.mean(from, to, value),
                            timestamp: timestamp(to),
                            window,
                        })
                    };
                    listed.clear();
                    listed.extend(fleet.births.iter().enumerate().map(sample));
                }
                Reading::Values(values) => {
                    values.clear();
                    let in_flight = if signal.counts_in_flight { signal.value(self.busy_pods(), false) } else { 0.0 };
                    values.push(self.total(signal, now).saturating_add(in_flight as i64));
                }
                Reading::AtLeast(..) | Reading::Failed(_) => {}
            }
        }
    }

    /// Samples come once a window, and midway between two of them a regular reconcile reads one. So a reconcile that
    /// follows up a scale-up sees no more samples, but sees them sooner.
    fn sample_age(&self, now: Millis) -> Millis {
        let Timing { metric_delay, metric_window, sync_period, .. } = self.workload.timing;
        let past_nearest = |time: Millis, step: Millis| (time + step / 2).rem_euclid(step) - step / 2;
        (metric_delay + past_nearest(past_nearest(now - self.start, sync_period), metric_window)).max(0)
    }

    /// The value of a metric that is not a pod's own. KEDA asks a queue for its length at that very moment.
    pub fn total(&self, signal: &Signal, now: Millis) -> i64 {
        let Timing { metric_delay, metric_window, .. } = self.workload.timing;
        let value = |it: &Moment| signal.value(if signal.is_backlog { it.backlog } else { it.load }, false);
        match self.past.back().filter(|_| signal.is_backlog && self.workload.scaled_object.is_some()) {
            Some(latest) => (value(latest) * (1.0 - NOISE)).ceil() as i64,
            None => self.mean(now - metric_delay - metric_window, now - metric_delay, value),
        }
    }

    /// How many pods' worth of work is being done.
    pub fn busy_pods(&self) -> f64 {
        self.past.back().map_or(0.0, |latest| latest.work / self.workload.capacity(1))
    }

    /// Rounded up, as the controller reads quantities.
    fn mean(&self, from: Millis, to: Millis, value: impl Fn(&Moment) -> f64) -> i64 {
        let covered = self.past.iter().skip_while(|moment| moment.to <= from).take_while(|moment| moment.from < to);
        let area: f64 = covered.map(|moment| value(moment) * (moment.to.min(to) - moment.from.max(from)) as f64).sum();
        (area / (to - from) as f64 * (1.0 - NOISE)).ceil() as i64
    }
}
