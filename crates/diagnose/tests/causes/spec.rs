use crate::{Pair, build::*};

pub fn pairs() -> Vec<Pair> {
    let aiming = |metric: Value| hpa().set("/spec/metrics/0", metric);
    let limited =
        |cpu: &str| deployment().set("/spec/template/spec/containers/0/resources/limits", json!({"cpu": cpu}));
    let select = |policy: &str| vec![hpa().set("/spec/behavior/scaleDown/selectPolicy", policy)];
    let counter = || aiming(per_pod("requests_total", "100"));
    let queue = |target: Value, current: Value| {
        let hpa = working(8, 50).metrics(&[(external("queue", target), current)]);
        vec![hpa, rescale(4, true, 1, (60, 60)), rescale(8, true, 1, (30, 30))]
    };
    vec![
        (
            "removed-api-version",
            vec![hpa().set("/apiVersion", "autoscaling/v2beta2")],
            vec![working(3, 50).set("/apiVersion", "autoscaling/v2beta2")],
        ),
        (
            "unknown-field",
            vec![hpa().set("/spec/scaleDown", json!({}))],
            vec![hpa().set("/spec/behavior/scaleDown", json!({}))],
        ),
        ("invalid-spec", vec![hpa().set("/spec/maxReplicas", 1)], vec![hpa().set("/spec/maxReplicas", 2)]),
        ("invalid-spec", vec![hpa().set("/spec/minReplicas", 0)], vec![working(3, 50).set("/spec/minReplicas", 0)]),
        (
            "implausible-target-unit",
            vec![aiming(resource("cpu", average("16"))), deployment()],
            vec![aiming(resource("cpu", average("16"))), limited("32")],
        ),
        (
            "implausible-target-unit",
            vec![aiming(resource("memory", average("300m")))],
            vec![aiming(resource("memory", average("300M")))],
        ),
        (
            "target-unreachable",
            vec![aiming(resource("cpu", percent(91))), limited("500m")],
            vec![aiming(resource("cpu", percent(90))), limited("500m")],
        ),
        ("duplicate-key", vec![hpa().repeat("maxReplicas", 20)], vec![hpa().repeat("maxReplicas", 10)]),
        (
            "duplicate-key",
            vec![hpa(), deployment().repeat("resources", json!({}))],
            vec![hpa(), deployment().repeat("app", "old")],
        ),
        ("direction-disabled", select("Disabled"), select("Min")),
        (
            "counter-as-metric",
            vec![counter(), watched(&[("150/100", 2), ("400/100", 3), ("900/100", 6)])],
            vec![counter(), watched(&[("150/100", 2), ("120/100", 3), ("40/100", 3)])],
        ),
        (
            "value-target-runaway",
            queue(json!({"type": "Value", "value": "10"}), json!({"value": "30"})),
            queue(average("10"), json!({"averageValue": "30"})),
        ),
        (
            "min-equals-max",
            vec![working(10, 90).set("/spec/minReplicas", 10)],
            vec![working(10, 90).set("/spec/minReplicas", 9)],
        ),
        ("default-cpu-target", vec![hpa().set("/spec/metrics", json!([]))], vec![aiming(resource("cpu", percent(80)))]),
    ]
}
