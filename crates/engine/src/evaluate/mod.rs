//! From one metric's reading to its proposal.
//!
//! A reading is first reduced to a total and its divisors. The proposal is then a function of that total alone,
//! which lets [`thresholds`](crate::thresholds) ask what any other total would do.

mod group;
mod overlap;
mod per_pod;
mod single;

use jiff::Timestamp;

use crate::{
    Direction, Evaluation, Failure, FetchError, Goal, Input, Metric, Options, Reading, Scale, SetAside, Settings,
    Snapshot, Spec, Verdict, Version,
};

/// An [`Input`] whose scale could be read.
pub(crate) struct Reconcile<'a> {
    pub spec: &'a Spec,
    pub settings: &'a Settings,
    pub snapshot: &'a Snapshot,
    pub scale: &'a Scale,
    pub now: Timestamp,
    pub options: &'a Options,
}

pub(crate) struct Measured {
    /// The sum of the samples or values, in thousandths.
    pub total: i64,
    /// Under `control`: the real load over `total`, where pods have just arrived. Below 1, some load is counted twice.
    pub correction: Option<f64>,
    aim: Aim,
    divisors: Divisors,
    set_aside: Vec<SetAside>,
}

enum Divisors {
    PerPod(per_pod::Tally),
    Single(single::Counts),
}

/// What a ratio is judged against.
#[derive(Clone, Copy)]
pub(crate) struct Aim {
    goal: Goal,
    current: i32,
    tolerance_up: f64,
    tolerance_down: f64,
    version: Version,
}

pub(crate) struct Outcome {
    pub level: i64,
    pub proposal: i32,
    average: Option<i64>,
    pub ratio: f64,
    adjusted_ratio: Option<f64>,
    pub verdict: Verdict,
}

impl<'a> Reconcile<'a> {
    pub fn new(input: Input<'a>) -> Result<Self, &'a FetchError> {
        let Input { subject, settings, snapshot, now, .. } = input;
        Ok(Self {
            spec: &subject.spec,
            settings,
            snapshot,
            scale: snapshot.scale.as_ref()?,
            now,
            options: input.measuring_options(),
        })
    }

    pub fn measure(&self, index: usize, metric: &Metric) -> Result<Measured, Failure> {
        let goal = metric.goal(self.settings.version).ok_or(Failure::NoTarget)?;
        let aim = Aim::new(self.spec, self.settings, goal, self.scale.replicas);
        let measured = match self.snapshot.readings.get(index) {
            Some(Reading::PerPod { listed, unlisted }) => per_pod::measure(self, &metric.source, aim, listed, unlisted),
            Some(Reading::Values(values)) => single::measure(self, &metric.source, aim, values),
            Some(Reading::AtLeast(values, why)) => single::measure(self, &metric.source, aim, values).and_then(|it| {
                let removes_pods = (0..self.scale.replicas).contains(&it.outcome_at(it.total).proposal);
                if removes_pods { Err(Failure::Fetch { error: why.clone() }) } else { Ok(it) }
            }),
            Some(Reading::Failed(failure)) => Err(failure.clone()),
            None => Err(Failure::NothingReturned),
        }?;
        if self.settings.is_control() {
            let outcome = measured.outcome_at(measured.total);
            if !(0..i32::MAX).contains(&outcome.proposal) {
                return Err(Failure::Implausible);
            }
            if outcome.verdict == (Verdict::Scaled { pods: 0 }) && !metric.source.is_per_pod() {
                return Err(Failure::NoReadyPods);
            }
        }
        Ok(measured)
    }
}

impl Measured {
    pub fn outcome_at(&self, total: i64) -> Outcome {
        self.outcome(self.aim, total)
    }

    /// The outcome for the real load behind a total. A scale-up is under way, so no tolerance may stop it short.
    pub fn real_outcome_at(&self, total: i64) -> Outcome {
        self.outcome(Aim { tolerance_up: 0.0, tolerance_down: 0.0, ..self.aim }, self.real(total))
    }

    /// The replicas that would bring the real load down to the target, with no tolerance and no truncated percentage.
    pub fn needed(&self) -> i32 {
        match &self.divisors {
            Divisors::PerPod(tally) => tally.needed(self.aim, self.real(self.total)),
            Divisors::Single(_) => self.real_outcome_at(self.total).proposal,
        }
    }

    fn real(&self, total: i64) -> i64 {
        self.correction.map_or(total, |factor| (total as f64 * factor).round() as i64)
    }

    fn outcome(&self, aim: Aim, total: i64) -> Outcome {
        match &self.divisors {
            Divisors::PerPod(tally) => tally.outcome(aim, total),
            Divisors::Single(counts) => counts.outcome(aim, total),
        }
    }

    pub fn into_evaluation(self, metric: usize) -> Evaluation {
        let Outcome { level, proposal, average, ratio, adjusted_ratio, verdict } = self.outcome_at(self.total);
        let (goal, set_aside) = (self.aim.goal, self.set_aside);
        Evaluation { metric, goal, level, average, ratio, adjusted_ratio, set_aside, verdict, proposal }
    }
}

impl Aim {
    pub fn new(spec: &Spec, settings: &Settings, goal: Goal, current: i32) -> Self {
        let [tolerance_up, tolerance_down] = [Direction::Up, Direction::Down].map(|way| spec.tolerance(way, settings));
        Self { goal, current, tolerance_up, tolerance_down, version: settings.version }
    }

    pub fn tolerates(self, ratio: f64) -> bool {
        if self.version.since(33) {
            1.0 - self.tolerance_down <= ratio && ratio <= 1.0 + self.tolerance_up
        } else {
            // Rounding makes this false at exactly 110% of the target.
            (1.0 - ratio).abs() <= if ratio > 1.0 { self.tolerance_up } else { self.tolerance_down }
        }
    }
}
