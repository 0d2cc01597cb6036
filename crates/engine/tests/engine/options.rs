//! Each option: what happens without it, and what happens with it.

use jiff::{SignedDuration, Timestamp};
use loadline_engine::*;
use serde_json::json;

use crate::scene::{NOW, Scene, ago, cpu, failed};

fn later(seconds: i64) -> Timestamp {
    NOW + SignedDuration::from_secs(seconds)
}

fn status(scene: &Scene) -> Status {
    scene.report(&scene.decide()).status(&Status::default(), NOW)
}

fn reasons(scene: &Scene) -> Vec<Name> {
    scene.report(&scene.decide()).events().into_iter().map(|event| event.reason.into()).collect()
}

fn busy() -> Scene {
    Scene::cpu(50, &[100; 4])
}

fn idle() -> Scene {
    Scene::cpu(50, &[10; 4])
}

#[test]
fn a_dry_run_reports_the_move_and_does_not_make_it() {
    assert_eq!(busy().decide().desired, 8);
    let scene = busy().option("dry-run", "true");
    assert_eq!((scene.decide().desired, scene.decide().wanted()), (4, 8));
    let status = status(&scene);
    assert_eq!((status.desired_replicas, status.last_scale_time), (8, None));
    assert_eq!(status.why(), "dry run: would scale to 8");
    assert_eq!(reasons(&scene), ["DryRun"]);
    assert_eq!(busy().replicas(200).option("dry-run", "true").decide().desired, 200);
    assert_eq!(busy().option("dry-run", "false").decide().desired, 8);
}

#[test]
fn an_autoscaler_stands_down_for_an_hpa_unless_it_is_a_dry_run() {
    let mut scene = busy();
    scene.snapshot.neighbours.competing_hpa = Some("web".into());
    scene.snapshot.scale.as_mut().unwrap().selector_fault =
        Some(SelectorFault::Ambiguous { selector: "app=web".into(), autoscalers: Vec::new() });
    assert_eq!(scene.decide().desired, 4);
    assert_eq!(reasons(&scene), ["StandingDown"]);
    let first = status(&scene);
    assert_eq!(first.why(), "standing down: HorizontalPodAutoscaler web has the same target");
    assert_eq!(scene.report(&scene.decide()).status(&first, later(15)), first);
    assert_eq!(status(&scene.option("dry-run", "true")).why(), "dry run: would scale to 8");

    let alone = busy().replicas(200);
    assert_eq!(alone.report(&alone.decide()).status(&first, later(15)).why(), "scaled from 200 to 100");
}

#[test]
fn the_count_that_an_hpa_leaves_is_held_for_a_whole_window() {
    let mut scene = idle();
    scene.snapshot.neighbours.competing_hpa = Some("web".into());
    for second in [-900, -600, -15] {
        let decision = scene.decide_at(later(second));
        scene.history.record(&scene.subject.spec, &scene.settings, &decision, later(second));
    }
    scene.snapshot.neighbours.competing_hpa = None;
    let decision = scene.decide();
    scene.history.record(&scene.subject.spec, &scene.settings, &decision, NOW);
    assert_eq!([0, 299, 301].map(|second| scene.decide_at(later(second)).desired), [4, 4, 1]);
}

#[test]
fn a_query_that_has_failed_is_followed_by_a_whole_window() {
    use loadline_engine::{Failure, FetchError, FetchKind, Reading};
    let after_failing = |kind| {
        let mut scene = idle();
        let failed = Reading::Failed(Failure::Fetch { error: FetchError { kind, text: "down".into() } });
        let readings = std::mem::replace(&mut scene.snapshot.readings, vec![failed]);
        for second in [-900, -600, -15] {
            let decision = scene.decide_at(later(second));
            scene.history.record(&scene.subject.spec, &scene.settings, &decision, later(second));
        }
        scene.snapshot.readings = readings;
        [0, 290].map(|second| scene.decide_at(later(second)).desired)
    };
    assert_eq!([FetchKind::Query, FetchKind::Other].map(after_failing), [[4, 1], [1, 1]]);
}

#[test]
fn a_value_that_may_be_too_low_adds_pods_and_removes_none() {
    use loadline_engine::{FetchError, Reading};
    let decide = |milli| {
        let mut scene = Scene::external(json!({"type": "AverageValue", "averageValue": "1"}), 4, &[]).control();
        scene.snapshot.readings = vec![Reading::AtLeast(vec![milli], FetchError::other("a gap"))];
        let decision = scene.decide();
        (decision.desired, decision.failures().count())
    };
    assert_eq!([0, 2000, 4000, 6000].map(decide), [(4, 1), (4, 1), (4, 0), (6, 0)]);
}

#[test]
fn a_pause_holds_the_count_until_its_time() {
    assert_eq!(idle().decide().desired, 1);
    assert_eq!(idle().option("pause", "true").decide().desired, 4);
    let scene = busy().option("pause", "2027-01-15T10:00:00+01:00");
    assert_eq!([0, 3599, 3600].map(|second| scene.decide_at(later(second)).desired), [4, 4, 8]);
    let paused = status(&scene);
    assert_eq!(paused.why(), "paused until 2027-01-15T09:00:00Z");
    let resumed = scene.report(&scene.decide_at(later(3600))).status(&paused, later(3600));
    assert_eq!((resumed.condition(ConditionType::Paused), resumed.why().as_str()), (None, "scaled from 4 to 8"));
}

#[test]
fn a_sync_period_is_from_a_second_to_an_hour() {
    let period = |value| busy().option("sync-period", value).subject.options.sync_period.map(|period| period.as_secs());
    assert_eq!(
        ["1s", "1m30s", "1h", "500ms", "2h", "15", "-5s"].map(period),
        [Some(1), Some(90), Some(3600), None, None, None, None]
    );
    assert_eq!(busy().option("sync-period", "2s").decide().steps[0], Step::SyncPeriod { seconds: 2.0 });
}

#[test]
fn with_own_pods_only_a_canary_neither_inflates_nor_blinds_the_metric() {
    let mut scene = Scene::cpu(50, &[50, 50, 200]).replicas(2);
    scene.snapshot.pods[2].ownership = Ownership::Doubtful;
    assert_eq!(scene.proposal(), Some(6));
    assert_eq!(scene.option("own-pods-only", "true").proposal(), Some(2));

    let scene = scene.pod_spec(2, |spec| spec.containers[0].requests = Resources::default());
    assert!(scene.decide().failed());
    let decision = scene.option("own-pods-only", "true").decide();
    assert_eq!((decision.proposal(), &decision.steps[0]), (Some(2), &Step::OwnPodsOnly { left_out: 1 }));

    let mut queue = Scene::external(json!({"type": "Value", "value": "10"}), 3, &["20"]).replicas(2);
    queue.snapshot.pods = scene.snapshot.pods;
    assert_eq!([queue.proposal(), queue.option("own-pods-only", "true").proposal()], [Some(6), Some(4)]);
}

#[test]
fn own_pods_only_may_share_a_selector_but_not_a_target() {
    let mut scene = busy().option("own-pods-only", "true");
    scene.snapshot.scale.as_mut().unwrap().selector_fault =
        Some(SelectorFault::Ambiguous { selector: "app=web".into(), autoscalers: Vec::new() });
    assert!(scene.decide().failed());
    scene.snapshot.neighbours.has_target_to_itself = true;
    assert_eq!(scene.decide().desired, 8);
    assert!(scene.option("own-pods-only", "false").decide().failed());
}

#[test]
fn ownership_is_told_from_the_pod_alone() {
    let owns = |kind: &str, owner_kind, owner_name, template_hash| {
        let target = Reference { kind: kind.into(), name: "web".into(), ..Reference::default() };
        Lineage { owner_kind, owner_name, template_hash }.ownership(&target) == Ownership::Own
    };
    assert!(owns("Deployment", "ReplicaSet", "web-abc", Some("abc")));
    assert!(!owns("Deployment", "ReplicaSet", "web-canary-abc", Some("abc")));
    assert!(!owns("Deployment", "ReplicaSet", "web-canary", None));
    assert!(!owns("DeploymentConfig", "ReplicationController", "web-canary", None));
    assert!(!owns("Deployment", "StatefulSet", "web", None));
    assert!(!owns("Deployment", "", "", None));
    assert!(owns("Rollout", "ReplicaSet", "web-abc", None));
    assert!(!owns("Rollout", "ReplicaSet", "web-abc", Some("abc")));
    assert!(owns("DeploymentConfig", "ReplicationController", "web-7", None));
    assert!(owns("StatefulSet", "StatefulSet", "web", None));
    assert!(!owns("StatefulSet", "StatefulSet", "web-2", None));
    assert!(owns("Prometheus", "StatefulSet", "prometheus-web", None));
    assert!(!owns("Prometheus", "Job", "web", None));
}

/// Two pods whose app uses 100m of 100m, beside a proxy that uses 20m.
fn with_proxy(requests: Resources, options: &[(&str, &str)]) -> Scene {
    let mut scene = Scene::cpu(50, &[0, 0]);
    for pod in 0..2 {
        let proxy = Container { name: "proxy".into(), requests: requests.clone(), ..Container::default() };
        scene = scene.pod_spec(pod, |spec| {
            spec.containers[0].limits = cpu("400m");
            spec.containers.push(proxy);
        });
    }
    scene = scene.options(Options::parse(options.iter().map(|(name, value)| (format!("loadline.dev/{name}"), value))));
    let usage = ["web-0", "web-1"].map(|pod| PodUsage {
        pod: pod.into(),
        timestamp: ago(5),
        containers: vec![("app".into(), cpu("100m")), ("proxy".into(), cpu("20m"))],
        ..PodUsage::default()
    });
    scene.observing(None, vec![Fetched::Usage(usage.iter().collect())])
}

fn level(scene: &Scene) -> Result<i64, Failure> {
    let decision = scene.decide();
    decision.deciding().map(|evaluation| evaluation.level).ok_or_else(|| decision.failures().next().unwrap().1.clone())
}

#[test]
fn a_skipped_sidecar_neither_blinds_nor_dilutes_the_metric() {
    let none = Resources::default;
    assert!(matches!(level(&with_proxy(none(), &[])), Err(Failure::MissingRequest { .. })));
    for skip in ["proxy", "without-requests", "other, proxy"] {
        let scene = with_proxy(none(), &[("skip-containers", skip)]);
        assert_eq!(level(&scene), Ok(100));
        assert_eq!(scene.decide().steps[0], Step::ContainersSkipped { containers: vec!["proxy".into()] });
    }
    assert_eq!(level(&with_proxy(cpu("500m"), &[])), Ok(20));
    assert_eq!(level(&with_proxy(cpu("500m"), &[("skip-containers", "without-requests")])), Ok(20));
    assert_eq!(level(&with_proxy(cpu("500m"), &[("skip-containers", "proxy")])), Ok(100));
    let nothing_left = with_proxy(none(), &[("skip-containers", "app,proxy")]);
    assert!(matches!(level(&nothing_left), Err(Failure::AllContainersSkipped { .. })));
}

#[test]
fn against_limits_a_burstable_pod_is_not_taken_for_overloaded() {
    let scene = Scene::cpu(50, &[200]).pod_spec(0, |spec| spec.containers[0].limits = cpu("400m"));
    assert_eq!((level(&scene), scene.proposal()), (Ok(200), Some(4)));
    let scene = scene.option("against-limits", "true");
    assert_eq!((level(&scene), scene.proposal()), (Ok(50), Some(1)));
    assert!(status(&scene).condition(ConditionType::ScalingActive).unwrap().message.ends_with("(percentage of limit)"));
    let whole = scene.pod_spec(0, |spec| (spec.requests, spec.limits) = (cpu("100m"), cpu("1")));
    assert_eq!(level(&whole), Ok(20));

    let limits = ("against-limits", "true");
    assert!(matches!(level(&with_proxy(cpu("10m"), &[limits])), Err(Failure::MissingLimit { .. })));
    let both = [limits, ("skip-containers", "without-requests")];
    assert_eq!(level(&with_proxy(Resources::default(), &both)), Ok(25));
    // Skipping whatever has no limit could leave a sidecar to speak for the application.
    assert!(matches!(level(&with_proxy(cpu("10m"), &both)), Err(Failure::MissingLimit { .. })));
}

fn young(scene: Scene, pods: std::ops::Range<usize>) -> Scene {
    pods.fold(scene, |scene, index| {
        scene.pod(index, |pod| {
            pod.start_time = Some(ago(70));
            pod.ready = Some(Readiness { status: Truth::True, since: ago(60) });
        })
    })
}

#[test]
fn a_warm_up_keeps_a_start_up_spike_from_adding_pods() {
    let scene = young(Scene::cpu(50, &[50, 50, 300, 300]), 2..4);
    assert_eq!(scene.proposal(), Some(14));
    let decision = scene.option("warm-up", "2m").decide();
    assert_eq!((decision.proposal(), &decision.steps[0]), (Some(4), &Step::WarmUp { metric: 0, pods: 2 }));
    assert_eq!(scene.option("warm-up", "45s").proposal(), Some(14));
}

#[test]
fn pods_that_are_warming_up_are_neither_spare_nor_an_outage() {
    assert_eq!(young(Scene::cpu(50, &[40; 10]), 4..10).option("warm-up", "2m").proposal(), Some(10));
    let mut scene = young(busy(), 0..4);
    scene = scene.options(Options::parse([("loadline.dev/warm-up", "2m"), ("loadline.dev/fallback", "9 after 0s")]));
    assert_eq!((scene.decide().desired, reasons(&scene)), (4, Vec::new()));
    assert_eq!((status(&scene).why().as_str(), status(&scene).failing_since()), ("every pod is warming up", None));
}

#[test]
fn a_warm_up_covers_pods_that_are_unready_just_ready_or_not_yet_sampled() {
    let changes: [fn(Scene, usize) -> Scene; 4] = [
        |scene, index| scene.pod(index, |pod| pod.phase = Phase::Pending),
        |scene, index| scene.pod(index, |pod| pod.ready = Some(Readiness { status: Truth::False, since: ago(70) })),
        |scene, index| scene.pod(index, |pod| pod.ready = Some(Readiness { status: Truth::True, since: ago(6) })),
        Scene::without_sample,
    ];
    for change in changes {
        let starting = |scene, pods: std::ops::Range<usize>| pods.clone().fold(young(scene, pods), change);
        assert_eq!(starting(Scene::cpu(50, &[20; 10]), 4..10).option("warm-up", "2m").proposal(), Some(10));
        assert!(starting(busy(), 0..4).option("warm-up", "2m").decide().awaits_warm_up());
    }
}

#[test]
fn one_new_pod_does_not_hide_that_the_others_have_no_samples() {
    let mut scene = (0..3).fold(young(busy(), 3..4), Scene::without_sample);
    scene = scene.options(Options::parse([("loadline.dev/warm-up", "2m"), ("loadline.dev/fallback", "9 after 0s")]));
    assert_eq!(scene.decide().desired, 9);
}

#[test]
fn the_rollout_guard_ignores_surge_pods_until_the_target_is_passed() {
    let surging = |usage| Scene::cpu(50, &[usage; 6]).replicas(4);
    assert_eq!(surging(40).decide().desired, 5);
    assert_eq!(surging(40).option("rollout-guard", "false").decide().desired, 5);
    assert_eq!(surging(40).option("rollout-guard", "true").decide().desired, 4);
    let decision = surging(40).control().decide();
    assert_eq!((decision.desired, &decision.steps[1]), (4, &Step::RolloutGuarded { metric: 0, replicas: 4 }));
    assert_eq!(surging(60).option("rollout-guard", "true").decide().desired, 8);
    assert_eq!(surging(10).option("rollout-guard", "true").decide().desired, 2);

    let queue = Scene::external(json!({"type": "AverageValue", "averageValue": "10"}), 6, &["58"]).replicas(4);
    assert_eq!([queue.decide().desired, queue.option("rollout-guard", "true").decide().desired], [6, 4]);
}

#[test]
fn a_fallback_raises_the_count_after_its_wait_even_across_restarts() {
    let mut blind = busy();
    blind.snapshot.readings[0] = crate::scene::failed("down");
    assert_eq!(blind.decide_at(later(3600)).desired, 4);

    let mut scene = blind.option("fallback", "20 after 3m");
    let mut status = Status::default();
    let counts = [0, 90, 179, 180].map(|second| {
        scene.snapshot.failing_since = status.failing_since();
        let decision = scene.decide_at(later(second));
        status = scene.report(&decision).status(&status, later(second));
        decision.desired
    });
    assert_eq!((counts, status.desired_replicas, status.last_scale_time), ([4, 4, 4, 20], 20, Some(later(180))));
    assert_eq!(status.why(), "a metric is failing: the fallback asks for at least 20");
    assert_eq!(scene.clone().replicas(30).decide_at(later(180)).desired, 30);
    scene.subject.spec.max_replicas = 12;
    assert_eq!(scene.decide_at(later(180)).desired, 12);

    let healthy = busy().option("fallback", "20 after 3m");
    assert_eq!(healthy.report(&healthy.decide()).status(&status, later(200)).failing_since(), None);
}

#[test]
fn a_fallback_counts_from_a_failure_that_began_before_it_was_set() {
    let mut blind = busy();
    blind.snapshot.readings[0] = crate::scene::failed("down");
    let before = blind.report(&blind.decide()).status(&Status::default(), ago(100));
    let mut scene = blind.option("fallback", "20 after 3m");
    scene.snapshot.failing_since = before.failing_since();
    assert_eq!(scene.report(&scene.decide()).status(&before, NOW).failing_since(), Some(ago(100)));
}

#[test]
fn one_failing_metric_is_enough_for_a_fallback() {
    let scene = Scene::cpu(50, &[50; 4]).and_external(json!({"type": "Value", "value": "1"}), crate::scene::failed(""));
    assert_eq!([scene.decide().desired, scene.option("fallback", "9 after 0s").decide().desired], [4, 9]);
}

#[test]
fn an_invalid_option_is_reported_and_nothing_goes_down() {
    for (name, value) in [("schedul", "x"), ("warm-up", "90"), ("colour", "red"), ("skip-containers", "true")] {
        assert_eq!([idle(), busy()].map(|scene| scene.option(name, value).decide().desired), [4, 8], "{name}");
        assert_eq!(reasons(&idle().option(name, value)), ["InvalidOption"]);
        assert_eq!(status(&idle().option(name, value)).why(), format!("invalid option loadline.dev/{name}"));
    }
    assert_eq!(
        status(&idle().option("warmup", "1m")).condition(ConditionType::InvalidOption).unwrap().message,
        "loadline.dev/warmup is not an option (did you mean loadline.dev/warm-up?); until that is fixed, nothing is \
         scaled down"
    );
    assert!(*idle().option("ignore", "min-equals-max").subject.options == Options::default());
}

#[test]
fn a_botched_pause_or_dry_run_writes_nothing() {
    let attempts = ["dryrun", "dry_run", "DryRun", "dyr-run", "paused", "puase", "pause-until", "suspend"];
    for (name, value) in attempts.map(|name| (name, "true")).into_iter().chain([("dry-run", "yes"), ("pause", "1h")]) {
        assert_eq!([idle(), busy()].map(|scene| scene.option(name, value).decide().desired), [4, 4], "{name}");
    }
    for key in ["loadline.io/paused", "loadline/dry_run", "loadline.dev.pause", "autoscaling.loadline.dev/pause"] {
        assert!(Options::parse([(key, "true")]).faults[0].holds_the_count(), "{key}");
    }
    assert!(Options::parse([("example.com/dry-run", "true"), ("loadline.io/owner", "shop")]) == Options::default());
    for name in ["disable-scale-down", "pause-scale-in", "schedule-stop"] {
        assert_eq!([idle(), busy()].map(|scene| scene.option(name, "true").decide().desired), [4, 8], "{name}");
    }
}

#[test]
fn the_autoscaler_kind_has_tolerances_and_zero_on_every_server() {
    for minor in [17, 25, 34] {
        let ours = |scene: &Scene| Scene { settings: scene.settings.for_control(Kind::Autoscaler), ..scene.clone() };
        let scene = Scene::cpu(50, &[53; 20]).version(minor).behavior(json!({"scaleUp": {"tolerance": "0.02"}}));
        assert_eq!([scene.decide().desired, ours(&scene).decide().desired], [20, 22]);

        for target in [json!({"type": "AverageValue", "averageValue": "10"}), json!({"type": "Value", "value": "10"})] {
            for (pods, queue, desired) in [(2, "0", 0), (0, "0", 0), (0, "25", 3)] {
                let mut scene = ours(&Scene::external(target.clone(), pods, &[queue]).version(minor));
                scene.subject.spec.min_replicas = 0;
                assert_eq!(scene.decide().desired, desired);
                assert!(level(&scene).unwrap() >= 0);
            }
        }
    }
}

#[test]
fn the_summary_tells_of_pods_without_samples_and_of_a_schedule_that_holds_the_count() {
    let half_blind = busy().without_sample(0).without_sample(1);
    let mut summarized = status(&half_blind);
    summarized.summarize(&half_blind.decide(), NOW);
    assert_eq!(summarized.condition(ConditionType::Summary).unwrap().message, "steady; some pods have no sample");

    let scheduled =
        |min| Scene { history: History::default(), ..idle().option("schedule", &format!("00:00-24:00 UTC min={min}")) };
    assert_eq!(status(&scheduled(4)).why(), "the schedule asks for at least 4");
    assert_eq!(status(&scheduled(2)).why(), "waiting out the scale-down window");
}

#[test]
fn an_invalid_spec_is_not_acted_on() {
    let mut scene = busy().option("schedule", "00:00-24:00 UTC min=9");
    scene.subject.fault = Some("spec.maxReplicas must be at least minReplicas (5)".into());
    assert_eq!((scene.decide().desired, status(&scene).why().as_str()), (4, "invalid spec"));
}

#[test]
fn a_query_belongs_to_the_external_metric_of_its_name() {
    let options = Options::parse([("loadline.dev/query.queue", " sum(jobs)\n"), ("loadline.dev/query.cpu", "1")]);
    let metrics =
        Scene::cpu(50, &[1]).and_external(json!({"type": "Value", "value": 1}), failed("")).subject.spec.metrics;
    assert_eq!(metrics.iter().map(|it| options.query(&it.source)).collect::<Vec<_>>(), [None, Some("sum(jobs)")]);
    for key in ["loadline.dev/query", "loadline.dev/query.", "loadline.dev/qeury.stopped", "loadline.io/query.queue"] {
        assert_eq!(Options::parse([(key, "1")]).faults[0].option(), Some(OptionName::Query), "{key}");
    }
}
