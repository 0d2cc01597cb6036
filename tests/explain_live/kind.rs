//! Autoscalers and options in a cluster where `control` does not run.

use std::process::Command;

use loadline_testkit::*;

use crate::rig::*;

fn autoscaler(workload: &Workload, percent: i32, annotations: Value) -> Value {
    let mut object = Value::from(&Hpa::of(workload).cpu(percent));
    (object["apiVersion"], object["kind"]) = ("loadline.dev/v1alpha1".into(), "Autoscaler".into());
    object["metadata"]["annotations"] = annotations;
    object
}

fn from_file(path: &std::path::Path) -> Answer {
    Run::of(command("/nonexistent", "-o json -f").arg(path)).answer()
}

#[test]
fn an_autoscaler_is_explained_beside_the_hpa_of_its_name() {
    let Some(wreck) = wreck() else { return };
    let plane = &wreck.plane;
    let web = Workload::deployment(&plane.namespace("twins"), "web").replicas(3);
    deploy(plane, &wreck.metrics, &web, "50m");
    let hpa = plane.create(Hpa::of(&web).cpu(50));
    // On a slow machine, an empty status would grow old enough to be a fault.
    let status = json!({"currentReplicas": 3, "desiredReplicas": 3});
    plane.patch_status(&hpa, status.clone());
    Run::of(&mut command(plane.kubeconfig(), "-n twins autoscaler/web")).assert_fails_with("loadline crd");

    plane.install_crd(loadline_evidence::crd());
    let object = plane.create(autoscaler(&web, 25, json!({"loadline.dev/dry-run": "true"})));
    plane.patch_status(&object, status);
    let both = explain(plane, "-n twins web");
    assert_eq!(both.assert_healthy().names(), ["web", "web"]);
    assert_eq!(
        explain(plane, "-n twins hpa/web").assert_wants(3).0["autoscalers"][0]["kind"],
        "HorizontalPodAutoscaler"
    );
    let ours = explain(plane, "-n twins autoscaler/web");
    assert_eq!(ours.decision()["steps"].as_array().unwrap().last(), Some(&json!({"step": "dryRun", "wanted": 6})));

    plane.patch(&object, json!({"metadata": {"annotations": {"loadline.dev/dry-run": null}}}));
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("saved.json");
    let live = explain(plane, &format!("-n twins autoscaler/web --save {}", saved.display()));
    assert!(live.assert_wants(3).codes().contains(&"autoscaler-standing-down"), "{:#}", live.0);
    assert_eq!(from_file(&saved).0, live.0);

    // Someone who may read HPAs alone is answered, and told what is missing.
    plane.grant(GUEST, Some("twins"), may(&["get", "list"], "autoscaling", &["*"]));
    let narrow = explain_as(plane, GUEST, "-n twins web");
    assert_eq!(narrow.assert_healthy().assert_mentions("list autoscalers.loadline.dev").names(), ["web"]);

    let mut top = Command::new(env!("CARGO_BIN_EXE_loadline"));
    top.args(["top", "-n", "twins", "autoscaler/web", "-o", "json"]).env("KUBECONFIG", plane.kubeconfig());
    assert_eq!(Run::of(&mut top).answer().0["pods"][0]["autoscalers"][1]["kind"], "Autoscaler");

    what_kubectl_prints_is_understood(plane, &object);
    plane.delete(&object);
    plane.delete(&hpa);
}

fn what_kubectl_prints_is_understood(plane: &ControlPlane, object: &Value) {
    let schedule = "Mon-Fri 08:00-18:00 Europe/Berlin min=4\nSat 10:00-14:00 UTC min=2";
    let annotations = json!({"loadline.dev/schedule": schedule, "loadline.dev/warmup": "1m"});
    plane.patch(object, json!({"metadata": {"annotations": annotations}}));
    let condition =
        |kind, reason, message| json!({"type": kind, "status": "True", "reason": reason, "message": message});
    let current = json!({"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 50}}});
    let conditions = [
        condition("AbleToScale", "ReadyForNewScale", "recommended size matches current size"),
        condition("Summary", "InvalidOption", "invalid option loadline.dev/warmup"),
    ];
    let status =
        json!({"currentReplicas": 3, "desiredReplicas": 6, "currentMetrics": [current], "conditions": conditions});
    plane.patch_status(object, status);
    for arguments in
        ["get autoscalers", "get autoscalers --show-labels", "get autoscalers -o yaml", "describe autoscaler web"]
    {
        let paste = tempfile::NamedTempFile::new().unwrap();
        let output = plane.kubectl(&["-n", "twins"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>());
        std::fs::write(&paste, &output).unwrap();
        let answer = from_file(paste.path());
        assert_eq!((answer.codes(), answer.names()), (vec!["invalid-option"], vec!["web"]), "{output}{:#}", answer.0);
        assert_eq!(answer.0["autoscalers"][0]["target"], "Deployment/web", "{output}");
        assert!(!answer.0["findings"].to_string().contains("schedule"), "{output}{:#}", answer.0);
        if arguments.ends_with("yaml") || arguments.ends_with("web") {
            answer.assert_wants(6);
        }
    }
}

#[test]
fn an_option_on_an_hpa_of_the_stock_controller_is_pointed_out() {
    let Some(lab) = lab() else { return };
    let web = Workload::deployment(&lab.plane.namespace("hopeful"), "web");
    lab.steady(&web);
    lab.plane.kubectl(&["-n", "hopeful", "annotate", "hpa", "web", "loadline.dev/warm-up=2m"]);
    let answer = explain(&lab.plane, "-n hopeful web");
    assert_eq!(answer.assert_cause("option-has-no-effect").findings()[0]["certainty"], "certain");
}
