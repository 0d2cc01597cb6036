//! The closed loop: load spreads over the ready pods, metrics report it late, and the engine answers.

mod backlog;
mod fleet;
mod meter;
mod moment;
mod poller;
mod run;
mod score;
#[cfg(test)]
mod tests;

use jiff::{SignedDuration, Timestamp};
use loadline_engine::{
    Cadence, Failure, FetchError, History, Input, Keda, Reading, Settings, Snapshot, Spec, Subject, decide,
};

use self::{backlog::Backlog, fleet::Fleet, meter::Meter, poller::Poller};
pub use self::{
    moment::Moment,
    run::{Reconcile, Run},
    score::{Score, Shortfall},
};
use crate::{
    Trace, Workload,
    time::{HOUR, Millis, timestamp},
};

/// Farther back than any sample reaches, and later than the first pods got warm.
const LOOKBACK: Millis = 3 * HOUR;
/// Enough doublings to reach any number of replicas.
const SETTLING_ROUNDS: usize = 64;

/// A load and the pods that meet it, ready to be run under any spec with the workload's metrics.
#[derive(Clone, Copy)]
pub struct Replay<'a> {
    /// The load.
    pub trace: &'a Trace,
    /// The pods.
    pub workload: &'a Workload,
    /// The controller's flags.
    pub settings: &'a Settings,
    /// The replicas to start from, instead of those that suit the first load.
    pub initial_replicas: Option<i32>,
    /// The extra share of load for which [`Score::tight`] is counted.
    pub margin: f64,
}

impl Replay<'_> {
    /// The totals alone, in constant memory.
    pub fn score(&self, spec: &Spec) -> Score {
        self.play(spec, |_| {}, |_| {})
    }

    /// The totals and everything that happened.
    pub fn run(&self, spec: &Spec) -> Run {
        let (mut moments, mut rescales) = (Vec::<Moment>::new(), Vec::new());
        let keep = |moment: Moment| match moments.last_mut() {
            Some(last) if moment == (Moment { from: moment.from, to: moment.to, ..*last }) => last.to = moment.to,
            _ => moments.push(moment),
        };
        let score = self.play(spec, keep, |rescale| rescales.push(rescale));
        Run { score, pod_serves: self.workload.capacity(1), moments, rescales }
    }

    fn play(&self, spec: &Spec, mut on_moment: impl FnMut(Moment), mut on_rescale: impl FnMut(Reconcile)) -> Score {
        let Self { trace, workload, settings, .. } = *self;
        let (mut fleet, mut meter) = self.at_rest(spec, self.initial_replicas.unwrap_or_else(|| self.settle(spec)));
        let mut backlog = workload.queue.map(|queue| Backlog::new(queue, trace));
        let (mut history, mut score) = (History::default(), Score::default());
        let (subject, mut poller) = (&self.subject(spec.clone()), Poller::new(workload, trace.start()));
        let (mut now, mut stretch) = (trace.start(), 0);
        let mut cadence = Cadence { period: workload.timing.sync_period, scaled_up: None };
        while now < trace.end() {
            // The real controller waits a whole period after each reconcile ends, so it always runs a little late:
            // what it noted exactly one window ago has just expired.
            let lateness = SignedDuration::from_nanos(score.reconciles);
            let clock = timestamp(now).saturating_add(lateness).unwrap_or_default();
            meter.read(spec, &mut fleet, now);
            let input = Input { subject, settings, snapshot: &fleet.snapshot, history: Some(&history), now: clock };
            let decision = match workload.outages.iter().find(|outage| outage.contains(&now)) {
                None => decide(input),
                Some(outage) => {
                    let failed = Reading::Failed(Failure::Fetch { error: FetchError::other("an outage") });
                    let (readings, failing_since) = (vec![failed; spec.metrics.len()], Some(timestamp(outage.start)));
                    decide(Input { snapshot: &Snapshot { readings, failing_since, ..fleet.snapshot.clone() }, ..input })
                }
            };
            score.reconciles += 1;
            let (mut replicas, elapsed) = (decision.current, now - trace.start());
            if decision.adds_pods() || !cadence.is_extra(elapsed) {
                history.record(spec, settings, &decision, clock);
                drop_repeats(&mut history, clock);
                score.count(&decision);
                replicas = decision.desired;
                fleet.ask_for(replicas, now);
                if decision.adds_pods() && subject.follows_up(settings) {
                    cadence.scaled_up = Some(elapsed);
                }
                if decision.desired != decision.current {
                    history.record_scale(spec, settings, &decision, clock);
                    on_rescale(Reconcile { at: now, decision });
                }
            }

            let next_reconcile = trace.end().min(trace.start() + cadence.next(elapsed));
            while now < next_reconcile {
                if let Some(decision) = poller.as_mut().and_then(|poller| poller.poll(&meter, replicas, now)) {
                    replicas = decision.desired;
                    score.count(&decision);
                    fleet.ask_for(replicas, now);
                    on_rescale(Reconcile { at: now, decision });
                }
                let (_, load_changes, load) = trace.stretch(stretch);
                let next_poll = poller.as_ref().map_or(Millis::MAX, |poller| poller.next);
                let to = next_reconcile.min(next_poll).min(load_changes).min(fleet.next_change(now));
                let mut moment = self.moment(&fleet, now, to, load);
                if let Some(backlog) = &mut backlog {
                    backlog.work_through(&mut moment, workload.capacity(fleet.ready()));
                }
                score.add(&moment, spec, self.workload, self.margin);
                meter.note(moment);
                on_moment(moment);
                stretch += usize::from(to == load_changes);
                now = to;
                fleet.advance(now);
            }
        }
        score
    }

    fn subject(&self, spec: Spec) -> Subject {
        Subject { options: self.workload.options.clone().shared(), ..spec.into() }
    }

    fn moment(&self, fleet: &Fleet<'_>, from: Millis, to: Millis, load: f64) -> Moment {
        let strain = if load > 0.0 { load / self.workload.capacity(fleet.ready()) } else { 0.0 };
        Moment { from, to, load, replicas: fleet.replicas(), ready: fleet.ready(), strain, backlog: 0.0, work: load }
    }

    /// So many pods that have long been serving the first load.
    fn at_rest(&self, spec: &Spec, replicas: i32) -> (Fleet<'_>, Meter<'_>) {
        let start = self.trace.start();
        let fleet = Fleet::new(self.workload, spec, replicas, start);
        let meter = Meter::new(self.workload, self.moment(&fleet, start - LOOKBACK, start, self.trace.at(start)));
        (fleet, meter)
    }

    /// The replicas that the engine comes to for the first load, when no tolerance, window or policy holds it back.
    fn settle(&self, spec: &Spec) -> i32 {
        let keda = self.workload.scaled_object.as_ref().map(|object| &object.polling);
        let is_idle = |keda: &&Keda| !keda.is_forced && !keda.activity(|_| Some(0), None).is_active;
        let resting = keda.filter(is_idle).and_then(Keda::resting_replicas);
        if let Some(replicas) = resting.filter(|_| self.trace.at(self.trace.start()) == 0.0) {
            return replicas;
        }
        let (subject, start) = (&self.subject(Spec { behavior: None, ..spec.clone() }), self.trace.start());
        let (settings, history) = (&Settings { tolerance: 0.0, ..self.settings.clone() }, Some(&History::elapsed()));
        (0..SETTLING_ROUNDS).fold(spec.min_replicas, |replicas, _| {
            let (mut fleet, mut meter) = self.at_rest(spec, replicas);
            meter.read(spec, &mut fleet, start);
            decide(Input { subject, settings, snapshot: &fleet.snapshot, history, now: timestamp(start) }).desired
        })
    }
}

/// Every window that holds an older recommendation of the same replicas holds the newest too. Without the older ones,
/// a window of an hour is replayed as quickly as one of a minute.
fn drop_repeats(history: &mut History, now: Timestamp) {
    if let Some(newest) = history.recommendations.iter().find(|each| each.at == now).copied() {
        history.recommendations.retain(|each| each.at == now || each.replicas != newest.replicas);
    }
}
