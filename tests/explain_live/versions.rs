//! Servers whose best version of the autoscaler is an old one.

use loadline_testkit::*;

use crate::rig::*;

/// CPU wants 2 pods and the queue 5. In `autoscaling/v1` the queue is an annotation.
fn reads_both_metrics(plane: &ControlPlane) -> Metrics {
    let metrics = Metrics::start_with(plane, &[MetricsApi::Resource, MetricsApi::External]);
    let web = Workload::deployment("default", "web").replicas(3);
    deploy(plane, &metrics, &web, "30m");
    metrics.set_external("default", "queue", &[], "50");
    let queue = json!([{"type": "External", "external": {"metricName": "queue", "targetAverageValue": "10"}}]);
    let hpa = Hpa::of(&web).set("/apiVersion", "autoscaling/v1").set("/spec/targetCPUUtilizationPercentage", 50);
    plane.create(hpa.set("/metadata/annotations/autoscaling.alpha.kubernetes.io~1metrics", queue.to_string()));
    let answer = explain(plane, "web");
    assert_eq!(answer.assert_wants(5).decision()["currentMetrics"].as_array().unwrap().len(), 2);
    metrics
}

#[test]
fn a_server_with_v2beta1_at_best_is_read() {
    let builder = ControlPlane::builder("1.17").flag("--runtime-config=autoscaling/v2beta2=false");
    let Some(plane) = builder.start() else { return };
    let _metrics = reads_both_metrics(&plane);

    // An Autoscaler has the newest shape even there.
    plane.install_crd(loadline_evidence::crd());
    let hpa = Hpa::of(&Workload::deployment("default", "web")).cpu(29);
    let hpa = hpa.set("/apiVersion", "loadline.dev/v1alpha1").set("/kind", "Autoscaler");
    let hpa = hpa.set("/metadata/annotations/loadline.dev~1dry-run", "true");
    plane.create(hpa.set("/spec/behavior/scaleUp/tolerance", 0.01));
    let answer = explain(&plane, "autoscaler/web");
    assert_eq!(answer.decision()["steps"].as_array().unwrap().last(), Some(&json!({"step": "dryRun", "wanted": 4})));
}

#[test]
fn a_server_with_only_v1_is_read_and_its_controllers_word_on_a_legacy_target_is_taken() {
    let flag = "--runtime-config=autoscaling/v2beta2=false,autoscaling/v2beta1=false";
    let Some(plane) = ControlPlane::builder("1.17").flag(flag).start() else { return };
    let metrics = reads_both_metrics(&plane);

    // As OpenShift's controller leaves it, which maps `v1` to its own group.
    let _openshift = OpenShift::start(&plane);
    let hello = Workload::deployment_config("default", "hello").replicas(2);
    deploy(&plane, &metrics, &hello, "100m");
    let hpa = Hpa::of(&hello).set("/apiVersion", "autoscaling/v1").set("/spec/scaleTargetRef/apiVersion", "v1");
    let hpa = plane.create(hpa.set("/spec/targetCPUUtilizationPercentage", 50));
    let able =
        json!([{"type": "AbleToScale", "status": "True", "reason": "ReadyForNewScale", "lastTransitionTime": ago(9)}]);
    let annotations = json!({"autoscaling.alpha.kubernetes.io/conditions": able.to_string()});
    plane.patch(
        hpa.path() + "/status",
        json!({"metadata": {"annotations": annotations}, "status": {"currentReplicas": 2}}),
    );
    explain(&plane, "dc/hello").assert_healthy().assert_wants(4);
}
