//! A decision in the stock controller's terms: conditions, events and status.

use jiff::Timestamp;

use crate::{
    Bound, Condition, ConditionType, Decision, Direction, Evaluation, Failure, Format, MetricStatus, Quantity, Reason,
    Reference, Scrubbed, SelectorFault, Settings, Source, Status, Step, Subject, TargetKind, Values,
    api::condition,
    message::{Wording, selector_fault},
    zero,
};

const BELOW_MINIMUM: &str = "Current number of replicas below Spec.MinReplicas";

/// A decision together with what is needed to put it in words.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    /// The autoscaler's namespace.
    pub namespace: &'a str,
    /// The autoscaler's `metadata.generation`, which an HPA has from 1.37.
    pub generation: Option<i64>,
    /// The autoscaler that was decided on.
    pub subject: &'a Subject,
    /// The settings that it was decided with.
    pub settings: &'a Settings,
    /// The decision.
    pub decision: &'a Decision,
    /// Why the new replica count could not be written, if it could not.
    pub write_error: Option<&'a str>,
}

/// An event on the autoscaler.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// Whether its type is Warning rather than Normal.
    pub warning: bool,
    /// One word for programs.
    pub reason: Reason,
    /// A sentence for people.
    pub message: String,
}

impl Report<'_> {
    /// The conditions that this reconcile sets, as they stand at its end.
    pub fn conditions(&self) -> Vec<Condition> {
        let mut status: Status = Status::default();
        for condition in self.condition_changes() {
            status.set_condition(condition, Timestamp::UNIX_EPOCH);
        }
        status.conditions.into_iter().map(|condition| Condition { last_transition_time: None, ..condition }).collect()
    }

    /// One entry for each metric, or none if no metric was read.
    pub fn current_metrics(&self) -> Vec<MetricStatus> {
        let status = |step: &Step| match step {
            Step::Metric(evaluation) => self.metric_status(evaluation),
            Step::MetricFailed { .. } => Some(MetricStatus::Failed),
            _ => None,
        };
        self.decision.steps.iter().filter_map(status).collect()
    }

    /// The status that follows `previous`.
    pub fn status(&self, previous: &Status, now: Timestamp) -> Status {
        let decision = self.decision;
        let mut status = previous.clone();
        let changes = self.condition_changes();
        let is_blind = matches!(decision.steps.first(), Some(Step::ScaleUnreadable { .. }));
        let drops_mark = self.has_rescaled()
            || (decision.current == 0
                && !is_blind
                && !self.settings.gates.scale_to_zero
                && self.settings.version.since(36));
        status.conditions.retain(|old| {
            let is_unknown = is_blind && old.kind == ConditionType::MetricsFailing;
            let is_over = old.kind.is_of_an_option()
                || matches!(old.reason, Reason::StandingDown | Reason::ScheduledMinimum | Reason::FallbackActive)
                || (old.kind == ConditionType::ScaledToZero && drops_mark);
            !is_over || is_unknown || changes.iter().any(|new| new.kind == old.kind)
        });
        let failing_since = decision.failing_since();
        for condition in changes {
            let since = failing_since.filter(|_| condition.kind == ConditionType::MetricsFailing);
            status.set_condition(condition, since.map_or(now, |since| since.min(now)));
        }
        if is_blind {
            return status;
        }
        let succeeded = !decision.failed() && self.write_error.is_none();
        status.observed_generation = self.generation;
        status.current_replicas = decision.current;
        if succeeded || self.settings.version.since(27) {
            status.current_metrics = self.current_metrics();
        }
        if succeeded || decision.held().is_some() {
            status.desired_replicas = decision.wanted();
            if decision.desired != decision.current {
                status.last_scale_time = Some(now);
            }
        }
        status
    }

    /// The warnings that the stock controller emits for one step.
    pub fn warnings(&self, step: &Step) -> Vec<Event> {
        match step {
            Step::ScaleUnreadable { error } => vec![warning(Reason::FailedGetScale, error.to_string())],
            Step::SelectorUnusable(fault) => {
                let (reason, message) = match fault {
                    SelectorFault::Missing => (Reason::SelectorRequired, "selector is required".into()),
                    fault => selector_fault(fault, self.settings.version),
                };
                vec![warning(reason, message.clone()), warning(Reason::FailedComputeMetricsReplicas, message)]
            }
            Step::SpecInvalid { why } => vec![warning(Reason::InvalidSpec, why.clone())],
            Step::MetricFailed { failure: Failure::AllWarmingUp, .. } => Vec::new(),
            Step::MetricFailed { metric, failure } => {
                Vec::from_iter(self.wording(*metric).map(|words| warning(words.failure_reason(), words.error(failure))))
            }
            Step::Undecided { failed, .. } => Vec::from_iter(self.first_failure().map(|(words, failure)| {
                let (total, prefix, error) =
                    (self.subject.spec.metrics.len(), words.prefix(failure), words.error(failure));
                let message =
                    format!("invalid metrics ({failed} invalid out of {total}), first error is: {prefix}{error}");
                warning(Reason::FailedComputeMetricsReplicas, message)
            })),
            _ => Vec::new(),
        }
    }

    /// The events that this reconcile emits, in order.
    pub fn events(&self) -> Vec<Event> {
        let mut events: Vec<Event> = self.decision.steps.iter().flat_map(|step| self.warnings(step)).collect();
        events.extend(self.decision.option_events());
        if self.decision.desired != self.decision.current {
            let message = format!("New size: {}; reason: {}", self.decision.desired, self.rescale_reason());
            events.push(match self.write_error {
                Some(error) => warning(Reason::FailedRescale, format!("{message}; error: {error}")),
                None => Event { warning: false, reason: Reason::SuccessfulRescale, message },
            });
        }
        events
    }

    /// The controller's text for a metric's failure.
    pub fn metric_error(&self, metric: usize, failure: &Failure) -> String {
        self.wording(metric).map(|words| words.error(failure)).unwrap_or_default()
    }

    /// Every condition in the order that it is set. Later ones replace earlier ones of their type.
    fn condition_changes(&self) -> Vec<Condition> {
        let decision = self.decision;
        if let Some(Step::ScaleUnreadable { error }) = decision.steps.first() {
            let message = format!("the HPA controller was unable to get the target's current scale: {error}");
            return [
                vec![condition(ConditionType::AbleToScale, false, Reason::FailedGetScale, message)],
                decision.option_conditions(),
            ]
            .concat();
        }
        let got_scale = Scrubbed::fixed("the HPA controller was able to get the target's current scale");
        let mut changes = vec![condition(ConditionType::AbleToScale, true, Reason::SucceededGetScale, got_scale)];
        changes.extend(self.scaling_active());
        if decision.proposal().is_some() {
            changes.extend([stabilization(decision.stabilized()), scaling_limited(decision.bound())]);
        }
        // The last word on a type must be its only one, or its time would move in every reconcile.
        let overruling = decision.option_conditions();
        changes.retain(|stock| overruling.iter().all(|own| own.kind != stock.kind));
        changes.extend(overruling);
        if let Some(error) = self.write_error {
            let message = format!("the HPA controller was unable to update the target scale: {error}");
            changes.push(condition(ConditionType::AbleToScale, false, Reason::FailedUpdateScale, message));
        } else if decision.desired != decision.current {
            let message = format!("the HPA controller was able to update the target scale to {}", decision.desired);
            changes.push(condition(ConditionType::AbleToScale, true, Reason::SucceededRescale, message));
        }
        changes.extend(zero::mark(self.subject, self.settings, decision).filter(|_| self.write_error.is_none()));
        changes
    }

    fn has_rescaled(&self) -> bool {
        self.decision.desired != self.decision.current && self.write_error.is_none()
    }

    fn scaling_active(&self) -> Option<Condition> {
        let inactive = |reason, message: String| condition(ConditionType::ScalingActive, false, reason, message);
        Some(match self.decision.setback() {
            Some(Step::SpecInvalid { why }) => inactive(Reason::InvalidSpec, why.clone()),
            Some(Step::Undecided { .. }) if self.decision.awaits_warm_up() => {
                inactive(Reason::WarmingUp, "every pod is within its warm-up".into())
            }
            Some(Step::Disabled) => inactive(
                Reason::ScalingDisabled,
                "scaling is disabled since the replica count of the target is zero".into(),
            ),
            Some(Step::SelectorUnusable(fault)) => {
                let (reason, message) = selector_fault(fault, self.settings.version);
                inactive(reason, message)
            }
            Some(Step::Undecided { .. }) => {
                let (words, failure) = self.first_failure()?;
                let message = format!("the HPA was unable to compute the replica count: {}", words.error(failure));
                inactive(words.failure_reason(), message)
            }
            _ => {
                let message =
                    format!("the HPA was able to successfully calculate a replica count from {}", self.deciding()?);
                condition(ConditionType::ScalingActive, true, Reason::ValidMetricFound, message)
            }
        })
    }

    /// It follows the raw proposal, so it can contradict the move.
    fn rescale_reason(&self) -> String {
        if let Some(reason) = self.decision.raise_reason() {
            return reason;
        }
        let current = self.decision.current;
        match self.decision.proposal() {
            None if self.decision.desired < current => "Current number of replicas above Spec.MaxReplicas".into(),
            None => BELOW_MINIMUM.into(),
            Some(proposal) if proposal > current => format!("{} above target", self.deciding().unwrap_or_default()),
            Some(proposal) if proposal < current => "All metrics below target".into(),
            Some(0) if current == 0 => BELOW_MINIMUM.into(),
            Some(_) => String::new(),
        }
    }

    fn metric_status(&self, evaluation: &Evaluation) -> Option<MetricStatus> {
        let mut source = self.subject.spec.metrics.get(evaluation.metric)?.source.clone();
        let is_binary = source.resource() == Some("memory") && self.settings.version.since(34);
        let quantity =
            |milli| Quantity::from_milli(milli).with_format(if is_binary { Format::Binary } else { Format::Decimal });
        let mut values = Values { average_value: evaluation.average.map(quantity), ..Values::default() };
        match evaluation.goal.kind {
            TargetKind::Utilization => values.average_utilization = i32::try_from(evaluation.level).ok(),
            TargetKind::AverageValue => values.average_value = Some(quantity(evaluation.level)),
            TargetKind::Value => values.value = Some(quantity(evaluation.level)),
        }
        // Old releases store the status in a shape whose `value` is not optional.
        if !source.is_per_pod() && !self.settings.version.since(27) {
            values.value.get_or_insert_default();
        }
        if let Source::Object { object, .. } = &mut source
            && evaluation.goal.kind == TargetKind::AverageValue
            && !self.settings.version.since(33)
        {
            **object = Reference::default();
        }
        Some(MetricStatus::Current(source, values))
    }

    fn deciding(&self) -> Option<String> {
        let description = self.wording(self.decision.deciding()?.metric)?.description();
        let of_limits = self.decision.steps.contains(&Step::AgainstLimits);
        Some(if of_limits { description.replace("percentage of request", "percentage of limit") } else { description })
    }

    fn first_failure(&self) -> Option<(Wording<'_>, &Failure)> {
        let (metric, failure) = self.decision.failures().find(|(_, failure)| **failure != Failure::AllWarmingUp)?;
        Some((self.wording(metric)?, failure))
    }

    fn wording(&self, metric: usize) -> Option<Wording<'_>> {
        Some(Wording {
            metric: self.subject.spec.metrics.get(metric)?,
            namespace: self.namespace,
            version: self.settings.version,
        })
    }
}

fn warning(reason: Reason, message: String) -> Event {
    Event { warning: true, reason, message }
}

fn stabilization(window: Option<Direction>) -> Condition {
    let (reason, message) = match window {
        None => (Reason::ReadyForNewScale, "recommended size matches current size"),
        Some(Direction::Down) => (
            Reason::ScaleDownStabilized,
            "recent recommendations were higher than current one, applying the highest recent recommendation",
        ),
        Some(Direction::Up) => (
            Reason::ScaleUpStabilized,
            "recent recommendations were lower than current one, applying the lowest recent recommendation",
        ),
    };
    condition(ConditionType::AbleToScale, true, reason, Scrubbed::fixed(message))
}

fn scaling_limited(bound: Option<Bound>) -> Condition {
    let (reason, message) = match bound {
        None => (Reason::DesiredWithinRange, "the desired count is within the acceptable range"),
        Some(Bound::ScaleUpRate) => {
            (Reason::ScaleUpLimit, "the desired replica count is increasing faster than the maximum scale rate")
        }
        Some(Bound::ScaleDownRate) => {
            (Reason::ScaleDownLimit, "the desired replica count is decreasing faster than the maximum scale rate")
        }
        Some(Bound::MaxReplicas) => {
            (Reason::TooManyReplicas, "the desired replica count is more than the maximum replica count")
        }
        Some(Bound::MinReplicas) => {
            (Reason::TooFewReplicas, "the desired replica count is less than the minimum replica count")
        }
    };
    condition(ConditionType::ScalingLimited, bound.is_some(), reason, Scrubbed::fixed(message))
}
