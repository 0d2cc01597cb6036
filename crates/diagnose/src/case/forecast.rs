//! The engine's decision for a case, with a guess at the history that can't be read.

use std::{borrow::Cow, sync::Arc};

use jiff::Timestamp;
use loadline_engine::{
    Bound, ConditionType, Decision, Direction, History, Input, Metric, Options, Pause, Phase, Pod, Reason, Report,
    Safeguards, ScaleEvent, Settings, Snapshot, Spec, Subject, TargetKind, Thresholds, Truth, decide,
};
use loadline_evidence::Message;

use super::{Case, observe};

/// What a forecast starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The target, its pods and their metrics: the next reconcile.
    Observed,
    /// The values in the status, on pods that are taken to be ready and alike: the last reconcile, retraced.
    Reported,
}

/// What a running service saw in one reconcile, which a case then takes as it is.
#[derive(Clone, Debug)]
pub struct Reconciled {
    pub snapshot: Snapshot,
    /// The decision that was carried out, if the service is the controller and so knows the history.
    pub decision: Option<Decision>,
}

/// What the controller does, according to the engine.
#[derive(Clone, Debug)]
pub struct Forecast {
    pub basis: Basis,
    pub snapshot: Snapshot,
    /// With the history that the status suggests.
    pub decision: Decision,
    /// The fewest and the most replicas that other plausible histories would give.
    pub range: (i32, i32),
    history: History,
}

impl Forecast {
    /// Whether a window is known to hold the replicas, and is not just one history that would fit.
    pub fn shows_window(&self, case: &Case<'_>, direction: Direction) -> bool {
        self.range.0 == self.range.1 || case.signal(&Message::Stabilized { direction }).is_some()
    }

    pub(super) fn of(case: &Case<'_>, reconciled: Option<Reconciled>) -> Option<Self> {
        // A ScaledObject's HPA may not exist.
        if case.keda().is_some_and(|keda| !keda.shows_hpa) && !case.evidence().complete {
            return None;
        }
        let subject = at_known_time(case);
        let decide = |snapshot: &Snapshot, history: &History| decide(input(case, &subject, snapshot, Some(history)));
        let retraced = retrace(case);
        let last_proposal = retraced.as_ref().and_then(|snapshot| decide(snapshot, &History::elapsed()).proposal());
        let (mut snapshot, made) = match reconciled {
            Some(Reconciled { snapshot, decision }) => (snapshot, decision),
            None => (observe::snapshot(case).or(retraced)?, None),
        };
        snapshot.activity = case.activity();
        let basis = if snapshot.is_retraced { Basis::Reported } else { Basis::Observed };
        let history = likely_history(case, basis, last_proposal);

        let is_guessed = made.is_none() && !case.hpa.status.is_empty();
        let decision = made.unwrap_or_else(|| decide(&snapshot, &history));
        let mut range = (decision.desired, decision.desired);
        if is_guessed {
            let unrestrained = decide(&snapshot, &History::elapsed());
            let restrained = decide(&snapshot, &most_restraining(&unrestrained, time(case)));
            for desired in [unrestrained.desired, restrained.desired] {
                range = (range.0.min(desired), range.1.max(desired));
            }
        }
        Some(Self { basis, snapshot, decision, range, history })
    }

    /// The replicas in the status, if those are the controller's own proposal and not the one retraced here. It must
    /// have set pods aside that are not shown, or have other settings.
    pub fn conflicting_status_count(&self, case: &Case<'_>) -> Option<i32> {
        let status = &case.hpa.status;
        let able = status.reason(ConditionType::AbleToScale);
        let is_unrestrained = matches!(able, Some(Reason::ReadyForNewScale | Reason::SucceededRescale))
            && status.says(ConditionType::ScalingLimited, Reason::DesiredWithinRange);
        let desired = status.desired_replicas?;
        let differs = self.decision.proposal().is_some_and(|own| own != desired) && self.decision.desired != desired;
        (self.basis == Basis::Reported && is_unrestrained && differs).then_some(desired)
    }

    /// The decision in the controller's terms.
    pub fn report<'r>(&'r self, case: &'r Case<'_>) -> Report<'r> {
        let (namespace, subject, settings) = (case.namespace(), &case.subject, case.settings());
        Report { namespace, generation: None, subject, settings, decision: &self.decision, write_error: None }
    }

    /// The values at which each metric would move the replicas.
    pub fn thresholds(&self, case: &Case<'_>) -> Vec<Thresholds> {
        self.decision.evaluations().filter_map(|evaluation| self.thresholds_of(case, evaluation.metric)).collect()
    }

    /// The values at which the metric with this index would move the replicas.
    pub(crate) fn thresholds_of(&self, case: &Case<'_>, metric: usize) -> Option<Thresholds> {
        let found = Thresholds::of(metric, input(case, &case.subject, &self.snapshot, None), &self.decision)?;
        // With no time in the evidence, only the status knows of a schedule's minimum.
        Some(Thresholds { down_at: found.down_at.filter(|_| !case.is_kept_up()), ..found })
    }

    /// Where the replicas end up under another spec or snapshot, once no window, policy or option holds them back.
    pub(crate) fn what_if(&self, case: &Case<'_>, change: impl FnOnce(&mut Spec, &mut Snapshot)) -> Decision {
        let (mut subject, mut snapshot) = (at_known_time(case).into_owned(), self.snapshot.clone());
        change(&mut subject.spec, &mut snapshot);
        snapshot.activity = None;
        subject.options =
            Options { dry_run: false, pause: None, faults: Vec::new(), ..Options::clone(&subject.options) }.shared();
        (subject.fault, snapshot.neighbours.competing_hpa) = (None, None);
        decide(input(case, &subject, &snapshot, None))
    }

    /// What `loadline control` would decide in the stock controller's place.
    pub(crate) fn with_safeguards(&self, case: &Case<'_>) -> Decision {
        let subject = Subject::from(case.subject.spec.clone());
        let settings = &Settings { safeguards: Some(Safeguards::default()), ..case.settings().clone() };
        decide(Input { settings, ..input(case, &subject, &self.snapshot, Some(&self.history)) })
    }
}

/// Without any time in the evidence, every pod counts as long started.
fn time(case: &Case<'_>) -> Timestamp {
    case.now().unwrap_or(Timestamp::MAX)
}

fn input<'a>(
    case: &'a Case<'_>,
    subject: &'a Subject,
    snapshot: &'a Snapshot,
    history: Option<&'a History>,
) -> Input<'a> {
    Input { subject, settings: case.settings(), snapshot, history, now: time(case) }
}

/// With no time in the evidence, the status says what the clock has done to the options.
fn at_known_time<'c>(case: &'c Case<'_>) -> Cow<'c, Subject> {
    let mut subject = Cow::Borrowed(&case.subject);
    if case.now().is_none() && case.settings().is_control() {
        let options = Arc::make_mut(&mut subject.to_mut().options);
        if options.pause.is_some() && case.hpa.condition(ConditionType::Paused).is_some() {
            options.pause = Some(Pause { until: None });
        }
        (options.schedule, options.fallback) = (None, None);
    }
    subject
}

fn retrace(case: &Case<'_>) -> Option<Snapshot> {
    let hpa = Some(case.hpa).filter(|hpa| !hpa.status.stopped_early())?;
    let replicas = hpa.status.current_replicas.or_else(|| case.replicas())?;
    // A Value target is multiplied by the ready pods, so to it an unready pod is the same as a pending one.
    let is_value =
        |metric: &Metric| metric.goal(case.settings().version).is_some_and(|goal| goal.kind == TargetKind::Value);
    let counts_ready = case.subject.spec.metrics.iter().all(is_value);
    let is_left_out = |pod: &&Pod| match pod.phase {
        Phase::Running => counts_ready && pod.ready.is_some_and(|ready| ready.status != Truth::True),
        phase => phase == Phase::Pending,
    };
    let pending = case.pods.iter().map(|pod| &*pod.state).filter(|pod| !pod.terminating).filter(is_left_out).count();
    let snapshot = Snapshot::from_status(
        &case.subject,
        case.settings(),
        &hpa.filled_status(),
        replicas,
        pending.try_into().ok()?,
    )?;
    Some(Snapshot { neighbours: case.neighbours(), ..snapshot })
}

/// The controller keeps its history in memory, but the status shows what that history last did.
fn likely_history(case: &Case<'_>, basis: Basis, last_proposal: Option<i32>) -> History {
    let (status, now) = (&case.hpa.status, time(case));
    let Some(able) = status.reason(ConditionType::AbleToScale) else {
        let minimum = case.subject.spec.min_replicas;
        let idles =
            basis == Basis::Reported && status.current_replicas == Some(minimum) && last_proposal < Some(minimum);
        return if idles { History::elapsed() } else { History::default() };
    };
    // A dry run's reason takes the place of the window's, but the replicas that it reports have been through that.
    if let Some(desired) = status.condition(ConditionType::DryRun).and(status.desired_replicas) {
        return History::holding(desired, now);
    }
    // After a pause or standing down the controller starts afresh, and a fallback counts as a recommendation.
    let is_past_peak = status.bound() == Some(Bound::MaxReplicas)
        && basis == Basis::Reported
        && case.hpa.spec.shows_all_metrics
        && status.current_replicas == status.desired_replicas
        && last_proposal.is_some_and(|proposal| Some(proposal) < status.desired_replicas);
    let is_climbing_to_a_peak =
        status.bound() == Some(Bound::ScaleUpRate) && basis == Basis::Observed && case.subject.spec.behavior.is_none();
    let is_held = able.is_stabilized()
        || is_climbing_to_a_peak
        || is_past_peak
        || *able == Reason::Paused
        || status.condition(ConditionType::StandingDown).is_some()
        || status.says(ConditionType::MetricsFailing, Reason::FallbackActive);
    match (basis, last_proposal) {
        _ if is_held => History::default(),
        _ if status.stopped_early() => History::elapsed(),
        (Basis::Reported, _) if *able == Reason::SucceededRescale => {
            status.desired_replicas.map_or_else(History::elapsed, |desired| History::holding(desired, now))
        }
        (Basis::Reported, _) => History::elapsed(),
        (Basis::Observed, Some(proposal)) if Some(proposal) <= status.desired_replicas => {
            History::holding(proposal, now)
        }
        (Basis::Observed, _) => History::default(),
    }
}

/// The present replicas were just recommended, and the last reconcile spent all that the policies allow.
fn most_restraining(wanted: &Decision, now: Timestamp) -> History {
    let last_reconcile = now.checked_sub(Settings::DEFAULT_SYNC_PERIOD).unwrap_or(now);
    let spent = vec![ScaleEvent { change: 1_000_000, at: last_reconcile }];
    let holding = History::holding(wanted.current, now);
    if wanted.adds_pods() { History { scale_ups: spent, ..holding } } else { History { scale_downs: spent, ..holding } }
}
