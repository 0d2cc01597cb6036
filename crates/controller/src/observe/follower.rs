//! One autoscaler's schedule, history and decisions.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use futures::future::BoxFuture;
use jiff::{SignedDuration, Timestamp};
use loadline_engine::{Cadence, Decision, Direction, History, Input, MetricsApi, Snapshot, decide};
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    Observation, Observer,
    epoch::HistoryEpoch,
    readings::{Haste, Read, Reader},
};
use crate::index::{Hpa, Slot};

/// Follows one autoscaler.
pub struct Follower {
    pub(super) observer: Arc<Observer>,
    slot: Arc<Slot>,
    /// Its past. Each observation is recorded; whoever writes a scale records that.
    pub history: History,
    /// When the latest decision was due; `None` before the first.
    due: Option<Instant>,
    /// Whether that was an extra look after a scale-up.
    is_extra: bool,
    /// When the latest scale-up was due.
    scaled_up: Option<Instant>,
    /// The next samples of the pods that the latest decision measured, if their source can tell.
    arrival: Option<BoxFuture<'static, ()>>,
    /// Under what the history was made.
    epoch: Option<HistoryEpoch>,
    /// Whether a custom or external metric of it was slow to answer the last time.
    reads_slowly: AtomicBool,
    /// `None` without a fallback, and before the first decision, which goes by the status.
    fallback: Option<Box<FallbackClock>>,
    /// Whether its decisions are carried out.
    pub(crate) acts: bool,
    /// Whether it only takes one look, so that its end is no news to the sinks.
    pub(super) is_passing: bool,
}

/// What a fallback counts from. The status has it too, for the next controller, but may lag or be refused.
struct FallbackClock {
    failing_since: Option<Timestamp>,
}

impl Follower {
    pub(super) fn new(observer: Arc<Observer>, slot: Arc<Slot>) -> Self {
        let (history, reads_slowly) = Default::default();
        Self {
            observer,
            slot,
            history,
            due: None,
            is_extra: false,
            scaled_up: None,
            arrival: None,
            epoch: None,
            reads_slowly,
            fallback: None,
            acts: false,
            is_passing: false,
        }
    }

    /// The autoscaler.
    pub fn slot(&self) -> &Arc<Slot> {
        &self.slot
    }

    /// Waits until a decision is due: at once for a new or edited autoscaler, else when its pods' samples
    /// arrive or, where that can't be told, on its namespace's beat.
    pub async fn due(&mut self) {
        if let Some(arrival) = &mut self.arrival {
            tokio::select! { () = arrival => {}, () = self.slot.woken() => {} }
            (self.due, self.is_extra, self.arrival) = (Some(Instant::now()), false, None);
            return;
        }
        let beat = self.due.map(|due| {
            let hpa = self.slot.hpa();
            let settings = hpa.settings(&self.observer.options.settings, self.acts);
            let scaled_up = self.scaled_up.filter(|_| hpa.subject.follows_up(&settings));
            next_beat(self.observer.origin, self.period(&hpa), &hpa.namespace, due, scaled_up)
        });
        let (due, is_extra) = match beat {
            Some(beat) if beat.0 > Instant::now() => {
                timeout_at(beat.0, self.slot.woken()).await.map_or(beat, |()| (Instant::now(), false))
            }
            _ => (Instant::now(), false),
        };
        (self.due, self.is_extra) = (Some(due), is_extra);
    }

    /// Whether its latest decision is to be dropped, as an extra look that adds no pods.
    pub(crate) fn drops(&self, decision: &Decision) -> bool {
        self.is_extra && !decision.adds_pods()
    }

    /// Reads what the autoscaler needs, decides, and records the decision.
    ///
    /// Before the first decision, `unknown_until` gets the target's replica count and says up to when others may have
    /// scaled.
    pub fn observe<'a>(
        &'a mut self,
        unknown_until: impl FnOnce(&Hpa, i32) -> Option<Timestamp> + Send + 'a,
    ) -> BoxFuture<'a, Observation> {
        // Boxed, so that an idle task does not carry its state.
        Box::pin(async move {
            let observer = &*self.observer;
            let due = self.due.unwrap_or_else(Instant::now);
            observer.index.settled(Some(&self.slot.hpa())).await;
            let hpa = self.slot.hpa();
            if let Some(wait) = self.wait_for_policies(&hpa) {
                Box::pin(sleep(wait)).await;
            }

            let (settings, reads_slowly) = (hpa.settings(&observer.options.settings, self.acts), &self.reads_slowly);
            let target = observer.target(&hpa).await;
            let has_fallback = self.acts && hpa.subject.options.fallback.is_some();
            let known_failure =
                self.fallback.as_ref().map_or_else(|| hpa.status.failing_since(), |it| it.failing_since);
            // A metric that hangs has been failing since it was asked for.
            let failing_since = has_fallback.then(|| known_failure.unwrap_or_else(Timestamp::now));
            let scales_up = |snapshot: &Snapshot| {
                let (history, now) = (Some(&self.history), Timestamp::now());
                decide(Input { subject: &hpa.subject, settings: &settings, snapshot, history, now }).adds_pods()
            };
            let haste = self.acts.then_some(Haste { period: self.period(&hpa), scales_up: &scales_up });
            let reader = Reader { observer, hpa: &hpa, settings: &settings, reads_slowly, failing_since, haste };
            let Read { selector, snapshot, samples } =
                reader.read(target.as_ref().map(|target| &*target.scale), due).await;
            let epoch = HistoryEpoch::new(&hpa, Timestamp::now(), observer.origin.elapsed());
            if let Some(before) = self.epoch.replace(epoch).filter(|_| self.acts) {
                epoch.carry_over(before, &mut self.history);
            }
            if let Ok(scale) = &snapshot.scale
                && self.history.recommendations.is_empty()
            {
                // The moves of the one that it takes over from still count against the policies.
                let rivals = observer.index.last_scale_by_other_kind(&hpa);
                let known = self.history.unknown_until.max(rivals.min(Some(Timestamp::now())));
                self.history.unknown_until = unknown_until(&hpa, scale.replicas).max(known);
            }
            let uses_resources = hpa.spec().metrics.iter().any(|metric| metric.source.api() == MetricsApi::Resource);
            let measured = selector.as_ref().filter(|_| uses_resources && self.own_period(&hpa).is_none());
            self.arrival = measured.and_then(|pods| observer.usage.arrival(&hpa.namespace, pods, due));

            let (at, history) = (Timestamp::now(), Some(&self.history));
            let decision =
                decide(Input { subject: &hpa.subject, settings: &settings, snapshot: &snapshot, history, now: at });
            if !self.drops(&decision) {
                self.history.record(hpa.spec(), &settings, &decision, at);
            }
            let failing_since = if snapshot.scale.is_ok() { decision.failing_since() } else { known_failure };
            self.fallback = has_fallback.then(|| Box::new(FallbackClock { failing_since }));
            Observation {
                hpa,
                at,
                delay: due.elapsed(),
                target: target.ok(),
                selector,
                snapshot,
                settings,
                samples,
                decision,
                in_force: self.acts,
                write_error: None,
            }
        })
    }

    /// Notes that an observation's count was written to the target.
    pub(crate) fn record_scale(&mut self, Observation { hpa, settings, decision, .. }: &Observation) {
        self.history.record_scale(hpa.spec(), settings, decision, Timestamp::now());
        if decision.adds_pods() {
            self.scaled_up = self.due;
        }
    }

    /// Hands an observation to the sinks.
    pub fn publish(&self, observation: &Observation) {
        self.observer.sinks.iter().for_each(|sink| sink.observed(observation));
    }

    fn period(&self, hpa: &Hpa) -> Duration {
        self.own_period(hpa).unwrap_or(self.observer.options.period)
    }

    /// An onlooker keeps its own pace.
    fn own_period(&self, hpa: &Hpa) -> Option<Duration> {
        hpa.subject.options.sync_period.filter(|_| self.acts).map(|period| period.unsigned_abs())
    }

    /// A scale is written a moment after a beat, so its policy's period ends a moment after a later beat. Waiting for
    /// that moment saves a whole period.
    fn wait_for_policies(&self, hpa: &Hpa) -> Option<Duration> {
        let (behavior, now) = (hpa.spec().behavior.as_ref()?, Timestamp::now());
        let policies = || [Direction::Up, Direction::Down].into_iter().flat_map(|way| behavior.policies(way));
        let ages =
            self.history.scale_ups.iter().chain(&self.history.scale_downs).map(|event| now.duration_since(event.at));
        ages.flat_map(|age| policies().map(move |policy| SignedDuration::from_secs(policy.period_seconds.into()) - age))
            .filter_map(|left| Duration::try_from(left).ok())
            .filter(|left| *left <= self.period(hpa) / 5)
            .max()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        if !self.is_passing {
            self.observer.sinks.iter().for_each(|sink| sink.forget(&self.slot.hpa()));
        }
    }
}

/// The first instant after `after` at which an autoscaler is due, and whether that is an extra look. Each namespace
/// has a beat of its own.
fn next_beat(
    origin: Instant,
    period: Duration,
    namespace: &str,
    after: Instant,
    scaled_up: Option<Instant>,
) -> (Instant, bool) {
    let mut hasher = DefaultHasher::new();
    namespace.hash(&mut hasher);
    let offset = i64::from(hasher.finish() as u32);
    let clock = |time: Instant| time.duration_since(origin).as_millis() as i64 + offset;
    let cadence = Cadence { period: period.as_millis() as i64, scaled_up: scaled_up.map(clock) };
    let next = cadence.next(clock(after));
    (origin + Duration::from_millis((next - offset).unsigned_abs()), cadence.is_extra(next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_keeps_one_beat_whenever_its_autoscalers_began() {
        let (origin, period) = (Instant::now(), Duration::from_secs(15));
        let next = |namespace, after, scaled_up| next_beat(origin, period, namespace, after, scaled_up);
        let (first, _) = next("shop", origin, None);
        assert!(first <= origin + period);
        assert_eq!(next("shop", first, None), (first + period, false));
        assert_eq!(next("shop", first + Duration::from_secs(37), None), (first + period * 3, false));
        assert_eq!(next("shop", first + period, Some(first)), (first + Duration::from_secs(20), true));
        assert_ne!(next("mail", origin, None).0, first);
    }
}
