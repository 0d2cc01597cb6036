//! The stock controller and `loadline control` side by side, on real pods under a rising load. See
//! `scripts/bench-overshoot`.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

use std::{
    path::PathBuf,
    thread::sleep,
    time::{Duration, Instant},
};

use clap::{Parser, ValueEnum};
use loadline_testkit::*;

/// In millicores. The target is half of it.
const REQUEST: u64 = 30;
const QUIET: f64 = 5.0;
/// Pairs that run at once. More would not fit the requests of a two-core node.
const PAIRS_AT_ONCE: usize = 3;
/// By this time after the last rescale, every sample is newer than the last pod.
const SETTLED: Duration = Duration::from_secs(75);
const PATIENCE: Duration = Duration::from_secs(420);
const CONTROLLERS: [(&str, &str, &str); 2] =
    [("stock", "autoscaling/v2", "HorizontalPodAutoscaler"), ("control", "loadline.dev/v1alpha1", "Autoscaler")];

#[derive(Parser)]
struct Args {
    /// How the load rises
    #[arg(default_value = "step")]
    shape: Shape,
    /// How many workloads each controller runs
    #[arg(long, default_value = "12")]
    pairs: usize,
    /// Only install the node's programs, which the sandbox can't
    #[arg(long, hide = true)]
    install: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shape {
    /// To 70m at once, which needs 5 pods
    Step,
    /// To 85m over two minutes, which needs 6 pods
    Ramp,
    /// To 40m, and a minute later to 85m
    TwoSteps,
}

impl Shape {
    fn millicores(self, seconds: f64) -> f64 {
        match self {
            _ if seconds <= 0.0 => QUIET,
            Self::Step => 70.0,
            Self::Ramp => QUIET + 80.0 * (seconds / 120.0).min(1.0),
            Self::TwoSteps if seconds < 60.0 => 40.0,
            Self::TwoSteps => 85.0,
        }
    }

    fn right_replicas(self) -> u64 {
        (self.millicores(f64::MAX) / (REQUEST / 2) as f64).ceil() as u64
    }
}

/// One workload, and what has become of it.
struct Trial {
    name: String,
    load: Load,
    /// When its load begins to rise, in seconds from the round's start.
    start: f64,
    replicas: u64,
    peak: u64,
    rescaled: Instant,
    /// The seconds from `start` until the right replicas were asked for.
    reached: Option<f64>,
}

fn main() {
    let args = Args::parse();
    if args.install {
        return assert!(RealNode::install().and(Tool::Helm.find()).is_some());
    }
    let program = PathBuf::from(std::env::var_os("LOADLINE_BINARY").expect("run scripts/bench-overshoot"));
    let node = RealNode::start(&program).expect("the sandbox");
    node.install_chart("monitor.enabled=false,control.enabled=true,metricsApi.enabled=true,metricsApi.replicas=1")
        .expect("Helm");
    let pairs: Vec<usize> = (0..args.pairs).collect();
    let trials: Vec<Trial> = pairs.chunks(PAIRS_AT_ONCE).flat_map(|pairs| round(&node, args.shape, pairs)).collect();

    let right = args.shape.right_replicas();
    println!(
        "| Load | Controller | Overshoots | Peak replicas, where {right} are right | Mean time to {right} and its standard error, s |"
    );
    println!("|---|---|---|---|---|");
    for (controller, ..) in CONTROLLERS {
        let own = || trials.iter().filter(|trial| trial.name.starts_with(controller));
        let peaks: Vec<String> = own().map(|trial| trial.peak.to_string()).collect();
        let overshoots = own().filter(|trial| trial.peak > right).count();
        let (times, runs) = (|| own().map(|trial| trial.reached.unwrap_or(f64::INFINITY)), args.pairs as f64);
        let mean = times().sum::<f64>() / runs;
        let error = (times().map(|time| (time - mean).powi(2)).sum::<f64>() / (runs - 1.0) / runs).sqrt();
        println!(
            "| {:?} | {controller} | {overshoots} of {} | {} | {mean:.0} ± {error:.0} |",
            args.shape,
            args.pairs,
            peaks.join(" ")
        );
    }
}

fn round(node: &RealNode, shape: Shape, pairs: &[usize]) -> Vec<Trial> {
    let (mut trials, mut random) = (Vec::new(), fastrand::Rng::with_seed(pairs[0] as u64));
    for (pair, (controller, api_version, kind)) in pairs.iter().flat_map(|pair| CONTROLLERS.map(|it| (pair, it))) {
        // Where a period falls among the scrapes decides much. The stock controller's starts when an HPA is created,
        // and that of `control` goes by the namespace, so each workload gets a time and a namespace of its own.
        sleep(Duration::from_millis(random.u64(..8000)));
        let (name, load) = (node.namespace(&format!("{controller}-{pair}")), Load::new(QUIET as u64));
        let workload = node.create(load.deployment(&name, &name, &format!("{REQUEST}m")).replicas(1));
        node.create(Hpa::of(&workload).cpu(50).set("/apiVersion", api_version).set("/kind", kind));
        let start = (pair * 4 % 15) as f64;
        trials.push(Trial { name, load, start, replicas: 1, peak: 1, rescaled: Instant::now(), reached: None });
    }
    let created = Instant::now();
    while trials.iter().any(|trial| samples(node, trial).is_empty()) {
        assert!(created.elapsed() < PATIENCE, "the pods have no metrics");
        sleep(Duration::from_secs(2));
    }

    let began = Instant::now();
    let is_settled = |trial: &Trial| trial.reached.is_some() && trial.rescaled.elapsed() > SETTLED;
    while began.elapsed() < PATIENCE && !trials.iter().all(is_settled) {
        for deployment in node.list("/apis/apps/v1/deployments") {
            let Some(trial) = trials.iter_mut().find(|it| deployment["metadata"]["name"] == it.name) else { continue };
            let seconds = began.elapsed().as_secs_f64() - trial.start;
            // This stands in for a Service, which spreads requests over the ready pods. It rounds down, as the
            // controllers round each sample up.
            let ready = deployment["status"]["readyReplicas"].as_f64().unwrap_or(1.0);
            trial.load.set((shape.millicores(seconds) / ready) as u64);
            let replicas = deployment["spec"]["replicas"].as_u64().unwrap();
            if replicas != trial.replicas {
                eprintln!(
                    "{} at {seconds:.0}s: {} to {replicas}, {}",
                    trial.name,
                    trial.replicas,
                    samples(node, trial)
                );
                (trial.replicas, trial.peak, trial.rescaled) = (replicas, trial.peak.max(replicas), Instant::now());
                trial.reached = trial.reached.or((replicas >= shape.right_replicas()).then_some(seconds));
            }
        }
        sleep(Duration::from_millis(400));
    }
    for trial in &trials {
        node.kubectl(&["delete", "hpa,autoscalers,deployments", "--all", "--namespace", &trial.name]);
        trial.load.set(0);
    }
    trials
}

/// Each pod's CPU, with the end and the length of its window.
fn samples(node: &RealNode, trial: &Trial) -> String {
    let list = node.try_get(format!("/apis/metrics.k8s.io/v1beta1/namespaces/{}/pods", trial.name)).unwrap_or_default();
    let sample =
        |it: &Value| format!("{} until {} over {}", it["containers"][0]["usage"]["cpu"], it["timestamp"], it["window"]);
    list["items"].as_array().into_iter().flatten().map(sample).collect::<Vec<_>>().join(", ").replace('"', "")
}
