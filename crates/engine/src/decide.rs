//! One reconcile, from the target's scale to the count that it should have.

use jiff::Timestamp;

use crate::{
    Bound, Decision, Facts, History, Metric, Options, SelectorFault, Settings, Snapshot, Source, Spec, Step,
    evaluate::Inputs, limit::limit,
};

/// What the controller does for one autoscaler at `now`.
///
/// To run it repeatedly, pass each decision to [`History::record`] and each write to [`History::record_scale`].
pub fn decide(spec: &Spec, settings: &Settings, snapshot: &Snapshot, history: &History, now: Timestamp) -> Decision {
    follow_metrics(spec, settings, snapshot, history, now, Options::none(), Facts::none())
}

/// [`decide`] under an autoscaler's options. With no option and no unusual fact, the two agree.
pub fn decide_with(
    spec: &Spec,
    settings: &Settings,
    snapshot: &Snapshot,
    history: &History,
    now: Timestamp,
    options: &Options,
    facts: &Facts,
) -> Decision {
    let mut decision = follow_metrics(spec, settings, snapshot, history, now, options, facts);
    decision.overrule(spec, options, facts, now);
    decision
}

fn follow_metrics(
    spec: &Spec,
    settings: &Settings,
    snapshot: &Snapshot,
    history: &History,
    now: Timestamp,
    options: &Options,
    facts: &Facts,
) -> Decision {
    let scale = match &snapshot.scale {
        Ok(scale) => scale,
        Err(error) => {
            return Decision { current: 0, desired: 0, steps: vec![Step::ScaleUnreadable { error: error.clone() }] };
        }
    };
    let current = scale.replicas;
    let inputs = Inputs { spec, settings, snapshot, scale, now, options, facts };
    if let Some((desired, step)) = shortcut(&inputs) {
        return Decision { current, desired, steps: vec![step] };
    }

    let mut steps = Vec::with_capacity(spec.metrics.len() + 3);
    inputs.note_measuring(&mut steps);
    let Some(proposal) = propose(&inputs, &mut steps) else {
        return Decision { current, desired: current, steps };
    };

    let (stabilized, window) = history.stabilize(spec, settings, current, proposal, now);
    if stabilized != proposal {
        steps.push(Step::Stabilized { direction: window, replicas: stabilized });
    }
    let mut desired = stabilized;
    if let Some((bound, replicas)) = limit(spec, settings, history, current, stabilized, now) {
        steps.push(Step::Limited { bound, replicas });
        desired = replicas;
    }
    Decision { current, desired, steps }
}

/// The cases that are settled before any metric is read.
fn shortcut(inputs: &Inputs<'_>) -> Option<(i32, Step)> {
    let Inputs { spec, settings, scale, facts, .. } = *inputs;
    if let Some(why) = &facts.spec_fault {
        return Some((scale.replicas, Step::SpecInvalid { why: why.clone() }));
    }
    if scale.replicas == 0 && spec.min_replicas != 0 {
        return Some((0, Step::Disabled));
    }
    if scale.replicas > spec.max_replicas {
        return Some((spec.max_replicas, Step::OutOfBounds { bound: Bound::MaxReplicas }));
    }
    if scale.replicas < spec.min_replicas {
        return Some((spec.min_replicas, Step::OutOfBounds { bound: Bound::MinReplicas }));
    }
    let noticed = |fault: &&SelectorFault| {
        !matches!(fault, SelectorFault::Ambiguous { .. }) || (settings.version.since(26) && !inputs.may_share_pods())
    };
    scale.selector_fault.as_ref().filter(noticed).map(|fault| (scale.replicas, Step::SelectorUnusable(fault.clone())))
}

/// Old controllers read `autoscaling/v1`, whose one CPU field drops a utilization target that has a rival.
fn is_lost_in_conversion(inputs: &Inputs<'_>, index: usize) -> bool {
    if inputs.settings.version.since(23) || inputs.settings.safeguards.is_some() {
        return false;
    }
    let is_cpu = |metric: &Metric| matches!(&metric.source, Source::Resource { name } if name == "cpu");
    let is_utilization = |metric: &Metric| metric.target.values.average_utilization.is_some();
    let metrics = &inputs.spec.metrics;
    metrics.get(index).is_some_and(|metric| is_cpu(metric) && is_utilization(metric))
        && metrics.iter().enumerate().any(|(other, rival)| is_cpu(rival) && (other < index || !is_utilization(rival)))
}

/// Evaluates every metric and takes the highest proposal.
fn propose(inputs: &Inputs<'_>, steps: &mut Vec<Step>) -> Option<i32> {
    let mut highest: Option<(i32, usize)> = None;
    let mut failed = 0;
    for (index, metric) in inputs.spec.metrics.iter().enumerate() {
        if is_lost_in_conversion(inputs, index) {
            continue;
        }
        match inputs.measure(index, metric) {
            Ok(measured) => {
                let evaluation = measured.into_evaluation(index);
                let is_surge = inputs.is_surge(evaluation.proposal, evaluation.ratio, evaluation.verdict);
                let proposal = if is_surge { inputs.scale.replicas } else { evaluation.proposal };
                if highest.is_none_or(|(replicas, _)| replicas == 0 || proposal > replicas) {
                    highest = Some((proposal, index));
                }
                steps.extend(inputs.note_warm_up(&evaluation));
                steps.push(Step::Metric(evaluation));
                if is_surge {
                    steps.push(Step::RolloutGuarded { metric: index, replicas: proposal });
                }
            }
            Err(failure) => {
                failed += 1;
                steps.push(Step::MetricFailed { metric: index, failure });
            }
        }
    }
    let blocks_scale_down = failed > 0 && (inputs.settings.version.since(21) || inputs.settings.safeguards.is_some());
    match highest {
        Some((replicas, metric)) if !(blocks_scale_down && replicas < inputs.scale.replicas) => {
            let replicas = replicas.max(0);
            steps.push(Step::Proposed { replicas, metric });
            Some(replicas)
        }
        _ => {
            steps.push(Step::Undecided { failed, highest: highest.map(|(replicas, _)| replicas) });
            None
        }
    }
}
