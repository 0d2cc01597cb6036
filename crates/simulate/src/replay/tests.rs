use loadline_engine::{Metric, Quantity};
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::{
    Profile, Queue, Timing,
    fixture::{changed, profile, spec, spec_with, study, trace},
    time::{MINUTE, SECOND},
};

fn run(spec: Spec, profile: &Profile, levels: &[(usize, f64)]) -> Run {
    study(spec.clone(), profile, trace(levels)).replay().run(&spec)
}

/// The second of each change, and the new replica count.
fn changes(run: &Run) -> Vec<(i64, i32)> {
    run.rescales.iter().map(|rescale| (rescale.at / SECOND, rescale.decision.desired)).collect()
}

fn queue_spec() -> Spec {
    let target = json!({"type": "AverageValue", "averageValue": 100});
    spec_with(json!({"type": "External", "external": {"metric": {"name": "jobs"}, "target": target}}))
}

#[test]
fn a_steady_load_starts_at_its_count_and_stays() {
    let Run { score, .. } = run(spec(), &profile(), &[(120, 850.0)]);
    assert_eq!((score.pod_hours(), score.scale_events(), score.overloaded, score.reconciles), (34.0, 0, 0, 480));
}

#[test]
fn a_step_overloads_until_metrics_arrive_and_pods_start() {
    let timing = Timing { metric_spread: 0, ..Timing::default() };
    let run = run(spec(), &Profile { timing, ..profile() }, &[(1, 100.0), (9, 400.0)]);
    assert_eq!(changes(&run), [(90, 4), (105, 8)]);
    assert_eq!(run.score.overloaded, 90 * SECOND);
    assert_eq!(run.score.worst_shortfall, Some(Shortfall { at: MINUTE, pods: 2.0, share: 0.5 }));
    assert_eq!(run.score.pod_hours(), (2.0 * 90.0 + 4.0 * 15.0 + 8.0 * 495.0) / 3600.0);
}

#[test]
fn the_stock_controller_overshoots_a_step_and_control_does_not() {
    let peaks = |first: f64, timing: Timing| {
        let study = study(spec(), &Profile { timing, ..profile() }, trace(&[(1, first), (14, first * 4.0)]));
        let [stock, ours] = ["", "controller=loadline"].map(|changes| study.trial(changes).unwrap().run.score);
        assert_eq!(ours.overloaded, stock.overloaded);
        [stock.peak_replicas, ours.peak_replicas]
    };
    assert_eq!(peaks(50.0, Timing::default()), [6, 4]);
    assert_eq!(peaks(50.0, Timing { startup: 2 * SECOND, ..Timing::default() }), [6, 4]);
    assert_eq!(peaks(50.0, Timing { metric_spread: 0, ..Timing::default() }), [4, 4]);
}

#[test]
fn control_sees_a_second_step_sooner_and_asks_for_the_same() {
    let timing = Timing { startup: 2 * SECOND, metric_spread: 0, ..Timing::default() };
    let study = study(spec(), &Profile { timing, ..profile() }, trace(&[(1, 100.0), (2, 200.0), (7, 400.0)]));
    let [stock, ours] = ["", "controller=loadline"].map(|set| changes(&study.trial(set).unwrap().run));
    assert_eq!([stock, ours], [[(90, 4), (210, 8)], [(90, 4), (205, 8)]]);
}

#[test]
fn the_extra_looks_after_a_scale_up_neither_hasten_nor_delay_a_scale_down() {
    let timing = Timing { startup: 2 * SECOND, metric_spread: 0, ..Timing::default() };
    let study = study(spec(), &Profile { timing, ..profile() }, trace(&[(1, 100.0), (1, 400.0), (9, 100.0)]));
    for set in ["scaleDown.window=5m", "scaleDown.window=0s,scaleDown.policies=1/5s"] {
        let [stock, ours] = [set, &format!("{set},controller=loadline")].map(|set| study.trial(set).unwrap().run);
        assert!(stock.score.scale_downs > 0);
        assert_eq!(changes(&ours), changes(&stock));
    }
}

#[test]
fn a_recommendation_from_exactly_one_window_ago_has_expired() {
    // The last sample of the high load is read at 75 s.
    for spec in [spec(), changed(&spec(), "scaleDown.window=5m")] {
        assert_eq!(changes(&run(spec, &profile(), &[(1, 400.0), (9, 100.0)]))[0], (375, 2));
    }
}

#[test]
fn a_limit_hides_demand_so_scaling_takes_more_rounds() {
    let one_core = || [("cpu".to_owned(), Quantity::from_units(1))].into();
    let limited = Profile { requests: one_core(), limits: one_core(), ..profile() };
    let levels = [(1, 100.0), (19, 1600.0)];
    assert_eq!(changes(&run(spec(), &profile(), &levels)), [(90, 4), (105, 8), (120, 16), (135, 32)]);
    assert_eq!(changes(&run(spec(), &limited, &levels)), [(90, 4), (180, 8), (270, 16), (360, 32)]);
}

#[test]
fn cpu_burnt_at_start_up_misleads_only_if_it_outlasts_readiness() {
    let peak = |warmup| {
        let timing = Timing { warmup, metric_spread: 0, ..Timing::default() };
        let profile = Profile { startup_cpu: "200%".parse().ok(), timing, ..profile() };
        run(spec(), &profile, &[(1, 100.0), (9, 200.0)]).score.peak_replicas
    };
    assert_eq!(peak(0), 4);
    assert!(peak(2 * MINUTE) > 20);
}

#[test]
fn a_footprint_above_the_target_climbs_to_the_maximum() {
    let spec = Spec { metrics: vec![Metric::utilization("memory", 50)], ..spec() };
    let count = |footprint: &str| {
        run(spec.clone(), &Profile { footprint: footprint.parse().ok(), ..profile() }, &[(60, 200.0)])
            .score
            .peak_replicas
    };
    // 20% + 80% of 2 pods' worth, spread over 6 pods, is just under the target.
    assert_eq!((count("20%"), count("60%")), (6, 100));
}

#[test]
fn a_request_rate_is_shared_by_the_pods_whichever_api_serves_it() {
    let target = json!({"type": "AverageValue", "averageValue": 100});
    let per_pod = spec_with(json!({"type": "Pods", "pods": {"metric": {"name": "rps"}, "target": target}}));
    for spec in [per_pod, queue_spec()] {
        assert_eq!(changes(&run(spec, &profile(), &[(1, 200.0), (9, 400.0)])), [(90, 4)]);
    }
}

#[test]
fn a_queue_is_overloaded_while_its_oldest_item_has_waited_too_long() {
    let profile = Profile { queue: Some(Queue { per: MINUTE, max_wait: MINUTE }), ..profile() };
    // One pod needs until minute 5 for the 400 items of the second minute.
    let run = run(changed(&queue_spec(), "max=1"), &profile, &[(1, 0.0), (1, 400.0), (8, 0.0)]);
    assert_eq!(run.moments.iter().map(|moment| moment.backlog).fold(0.0, f64::max), 300.0);
    assert_eq!((run.score.overloaded, run.score.longest_wait), (3 * MINUTE - 30 * SECOND, Some(168_750)));
}

#[test]
fn a_queue_wakes_a_workload_from_zero_and_lets_it_sleep_again() {
    let profile = Profile { queue: Some(Queue { per: MINUTE, max_wait: 5 * MINUTE }), ..profile() };
    let run = run(Spec { min_replicas: 0, ..queue_spec() }, &profile, &[(1, 0.0), (1, 80.0), (18, 0.0)]);
    assert_eq!(changes(&run).iter().map(|(_, count)| *count).collect::<Vec<_>>(), [1, 0]);
    assert_eq!(run.score.overloaded, 0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_run_covers_its_trace_within_the_bounds(
        levels in prop::collection::vec((1..4_usize, prop_oneof![Just(0.0), 0.0..3000.0, Just(1e15)]), 2..12),
        (startup, warmup, metric_delay) in (0..200_000_i64, 0..100_000_i64, 0..100_000_i64),
        (window, is_queue) in (0..400, any::<bool>()),
    ) {
        let spec = changed(&if is_queue { queue_spec() } else { spec() }, &format!("min=2,max=30,scaleDown.window={window}"));
        let timing = Timing { startup, warmup, metric_delay, ..Timing::default() };
        let queue = is_queue.then_some(Queue { per: SECOND, max_wait: MINUTE });
        let study = study(spec.clone(), &Profile { timing, queue, ..profile() }, trace(&levels));
        let run = study.replay().run(&spec);
        prop_assert_eq!(run.score, study.replay().score(&spec));
        prop_assert_eq!(run.score.duration, study.trace.duration());
        prop_assert!(run.moments.windows(2).all(|pair| pair[0].to == pair[1].from));
        prop_assert!(run.moments.iter().all(|m| (2..=30).contains(&m.replicas) && (2..=m.replicas).contains(&m.ready)));
    }
}
