//! Agreement with the strict validation of real API servers.

use std::collections::HashMap;

use loadline_testkit::{ControlPlane, Reply, Shared};
use serde_json::{Value, json};

use crate::{
    fixes::{FLAT_METRICS, mendable},
    repo::{Repo, hpa_of},
};

/// It still serves `v2beta2`, and lacks `tolerance` and ContainerResource.
pub static OLD: Shared<ControlPlane> = Shared::new(|| ControlPlane::builder("1.25").start());
pub static NEW: Shared<ControlPlane> = Shared::new(|| ControlPlane::builder("1.34").start());

pub fn dry_run(plane: &ControlPlane, hpa: &Value) -> Reply {
    let version = hpa["apiVersion"].as_str().unwrap();
    let path = format!("/apis/{version}/namespaces/default/horizontalpodautoscalers?dryRun=All&fieldValidation=Strict");
    plane.request("POST", path.as_str(), Some(hpa)).unwrap()
}

pub fn to_json(manifest: &str) -> Value {
    loadline_yaml::parse(manifest).next().unwrap().unwrap().to_json()
}

fn fixed(manifest: &str) -> Value {
    let repo = Repo::new(&[("hpa.yaml", manifest)]);
    assert_eq!(repo.check("--fix .").status, 0);
    to_json(&repo.read("hpa.yaml"))
}

#[test]
fn the_server_accepts_each_fixed_manifest() {
    let Some(plane) = NEW.get() else { return };
    for manifest in mendable() {
        let reply = dry_run(plane, &fixed(&manifest));
        assert_eq!(reply.status, 201, "{manifest}{}", reply.text);
    }
}

#[test]
fn flat_metrics_are_converted_as_the_server_converts_them() {
    let Some(plane) = NEW.get() else { return };
    let manifest = hpa_of("autoscaling/v2beta1", "converted", "web", FLAT_METRICS);
    // The server still reads the flat shape, from an annotation on a v1 object.
    let mut old = to_json(&manifest);
    let metrics = old["spec"].as_object_mut().unwrap().remove("metrics").unwrap();
    old["apiVersion"] = "autoscaling/v1".into();
    old["metadata"] = json!({
        "name": "reference", "namespace": "default",
        "annotations": { "autoscaling.alpha.kubernetes.io/metrics": metrics.to_string() },
    });
    plane.create(old);
    let theirs = plane.get("/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/reference");
    assert_eq!(dry_run(plane, &fixed(&manifest)).json()["spec"], theirs["spec"]);
}

#[test]
fn mutated_autoscalers_are_refused_exactly_when_a_new_server_refuses_them() {
    let Some(plane) = NEW.get() else { return };
    agree(plane, &["autoscaling/v2", "autoscaling/v2", "autoscaling/v2", "autoscaling/v1"], 1200);
}

#[test]
fn mutated_autoscalers_are_refused_exactly_when_an_old_server_refuses_them() {
    let Some(plane) = OLD.get() else { return };
    agree(plane, &["autoscaling/v2beta2", "autoscaling/v2", "autoscaling/v1"], 450);
}

fn agree(plane: &ControlPlane, versions: &[&str], count: usize) {
    let mut random = fastrand::Rng::with_seed(plane.minor().into());
    let mutants: Vec<Value> = (0..count).map(|index| mutant(versions[index % versions.len()], &mut random)).collect();
    let repo = Repo::new(&[]);
    // Each has a folder of its own, as it would have a cluster.
    mutants.iter().enumerate().for_each(|(index, hpa)| repo.write(&format!("{index}/hpa.json"), hpa.to_string()));
    let mut ours: HashMap<usize, Vec<String>> = HashMap::new();
    let run = repo.check(&format!("-o json --kubernetes-version 1.{} .", plane.minor()));
    assert_eq!(run.json()["summary"]["autoscalers"], count, "{}", run.json()["skipped"]);
    // A finding that hangs on a feature gate is `possible`, and tells of a refusal only for `minReplicas: 0`.
    for finding in run.findings().iter().filter(|it| it["certainty"] != "possible" || it["code"] == "invalid-spec") {
        let folder = finding["evidence"][0]["source"].as_str().unwrap().split('/').next().unwrap();
        ours.entry(folder.parse().unwrap()).or_default().push(finding["code"].as_str().unwrap().into());
    }

    let (mut verdicts, mut disagreements) = (HashMap::<&str, usize>::new(), Vec::new());
    for (index, hpa) in mutants.iter().enumerate() {
        let reply = dry_run(plane, hpa);
        let has = |code: &str| ours.get(&index).is_some_and(|codes| codes.iter().any(|own| own == code));
        let (verdict, agrees) = match reply.status {
            201 => ("accepted", !has("unknown-field") && !has("invalid-spec")),
            400 if reply.text.contains("unknown field") => ("unknown", has("unknown-field")),
            // The server stops at a value that it can't decode, so it may not have seen an unknown field.
            400 => ("undecodable", has("invalid-spec")),
            422 if reply.text.contains("must specify API group") => {
                ("no group", has("wrong-target-api-version") || has("invalid-spec"))
            }
            422 => ("invalid", has("invalid-spec") && !has("unknown-field")),
            _ => panic!("{reply:?}"),
        };
        *verdicts.entry(verdict).or_default() += 1;
        if !agrees {
            disagreements.push(format!("{hpa}\n  server: {}\n  ours: {:?}", reply.json()["message"], ours.get(&index)));
        }
    }
    assert!(
        disagreements.is_empty(),
        "{} of {count}:\n{}",
        disagreements.len(),
        disagreements[..disagreements.len().min(8)].join("\n")
    );
    for verdict in ["accepted", "unknown", "undecodable", "invalid"] {
        assert!(verdicts[verdict] > count / 20, "{verdicts:?}");
    }
}

/// A valid autoscaler with one or two fields dropped, added, renamed or given another value.
pub fn mutant(version: &str, random: &mut fastrand::Rng) -> Value {
    let mut hpa = valid(version, random);
    let keys = [
        "value",
        "averageValue",
        "averageUtilization",
        "tolerance",
        "type",
        "name",
        "target",
        "metrics",
        "behavior",
        "targetAverageUtilization",
        "targetCPUUtilizationPercentage",
        "pods",
        "container",
        "minReplicas",
        "generateName",
        "selectPolicy",
        "policies",
        "labels",
        "Name",
        "bad key",
        "a/b/c",
    ];
    let values = json!([
        null, 0, -1, 1, 7, 1.5, 1800, 1801, 3600, 3601, 2_147_483_648_i64, true, "", "5", "80%", "500m", "1Gi", "1K", "-1",
        "0", "cpu", "Cpu", "a/b", "a/b/c", "..", "a b", "a.b", "-a", "v1", "Pods", "Percent", "Object", "External", "Value",
        "AverageValue", "Utilization", "Min", "Disabled", "hugepages-2Mi", "example.com/gpu", "x".repeat(64), [], {}, ["a"],
        [{}], [null], { "a": "b" }, { "a": 1 },
    ]);
    for _ in 0..if random.u8(..4) == 0 { 2 } else { 1 } {
        let mut places = Vec::new();
        ["metadata", "spec"].iter().for_each(|part| fields(&hpa[part], &format!("/{part}"), &mut places));
        let (parent, key) = random.choice(places).unwrap();
        let map = hpa.pointer_mut(&parent).unwrap().as_object_mut().unwrap();
        let (other, value) = (random.choice(keys).unwrap(), random.choice(values.as_array().unwrap()).unwrap().clone());
        match random.u8(..8) {
            0 => map.remove(&key),
            1 => map.remove(&key).and_then(|old| map.insert(other.into(), old)),
            2 => map.insert(other.into(), value),
            _ => map.insert(key, value),
        };
    }
    hpa
}

/// The pointer to each map inside a value, with each of its keys.
fn fields(value: &Value, pointer: &str, places: &mut Vec<(String, String)>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        places.push((pointer.into(), key.clone()));
        fields(inner, &format!("{pointer}/{}", key.replace('/', "~1")), places);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        fields(inner, &format!("{pointer}/{index}"), places);
    }
}

fn valid(version: &str, random: &mut fastrand::Rng) -> Value {
    let mut hpa = to_json(&hpa_of(version, "web", "web", ""));
    hpa["metadata"]["labels"] = json!({ "team": "shop" });
    hpa["metadata"]["annotations"] = json!({ "example.com/owner": "shop" });
    if version == "autoscaling/v1" {
        hpa["spec"]["targetCPUUtilizationPercentage"] = 60.into();
        return hpa;
    }
    let selector =
        json!({ "matchLabels": { "a": "b" }, "matchExpressions": [{ "key": "c", "operator": "In", "values": ["d"] }] });
    let metric = json!({ "name": "load", "selector": selector });
    let share = json!({ "type": "Utilization", "averageUtilization": 60 });
    let average = json!({ "type": "AverageValue", "averageValue": "500m" });
    let total = json!({ "type": "Value", "value": 10 });
    let service = json!({ "apiVersion": "v1", "kind": "Service", "name": "front" });
    let metrics = [
        json!({ "type": "Resource", "resource": { "name": "cpu", "target": share } }),
        json!({ "type": "ContainerResource", "containerResource": { "name": "cpu", "container": "app", "target": average } }),
        json!({ "type": "Pods", "pods": { "metric": metric, "target": average } }),
        json!({ "type": "Object", "object": { "metric": metric, "describedObject": service, "target": total } }),
        json!({ "type": "External", "external": { "metric": metric, "target": total } }),
    ];
    hpa["spec"]["metrics"] = json!([random.choice(metrics)]);
    if let Some(direction) = random.choice(["scaleUp", "scaleDown", ""]).filter(|direction| !direction.is_empty()) {
        let policies = json!([{ "type": "Pods", "value": 2, "periodSeconds": 60 }]);
        hpa["spec"]["behavior"][direction] =
            json!({ "stabilizationWindowSeconds": 60, "selectPolicy": "Max", "policies": policies });
    }
    hpa
}

#[test]
fn kubectl_drops_the_first_of_two_keys_without_a_word_even_when_strict() {
    let Some(plane) = NEW.get() else { return };
    let repo = Repo::new(&[("hpa.yaml", &hpa_of("autoscaling/v2", "twice", "web", "  maxReplicas: 9\n"))]);
    let flags = ["apply", "--dry-run=server", "--validate=strict", "-o", "jsonpath={.spec.maxReplicas}", "-f"];
    let applied = plane.kubectl_command().args(flags).arg(repo.path("hpa.yaml")).output().unwrap();
    assert_eq!((applied.stdout.as_slice(), applied.stderr.as_slice()), (&b"9"[..], &b""[..]), "{applied:?}");
    assert_eq!(repo.found(".")[0], "warning duplicate-key");
}
