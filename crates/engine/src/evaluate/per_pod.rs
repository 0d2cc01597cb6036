//! Resource, ContainerResource and Pods metrics.

use super::{Aim, Divisors, Measured, Outcome, Reconcile, group::admit, overlap};
use crate::{Exclusion, Failure, Group, Sample, SetAside, Source, TargetKind, Verdict, Version, quantity::sound_sum};

/// The pods of one group, summed.
#[derive(Clone, Copy, Default)]
struct Sum {
    pods: i64,
    request: i64,
}

impl Sum {
    fn plus(self, other: Self, version: Version) -> Self {
        Self { pods: self.pods + other.pods, request: version.add(self.request, other.request) }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    ready: Sum,
    unready: Sum,
    missing: Sum,
    /// Failed and terminating pods whose samples old releases forget to discard.
    lingering: Sum,
    /// What the missing pods are taken to use when scaling down.
    stand_in: i64,
    /// Samples of pods that the controller does not know.
    unlisted: i64,
}

pub(super) fn measure(
    reconcile: &Reconcile<'_>,
    source: &Source,
    aim: Aim,
    listed: &[Option<Sample>],
    unlisted: &[i64],
) -> Result<Measured, Failure> {
    let Reconcile { settings, snapshot, options, .. } = *reconcile;
    // Nothing says whose an unlisted pod is.
    let unlisted = if options.own_pods_only { &[] } else { unlisted };
    if (0..snapshot.pods.len()).all(|index| reconcile.is_foreign(index)) {
        return Err(Failure::NoPods);
    }
    let by_request = aim.goal.kind == TargetKind::Utilization;
    let is_cpu = source.resource() == Some("cpu");
    let stand_in_percent = if aim.version.since(26) { aim.goal.level.max(100) } else { 100 };
    let samples_linger = settings.has_bug_until(19);

    let mut tally = Tally { unlisted: unlisted.len() as i64, ..Tally::default() };
    let mut total = if by_request { 0 } else { unlisted.iter().fold(0_i64, |sum, value| aim.version.add(sum, *value)) };
    let mut set_aside = Vec::new();
    let mut request_failure = None;
    for (index, member) in snapshot.pods.iter().enumerate() {
        if reconcile.is_foreign(index) {
            set_aside.push(SetAside { index, pod: member.pod.name.clone(), reason: Exclusion::NotOwned });
            continue;
        }
        if options.skips_all(&member.pod.spec, source, settings) {
            return Err(Failure::AllContainersSkipped { pod: member.pod.name.clone() });
        }
        // Even an ignored pod must have its requests.
        let request = match source.container() {
            _ if !by_request => Ok(0),
            Some(_) if aim.version.since(35) && member.pod.spec.counted(source, settings).next().is_none() => {
                Err(Failure::ContainerNotFound { pod: member.pod.name.clone() })
            }
            _ => options.share(&member.pod, source, settings),
        };
        let request = request.unwrap_or_else(|failure| {
            request_failure.get_or_insert(failure);
            0
        });
        let pods = i64::from(member.copies);
        let sum = Sum { pods, request: request.wrapping_mul(pods) };
        let sample = listed.get(index).copied().flatten();
        match (admit(&member.pod, sample, is_cpu, reconcile), sample) {
            (Ok(value), _) => {
                total = aim.version.add(total, value.wrapping_mul(pods));
                tally.ready = tally.ready.plus(sum, aim.version);
            }
            (Err(reason), Some(sample)) if reason.group() == Group::Ignored && samples_linger => {
                total = total.wrapping_add(sample.value.wrapping_mul(pods));
                tally.lingering = tally.lingering.plus(sum, aim.version);
            }
            (Err(reason), _) => {
                set_aside.push(SetAside { index, pod: member.pod.name.clone(), reason });
                if reason.group() == Group::Unready {
                    tally.unready = tally.unready.plus(sum, aim.version);
                } else if reason.group() == Group::Missing {
                    let each = if by_request { request.wrapping_mul(stand_in_percent) / 100 } else { aim.goal.level };
                    tally.stand_in = tally.stand_in.wrapping_add(each.wrapping_mul(pods));
                    tally.missing = tally.missing.plus(sum, aim.version);
                }
            }
        }
    }

    if tally.sampled(aim).pods + tally.unlisted == 0 {
        let has = |reason| set_aside.iter().any(|aside| aside.reason == reason);
        if has(Exclusion::WithinWarmUp) && !has(Exclusion::NoSample) {
            return Err(request_failure.unwrap_or(Failure::AllWarmingUp));
        }
        return Err(request_failure.filter(|_| !aim.version.since(27)).unwrap_or(Failure::NoUsableSamples));
    }
    if let Some(failure) = request_failure {
        return Err(failure);
    }
    if by_request && tally.sampled(aim).request == 0 {
        return Err(Failure::ZeroRequests);
    }
    if settings.is_control() {
        let copies = snapshot.pods.iter().map(|member| i64::from(member.copies));
        let own = listed.iter().zip(copies).enumerate().filter(|(index, _)| !reconcile.is_foreign(*index));
        let samples = own.filter_map(|(_, (sample, n))| Some((*sample)?.value.checked_mul(n).unwrap_or(-1)));
        let percent_fits =
            |sum: i64| sum.checked_mul(100).is_some_and(|sum| i32::try_from(divide(sum, tally.ready.request)).is_ok());
        let sum = sound_sum(samples.chain(unlisted.iter().copied()).chain([tally.stand_in]));
        sum.filter(|sum| !by_request || percent_fits(*sum)).ok_or(Failure::Implausible)?;
    }
    let correction = (is_cpu && settings.is_control()).then(|| overlap::correction(reconcile, listed)).flatten();
    Ok(Measured { total, correction, aim, divisors: Divisors::PerPod(tally), set_aside })
}

impl Tally {
    fn sampled(&self, aim: Aim) -> Sum {
        self.ready.plus(self.lingering, aim.version)
    }

    pub(super) fn outcome(&self, aim: Aim, total: i64) -> Outcome {
        let by_request = aim.goal.kind == TargetKind::Utilization;
        let sampled = self.sampled(aim);
        let level = self.level(aim, total, sampled);
        let ratio = level as f64 / aim.goal.level as f64;
        let mut outcome = Outcome {
            level,
            average: by_request.then(|| divide(total, sampled.pods)),
            ratio,
            adjusted_ratio: None,
            verdict: Verdict::WithinTolerance,
            proposal: aim.current,
        };
        if self.missing.pods == 0 && (self.unready.pods == 0 || ratio <= 1.0) {
            if !aim.tolerates(ratio) {
                outcome.verdict = Verdict::Scaled { pods: self.ready.pods };
                outcome.proposal = aim.version.to_i32((ratio * self.ready.pods as f64).ceil());
            }
            return outcome;
        }

        // Pods that were set aside get the value that argues against the move.
        let (total, counted) = if ratio < 1.0 {
            (aim.version.add(total, self.stand_in), sampled.plus(self.missing, aim.version))
        } else if ratio > 1.0 {
            (total, sampled.plus(self.missing, aim.version).plus(self.unready, aim.version))
        } else if !by_request && !aim.version.since(26) {
            (total, sampled.plus(self.missing, aim.version))
        } else {
            (total, sampled)
        };
        let adjusted = self.level(aim, total, counted) as f64 / aim.goal.level as f64;
        outcome.adjusted_ratio = Some(adjusted);
        if aim.tolerates(adjusted) {
            return outcome;
        }
        let pods = counted.pods + self.unlisted;
        let proposal = aim.version.to_i32((adjusted * pods as f64).ceil());
        let ratio_flips = (ratio < 1.0 && adjusted > 1.0) || (ratio > 1.0 && adjusted < 1.0);
        let count_flips = (adjusted < 1.0 && proposal > aim.current) || (adjusted > 1.0 && proposal < aim.current);
        if ratio_flips || (count_flips && (by_request || aim.version.since(21))) {
            Outcome { verdict: Verdict::Uncertain, ..outcome }
        } else {
            Outcome { verdict: Verdict::Scaled { pods }, proposal, ..outcome }
        }
    }

    /// How many pods like these would carry a total at the target.
    pub(super) fn needed(&self, aim: Aim, total: i64) -> i32 {
        let on_one_pod = match aim.goal.kind {
            TargetKind::Utilization => total as f64 * 100.0 * self.ready.pods as f64 / self.ready.request as f64,
            _ => total as f64,
        };
        (on_one_pod / aim.goal.level as f64).ceil() as i32
    }

    /// Truncated, so 110.9% counts as 110%.
    fn level(&self, aim: Aim, total: i64, counted: Sum) -> i64 {
        if aim.goal.kind != TargetKind::Utilization {
            return divide(total, counted.pods + self.unlisted);
        }
        if aim.version.saturates() {
            let percent = (i128::from(total) * 100).checked_div(counted.request.into()).unwrap_or(0);
            return percent.clamp(i32::MIN.into(), i32::MAX.into()) as i64;
        }
        i64::from(divide(total.wrapping_mul(100), counted.request) as i32)
    }
}

fn divide(dividend: i64, divisor: i64) -> i64 {
    if divisor == 0 { 0 } else { dividend.wrapping_div(divisor) }
}
