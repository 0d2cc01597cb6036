//! What a status says through its conditions alone.

use jiff::Timestamp;

use crate::{Condition, Decision, Exclusion, Status, Truth, report::condition};

const ANY_METRIC: &str = "FailedGetMetric";
const UNSAMPLED: &str = "; some pods have no sample";
const NO_REQUEST: &str = "a container has no request";
const NO_LIMIT: &str = "a container has no limit";

/// A condition's type, status and reason, and the words for it.
type Phrase = (&'static str, bool, &'static str, &'static str);

const PHRASES: [Phrase; 17] = [
    ("AbleToScale", false, "FailedGetScale", "can't read the target"),
    ("AbleToScale", false, "FailedUpdateScale", "can't write the target"),
    ("AbleToScale", true, "ScaleUpStabilized", "waiting out the scale-up window"),
    ("AbleToScale", true, "ScaleDownStabilized", "waiting out the scale-down window"),
    ("AbleToScale", true, "ReadyForNewScale", "steady"),
    ("ScalingActive", false, "InvalidSpec", "invalid spec"),
    ("ScalingActive", false, "ScalingDisabled", "the target was set to zero"),
    ("ScalingActive", false, "InvalidSelector", "the target has no usable selector"),
    ("ScalingActive", false, "AmbiguousSelector", "shares pods with another autoscaler"),
    ("ScalingActive", false, "WarmingUp", "every pod is warming up"),
    ("ScalingActive", false, ANY_METRIC, "can't read a metric"),
    ("ScalingActive", false, ANY_METRIC, NO_REQUEST),
    ("ScalingActive", false, ANY_METRIC, NO_LIMIT),
    ("ScalingLimited", true, "TooManyReplicas", "at the maximum"),
    ("ScalingLimited", true, "TooFewReplicas", "at the minimum"),
    ("ScalingLimited", true, "ScaleUpLimit", "going up at the rate limit"),
    ("ScalingLimited", true, "ScaleDownLimit", "going down at the rate limit"),
];
/// These are known by how their words start.
const OPENINGS: [Phrase; 4] = [
    (Condition::DRY_RUN, true, "DryRun", "dry run: "),
    (Condition::STANDING_DOWN, true, "StandingDown", "standing down"),
    (Condition::INVALID_OPTION, true, "InvalidOption", "invalid option"),
    (Condition::PAUSED, true, "Paused", "paused"),
];

impl Condition {
    /// As much of a status's conditions as its [`why`](Status::why) gives away.
    pub fn from_why(why: &str) -> Vec<Self> {
        let rest = why.trim_start_matches("dry run: ").trim_end_matches(UNSAMPLED);
        let opening = OPENINGS.iter().filter(|phrase| why.starts_with(phrase.3) || rest.starts_with(phrase.3));
        let phrases = opening.chain(PHRASES.iter().filter(|phrase| phrase.3 == rest));
        let told = phrases.map(|(kind, holds, reason, _)| condition(kind, *holds, reason, why));
        told.chain([condition(Self::SUMMARY, true, "", why)]).collect()
    }
}

impl Status {
    /// Since when a metric has failed. The status keeps this, so a fallback's wait outlasts a restart.
    pub fn failing_since(&self) -> Option<Timestamp> {
        let inactive = || self.denied("ScalingActive").filter(|active| is_metric_failure(active));
        self.holding(Condition::METRICS_FAILING).or_else(inactive)?.last_transition_time
    }

    /// In a few words, why the count is what it is. Empty before the first reconcile.
    pub fn why(&self) -> String {
        self.summary().map(|(_, words)| words).unwrap_or_default()
    }

    /// Keeps [`why`](Self::why) in a condition, where a printer column can find it, and adds what no stock condition
    /// tells of the decision: that some pods had no sample.
    pub fn summarize(&mut self, decision: &Decision, now: Timestamp) {
        let Some((cause, mut words)) = self.summary() else { return };
        let mut set_aside = decision.evaluations().flat_map(|evaluation| &evaluation.set_aside);
        if set_aside.any(|aside| aside.reason == Exclusion::NoSample) {
            words += UNSAMPLED;
        }
        self.set_condition(condition(Condition::SUMMARY, true, &cause.reason, words), now);
    }

    fn summary(&self) -> Option<(&Condition, String)> {
        let able = self.condition("AbleToScale");
        let fallback = self.holding(Condition::METRICS_FAILING);
        let restraint = able.filter(|able| able.reason == "SucceededRescale" || able.reason.ends_with("Stabilized"));
        let is_at = |floor: &&Condition| floor.message.ends_with(&format!(" {}", self.desired_replicas));
        let schedule = self.holding(Condition::SCHEDULED).filter(is_at);
        let cause = (self.holding(Condition::STANDING_DOWN))
            .or(self.denied("AbleToScale"))
            .or(self.holding(Condition::INVALID_OPTION))
            .or(self.holding(Condition::PAUSED))
            .or(fallback)
            .or(self.denied("ScalingActive"))
            .or(self.holding(Condition::DRY_RUN))
            .or(self
                .holding("ScalingLimited")
                .filter(|limited| schedule.is_none() || limited.reason == "TooManyReplicas"))
            .or(schedule)
            .or(restraint)
            .or(able)?;
        let words = self.in_words(cause);
        let hides_dry_run = cause.kind != Condition::DRY_RUN && self.holding(Condition::DRY_RUN).is_some();
        Some((cause, if hides_dry_run { format!("dry run: {words}") } else { words }))
    }

    fn in_words(&self, cause: &Condition) -> String {
        let reason = match cause.reason.as_str() {
            "InvalidOption" => {
                return format!("invalid option {}", cause.message.split(' ').next().unwrap_or_default());
            }
            "SucceededRescale" => return format!("scaled from {} to {}", self.current_replicas, self.desired_replicas),
            "SucceededGetScale" => "ReadyForNewScale",
            _ if is_metric_failure(cause) && cause.message.contains("missing request") => return NO_REQUEST.into(),
            _ if is_metric_failure(cause) && cause.message.contains("missing limit") => return NO_LIMIT.into(),
            _ if is_metric_failure(cause) => ANY_METRIC,
            reason => reason,
        };
        PHRASES.iter().find(|phrase| phrase.2 == reason).map_or(&*cause.message, |phrase| phrase.3).into()
    }

    fn holding(&self, kind: &str) -> Option<&Condition> {
        self.condition(kind).filter(|condition| condition.status == Truth::True)
    }

    fn denied(&self, kind: &str) -> Option<&Condition> {
        self.condition(kind).filter(|condition| condition.status == Truth::False)
    }
}

fn is_metric_failure(condition: &Condition) -> bool {
    condition.reason.starts_with("FailedGet") && condition.reason.ends_with("Metric")
}
