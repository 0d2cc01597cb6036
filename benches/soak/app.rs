//! One workload with its HPA, its scripted load, and the counts that the load allows.
//!
//! The first pod carries the whole load, and the others idle on its node. The total is then the same however many pods
//! there are or have been sampled, so the right count follows from the script alone, with no copy of the algorithm.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use loadline_testkit::*;

use crate::cluster::Cluster;

/// Loads are counted in pods' worth. The highest asks for more than the HPA allows.
pub const HIGHEST_LOAD: i32 = 5;
const MAX_REPLICAS: i32 = 4;
/// One pod's worth: a little under the target of 500m, and within the tolerance.
const MILLICORES: std::ops::Range<u64> = 470..490;

pub struct App {
    pub workload: Workload,
    pub hpa: Hpa,
    pub has_hpa: bool,
    /// `spec.replicas`, as last seen.
    pub replicas: i32,
    pub pods: Vec<Pod>,
    pods_made: usize,
    kubelet: Rc<Kubelet>,
    load: i32,
    /// Each count that the HPA has had reason to want, and since when.
    wanted: Vec<(Instant, i32)>,
}

impl App {
    /// One at the right count, which its kubelet knows of and the API server does not.
    pub fn new(namespace: &str, serial: usize, kubelet: Rc<Kubelet>, load: i32) -> Self {
        let replicas = load.min(MAX_REPLICAS);
        let workload = Workload::deployment(namespace, &format!("app-{serial}")).replicas(replicas);
        let workload = workload.containers([Container::new("app").cpu("1")]);
        let hpa = Hpa::of(&workload).cpu(50).bounds(1, MAX_REPLICAS);
        let hpa = if serial.is_multiple_of(2) { hpa } else { hpa.down_window(0) };
        let wanted = vec![(Instant::now(), replicas)];
        let mut app =
            Self { workload, hpa, has_hpa: true, replicas, pods: Vec::new(), pods_made: 0, kubelet, load, wanted };
        (0..replicas).for_each(|_| app.start_pod());
        app
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        [&*self.hpa, &*self.workload].into_iter().chain(self.pods.iter().map(|pod| &**pod))
    }

    pub fn set_load(&mut self, load: i32) {
        self.load = load;
        self.wanted.push((Instant::now(), self.right_count()));
        self.waver();
    }

    /// The load then changes, and the count must not follow.
    pub fn delete_hpa(&mut self, cluster: &Cluster, load: i32) {
        cluster.delete(&self.hpa);
        (self.has_hpa, self.load) = (false, load);
        self.waver();
    }

    pub fn restore_hpa(&mut self, cluster: &Cluster) {
        self.has_hpa = true;
        self.set_load(self.load);
        cluster.create(&self.hpa);
    }

    /// Moves the usage a little, so that there are statuses to write.
    pub fn waver(&self) {
        self.kubelet.set_usage(&self.pods[0], "app", self.load as u64 * fastrand::u64(MILLICORES), 50);
    }

    pub fn right_count(&self) -> i32 {
        self.load.min(MAX_REPLICAS)
    }

    /// A write is right if it moves toward a count that was wanted at some time in the last `lag`, and not past it.
    pub fn judge(&self, to: i32, lag: Duration) -> Result<(), String> {
        let first = self.wanted.iter().rposition(|(since, _)| since.elapsed() > lag).unwrap_or(0);
        let wanted: Vec<i32> = self.wanted[first..].iter().map(|(_, count)| *count).collect();
        let from = self.replicas;
        if wanted.iter().any(|&wanted| (from.min(wanted)..=from.max(wanted)).contains(&to)) {
            return Ok(());
        }
        Err(format!("{}: {} went from {from} to {to}; its load wanted {wanted:?}", ago(0), self.workload.path()))
    }

    /// Does what a Deployment's controller would.
    pub fn run_pods(&mut self, cluster: &Cluster) {
        while self.pods.len() > self.replicas.max(1) as usize {
            self.stop_pod(cluster);
        }
        while self.pods.len() < self.replicas as usize {
            self.start_pod();
            cluster.create(self.pods.last().unwrap());
        }
        cluster.set_status(&self.workload, &json!({"replicas": self.pods.len()}));
    }

    /// Deletes the youngest pod.
    pub fn stop_pod(&mut self, cluster: &Cluster) {
        let pod = self.pods.pop().unwrap();
        cluster.delete(&pod);
        self.kubelet.remove_pod(&pod);
    }

    fn start_pod(&mut self) {
        let pod = self.workload.pod(self.pods_made).set("/spec/nodeName", self.kubelet.name());
        let millicores = if self.pods.is_empty() { self.load as u64 * MILLICORES.start } else { 1 };
        self.kubelet.start_container(&pod, "app", 3600, millicores, 50);
        self.pods.push(pod);
        self.pods_made += 1;
    }
}
