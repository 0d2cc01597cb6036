//! One autoscaler under our control: decide, write the scale, report.

use std::sync::Arc;

use futures::future::join;
use jiff::{SignedDuration, Timestamp};
use loadline_cluster::{Error, Scale};
use loadline_engine::{ConditionType, Status};
use tracing::info;

use super::{
    advice::advise,
    outbox::Outbox,
    report::Reporter,
    series::Write,
    term::{Term, may_have_landed},
};
use crate::{
    index::Slot,
    observe::{Follower, Observation, Target},
};

/// How often a scale is written while others keep changing the target, as in the stock controller.
const ATTEMPTS: usize = 5;

/// Why a decision was not carried out.
enum Setback {
    /// The autoscaler or the target's replica count changed meanwhile, or an HPA took the target.
    Outdated,
    Failed(Error),
}

/// Runs until shutdown.
///
/// Every autoscaler carries this future all its life, so it holds what waiting needs and the rest is boxed.
#[allow(clippy::manual_async_fn, reason = "an async fn would hold its arguments twice")]
pub(super) fn run(term: Arc<Term>, mut follower: Follower) -> impl Future<Output = ()> {
    async move {
        follower.acts = true;
        let slot = follower.slot().clone();
        let outbox = Outbox::new(&slot.hpa());
        let reporter = Reporter::new(&term, &slot, &outbox);
        tokio::select! {
            biased;
            () = reporter.watch_for_rivals() => {}
            _ = join(keep_deciding(&term, &mut follower, &outbox), reporter.deliver()) => {}
        }
    }
}

async fn keep_deciding(term: &Term, follower: &mut Follower, outbox: &Outbox) {
    loop {
        tokio::select! {
            biased;
            () = term.controller.stopped() => return outbox.close(),
            () = follower.due() => {}
        }
        Box::pin(reconcile(term, follower, outbox)).await;
    }
}

async fn reconcile(term: &Term, follower: &mut Follower, outbox: &Outbox) {
    let mut attempts = 1..ATTEMPTS;
    let observation = loop {
        let observe = follower.observe(|hpa, replicas| {
            let inherited = term.tenure.follows_a_failure && hpa.created.is_some_and(|created| created < term.began);
            unknown_until(&hpa.status, replicas, inherited, term.began)
        });
        let Some(mut observation) = term.controller.until_stopped(observe).await else { return };
        if follower.drops(&observation.decision) {
            return;
        }
        // When the load steps up everywhere, the queue would otherwise hold every namespace's samples.
        if observation.decision.desired != observation.decision.current && term.is_crowded() {
            observation.samples = None;
        }
        let Observation { hpa, decision, target, .. } = &observation;
        let Some(target) = target.as_ref().filter(|_| decision.desired != decision.current) else { break observation };
        match Box::pin(write_scale(term, follower.slot(), &observation, target)).await {
            Ok(()) => {
                follower.record_scale(&observation);
                let (namespace, autoscaler, kind) = (hpa.namespace.as_str(), hpa.name.as_str(), hpa.kind_label());
                let reason = observation.report().events().pop().map(|event| event.message);
                let (from, to) = (decision.current, decision.desired);
                info!(namespace, autoscaler, kind, from, to, reason, "rescaled");
            }
            Err(Setback::Outdated) if attempts.next().is_some() => continue,
            Err(Setback::Outdated) => {
                observation.write_error = Some("the target or its autoscaler keeps being changed by others".into())
            }
            Err(Setback::Failed(error)) => {
                if may_have_landed(&error) && !is_unchanged(term, &observation, target).await {
                    follower.history.unknown_until = Some(Timestamp::now());
                }
                observation.write_error = Some(error.to_string());
            }
        }
        break observation;
    };
    let assumed_scale = unreported_scale(&observation, follower.history.unknown_until);
    outbox.post(&observation, follower.slot().hpa(), assumed_scale, || advise(&term.controller.monitor, &observation));
    follower.publish(&observation);
}

/// A scale that holds the policies and that the status does not show. Unless it does, the next controller forgets it.
fn unreported_scale(
    Observation { hpa, decision, .. }: &Observation,
    unknown_until: Option<Timestamp>,
) -> Option<Timestamp> {
    let shown = hpa.status.last_scale_time.map(|time| time.as_second() + 1);
    let second = unknown_until.filter(|_| hpa.spec().behavior.is_some() && decision.held().is_none())?.as_second();
    Timestamp::from_second(second).ok().filter(|_| Some(second) > shown)
}

/// Writes the decided count, but only over the replica count that was decided on.
async fn write_scale(term: &Term, slot: &Slot, observation: &Observation, target: &Target) -> Result<(), Setback> {
    let (hpa, client, index) = (&observation.hpa, &term.controller.client, &term.controller.observer.index);
    let (namespace, reference) = (hpa.namespace.as_str(), &hpa.spec().scale_target_ref);
    let goes_down = observation.decision.desired < observation.decision.current;
    if goes_down && !Box::pin(term.controller.observer.confirm(hpa)).await.map_err(Setback::Failed)? {
        return Err(Setback::Outdated);
    }
    let forget = || index.forget_scale(namespace, reference, &target.scale);
    let mut seen = Scale::clone(&target.scale);
    let mut attempts = 1..ATTEMPTS;
    loop {
        let put = || async {
            if slot.is_gone() || !slot.hpa().asks_the_same(hpa) || index.competing_hpa(hpa).is_some() {
                return Ok(None);
            }
            client
                .set_scale(&target.resource, namespace, &reference.name, &seen, observation.decision.desired)
                .await
                .map(Some)
        };
        match term.write(Write::Scale, namespace, put).await {
            Ok(None) => return Err(Setback::Outdated),
            Ok(Some(written)) => {
                // A write that changed nothing is followed by no event that would bring the Scale back.
                if written.resource_version != target.scale.resource_version {
                    forget();
                }
                return Ok(());
            }
            Err(error) if error.is_conflict() && attempts.next().is_some() => forget(),
            Err(error) => return Err(Setback::Failed(error)),
        }
        let read = Box::pin(client.scale(&target.resource, namespace, &reference.name));
        let latest = read.await.map_err(Setback::Failed)?;
        if (&latest.uid, latest.replicas, &latest.selector) != (&seen.uid, seen.replicas, &seen.selector) {
            return Err(Setback::Outdated);
        }
        seen = latest;
    }
}

/// Whether the target is seen to have its old replica count still.
async fn is_unchanged(term: &Term, observation: &Observation, target: &Target) -> bool {
    let hpa = &observation.hpa;
    let read = term.controller.client.scale(&target.resource, &hpa.namespace, &hpa.spec().scale_target_ref.name);
    Box::pin(read).await.is_ok_and(|scale| scale.replicas == observation.decision.current)
}

/// Up to when an earlier controller may have used up the policies, judging by the status that it left.
///
/// The status follows the scale, so a count that it does not show may be a write that was cut off from its report.
fn unknown_until(status: &Status, replicas: i32, inherited_from_failure: bool, began: Timestamp) -> Option<Timestamp> {
    let is_decided = status.desired_replicas > 0 && status.condition(ConditionType::DryRun).is_none();
    let reported = if is_decided { status.desired_replicas } else { status.current_replicas };
    let unreported = if status.is_empty() { inherited_from_failure } else { reported != replicas };
    if unreported {
        return Some(began);
    }
    // The status drops fractions of a second, and another machine's clock may be ahead.
    status.last_scale_time.map(|time| time.checked_add(SignedDuration::from_secs(1)).unwrap_or(time).min(began))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn policies_are_held_from_the_last_scale_that_an_earlier_controller_may_have_made() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let scaled = Status { desired_replicas: 4, last_scale_time: Some(at(50)), ..Status::default() };
        assert_eq!(unknown_until(&scaled, 4, false, at(100)), Some(at(51)));
        assert_eq!(unknown_until(&scaled, 6, false, at(100)), Some(at(100)));
        assert_eq!(unknown_until(&scaled, 4, false, at(40)), Some(at(40)));
        assert_eq!(unknown_until(&Status::default(), 4, false, at(100)), None);
        assert_eq!(unknown_until(&Status::default(), 4, true, at(100)), Some(at(100)));
    }
}
