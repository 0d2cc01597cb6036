//! `loadline convert` on files. `kind.rs` takes its output to real servers.

use crate::repo::Repo;

const HPA: &str = "# The shop's front.\r
apiVersion: 'autoscaling/v2' # since 1.23\r
kind: HorizontalPodAutoscaler\r
metadata: {name: web}\r
spec:\r
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\r
    maxReplicas: 010\r
---\r
kind: ConfigMap\r
data: {note: 'kind: HorizontalPodAutoscaler'}";

fn converted() -> String {
    HPA.replace("autoscaling/v2", "loadline.dev/v1alpha1").replacen("HorizontalPodAutoscaler", "Autoscaler", 1)
}

#[test]
fn there_and_back_keeps_every_other_byte() {
    let repo = Repo::new(&[("web.yaml", &format!("\u{feff}{HPA}"))]);
    assert_eq!(repo.run("convert", HPA.as_bytes()).stdout, converted());
    assert_eq!(repo.run("convert --in-place web.yaml", b"").stdout, "");
    assert_eq!(repo.read("web.yaml"), format!("\u{feff}{}", converted()));
    assert_eq!(repo.run("convert -i web.yaml", b"").stderr, "found no HorizontalPodAutoscaler to convert\n");
    assert_eq!(repo.run("convert --to hpa web.yaml", b"").stdout, format!("\u{feff}{HPA}"));
}

#[test]
fn one_bad_file_leaves_all_as_they_were() {
    let chart = "{{- if .Values.on }}\nkind: HorizontalPodAutoscaler\n{{- end }}\n";
    let repo = Repo::new(&[("a.yaml", HPA), ("b.yaml", chart)]);
    let run = repo.run("convert -i a.yaml b.yaml", b"");
    assert!(run.status == 2 && run.stderr.contains("b.yaml") && run.stderr.contains("template"), "{run:?}");
    assert_eq!(repo.read("a.yaml"), HPA);
}

#[test]
fn the_way_back_warns_of_what_an_hpa_lacks() {
    let autoscaler =
        converted().replace("{name: web}", "{name: web, annotations: {loadline.dev/pause: 'true'}}").replace(
            "maxReplicas: 010",
            "maxReplicas: 9\r\n    minReplicas: 0\r\n    behavior: {scaleUp: {tolerance: 0.05}}",
        );
    let back = |flags: &str| Repo::new(&[]).run(&format!("convert --to hpa {flags}"), autoscaler.as_bytes());
    let warnings = back("").stderr;
    for words in ["ignores loadline.dev/pause, so it will start to scale", "minReplicas: 0", "`tolerance`"] {
        assert!(warnings.contains(words), "{warnings}");
    }
    assert!(!back("--kubernetes-version 1.35").stderr.contains("`tolerance`"));
    assert!(back("--kubernetes-version 1.21").stdout.contains("autoscaling/v2beta2"));
}

#[test]
fn check_takes_an_autoscaler_as_it_takes_an_hpa() {
    let misspelt = converted().replace("{name: web}", "{name: web, annotations: {loadline.dev/dryrun: 'true'}}");
    let repo = Repo::new(&[("web.yaml", &misspelt)]);
    assert_eq!(repo.found("--ignore default-cpu-target ."), ["error invalid-option"]);
    repo.check("--fix --unsafe-fixes=invalid-option .");
    assert_eq!(repo.read("web.yaml"), misspelt.replace("dryrun", "dry-run"));
}
