//! Everyday running.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Instant,
};

use loadline_testkit::*;

use crate::{
    relay::Relay,
    rig::{SHARED, loadline_control},
};

#[test]
fn a_deployment_config_idles_at_two_grows_under_load_and_returns_to_two() {
    let Some((cluster, _)) = SHARED.get() else { return };
    let app = cluster.launch(Workload::deployment_config(&cluster.namespace("openshift"), "hello"));
    cluster.load(&app, "1m");
    let hpa = cluster.create(Hpa::of(&app).bounds(2, 10).cpu(50));
    let control = cluster.control("openshift", &["--horizontal-pod-autoscaler-downscale-stabilization=1s"]);
    cluster.await_replicas(&app, 2);
    cluster.load(&app, "1m");
    cluster.await_reason(&hpa, "TooFewReplicas");
    assert_eq!(cluster.replicas(&app), 2);

    cluster.load(&app, "400m");
    cluster.await_replicas(&app, 10);
    cluster.load(&app, "80m");
    let row = || cluster.kubectl(&["get", "hpa", "-n", "openshift", "--no-headers"]);
    let row = eventually("kubectl to show the load", || Some(row()).filter(|row| row.contains("80%")));
    assert_eq!(
        row.split_whitespace().collect::<Vec<_>>()[..7],
        ["hello", "DeploymentConfig/hello", "cpu:", "80%/50%", "2", "10", "10"]
    );

    cluster.load(&app, "1m");
    cluster.await_replicas(&app, 2);
    let describe = || cluster.kubectl(&["describe", "hpa", "-n", "openshift"]);
    eventually("the event", || {
        describe().contains("horizontal-pod-autoscaler  New size: 2; reason: All metrics below target")
    });
    assert!(!control.log().contains("forbidden"), "{}", control.log());
}

#[test]
fn a_scale_up_on_cpu_is_followed_up_unless_settling_is_off() {
    let Some((cluster, _)) = SHARED.get() else { return };
    let workloads = [("followed", "true"), ("unfollowed", "false")].map(|(namespace, settle)| {
        let web = cluster.web(namespace, 2);
        cluster.load(&web, "100m");
        cluster.create(Hpa::of(&web).cpu(50).set("/metadata/annotations", json!({"loadline.dev/settle": settle})));
        web
    });
    let _control = cluster.control("followed,unfollowed", &["--sync-period=2s"]);
    workloads.iter().for_each(|web| cluster.await_replicas(web, 4));
    let reads = |namespace| cluster.metrics.reads(MetricsApi::Resource, Some(namespace));
    eventually("more reads where it settles", || reads("followed") >= reads("unfollowed") + 4);
}

#[cfg(unix)]
#[test]
fn a_panic_in_a_task_that_nobody_awaits_ends_the_process() {
    let Some((cluster, _)) = SHARED.get() else { return };
    let web = cluster.web("panic", 2);
    let hpa = cluster.create(Hpa::of(&web).cpu(50));
    let control = cluster.control("panic", &["--panic-on-sigusr1"]);
    cluster.await_reason(&hpa, "ValidMetricFound");
    control.signal("USR1");
    assert_eq!(eventually("it to end", || control.exit_status()).code(), Some(2));
    assert!(control.log().contains("this is a bug in loadline"), "{}", control.log());
}

#[test]
fn a_new_or_edited_hpa_is_acted_on_at_once_and_keeps_its_metadata() {
    let Some((cluster, _)) = SHARED.get() else { return };
    let web = cluster.web("at-once", 2);
    let _control = cluster.control("at-once", &["--sync-period=24h"]);
    let hpa = Hpa::of(&web).cpu(25).set("/metadata/labels/team", "shop").set("/metadata/annotations/note", "kept");
    let hpa = cluster.create(hpa);
    cluster.await_replicas(&web, 4);
    cluster.patch(&hpa, json!({"spec": {"maxReplicas": 3}}));
    cluster.await_replicas(&web, 3);
    eventually("the status", || cluster.get(&hpa)["status"]["desiredReplicas"] == 3);
    let metadata = cluster.get(&hpa)["metadata"].take();
    assert_eq!((&metadata["labels"], &metadata["annotations"]), (&json!({"team": "shop"}), &json!({"note": "kept"})));
}

#[test]
fn a_namespace_shares_its_reads_and_drift_never_holds_up_a_decision() {
    static READS: AtomicU32 = AtomicU32::new(0);
    let Some((cluster, _)) = SHARED.get() else { return };
    let namespace = cluster.namespace("thrift");
    let apps: Vec<_> =
        (0..10).map(|n| cluster.launch(Workload::deployment(&namespace, &format!("app-{n}")).replicas(2))).collect();
    let hpas = cluster.create_all(apps.iter().map(|app| Hpa::of(app).cpu(50)));
    let relay = Relay::start(cluster);
    let control = relay.control("thrift", &["--status-qps=2"]);
    hpas.iter().for_each(|hpa| drop(cluster.await_reason(hpa, "ValidMetricFound")));

    // With nothing changing, nothing is written and no scale is read.
    let start = Instant::now();
    control.decide(50);
    let requests = relay.requests(|request| request.arrived > start && !request.is_watch() && !request.is_discovery());
    assert!(requests.iter().all(|request| request.path.starts_with("/apis/metrics.k8s.io/")), "{requests:?}");
    let reads = cluster.metrics.reads(MetricsApi::Resource, Some("thrift"));
    assert!(reads as f64 <= control.series("decisions_total") / 2.0, "{reads} reads");

    let start = Instant::now();
    cluster.metrics.set_drift(|usage| {
        let drifts = usage.namespace == "thrift" && usage.resource == "cpu" && usage.quantity == "50m";
        drifts.then(|| format!("{}m", 51 + READS.fetch_add(1, Ordering::Relaxed) / 20 % 4))
    });
    let drift_writes = || relay.requests(|request| request.arrived > start && request.is_status_write());
    for hpa in &hpas {
        eventually("each to get its turn", || drift_writes().iter().any(|write| write.path.starts_with(&hpa.path())));
    }
    drop(control);

    // With no turns to be had, a decision is still written, and the scale comes first.
    let control = relay.control("thrift", &["--status-qps=0.0001"]);
    control.decide(50);
    cluster.load(&apps[0], "100m");
    eventually("the new status", || cluster.get(&hpas[0])["status"]["desiredReplicas"] == 4);
    let news = relay.requests(|request| request.is_scale_write() || request.body["status"]["desiredReplicas"] == 4);
    assert!(news[0].is_scale_write() && news[0].body["metadata"]["resourceVersion"].is_string(), "{news:?}");
}

#[test]
fn instances_with_different_namespaces_share_a_cluster() {
    let Some(cluster) = crate::rig::Cluster::start(ControlPlane::builder("1.34")) else { return };
    let leases = json!([{"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "update"]}]);
    cluster.grant(crate::rig::ACCOUNT, Some("kube-system"), leases);
    let apps = ["east", "west", "north"].map(|namespace| cluster.web(namespace, 2));
    cluster.create_all(apps.iter().map(|app| Hpa::of(app).cpu(25)));

    let rest = cluster.control("", &["--exclude-namespace=east,west", "--leader-elect"]);
    cluster.await_replicas(&apps[2], 4);
    rest.decide(5);
    assert_eq!(apps.each_ref().map(|app| cluster.replicas(app)), [2, 2, 4]);
    let some = cluster.control("east,west", &["--leader-elect"]);
    apps.iter().for_each(|app| cluster.await_replicas(app, 4));
    assert_eq!(
        [&rest, &some].map(|control| (control.has_role("leader"), control.series("autoscalers"))),
        [(true, 1.0), (true, 2.0)]
    );
}

#[test]
fn two_hpas_on_the_same_pods_both_stop_until_one_is_deleted() {
    let Some((cluster, _)) = SHARED.get() else { return };
    let web = cluster.web("twins", 2);
    let twins = ["a", "b"].map(|name| cluster.create(Hpa::of(&web).named(name).cpu(50)));
    let control = cluster.control("twins", &[]);
    for hpa in &twins {
        let message = cluster.await_reason(hpa, "AmbiguousSelector");
        assert_eq!(message, "pods by selector app=web are controlled by multiple HPAs: [twins/a twins/b]");
    }
    cluster.load(&web, "100m");
    control.decide(6);
    assert_eq!(cluster.replicas(&web), 2);
    cluster.delete(&twins[1]);
    cluster.await_replicas(&web, 4);
}

#[test]
fn it_works_without_the_right_to_watch_workloads() {
    let Some((cluster, _)) = SHARED.get() else { return };
    let web = cluster.web("unwatched", 2);
    cluster.create(Hpa::of(&web).cpu(25));
    let relay = Relay::start(cluster);
    relay.intercept(|request| request.path.contains("/deployments?").then_some(403));
    let control = relay.control("unwatched", &[]);
    cluster.await_replicas(&web, 4);
    assert_eq!(control.probe("/readyz"), Some(200));
}

#[test]
fn logs_are_json_on_request_and_the_series_satisfy_promtool() {
    let Some((cluster, _)) = SHARED.get() else { return };
    let Some(promtool) = Tool::Promtool.find() else { return };
    let web = cluster.web("logs", 2);
    cluster.create(Hpa::of(&web).cpu(25));
    let control = cluster.control("logs", &["--log-format=json"]);
    control.await_log("rescaled");
    control.decide(2);
    let lines: Vec<Value> = control.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let line = lines.iter().find(|line| line["message"] == "rescaled").unwrap();
    assert_eq!(json!([line["namespace"], line["autoscaler"], line["from"], line["to"]]), json!(["logs", "web", 2, 4]));

    assert_eq!(control.series(r#"decisions_total{outcome="scale_up"}"#), 1.0);
    assert_eq!(control.series(r#"writes_total{kind="scale",result="ok"}"#), 1.0);
    let page = cluster.scratch().write("series.txt", control.http.request("GET", "/metrics", None).unwrap().text);
    let mut check = std::process::Command::new(promtool);
    let output = check.args(["check", "metrics"]).stdin(std::fs::File::open(page).unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn flags_that_cannot_work_are_refused_by_name() {
    for (flag, complaint) in [
        ("--sync-period=0s", "--sync-period"),
        ("--status-qps=NaN", "--status-qps"),
        ("--namespace=a/b", "--namespace"),
        ("--leader-elect-renew-deadline=15s", "must be shorter than --leader-elect-lease-duration"),
        ("--leader-elect-resource-name=kube-controller-manager", "one of its own"),
    ] {
        let output = loadline_control().arg(flag).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{flag}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }
}
