//! The autoscaler: observes as [`observe`](crate::observe) does, and acts on what it sees.
//!
//! ```text
//! standing by ──lease won──▶ leading ──another controller writes──▶ yielding (observes only)
//!      ▲──────lease lost───────┘ ▲────────────it has stopped────────────┘
//! ```
//!
//! While it leads, each autoscaler's task decides and writes the scale ([`act`]), and leaves status and events in an
//! outbox that is emptied beside it ([`outbox`], [`report`]), so that neither ever delays a decision.

mod act;
mod advice;
mod events;
mod lease;
mod outbox;
mod report;
mod rival;
mod series;
mod term;

use std::{sync::Arc, time::Duration};

pub use lease::Election;
use loadline_cluster::Client;
use prometheus_client::registry::Registry;
use tokio::{
    sync::SetOnce,
    time::{sleep, timeout},
};
use tracing::{error, info, warn};

use self::{
    lease::{Lease, Tenure},
    series::{Role, Series},
    term::Term,
};
use crate::{
    http::Server,
    monitor::{self, Monitor},
    observe::Observer,
};

/// How long status and events get to be written at shutdown.
const LAST_WRITES: Duration = Duration::from_secs(5);

/// How to act.
pub struct Options {
    /// How to become the one that writes; `None` to write without asking.
    pub election: Option<Election>,
    /// The limit on status writes that only refresh metric values; 0 for none.
    pub status_qps: f64,
    /// How long another controller must have been silent before we write again.
    pub yield_for: Duration,
    /// What to keep and serve about each autoscaler.
    pub monitor: monitor::Options,
}

/// What lasts as long as the process.
struct Controller {
    client: Client,
    observer: Arc<Observer>,
    options: Options,
    series: Arc<Series>,
    stopping: SetOnce<()>,
}

/// Scales the observer's autoscalers until `shutdown` completes.
pub async fn run(
    client: Client,
    mut observer: Observer,
    options: Options,
    server: Server,
    shutdown: impl Future<Output = ()>,
) {
    let mut registry = Registry::default();
    let series = Series::register(&mut registry, observer.index.clone());
    observer.usage.register(&mut registry);
    observer.sinks.push(series.clone());
    let index = observer.index.clone();
    let monitor = Monitor::new(observer, options.monitor.clone(), registry);
    let observer = monitor.observer.clone();
    let controller = Arc::new(Controller { client, observer, options, series, stopping: <_>::default() });

    let mut background = tokio::task::JoinSet::new();
    background.spawn(index.run());
    background.spawn(monitor.serve(server));

    let stop = async {
        shutdown.await;
        info!("shutting down");
        let _ = controller.stopping.set(());
    };
    tokio::join!(stop, controller.campaign());
}

impl Controller {
    /// Leads whenever it holds the lease.
    async fn campaign(self: &Arc<Self>) {
        let Some(election) = &self.options.election else { return self.govern(&Tenure::unlimited()).await };
        let mut lease = Lease::new(&self.client, election);
        loop {
            self.series.set_role(Role::Standby);
            let win = async {
                self.observer.index.settled(None).await;
                lease.acquire().await
            };
            let Some(tenure) = self.until_stopped(win).await else { return };
            tokio::select! {
                biased;
                () = lease.hold(&tenure) => warn!("lost the lease; writing nothing until it is won again"),
                () = self.govern(&tenure) => return lease.release().await,
            }
        }
    }

    /// Acts whenever no other controller does, and returns at shutdown.
    async fn govern(self: &Arc<Self>, tenure: &Arc<Tenure>) {
        let index = &self.observer.index;
        if self.until_stopped(index.settled(None)).await.is_none() {
            return;
        }
        let mut rival = self.until_stopped(rival::find_active(index)).await.flatten();
        while !self.stopping.initialized() {
            rival = match rival {
                None => self.lead(tenure).await,
                Some(rival) => {
                    error!(controller = rival.manager.as_deref(), autoscaler = rival.autoscaler, "{}", rival::ADVICE);
                    self.series.set_role(Role::Yielding);
                    self.until_stopped(self.stand_aside()).await;
                    None
                }
            };
        }
    }

    /// Acts until shutdown, or until it meets another controller.
    async fn lead(self: &Arc<Self>, tenure: &Arc<Tenure>) -> Option<rival::Rival> {
        info!("leading: scaling every autoscaler");
        self.series.set_role(Role::Leader);
        let term = Arc::new(Term::new(self.clone(), tenure.clone()));
        let work = self.observer.clone().for_each(|follower| act::run(term.clone(), follower), self.stopped());
        let out_of_time = async {
            self.stopped().await;
            sleep(LAST_WRITES).await;
        };
        tokio::select! {
            rival = term.rival() => Some(rival),
            () = work => None,
            () = out_of_time => None,
        }
    }

    /// Only observes, until nobody has written a status for a while.
    async fn stand_aside(&self) {
        let mut observe = std::pin::pin!(self.observer.clone().run());
        let mut left = self.options.yield_for;
        while !left.is_zero() {
            let _ = timeout(left, &mut observe).await;
            let silence = self.observer.index.last_status_write().map_or(Duration::MAX, |write| write.elapsed());
            left = self.options.yield_for.saturating_sub(silence);
        }
        info!("the other controller has stopped writing");
    }

    async fn stopped(&self) {
        self.stopping.wait().await;
    }

    async fn until_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.stopped() => None,
            output = work => Some(output),
        }
    }
}
