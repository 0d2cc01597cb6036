//! What a status says through its conditions alone.

use jiff::Timestamp;

use crate::{Condition, Status, Truth, report::condition};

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

    /// Keeps [`why`](Self::why) in a condition, where a printer column can find it.
    pub fn summarize(&mut self, now: Timestamp) {
        if let Some((cause, words)) = self.summary() {
            self.set_condition(condition(Condition::SUMMARY, true, &cause.reason, words), now);
        }
    }

    fn summary(&self) -> Option<(&Condition, String)> {
        let able = self.condition("AbleToScale");
        let fallback = self.holding(Condition::METRICS_FAILING);
        let restraint = able.filter(|able| able.reason == "SucceededRescale" || able.reason.ends_with("Stabilized"));
        let cause = (self.holding(Condition::STANDING_DOWN))
            .or(self.denied("AbleToScale"))
            .or(self.holding(Condition::INVALID_OPTION))
            .or(self.holding(Condition::PAUSED))
            .or(fallback)
            .or(self.denied("ScalingActive"))
            .or(self.holding(Condition::DRY_RUN))
            .or(self.holding("ScalingLimited"))
            .or(restraint)
            .or(able)?;
        let words = self.in_words(cause);
        let hides_dry_run = cause.kind != Condition::DRY_RUN && self.holding(Condition::DRY_RUN).is_some();
        Some((cause, if hides_dry_run { format!("dry run: {words}") } else { words }))
    }

    fn in_words(&self, cause: &Condition) -> String {
        let words = match cause.reason.as_str() {
            "FailedGetScale" => "can't read the target",
            "FailedUpdateScale" => "can't write the target",
            "InvalidOption" => {
                return format!("invalid option {}", cause.message.split(' ').next().unwrap_or_default());
            }
            "InvalidSpec" => "invalid spec",
            "ScalingDisabled" => "the target was set to zero",
            "InvalidSelector" => "the target has no usable selector",
            "AmbiguousSelector" => "shares pods with another autoscaler",
            "WarmingUp" => "every pod is warming up",
            _ if is_metric_failure(cause) && cause.message.contains("missing request") => "a container has no request",
            _ if is_metric_failure(cause) && cause.message.contains("missing limit") => "a container has no limit",
            _ if is_metric_failure(cause) => "can't read a metric",
            "TooManyReplicas" => "at the maximum",
            "TooFewReplicas" => "at the minimum",
            "ScaleUpLimit" => "going up at the rate limit",
            "ScaleDownLimit" => "going down at the rate limit",
            "ScaleUpStabilized" => "waiting out the scale-up window",
            "ScaleDownStabilized" => "waiting out the scale-down window",
            "SucceededRescale" => return format!("scaled from {} to {}", self.current_replicas, self.desired_replicas),
            "SucceededGetScale" | "ReadyForNewScale" => "steady",
            _ => &cause.message,
        };
        words.into()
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
