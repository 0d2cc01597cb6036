//! Load that samples count twice after a scale-up: the stock controller's replicas, and then `control`'s.

use jiff::SignedDuration;
use loadline_engine::*;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::scene::{NOW, Scene, ago};

const OLD: i64 = 3000;

/// For each pod: for how many seconds it has been ready, the age of its 15-second sample, and its millicores.
fn scene(pods: &[(i64, i64, i64)]) -> Scene {
    let mut scene = Scene::cpu(15, &vec![0; pods.len()]);
    for (index, (ready_for, ..)) in pods.iter().enumerate() {
        scene = scene.pod(index, |pod| {
            pod.start_time = Some(ago(ready_for + 2));
            pod.ready = Some(Readiness { status: Truth::True, since: ago(*ready_for) });
        });
    }
    let window = SignedDuration::from_secs(15);
    let listed = pods.iter().map(|(_, age, value)| Some(Sample { value: *value, timestamp: ago(*age), window }));
    scene.snapshot.readings = vec![Reading::PerPod { listed: listed.collect(), unlisted: Vec::new() }];
    scene
}

fn both(scene: &Scene) -> [Option<i32>; 2] {
    [scene.proposal(), scene.control().proposal()]
}

/// A true 70m, of which each pod should have 15m.
fn overshooting() -> Scene {
    scene(&[(OLD, 21, 40), (30, 5, 19), (30, 8, 18), (30, 2, 16)])
}

#[test]
fn load_is_counted_once_and_the_right_step_is_taken_at_once() {
    assert_eq!(both(&overshooting()), [Some(7), Some(5)]);
    let decision = overshooting().control().decide();
    assert_eq!(decision.steps[1], Step::Settled { metric: 0, level: 17, replicas: 5 });
    assert_eq!(decision.deciding().unwrap().level, 23, "the status shows what was measured");
}

#[test]
fn the_tolerance_does_not_stop_it_short_of_the_real_load() {
    // A true 64m is 7% over the target on four pods, and needs five.
    assert_eq!(both(&scene(&[(OLD, 21, 35), (30, 5, 16), (30, 8, 16), (30, 2, 16)])), [Some(6), Some(5)]);
}

#[test]
fn it_can_be_turned_off() {
    assert_eq!(overshooting().option("settle", "false").proposal(), Some(7));
    assert_eq!(overshooting().option("settle", "true").proposal(), Some(5));
}

#[test]
fn a_load_that_still_rises_is_followed() {
    assert_eq!(both(&scene(&[(OLD, 30, 70), (30, 5, 30), (30, 5, 30), (30, 5, 30)])), [Some(11), Some(8)]);
    assert_eq!(both(&scene(&[(OLD, 30, 70), (30, 5, 70), (30, 5, 70), (30, 5, 70)])), [Some(19); 2]);
}

#[test]
fn new_pods_that_get_no_traffic_never_cause_a_scale_down() {
    assert_eq!(both(&scene(&[(OLD, 30, 70), (30, 5, 0), (30, 5, 0), (30, 5, 0)])), [Some(5), Some(4)]);
    assert_eq!(both(&scene(&[(OLD, 5, 70), (30, 5, 0), (30, 5, 0), (30, 5, 0)])), [Some(5); 2]);
}

#[test]
fn pods_that_replaced_others_hold_nothing_back() {
    assert_eq!(both(&scene(&[(OLD, 30, 30), (OLD, 30, 30), (30, 5, 30), (30, 5, 30)])), [Some(8); 2]);
}

#[test]
fn a_scale_up_that_the_rate_limit_cut_short_is_finished_while_the_load_is_still_there() {
    let after_a_peak = |peak, age, millicores| {
        let scene = scene(&[(OLD, age, millicores), (12, 0, 0), (12, 0, 0), (12, 0, 0)]);
        let scene = Scene { history: History::holding(peak, NOW), ..(1..4).fold(scene, Scene::without_sample) };
        assert_eq!(scene.proposal(), Some(4));
        [scene.decide().desired, scene.control().decide().desired]
    };
    // The new pods have no samples. The old one's is from before they came, or shows a part of that time.
    assert_eq!([after_a_peak(5, 15, 64), after_a_peak(5, 2, 35)], [[5, 5]; 2]);
    assert_eq!(after_a_peak(60, 15, 64), [8, 5]);
    assert_eq!(after_a_peak(60, 15, 14), [8, 4]);
    assert_eq!(after_a_peak(4, 15, 64), [4, 4]);
}

#[test]
fn a_truncated_percentage_does_not_cost_the_last_pod_of_a_scale_up() {
    // 151% on two pods asked for 7. On four it is 75.5%, which counts as 75% and asks for 6.
    let scene = Scene::cpu(50, &[151, 151, 0, 0]).without_sample(2).without_sample(3);
    let scene = Scene { history: History::holding(7, NOW), ..scene };
    assert_eq!(scene.proposal(), Some(6));
    assert_eq!([scene.decide().desired, scene.control().decide().desired], [7, 7]);
}

#[test]
fn a_scale_up_is_followed_up_from_one_period_after_it_for_two_minutes() {
    let seconds = |scaled_up: Option<i64>| {
        let cadence = Cadence { period: 15_000, scaled_up };
        let times = std::iter::successors(scaled_up.or(Some(0)), |last| Some(cadence.next(*last)));
        times.map(|time| time / 1000).take_while(|second| *second <= 165).collect::<Vec<_>>()
    };
    assert_eq!(Cadence { period: 60_000, scaled_up: Some(0) }.next(60_000), 120_000);
    assert_eq!(seconds(None), Vec::from_iter((0..=165).step_by(15)));
    assert_eq!(
        seconds(Some(5000)),
        Vec::from_iter([5].into_iter().chain((20..=125).step_by(5)).chain([135, 150, 165]))
    );
}

#[test]
fn only_control_follows_up_and_only_on_cpu_at_its_own_period() {
    let follows_up = |scene: Scene| scene.subject.follows_up(&scene.settings);
    let mut memory = overshooting().control();
    memory.subject.spec.metrics = vec![Metric::utilization("memory", 50)];
    let queue =
        overshooting().and_external(serde_json::json!({"type": "Value", "value": "1"}), Reading::Values(vec![1]));
    assert!(follows_up(overshooting().control()));
    let options = [("settle", "false"), ("sync-period", "1m")].map(|(name, value)| overshooting().option(name, value));
    assert_eq!([overshooting(), memory, queue.control()].map(follows_up), [false; 3]);
    assert_eq!(options.map(follows_up), [false; 2]);
}

#[test]
fn the_threshold_is_where_it_really_scales() {
    let up_at = |scene: &Scene| scene.thresholds()[0].up_at.unwrap();
    assert_eq!([up_at(&overshooting()), up_at(&overshooting().control())], [17, 21]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn time_moves_on_and_no_scale_up_comes_within_a_period_of_the_last(
        period in 1..=15_000_i64,
        scaled_up in -100_000..100_000_i64,
        since in 0..1_000_000_i64,
    ) {
        let last = scaled_up + since;
        let next = Cadence { period, scaled_up: Some(scaled_up) }.next(last);
        prop_assert!(next > last && next <= last + period && next >= scaled_up + period);
    }

    #[test]
    fn a_shared_load_gets_no_more_than_it_needs_and_no_less_than_stock_would_give_of_that(
        load in 100..3000_i64,
        pods in prop::collection::vec((prop_oneof![Just(OLD), 0..60_i64], 0..30_i64), 0..10),
        age in 0..30_i64,
    ) {
        let pods: Vec<_> = pods.into_iter().chain([(OLD, age)]).collect();
        let serving = |before: i64| pods.iter().filter(|(ready_for, _)| *ready_for >= before).count() as f64;
        let sampled = |&(ready_for, age): &(i64, i64)| {
            let shares = (age + 1..=age + 15).filter(|before| ready_for >= *before).map(|before| 1.0 / serving(before));
            (ready_for, age, (load as f64 * shares.sum::<f64>() / 15.0) as i64)
        };
        let [stock, ours] = both(&scene(&pods.iter().map(sampled).collect::<Vec<_>>())).map(Option::unwrap);
        let (needed, current) = ((load as f64 / 15.0).ceil() as i32, pods.len() as i32);
        prop_assert!(ours <= needed.max(current) + 1, "{ours} for {needed}");
        // Pods that have no sample yet count as idle, and a second's traffic is allowed for.
        prop_assert!(ours >= stock.min(needed * 9 / 10), "{ours} for {needed}, and stock has {stock}");
    }
}
