//! External metrics that are PromQL, on a real Prometheus. A stand-in takes its place where requests are inspected.

use std::sync::{Arc, Mutex};

use loadline_testkit::*;

use super::{MANAGED, Managed, annotate, autoscaler, with_option};
use crate::rig::{Control, loadline, text};

/// An Autoscaler that wants one pod for each unit of a query, and scales down at once.
fn queried(workload: &Workload, query: &str) -> Hpa {
    let hpa = Hpa::of(workload).bounds(0, 20).metric(Metric::external("jobs", Target::AverageValue("1")));
    let at_once = json!({"scaleUp": {"policies": [{"type": "Pods", "value": 99, "periodSeconds": 1}]}});
    with_option(autoscaler(hpa.behavior(at_once).down_window(0)), "query.jobs", query)
}

impl Managed {
    fn querying(&self, namespaces: &str, flags: &[&str]) -> Control {
        self.control(namespaces, &[&["--manage=autoscalers"], flags].concat())
    }

    #[track_caller]
    fn await_failure(&self, autoscaler: &Value, words: &str) {
        eventually(words, || {
            let message = self.await_reason(autoscaler, "FailedGetExternalMetric");
            if message.contains(words) { Ok(()) } else { Err(message) }
        });
    }

    /// The codes of `explain`'s errors and warnings, and its whole answer.
    fn explain(&self, namespace: &str, flags: &[&str]) -> (Vec<String>, String) {
        let mut explain = loadline();
        explain.args(["explain", "autoscaler/web", "-ojson", "-n", namespace, "--kubeconfig"]).arg(self.kubeconfig());
        let output = explain.args(flags).output().unwrap();
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let alarms = answer["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "info");
        // This controller runs without a Lease.
        let codes = alarms.map(|it| text(&it["code"])).filter(|code| code != "autoscaler-not-running");
        (codes.collect(), answer.to_string().replace("\\\"", "'"))
    }
}

#[test]
fn a_query_scales_up_to_zero_and_back_and_holds_through_every_failure() {
    let Some(cluster) = MANAGED.get() else { return };
    let Some(scraped) = Scraped::start("jobs{namespace='promql'} 3; jobs{namespace='other'} 10") else { return };
    let web = cluster.web("promql", 1);
    let own = cluster.create(queried(&web, "jobs"));
    let control = cluster.querying("promql", &[&scraped.flag(), "--prometheus-timeout=2s"]);
    cluster.await_replicas(&web, 3);
    for replicas in [0, 4] {
        cluster.run_pods(&web);
        scraped.set(&format!("jobs{{namespace='promql'}} {replicas}"));
        cluster.await_replicas(&web, replicas);
    }
    cluster.run_pods(&web);

    for (series, words) in [
        ("jobs{namespace='other'} 0", "it gives no series"),
        ("jobs{namespace='promql'} NaN", "it gives NaN"),
        ("jobs{namespace='promql'} +Inf", "it gives infinity"),
        ("jobs{namespace='promql'} -1", "is negative"),
        ("jobs{namespace='promql',q='a'} 0; jobs{namespace='promql',q='b'} 0", r#"such as {q="a"} and {q="b"}"#),
    ] {
        scraped.set(series);
        cluster.await_failure(&own, words);
    }
    for (query, words) in [
        (r#"sum(jobs{remote="yes"}) or vector(0)"#, "the answer is partial"),
        ("jobs * on () jobs", "Prometheus refuses it"),
        (r#"sum(jobs{namespace="other"}) or vector(0)"#, "may only read"),
        ("jobs offset 1e300", "not valid PromQL"),
    ] {
        annotate(cluster, &own, "query.jobs", query);
        cluster.await_failure(&own, words);
    }

    scraped.server.process().signal("STOP");
    annotate(cluster, &own, "query.jobs", "sum(jobs) + 5");
    cluster.await_failure(&own, "no answer within 2s");
    scraped.server.process().signal("CONT");
    cluster.await_replicas(&web, 5);
    drop(scraped);
    cluster.await_failure(&own, "refused");
    annotate(cluster, &own, "fallback", "7 after 1s");
    cluster.await_replicas(&web, 7);
    control.decide(3);
    assert_eq!(cluster.replica_history(&web), [1, 3, 0, 4, 5, 7]);
}

#[test]
fn a_namespace_reads_only_what_the_operator_allows_and_explain_says_why_a_result_is_empty() {
    let Some(cluster) = MANAGED.get() else { return };
    let series = "jobs{namespace='tenant',queue='mail'} 2; jobs{namespace='platform'} 4; \
                  hits{namespace='ingress',exported_namespace='tenant'} 3; hits{exported_namespace='platform'} 9";
    let Some(scraped) = Scraped::start(series) else { return };
    let (tenant, platform) = (cluster.web("tenant", 1), cluster.web("platform", 1));
    let own = cluster.create(queried(&tenant, r#"sum(topk(scalar(max(jobs)), {__name__=~"jobs|hits"}))"#));
    cluster.create(queried(&platform, "sum(jobs)"));
    let flag = &scraped.flag();
    let rules = [flag, "--prometheus-exempt-namespace=platform", "--prometheus-shared-series=hits=exported_namespace"];
    let _control = cluster.querying("tenant,platform", &rules);
    cluster.await_replicas(&tenant, 2);
    cluster.await_replicas(&platform, 6);
    annotate(cluster, &own, "query.jobs", "sum(hits)");
    cluster.await_replicas(&tenant, 3);
    cluster.run_pods(&tenant);
    cluster.await_why(&own, "steady");

    for flags in [&rules[..], &[], &[&format!("--prometheus=http://127.0.0.1:{}", free_port())]] {
        assert_eq!(cluster.explain("tenant", flags).0, [""; 0], "{flags:?}");
    }
    let (alarms, answer) = cluster.explain("tenant", &[flag]);
    assert!(alarms.is_empty() && answer.contains("--prometheus-shared-series hits=exported_namespace"), "{answer}");

    // A monitor that was given no Prometheus goes by the status.
    let port = free_port();
    let mut command = loadline();
    command.args(["monitor", "-ntenant", "--interval=200ms", &format!("--listen=127.0.0.1:{port}"), "--kubeconfig"]);
    let monitor = Process::spawn(command.arg(cluster.kubeconfig()));
    let series = |wanted: &str| {
        let page = Api::http(port).request("GET", "/metrics", None).map(|reply| reply.text).unwrap_or_default();
        page.contains(wanted).then_some(page)
    };
    let page = monitor.wait_until("its findings", || series(r#"code="within-tolerance""#));
    assert!(!page.contains(r#"severity="error""#) && !page.contains(r#"severity="warning""#), "{page}");

    for (query, why) in [
        (r#"sum(jobs{job="test",queue="mial"})"#, "queue='mial' leaves none; without it, jobs has queue 'mail'"),
        ("sum(jobs) / sum(josb)", "no recent series named josb"),
        ("up", "up has series, but none with namespace='tenant'"),
        ("sum(jobs) > 100", "each selector has series"),
    ] {
        annotate(cluster, &own, "query.jobs", query);
        cluster.await_failure(&own, "it gives no series");
        let (alarms, answer) = cluster.explain("tenant", &rules);
        assert!(alarms == ["query-failed"] && answer.contains(why), "{answer}");
    }
    assert_eq!(cluster.explain("tenant", &[]).0, ["query-failed"]);
    monitor.wait_until("the failure", || series(r#"code="query-failed""#));
    assert!(text(&cluster.await_event(&own, "Diagnosis")["message"]).starts_with("query-failed"));

    annotate(cluster, &own, "query.jobs", "sum(up)");
    cluster.await_failure(&own, r#"it is confined to namespace="tenant""#);
    let (alarms, answer) = cluster.explain("tenant", &[flag, "--prometheus-shared-series=up"]);
    assert!(alarms == ["query-failed"] && answer.contains("and gives 1 here"), "{answer}");
    annotate(cluster, &own, "query.jobs", "sum(up) or vector(3)");
    cluster.await_why(&own, "steady");
    let (alarms, answer) = cluster.explain("tenant", &rules);
    assert!(alarms == ["query-failed"] && answer.contains("--prometheus-shared-series up"), "{answer}");
}

#[test]
fn after_an_outage_a_value_counts_only_once_its_series_have_been_scraped_again() {
    let Some(cluster) = MANAGED.get() else { return };
    // The value and the age of the latest sample, or `None` while the server is down.
    let state = Arc::new(Mutex::new(None::<[&str; 2]>));
    let served = state.clone();
    let port = serve_text(move |head| {
        let Some(numbers) = *served.lock().unwrap() else { return Some(String::new()) };
        let number = Some(numbers[usize::from(head.contains("timestamp"))]).filter(|number| !number.is_empty());
        let series = number.map(|number| json!({"metric": {}, "value": [jiff::Timestamp::now().as_second(), number]}));
        Some(json!({"data": {"result": Vec::from_iter(series)}}).to_string())
    });
    let web = cluster.web("restarted", 3);
    let own = cluster.create(queried(&web, "jobs"));
    let control = cluster.querying("restarted", &[&format!("--prometheus=http://127.0.0.1:{port}")]);
    cluster.await_failure(&own, "cannot query");
    // As `or vector(0)` answers before the first scrape.
    *state.lock().unwrap() = Some(["0", ""]);
    cluster.await_failure(&own, "after an outage of Prometheus");
    let (alarms, answer) = cluster.explain("restarted", &[]);
    assert_eq!(alarms, ["query-failed"], "{answer}");
    annotate(cluster, &own, "query.jobs", "jobs or vector(0)");
    control.decide(3);
    // A part of the load may be missing, but the rest is there.
    *state.lock().unwrap() = Some(["4", ""]);
    cluster.await_replicas(&web, 4);
    cluster.run_pods(&web);
    *state.lock().unwrap() = Some(["0", "290"]);
    cluster.await_failure(&own, "from before Prometheus stopped answering");
    *state.lock().unwrap() = Some(["5", "0"]);
    cluster.await_replicas(&web, 5);
    assert_eq!(cluster.replica_history(&web), [3, 4, 5]);
}

#[test]
fn a_range_that_reaches_into_an_outage_adds_pods_and_removes_none() {
    let Some(cluster) = MANAGED.get() else { return };
    let Some(scraped) = Scraped::start("jobs{namespace='gapped'} 4") else { return };
    let web = cluster.web("gapped", 1);
    // The range is long, so that the test is over before it has filled.
    let own = cluster.create(queried(&web, "last_over_time(jobs[1d])"));
    let control = cluster.querying("gapped", &[&scraped.flag(), "--prometheus-timeout=2s"]);
    cluster.await_replicas(&web, 4);
    cluster.run_pods(&web);

    // Like one that has lost its storage, this server has nothing from the start of the range.
    scraped.server.process().signal("STOP");
    cluster.await_failure(&own, "no answer within 2s");
    scraped.set("jobs{namespace='gapped'} 1");
    scraped.server.process().signal("CONT");
    cluster.await_failure(&own, "its range reaches back into an outage");
    assert!(cluster.explain("gapped", &[]).1.contains("this then ends by itself"));
    scraped.set("jobs{namespace='gapped'} 6");
    cluster.await_replicas(&web, 6);
    control.decide(3);
    assert_eq!(cluster.replica_history(&web), [1, 4, 6]);
}

#[test]
fn a_short_outage_of_a_server_that_kept_its_samples_holds_no_long_range() {
    let Some(cluster) = MANAGED.get() else { return };
    let is_up = Arc::new(Mutex::new(false));
    let served = is_up.clone();
    let port = serve_text(move |head| {
        let value = json!([jiff::Timestamp::now().as_second(), if head.contains("timestamp") { "0" } else { "1" }]);
        let answer = json!({"data": {"result": [{"metric": {}, "value": value}]}});
        Some(if *served.lock().unwrap() { answer.to_string() } else { String::new() })
    });
    let web = cluster.web("blip", 3);
    let own = cluster.create(queried(&web, "sum(rate(jobs[1d]))"));
    let _control = cluster.querying("blip", &[&format!("--prometheus=http://127.0.0.1:{port}")]);
    cluster.await_failure(&own, "cannot query");
    *is_up.lock().unwrap() = true;
    cluster.await_replicas(&web, 1);
}

#[test]
fn a_sum_can_be_made_to_fail_while_an_exporter_is_down() {
    let Some(cluster) = MANAGED.get() else { return };
    let series = |jobs, up| format!("jobs{{namespace='summed'}} {jobs}; up{{namespace='summed',job='broker'}} {up}");
    let Some(scraped) = Scraped::start(&series(4, 1)) else { return };
    let web = cluster.web("summed", 1);
    let own = cluster.create(queried(&web, r#"sum(jobs) unless on () (up{job="broker"} == 0)"#));
    let _control = cluster.querying("summed", &[&scraped.flag()]);
    cluster.await_replicas(&web, 4);
    scraped.set(&series(2, 0));
    cluster.await_failure(&own, "it gives no series");
    assert_eq!(cluster.replica_history(&web), [1, 4]);
}

#[test]
fn identical_queries_are_asked_once_a_hanging_one_delays_none_and_a_new_token_is_used() {
    let Some(cluster) = MANAGED.get() else { return };
    let heads = Arc::new(Mutex::new(Vec::<String>::new()));
    let asked = heads.clone();
    let port = serve_text(move |head| {
        asked.lock().unwrap().push(head.into());
        let now = jiff::Timestamp::now().as_second() - if head.contains("query=old") { 3600 } else { 0 };
        let value = json!([now, if head.contains("Bearer second") { "3" } else { "2" }]);
        let answer = json!({"data": {"resultType": "vector", "result": [{"metric": {}, "value": value}]}});
        (!head.contains("query=hangs")).then(|| answer.to_string())
    });
    let namespace = cluster.namespace("asked");
    let launch = |name: String, query: &str| {
        let workload = cluster.launch(Workload::deployment(&namespace, &name).replicas(1));
        (cluster.create(queried(&workload, query)), workload)
    };
    let alike: Vec<_> = (0..6).map(|it| launch(format!("alike-{it}"), ["jobs", " jobs # again"][it % 2])).collect();
    let (stale, _hanging) =
        (launch("old".into(), "old"), [0, 1].map(|it| launch(format!("h{it}"), &format!("hangs{it}"))));
    let token = cluster.scratch().write("prometheus-token", "first\n");
    let (url, token_flag) =
        (format!("--prometheus=http://127.0.0.1:{port}"), format!("--prometheus-token-file={}", token.display()));
    let flags = [&url, &token_flag, "--prometheus-timeout=1h", "--concurrency=1", "--sync-period=1s"];
    let control = cluster.querying(&namespace, &flags);
    alike.iter().for_each(|(_, workload)| cluster.await_replicas(workload, 2));
    cluster.await_failure(&stale.0, "is too old");

    std::fs::write(&token, "second\n").unwrap();
    alike.iter().for_each(|(_, workload)| cluster.await_replicas(workload, 3));
    let requests = || heads.lock().unwrap().iter().filter(|head| head.contains("query=jobs")).count();
    let (before, decided) = (requests(), control.series("decisions_total"));
    control.decide(21);
    let (requests, decisions) = (requests() - before, control.series("decisions_total") - decided);
    assert!((requests as f64) < decisions / 2.0, "{requests} requests for {decisions} decisions");
    assert_eq!(cluster.replicas(&stale.1), 1);
    assert!(!control.log().contains("Bearer"));
}

#[test]
fn without_a_prometheus_the_metric_fails_and_no_adapter_is_asked_in_its_place() {
    let Some(cluster) = MANAGED.get() else { return };
    let web = cluster.web("unasked", 2);
    cluster.metrics.set_external("unasked", "jobs", &[], "0");
    let own = cluster.create(queried(&web, "sum(jobs)"));
    let _control = cluster.beside("unasked");
    cluster.await_failure(&own, "no --prometheus was given");
    assert!(text(&cluster.await_event(&own, "Diagnosis")["message"]).contains("with `--prometheus URL`"));
    assert_eq!(cluster.replicas(&web), 2);
}
