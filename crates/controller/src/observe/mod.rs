//! Looking at each autoscaler in turn and deciding, without writing anything.
//!
//! ```text
//! Index ──Slot──▶ Follower: due ─▶ scale, pods, metrics ─▶ Snapshot ─▶ decide ─▶ Observation ──▶ Sink
//! ```
//!
//! Each autoscaler has a task of its own, so none waits for another. Those of one namespace are due at the same
//! instant and share one read of its resource metrics; namespaces are spread over the period.

mod epoch;
mod follower;
mod gather;
mod in_process;
mod outages;
mod queries;
mod readings;
mod shadow;
mod shared;
mod target;
mod usage;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use loadline_cluster::Discovery;
use loadline_engine::{Decision, Input, Kind, Report, Rescale, Selector, Settings, Snapshot};
use tokio::{task::JoinSet, time::Instant};

use crate::{
    index::{Hpa, Index, Slot},
    traffic::{Lane, Pace},
};

pub use follower::Follower;
pub use in_process::InProcess;
pub use queries::Queries;
pub use target::Target;
pub use usage::{Samples, UsageSource};

/// A read that takes longer no longer keeps others waiting.
const SLOW_READ: Duration = Duration::from_millis(500);
/// Each reconcile holds memory while it waits, so thousands of autoscalers are not all started at the same instant.
const STARTS_PER_SECOND: f64 = 4000.0;
const STARTS_AT_ONCE: u32 = 200;

/// How to observe.
#[derive(Clone)]
pub struct Options {
    /// What the engine is told.
    pub settings: Settings,
    /// The time between two decisions for one autoscaler.
    pub period: Duration,
    /// How many requests of each kind may be under way.
    pub concurrency: usize,
    /// The limit on all requests but watches.
    pub pace: Arc<Pace>,
}

/// What was seen of one autoscaler, and what follows from it.
#[derive(Clone, Debug)]
pub struct Observation {
    /// The autoscaler as it was.
    pub hpa: Arc<Hpa>,
    /// The time of the decision.
    pub at: Timestamp,
    /// How long after it was due that was.
    pub delay: Duration,
    /// Its target, if that could be read.
    pub target: Option<Target>,
    /// The target's selector, if it has a usable one.
    pub selector: Option<Selector>,
    /// The settings of the controller that runs it.
    pub settings: Settings,
    /// What the engine was given.
    pub snapshot: Snapshot,
    /// The namespace's resource metrics, if they were needed and could be read, and the scale did not have to queue.
    pub samples: Option<Arc<Samples>>,
    /// What the engine answered.
    pub decision: Decision,
    /// Whether the decision was acted on, rather than made beside another controller.
    pub in_force: bool,
    /// Why the new replica count could not be written, if that was tried and failed.
    pub write_error: Option<String>,
}

impl Observation {
    /// Whether we have written a new replica count.
    pub fn has_rescaled(&self) -> bool {
        self.in_force && self.decision.desired != self.decision.current && self.write_error.is_none()
    }

    /// What the engine was given, but for the history.
    pub fn input(&self) -> Input<'_> {
        Input {
            subject: &self.hpa.subject,
            settings: &self.settings,
            snapshot: &self.snapshot,
            history: None,
            now: self.at,
        }
    }

    /// The decision in the stock controller's terms.
    pub fn report(&self) -> Report<'_> {
        self.hpa.report(&self.settings, &self.decision, self.write_error.as_deref())
    }
}

/// Receives every observation. Its methods are called from the autoscalers' tasks, and must be quick.
pub trait Sink: Send + Sync {
    /// An autoscaler has been decided on and, under `control`, acted on.
    fn observed(&self, observation: &Observation);

    /// Another controller has written an autoscaler's status, which may tell of a rescale.
    /// A rescale comes with a look that was taken right after it, if that was quick enough.
    fn reported(&self, _hpa: &Hpa, _rescale: Option<Rescale>, _glance: Option<&Observation>) {}

    /// An autoscaler was deleted or is no longer followed. A new one of its name may have been observed already.
    fn forget(&self, _hpa: &Hpa) {}
}

/// What all followers share.
pub struct Observer {
    /// What is known of the cluster.
    pub index: Arc<Index>,
    /// How it observes.
    pub options: Options,
    /// Where resource metrics come from; the metrics API unless replaced.
    pub usage: Arc<dyn UsageSource>,
    /// Where the metrics that are PromQL come from. Without it they fail.
    pub queries: Option<Queries>,
    /// Who is told of each observation.
    pub sinks: Vec<Arc<dyn Sink>>,
    pub(crate) discovery: Discovery,
    scale_reads: Lane,
    custom_reads: Lane,
    external_reads: Lane,
    /// For those of either kind that were slow the last time.
    slow_reads: Lane,
    /// The instant from which periods are counted.
    origin: Instant,
}

impl Observer {
    /// An observer with no sinks yet.
    pub fn new(index: Arc<Index>, discovery: Discovery, options: Options) -> Self {
        let lane = || Lane::new(options.concurrency, SLOW_READ, options.pace.clone());
        Self {
            index,
            usage: Arc::new(usage::MetricsApi::new(discovery.clone(), lane())),
            queries: None,
            sinks: Vec::new(),
            discovery,
            scale_reads: lane(),
            custom_reads: lane(),
            external_reads: lane(),
            slow_reads: lane(),
            origin: Instant::now(),
            options,
        }
    }

    /// Observes every autoscaler each period and publishes what it sees, until the future is dropped.
    pub async fn run(self: Arc<Self>) {
        self.for_each(shadow::follow, std::future::pending()).await;
    }

    /// The same for one kind.
    pub(crate) async fn run_for(self: Arc<Self>, kind: Kind) {
        self.for_each_of(&[kind], shadow::follow, std::future::pending()).await;
    }

    /// One look at an autoscaler, out of turn and with no history, of which no sink is told.
    pub async fn glance(self: Arc<Self>, hpa: &Hpa) -> Observation {
        let mut follower = Follower::new(self, Slot::new(hpa.clone()));
        follower.is_passing = true;
        follower.observe(|_, _| None).await
    }

    /// Runs a task for each autoscaler until that is deleted. After `stop` it starts no more, and waits for the rest.
    pub async fn for_each<F>(self: Arc<Self>, task: impl Fn(Follower) -> F, stop: impl Future<Output = ()>)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.for_each_of(&Kind::ALL, task, stop).await;
    }

    pub(crate) async fn for_each_of<F: Future<Output = ()> + Send + 'static>(
        self: Arc<Self>,
        kinds: &[Kind],
        task: impl Fn(Follower) -> F,
        stop: impl Future<Output = ()>,
    ) {
        let mut stop = std::pin::pin!(stop);
        let mut slots = self.index.subscribe();
        let (mut tasks, starts) = (JoinSet::new(), Pace::new(STARTS_PER_SECOND, STARTS_AT_ONCE));
        loop {
            tokio::select! {
                Some(slot) = slots.recv() => if kinds.contains(&slot.hpa().kind()) {
                    starts.turn().await;
                    let task = Box::pin(task(Follower::new(self.clone(), slot.clone())));
                    tasks.spawn(async move {
                        tokio::select! { biased; () = slot.closed() => {}, () = task => {} }
                    });
                },
                Some(_) = tasks.join_next() => {}
                () = &mut stop => break,
            }
        }
        while tasks.join_next().await.is_some() {}
    }
}
