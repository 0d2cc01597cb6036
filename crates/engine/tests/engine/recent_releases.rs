//! Kubernetes 1.35 to 1.38, from their source and release notes. None of them has been run.

use jiff::Timestamp;
use loadline_engine::*;
use serde_json::json;

use crate::scene::{NOW, Scene, ago, cpu, failed};

const MARK: ConditionType = ConditionType::ScaledToZero;

/// An empty queue on so many pods, each of which should handle ten items.
fn queue(minor: u16, min: i32, pods: usize) -> Scene {
    let mut scene = Scene::external(json!({"type": "AverageValue", "averageValue": "10"}), pods, &["0"]).version(minor);
    scene.subject.spec.min_replicas = min;
    scene
}

fn after(scene: &Scene, status: &Status, length: i64) -> Scene {
    let item = Item { object: "", value: Some(Quantity::from_units(length)), at: Timestamp::UNIX_EPOCH };
    scene.observing(Some(status), vec![Fetched::Items(vec![item])])
}

fn autoscaler(mut scene: Scene) -> Scene {
    scene.subject.kind = Kind::Autoscaler;
    scene.control()
}

#[test]
fn from_1_36_only_a_target_that_the_controller_took_to_zero_is_woken() {
    let idle = queue(37, 0, 2).status_after(&Status::default());
    assert_eq!((idle.desired_replicas, idle.reason(MARK)), (0, Some(&Reason::ScaledToZero)));
    let woken = after(&queue(37, 0, 0), &idle, 30).status_after(&idle);
    assert_eq!((woken.desired_replicas, woken.reason(MARK)), (3, Some(&Reason::NotScaledToZero)));

    for by_hand in [&woken, &Status::default()] {
        for scene in [queue(37, 0, 0), queue(37, 0, 0).control()] {
            assert_eq!(after(&scene, by_hand, 30).decide().steps, [Step::Disabled]);
        }
    }
    assert_eq!(after(&queue(35, 0, 0), &Status::default(), 30).decide().desired, 3);
    assert_eq!(queue(36, 1, 2).status_after(&idle).condition(MARK), None, "the gate is off");
}

#[test]
fn raising_the_minimum_wakes_an_idle_target_at_least_that_far() {
    let idle = queue(37, 0, 2).status_after(&Status::default());
    for scene in [queue(37, 6, 0), queue(37, 6, 0).behavior(json!({}))] {
        assert_eq!([0, 300].map(|length| after(&scene, &idle, length).decide().desired), [6, 6]);
    }
    let scene = after(&queue(37, 2, 0), &idle, 0);
    let reason = "New size: 2; reason: Current number of replicas below Spec.MinReplicas";
    assert_eq!(scene.report(&scene.decide()).events()[0].message, reason);

    let idle = autoscaler(queue(30, 0, 2)).status_after(&Status::default());
    assert_eq!(after(&autoscaler(queue(30, 2, 0)), &idle, 0).decide().desired, 2);
}

#[test]
fn control_wakes_and_marks_what_an_earlier_controller_left_at_zero() {
    let unmarked = queue(34, 0, 2).status_after(&Status::default());
    assert_eq!((unmarked.desired_replicas, unmarked.condition(MARK)), (0, None));
    assert_eq!(after(&queue(37, 0, 0), &unmarked, 30).decide().desired, 0);
    for scene in [queue(37, 0, 0).control(), autoscaler(queue(37, 0, 0)), autoscaler(queue(34, 0, 0))] {
        assert_eq!(after(&scene, &unmarked, 30).decide().desired, 3);
        let marked = after(&scene, &unmarked, 0).status_after(&unmarked);
        assert_eq!(after(&queue(37, 0, 0), &marked, 30).decide().desired, 3, "the stock controller takes it back");
    }
    assert_eq!(after(&autoscaler(queue(37, 0, 0)), &Status::default(), 30).decide().desired, 3);
}

#[test]
fn the_generation_is_observed_unless_the_scale_is_unreadable() {
    let observed = |scene: &Scene| {
        let (decision, before) = (scene.decide(), Status { observed_generation: Some(1), ..Status::default() });
        Report { generation: Some(2), ..scene.report(&decision) }.status(&before, ago(0)).observed_generation
    };
    let mut scene = Scene::cpu(50, &[50]);
    assert_eq!(observed(&scene), Some(2));
    scene.snapshot.readings[0] = failed("down");
    assert_eq!(observed(&scene), Some(2));
    scene.snapshot.scale = Err(FetchError::other("not found"));
    assert_eq!(observed(&scene), Some(1));
}

#[test]
fn from_1_35_one_pod_without_the_named_container_fails_the_metric() {
    let mut scene =
        Scene::cpu(50, &[100; 3]).without_sample(2).pod_spec(2, |spec| spec.containers[0].name = "old".into());
    scene.subject.spec.metrics[0].source = Source::ContainerResource { name: "cpu".into(), container: "app".into() };
    assert_eq!(scene.decide().desired, 6);
    let scene = scene.version(35);
    let message = "failed to get cpu utilization: container app not found in Pod web-2";
    assert_eq!(scene.report(&scene.decide()).events()[0].message, message);
}

#[test]
fn what_used_to_overflow_saturates() {
    let desired = |scene: &Scene, minors: [u16; 2]| minors.map(|minor| scene.clone().version(minor).decide().desired);
    assert_eq!(desired(&Scene::external(json!({"type": "Value", "value": "1m"}), 3, &["1T"]), [34, 35]), [1, 6]);
    assert_eq!(desired(&Scene::cpu(50, &[1 << 31; 4]), [37, 38]), [1, 8]);
    assert_eq!(desired(&Scene::cpu(50, &[i64::MAX; 4]), [37, 38]), [1, 8]);
}

#[test]
fn from_1_38_overhead_is_no_part_of_a_pod_level_request() {
    let scene = Scene::cpu(60, &[450]).pod_spec(0, |spec| (spec.requests, spec.overhead) = (cpu("500m"), cpu("250m")));
    assert_eq!([37, 38].map(|minor| scene.clone().version(minor).decide().deciding().unwrap().level), [60, 90]);
}

#[test]
fn two_errors_are_worded_anew_in_1_37() {
    let said = |scene: &Scene| scene.report(&scene.decide_at(NOW)).events().remove(0).message;
    let mut scene = Scene::cpu(50, &[50]).version(37);
    let object = Reference { kind: "Ingress".into(), name: "web".into(), ..Reference::default() };
    scene.subject.spec.metrics[0] = Metric {
        source: Source::Object { object: Box::new(object), metric: MetricId { name: "rps".into(), selector: None } },
        target: Target::value(Quantity::from_units(1)),
    };
    scene.snapshot.readings[0] = failed("boom");
    assert_eq!(
        said(&scene),
        "unable to get metric rps on Ingress shop/web: unable to fetch metrics from custom metrics API: boom"
    );
    let autoscalers = ["shop/a", "shop/b", "shop/c"].map(String::from).into();
    scene.snapshot.scale.as_mut().unwrap().selector_fault =
        Some(SelectorFault::Ambiguous { selector: "app=web".into(), autoscalers });
    assert_eq!(said(&scene), "pods by selector app=web are controlled by more than one HPA (e.g. [shop/a shop/b])");
}
