//! Which of the things that were said concern one autoscaler, and which of those still hold.

use std::{borrow::Cow, collections::HashSet};

use jiff::SignedDuration;
use loadline_engine::{ConditionType, Failure, FetchKind, MetricsApi, Name, Reason, Reference, Step, Truth};
use loadline_evidence::{Channel, Message, ObjectRef, Pod, Quote, Signal, Speaker, is_named_after};

use super::{Basis, Case, index::workload_name, keda_signals};

/// A failing reconcile repeats its event every 15 seconds, so one that is this much older has stopped.
const FRESH: SignedDuration = SignedDuration::from_mins(2);
/// Keeps the comparison of signals with each other linear when a log has very many.
const MAX_RIVALS: usize = 200;

/// The part of a reconcile that a failure stops, in the order that they are reached.
#[derive(Clone, Copy, PartialEq)]
enum Stage<'m> {
    ReadScale,
    Selector,
    /// With the API and the metric, where the message tells.
    Metric(Option<MetricsApi>, Option<&'m str>),
    WriteScale,
}

fn stage(message: &Message) -> Option<Stage<'_>> {
    use Message::*;
    const RESOURCE: Stage<'_> = Stage::Metric(Some(MetricsApi::Resource), None);
    Some(match message {
        NoSuchKind { .. } | TargetNotFound { .. } | NoScaleSubresource | ScaleForbidden | OldScaleType => {
            Stage::ReadScale
        }
        SelectorMissing | SelectorUnparsable | AmbiguousSelector { .. } => Stage::Selector,
        MissingRequest { .. } | ZeroRequests | ContainerNotSampled { .. } | ContainerNotFound { .. } => RESOURCE,
        MissingLimit { .. } | AllContainersSkipped => RESOURCE,
        ImplausibleValue { metric } | StaleSamples { metric } | QueryFailed { metric, .. } => {
            Stage::Metric(None, Some(metric))
        }
        NoPodsSelected | NoUsableSamples | InvalidMetrics { .. } => Stage::Metric(None, None),
        Api { api, metric, .. } => Stage::Metric(Some(*api), metric.as_deref()),
        ScaleWriteFailed { .. } => Stage::WriteScale,
        _ => return None,
    })
}

/// The failure that a signal tells of. `invalid metrics (…)` only counts them, and comes with the first.
fn failure(signal: &Signal) -> Option<&Message> {
    let failures = signal.messages.iter().filter(|message| stage(message).is_some());
    failures.min_by_key(|message| matches!(message, Message::InvalidMetrics { .. }))
}

/// The API whose pipeline a message is about; `Some(None)` if it may be any.
fn pipeline(message: &Message) -> Option<Option<MetricsApi>> {
    use Message::*;
    match message {
        Api { api, .. } => Some(Some(*api)),
        AggregatorUnreachable { api } => Some(*api),
        CallerNotAuthenticated => Some(None),
        ServerForbidden { server: speaker, .. } | Unexplained { speaker } => speaker.serves(),
        ApiServiceTaken => Some(Some(MetricsApi::External)),
        TopUnavailable
        | PodNotSampled { .. }
        | NodesSampled
        | KubeletTls { .. }
        | KubeletPortTaken { .. }
        | KubeletUnreachable { .. }
        | KubeletDenied { .. } => Some(Some(MetricsApi::Resource)),
        _ => None,
    }
}

/// Whether a signal may concern any autoscaler.
pub(super) fn is_general(signal: &Signal) -> bool {
    let is_infrastructure = |subject: &ObjectRef| ["APIService", "Pod", "Node"].contains(&subject.kind.as_str());
    match &signal.subject {
        None => !signal.messages.is_empty(),
        Some(subject) => {
            is_infrastructure(subject) && signal.messages.iter().any(|message| pipeline(message).is_some())
        }
    }
}

pub(super) fn directness(signal: &Signal) -> u8 {
    match signal.channel {
        Channel::Condition => 0,
        Channel::Probe => 1,
        Channel::Event => 2,
        Channel::Log => 3,
        Channel::Output => 4,
    }
}

/// What was said about the autoscaler, its target and its metrics, without the failures that are over.
pub(super) fn current<'a>(case: &Case<'a>) -> Vec<Cow<'a, Signal>> {
    let general = case.index.general_signals.iter().copied().filter(|signal| concerns(case, signal));
    let mut signals: Vec<Cow<'a, Signal>> =
        conditions(case).chain(keda_signals::unready(case)).map(Cow::Owned).collect();
    let said = named(case).map(Cow::Borrowed).chain(general.map(|signal| own_part(case, signal)));
    signals.extend(said.filter(|signal| !predates(case, signal)));
    let holds: Vec<bool> = signals.iter().map(|signal| !is_over(case, signal, &signals)).collect();
    signals.into_iter().zip(holds).filter_map(|(signal, holds)| holds.then_some(signal)).collect()
}

impl<'a> Case<'a> {
    /// The events about the autoscaler, also those of failures that are over.
    pub(crate) fn own_events(&self) -> impl Iterator<Item = &'a Signal> {
        let is_alone = self.evidence().autoscalers.len() <= 1;
        let unnamed = self.index.general_signals.iter().copied().filter(move |it| is_alone && it.subject.is_none());
        named(self).chain(unnamed).filter(|signal| signal.channel == Channel::Event && !predates(self, signal))
    }
}

/// The failures that the engine foresees from what we saw ourselves, in the controller's words.
pub(super) fn foreseen(case: &Case<'_>) -> Vec<Signal> {
    let observed =
        case.forecast.as_ref().filter(|forecast| forecast.basis == Basis::Observed && forecast.snapshot.scale.is_ok());
    let Some(forecast) = observed else { return Vec::new() };
    let report = forecast.report(case);
    let signals = |step: &Step| {
        let meaning = Message::of_step(step, &case.subject.spec);
        let is_foreign = matches!(step, Step::MetricFailed { failure: Failure::Fetch { error }, .. } if matches!(error.kind, FetchKind::Forbidden | FetchKind::Other));
        report.warnings(step).into_iter().map(move |event| Signal {
            channel: Channel::Probe,
            subject: Some(case.hpa.object_ref()),
            messages: if is_foreign {
                Message::parse(&event.reason, &event.message)
            } else {
                Vec::from_iter(meaning.clone())
            },
            reason: event.reason.into(),
            quote: Quote {
                source: "engine".into(),
                speaker: Speaker::Engine,
                text: event.message.into(),
                ..Quote::default()
            },
            ..Signal::default()
        })
    };
    forecast.decision.steps.iter().flat_map(signals).collect()
}

fn conditions<'c>(case: &'c Case<'_>) -> impl Iterator<Item = Signal> + 'c {
    let scale_is_unread = !case.target_resolves() && case.hpa.condition(ConditionType::AbleToScale).is_some();
    let is_leftover = move |kind: &ConditionType| match kind {
        ConditionType::ScalingActive => scale_is_unread,
        ConditionType::ScalingLimited => case.hpa.status.stopped_early(),
        _ => false,
    };
    let is_routine = |reason: &Reason| {
        use Reason::*;
        matches!(reason, SucceededGetScale | ReadyForNewScale | ValidMetricFound | DesiredWithinRange | NotScaledToZero)
    };
    // An Autoscaler's summary only repeats its other conditions, in fewer words.
    let conditions = case.hpa.status.conditions.iter().filter(|it| it.kind != ConditionType::Summary);
    conditions.filter(move |condition| !is_leftover(&condition.kind) && !is_routine(&condition.reason)).map(
        |condition| {
            let origin = &case.hpa.meta.origin;
            let Quote { source, line, .. } = origin.cite(&format!("status.conditions[{}]", condition.kind), "");
            let text =
                if condition.message.is_empty() { condition.reason.to_string() } else { condition.message.to_string() };
            Signal::new(
                Channel::Condition,
                Some(case.hpa.object_ref()),
                &condition.reason,
                Quote { source, line, ..origin.say(text) },
            )
        },
    )
}

/// Signals whose subject is the autoscaler, its ScaledObject, its target, or something that the target made.
fn named<'a, 'c>(case: &'c Case<'a>) -> impl Iterator<Item = &'a Signal> + 'c {
    let (hpa, workload) = (case.hpa, workload_name(case.hpa));
    let pods: HashSet<&str> = case.pods.iter().map(|pod| pod.meta.name.as_str()).collect();
    let own = hpa.object_ref();
    let others = [workload].into_iter().chain(hpa.keda_owner()).chain(pods.iter().copied());
    let mut names: Vec<Name> = others.map(Name::from).chain([own.name.clone()]).collect();
    names.sort_unstable();
    names.dedup();
    let is_ours = move |subject: &ObjectRef| match subject.kind.as_str() {
        kind if subject.is_autoscaler() => kind == own.kind && subject.name == own.name,
        "ScaledObject" => hpa.keda_owner() == Some(&subject.name) || (hpa.keda.is_none() && subject.name == workload),
        "Pod" => {
            pods.contains(subject.name.as_str()) || (!case.saw_all("Pod") && is_named_after(&subject.name, workload))
        }
        kind if subject.name == workload => {
            hpa.spec.target.is_none() || kind.eq_ignore_ascii_case(&case.reference().kind)
        }
        kind => kind.starts_with("Replica") && is_named_after(&subject.name, workload),
    };
    let is_of_namesake = move |signal: &Signal| {
        let target = case.reference();
        let meant = Reference { api_version: signal.api_version.clone(), ..target.clone() };
        signal.subject.as_ref().is_some_and(|subject| subject.kind == target.kind) && !meant.is_same_workload(target)
    };
    let shows_no_autoscaler = case.evidence().autoscalers.is_empty();
    let everything =
        case.evidence().signals.iter().filter(move |signal| shows_no_autoscaler && signal.subject.is_some());
    let candidates =
        names.into_iter().flat_map(|name| case.index.signals.get_borrowed(&name, case.namespace()).collect::<Vec<_>>());
    let mut seen = HashSet::new();
    (candidates
        .filter(move |signal| signal.subject.as_ref().is_some_and(&is_ours) && !is_of_namesake(signal))
        .chain(everything))
    .filter(move |signal| !is_general(signal) && seen.insert(std::ptr::from_ref(*signal)))
}

/// Whether a signal that names no autoscaler fits this one.
fn concerns(case: &Case<'_>, signal: &Signal) -> bool {
    let hpa = case.hpa;
    let is_alone = case.evidence().autoscalers.len() <= 1;
    let fits = |message: &Message| match (message, pipeline(message)) {
        (Message::PodNotSampled { pod, .. }, _) if hpa.spec.target.is_some() => {
            case.uses(MetricsApi::Resource)
                && (is_named_after(pod, &case.reference().name) || case.pods.iter().any(|ours| ours.meta.name == *pod))
        }
        (Message::Api { metric: Some(metric), .. }, _) if !case.may_have_metric(metric) => false,
        (_, Some(Some(api))) => {
            case.uses(api) && (!case.reads(api) || (api == MetricsApi::Resource && case.lacks_samples()))
        }
        (_, Some(None)) => MetricsApi::ALL.into_iter().any(|api| case.uses(api) && !case.reads(api)),
        _ if names_another_target(case, message) => false,
        (Message::TargetNotFound { .. } | Message::ReplicasConflict { workload: Some(_) }, _)
            if hpa.spec.target.is_some() =>
        {
            true
        }
        (Message::Keda(_), _) => is_alone || (hpa.keda_owner().is_some() && !case.reads_triggers()),
        (Message::AlreadyManaged { autoscaler }, _) => is_alone || *autoscaler == hpa.meta.name,
        (Message::MissingRequest { pod: Some(pod), .. }, _) => is_alone || is_named_after(pod, workload_name(hpa)),
        _ => is_alone || (stage(message).is_some() && hpa.status.conditions.is_empty() && !case.target_resolves()),
    };
    signal.messages.iter().any(fits)
}

fn names_another_target(case: &Case<'_>, message: &Message) -> bool {
    case.hpa.spec.target.as_ref().is_some_and(|target| match message {
        Message::TargetNotFound { name } | Message::ReplicasConflict { workload: Some(name) } => {
            !name.is_empty() && *name != target.name
        }
        Message::NoSuchKind { kind, .. } => !kind.eq_ignore_ascii_case(&target.kind),
        _ => false,
    })
}

/// A signal without what it says of other autoscalers' targets.
fn own_part<'a>(case: &Case<'_>, signal: &'a Signal) -> Cow<'a, Signal> {
    let mut own = Cow::Borrowed(signal);
    if signal.messages.iter().any(|message| names_another_target(case, message)) {
        own.to_mut().messages.retain(|message| !names_another_target(case, message));
    }
    own
}

/// Whether an event of the controller's is older than the autoscaler, and so about an earlier one of its name.
fn predates(case: &Case<'_>, signal: &Signal) -> bool {
    let is_controllers = signal.subject.as_ref().map_or(failure(signal).is_some(), ObjectRef::is_autoscaler);
    let (Some(ago), Some(age)) = (ago(case, signal), case.age(&case.hpa.meta)) else { return false };
    // A printed age is rounded down, and may be from a command that was run well before the events were listed.
    let slack = if case.hpa.meta.age.is_some() { age.max(SignedDuration::from_mins(30)) } else { FRESH };
    signal.channel == Channel::Event && is_controllers && ago > age.saturating_add(slack)
}

/// Whether an event or a log line tells of a failure that the status or a later event has replaced.
fn is_over(case: &Case<'_>, signal: &Signal, all: &[Cow<'_, Signal>]) -> bool {
    if let Some(is_over) = keda_signals::is_over(case, signal, all) {
        return is_over;
    }
    let Some((message, own)) = failure(signal).and_then(|message| Some((message, stage(message)?))) else {
        return false;
    };
    match signal.channel {
        Channel::Probe => return false,
        _ if is_disproved(case, message) => return true,
        Channel::Condition => return false,
        _ => {}
    }
    has_recovered(case, signal, own)
        || all.iter().take(MAX_RIVALS).any(|other| is_replaced(case, (signal, message, own), other))
}

fn ago(case: &Case<'_>, signal: &Signal) -> Option<SignedDuration> {
    signal.last?.ago(case.now())
}

/// Whether the status shows that the stage at which a signal failed is now passed, or no longer reached.
fn has_recovered(case: &Case<'_>, signal: &Signal, own: Stage<'_>) -> bool {
    let reason = |kind| case.hpa.status.reason(kind);
    let active = case.hpa.condition(ConditionType::ScalingActive);
    let is_fresh = ago(case, signal).is_some_and(|ago| ago <= FRESH);
    match own {
        Stage::ReadScale => case.target_resolves() && (reason(ConditionType::AbleToScale).is_some() || !is_fresh),
        Stage::WriteScale => {
            reason(ConditionType::AbleToScale).is_some_and(|reason| *reason != Reason::FailedUpdateScale)
        }
        _ if reason(ConditionType::AbleToScale) == Some(&Reason::FailedGetScale)
            || reason(ConditionType::ScalingActive) == Some(&Reason::ScalingDisabled) =>
        {
            true
        }
        _ if reason(ConditionType::ScalingActive) == Some(&Reason::WarmingUp) => true,
        Stage::Selector => active
            .map_or(case.target_resolves() && !is_fresh && reason(ConditionType::AbleToScale).is_none(), |active| {
                !matches!(active.reason, Reason::InvalidSelector | Reason::AmbiguousSelector)
            }),
        Stage::Metric(api, _) => {
            let all_read = api.map_or_else(|| case.reads_all(), |api| case.reads(api) || !case.uses(api));
            let values_unseen = case.hpa.status.current_metrics.is_empty() && case.hpa.spec.metrics.len() <= 1;
            let is_active = active.is_some_and(|active| active.status == Truth::True);
            (all_read && (active.is_some() || !is_fresh)) || (is_active && values_unseen)
        }
    }
}

/// Whether another signal, later or more direct, can't be true together with this failure.
fn is_replaced(case: &Case<'_>, (signal, message, own): (&Signal, &Message, Stage<'_>), other: &Signal) -> bool {
    let is_later = ago(case, signal)
        .zip(ago(case, other))
        .is_some_and(|(own, other)| own.saturating_sub(other) > SignedDuration::from_mins(1));
    let is_rescale = other.messages.iter().any(|message| matches!(message, Message::Rescaled { .. }));
    let differs = |theirs: &Message| {
        std::mem::discriminant(theirs) != std::mem::discriminant(message)
            || matches!(theirs, Message::Api { .. }) && theirs != message
    };
    let rival = failure(other)
        .filter(|theirs| differs(theirs) && stage(theirs).is_some_and(|theirs| competes(case, own, theirs)));
    let is_ours = |signal: &Signal| !is_general(signal) && signal.channel != Channel::Output;
    (is_later && is_rescale && !matches!(own, Stage::Metric(..)))
        || (rival.is_some() && is_ours(signal) && is_ours(other) && (is_later || other.channel == Channel::Condition))
}

/// Whether the objects have changed since the controller last looked, so that what it said can no longer be true.
fn is_disproved<'a>(case: &Case<'a>, message: &Message) -> bool {
    let is_cluster = case.evidence().is_from_cluster();
    let is_shared = |pod: &&'a Pod| case.index.autoscalers_selecting(pod).nth(1).is_some();
    match message {
        Message::TargetNotFound { .. } => is_cluster && case.target.present().is_some(),
        Message::NoSuchKind { group, .. } => is_cluster && group != case.reference().group(),
        // With a gap, the other autoscaler may just be hidden from us.
        Message::AmbiguousSelector { .. } => {
            is_cluster && case.evidence().gaps.is_empty() && !case.pods.is_empty() && !case.pods.iter().any(is_shared)
        }
        _ => false,
    }
}

/// Whether two failures can't both be true of one reconcile.
fn competes(case: &Case<'_>, a: Stage<'_>, b: Stage<'_>) -> bool {
    match (a, b) {
        (Stage::Metric(..), Stage::Metric(..))
            if case.hpa.spec.shows_all_metrics && case.hpa.spec.metrics.len() == 1 =>
        {
            true
        }
        (Stage::Metric(a_api, a_metric), Stage::Metric(b_api, b_metric)) => {
            a_api.unwrap_or(MetricsApi::Resource) == b_api.unwrap_or(MetricsApi::Resource) && a_metric == b_metric
        }
        (Stage::Metric(..), Stage::WriteScale) | (Stage::WriteScale, Stage::Metric(..)) => false,
        _ => true,
    }
}
