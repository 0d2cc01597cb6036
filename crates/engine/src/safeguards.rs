//! Where loadline's controller deliberately departs from the stock one.

use crate::{
    Decision, Step, Verdict,
    evaluate::{Measured, Outcome, Reconcile},
};

impl Reconcile<'_> {
    /// The replicas that a metric asks for at some total, with the safeguard that changed its proposal, if one did.
    pub fn guard(&self, metric: usize, measured: &Measured, total: i64) -> (i32, Option<Step>) {
        let (current, outcome) = (self.scale.replicas, measured.outcome_at(total));
        if let Some(step) = self.hold(metric, &outcome) {
            return (current, Some(step));
        }
        if measured.correction.is_some_and(|factor| factor < 1.0)
            && outcome.proposal > current
            && !self.options.no_settle
        {
            let real = measured.real_outcome_at(total);
            let replicas = if self.hold(metric, &real).is_some() { current } else { real.proposal.max(current) };
            if replicas < outcome.proposal {
                return (replicas, Some(Step::Settled { metric, level: real.level, replicas }));
            }
        }
        (outcome.proposal, None)
    }

    /// The most replicas that any metric still calls for, to finish a scale-up that the rate limit cut short.
    ///
    /// The proposal may be less: the pods that were just added count as idle, and bring it within the tolerance.
    /// And the same load on more pods loses more to the truncation of its percentage.
    pub fn still_needed(&self) -> i32 {
        let needed = self.spec.metrics.iter().enumerate().filter_map(|(index, metric)| {
            let measured = self.measure(index, metric).ok()?;
            let is_above = measured.outcome_at(measured.total).ratio > 1.0;
            is_above.then(|| measured.needed())
        });
        needed.max().unwrap_or(0)
    }

    /// The step that holds the replicas, if a metric's proposal goes against what the metric says. That happens when
    /// the pods that were counted are fewer, or more, than the replicas.
    fn hold(&self, metric: usize, outcome: &Outcome) -> Option<Step> {
        let (replicas, is_above) = (self.scale.replicas, outcome.ratio > 1.0);
        if !self.settings.is_control() || replicas == 0 {
            return None;
        }
        if is_above && outcome.proposal < replicas {
            return Some(Step::HeldAboveTarget { metric, replicas });
        }
        let is_content = outcome.ratio <= 1.0 || outcome.verdict == Verdict::WithinTolerance;
        (is_content && outcome.proposal > replicas && !self.options.no_rollout_guard)
            .then_some(Step::RolloutGuarded { metric, replicas })
    }
}

impl Decision {
    /// Whether it asks for more replicas than there are.
    pub fn adds_pods(&self) -> bool {
        self.desired > self.current
    }

    /// The metrics that are above their target and would have asked for fewer replicas, by their index in the spec.
    pub fn held_above_target(&self) -> impl Iterator<Item = usize> {
        self.steps
            .iter()
            .filter_map(|step| if let Step::HeldAboveTarget { metric, .. } = step { Some(*metric) } else { None })
    }
}

impl Step {
    /// Whether this step is a safeguard that made `control` decide otherwise than the stock controller might.
    pub fn is_safeguard(&self) -> bool {
        matches!(
            self,
            Self::HeldAboveTarget { .. }
                | Self::RolloutGuarded { .. }
                | Self::Settled { .. }
                | Self::PeakIgnored { .. }
                | Self::OwnPodsOnly { left_out: 1.. }
        )
    }
}
