//! Slim copies of a cluster's autoscalers, pods and built-in workloads, kept up to date by watches.
//!
//! ```text
//! watch ──Change──▶ feed ──▶ Namespace: autoscalers, pods by label, scales ──▶ look-ups
//!                     └────▶ Freshness of each watch
//! ```
//!
//! A workload kind is watched from the moment that an autoscaler first targets it, and the Autoscaler kind from the
//! moment that it is installed. HPAs are watched even where they are not followed, as Autoscalers give way to them.

mod feed;
mod freshness;
mod hpa;
mod kinds;
mod labelled;
mod namespace;
mod pool;
mod roster;
mod scope;
mod watched;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

pub use hpa::{Hpa, Slot, StatusWrite};
use jiff::Timestamp;
pub(crate) use kinds::ByKind;
pub use kinds::autoscalers;
pub use labelled::Labelled;
use loadline_cluster::{Client, Resource, Scale};
use loadline_engine::{FetchError, FetchKind, Kind, Labels, Lineage, Member, Name, Reference, Selector};
pub use scope::Scope;
use tokio::{
    sync::{Notify, SetOnce, mpsc},
    time::Instant,
};

use self::{
    freshness::Freshness,
    namespace::Namespace,
    pool::Pool,
    watched::{WORKLOADS, Watched},
};
pub(crate) use self::{namespace::OwnedPod, watched::built_in};
use crate::lock;

/// What is known of the cluster.
pub struct Index {
    client: Client,
    resources: ByKind<Arc<Resource>>,
    /// The kinds that subscribers are told of.
    followed: Vec<Kind>,
    scope: Scope,
    state: Mutex<State>,
    freshness: Freshness,
    /// Starts the watch of each of [`WORKLOADS`].
    wanted: [Notify; WORKLOADS.len()],
    /// Set once the server has the Autoscaler kind.
    installed: SetOnce<()>,
}

#[derive(Default)]
struct State {
    namespaces: HashMap<Name, Namespace>,
    pool: Pool,
    subscribers: Vec<mpsc::UnboundedSender<Arc<Slot>>>,
    last_status_write: ByKind<Option<Instant>>,
}

impl Index {
    /// An empty index of the autoscalers of these kinds.
    pub fn new(kinds: &[Kind], client: Client, hpas: Resource, scope: Scope) -> Arc<Self> {
        Arc::new(Self {
            client,
            resources: ByKind { hpas: hpas.into(), autoscalers: autoscalers().into() },
            followed: Kind::ALL.into_iter().filter(|kind| kinds.contains(kind)).collect(),
            freshness: Freshness::new(&scope),
            scope,
            state: Mutex::default(),
            wanted: <_>::default(),
            installed: SetOnce::new(),
        })
    }

    /// The kinds that it follows.
    pub fn kinds(&self) -> &[Kind] {
        &self.followed
    }

    /// The namespaces that it follows.
    pub(crate) fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Completes when the server has a kind.
    pub async fn served(&self, kind: Kind) {
        if kind == Kind::Autoscaler {
            self.installed.wait().await;
        }
    }

    /// Why autoscalers or pods may be out of date, if they may.
    pub fn health(&self) -> Result<(), String> {
        self.vital().try_for_each(|watched| self.freshness.check(watched, None))
    }

    /// Why Autoscalers may be out of date, if their kind is followed and installed.
    pub(crate) fn health_of_autoscalers(&self) -> Result<(), String> {
        if self.installed.initialized() {
            self.freshness.check(Watched::Autoscalers(Kind::Autoscaler), None)
        } else {
            Ok(())
        }
    }

    /// Whether one namespace's autoscalers and pods are up to date.
    pub fn is_live_in(&self, namespace: &str) -> bool {
        self.vital().all(|watched| self.freshness.check(watched, Some(namespace)).is_ok())
    }

    /// Beside HPAs, Autoscalers are an extra that may be neither installed nor permitted.
    fn vital(&self) -> impl Iterator<Item = Watched> + Clone {
        let alone = (self.followed == [Kind::Autoscaler]).then_some(Watched::Autoscalers(Kind::Autoscaler));
        [Watched::Autoscalers(Kind::Hpa), Watched::Pods].into_iter().chain(alone)
    }

    /// Waits until the watches have had their chance to deliver: those of one autoscaler, or else all.
    ///
    /// One that keeps failing is not waited for long, unless it is the watch of this autoscaler itself.
    pub async fn settled(&self, hpa: Option<&Hpa>) {
        let target = hpa.and_then(|hpa| Watched::of_target(&hpa.spec().scale_target_ref));
        let awaited = self.vital().chain(target).chain(hpa.map(|hpa| Watched::Autoscalers(hpa.kind())));
        self.freshness.settled(awaited, hpa.map(|hpa| hpa.namespace.as_str())).await;
    }

    /// Every autoscaler that there is, and then each new one.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<Arc<Slot>> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let mut state = lock(&self.state);
        for slot in state.slots(&self.followed) {
            let _ = sender.send(slot.clone());
        }
        state.subscribers.push(sender);
        receiver
    }

    /// Every autoscaler, in no order.
    pub fn hpas(&self) -> Vec<Arc<Hpa>> {
        lock(&self.state).slots(&self.followed).map(|slot| slot.hpa()).collect()
    }

    /// One autoscaler of a kind that is followed.
    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<Arc<Hpa>> {
        let found = self.read(namespace, |namespace| namespace.rosters[kind].get(name).map(|slot| slot.hpa()))?;
        found.filter(|_| self.followed.contains(&kind))
    }

    /// The HPA that an Autoscaler gives way to.
    pub fn competing_hpa(&self, hpa: &Hpa) -> Option<Arc<Hpa>> {
        (hpa.kind() == Kind::Autoscaler).then_some(())?;
        let first = |namespace: &mut Namespace| {
            namespace.rosters.hpas.aimed_at(&hpa.spec().scale_target_ref).next().map(|slot| slot.hpa())
        };
        self.read(&hpa.namespace, first)?
    }

    /// When an autoscaler of the other kind last scaled its target.
    pub(crate) fn last_scale_by_other_kind(&self, hpa: &Hpa) -> Option<Timestamp> {
        let other = Kind::ALL.into_iter().find(|kind| *kind != hpa.kind())?;
        self.read(&hpa.namespace, |namespace| {
            let aimed = namespace.rosters[other].aimed_at(&hpa.spec().scale_target_ref);
            aimed.filter_map(|slot| slot.hpa().status.last_scale_time).max()
        })?
    }

    /// Asks the server whether an autoscaler is still as the watch has it, and its target still its own.
    pub(crate) async fn confirm(&self, hpa: &Hpa) -> loadline_cluster::Result<bool> {
        let (namespace, hpas) = (hpa.namespace.as_str(), &self.resources.hpas);
        let (mut is_same, mut has_rival) = (false, false);
        // A list needs no further right.
        let itself = hpa.resource.path(namespace).query("fieldSelector", format!("metadata.name={}", hpa.name));
        let compare = |object| {
            let live = Hpa::read(&hpa.resource, &object);
            is_same = live.uid == hpa.uid && live.asks_the_same(hpa);
        };
        self.client.list(&itself, compare).await?;
        if hpa.kind() == Kind::Autoscaler {
            let target = &hpa.spec().scale_target_ref;
            let look = |object| {
                let theirs = Hpa::read(hpas, &object);
                has_rival |= theirs.spec().scale_target_ref.is_same_workload(target);
            };
            self.client.list(&hpas.path(namespace), look).await?;
        }
        Ok(is_same && !has_rival)
    }

    /// Whether no other autoscaler of its kind scales its target.
    pub fn has_target_to_itself(&self, hpa: &Hpa) -> bool {
        let is_alone = |namespace: &mut Namespace| {
            let mut all = namespace.rosters[hpa.kind()].aimed_at(&hpa.spec().scale_target_ref).map(|slot| slot.hpa());
            all.all(|other| other.name == hpa.name || other.subject.options.dry_run)
        };
        self.read(&hpa.namespace, is_alone).unwrap_or(true)
    }

    /// When anyone last changed the status of any autoscaler of a kind, as far as the watch has seen.
    pub fn last_status_write_to(&self, kind: Kind) -> Option<Instant> {
        lock(&self.state).last_status_write[kind]
    }

    /// The pods that an autoscaler's selector matches, by name, or why they are not known.
    pub fn members(&self, hpa: &Hpa, selector: &Selector) -> Result<Vec<Member>, FetchError> {
        self.with_pods(&hpa.namespace, selector, |pods| {
            let lineages = pods
                .into_iter()
                .map(|(labels, pod)| (pod.state.clone(), Some(Lineage::new(pod.owner.as_deref(), Some(labels)))));
            Member::selected(&hpa.spec().scale_target_ref, lineages)
        })
    }

    /// Reads the pods that a selector matches, by name and with their labels, unless the watch of pods is broken.
    pub(crate) fn with_pods<T: Default>(
        &self,
        namespace: &str,
        selector: &Selector,
        read: impl FnOnce(Vec<&(Arc<Labels>, OwnedPod)>) -> T,
    ) -> Result<T, FetchError> {
        let watch_down = |text: String| FetchError { kind: FetchKind::WatchDown, text: text.into() };
        self.freshness.check(Watched::Pods, Some(namespace)).map_err(watch_down)?;
        Ok(self.read(namespace, |namespace| read(namespace.pods.matching(selector))).unwrap_or_default())
    }

    /// Notes an autoscaler's selector, and names all of its kind that select any of the same pods.
    pub fn claim(&self, hpa: &Hpa, selector: &Selector) -> Vec<Name> {
        self.read(&hpa.namespace, |namespace| namespace.claim(hpa, selector)).unwrap_or_default()
    }

    /// Notes that an autoscaler is in no other's way.
    pub fn release(&self, hpa: &Hpa) {
        self.read(&hpa.namespace, |namespace| namespace.rosters[hpa.kind()].release(&hpa.name));
    }

    /// A target's Scale, if its kind is watched, the watch is live and has it.
    pub fn scale(&self, namespace: &str, target: &Reference) -> Option<Arc<Scale>> {
        let watched =
            Watched::of_target(target).filter(|watched| self.freshness.check(*watched, Some(namespace)).is_ok())?;
        self.read(namespace, |namespace| namespace.scales.get(&(watched, target.name.clone())).cloned())?
    }

    /// Drops a Scale that is known to be out of date, unless the watch has replaced it already.
    pub fn forget_scale(&self, namespace: &str, target: &Reference, outdated: &Scale) {
        let Some(key) = Watched::of_target(target).map(|watched| (watched, target.name.clone())) else { return };
        self.read(namespace, |namespace| {
            if namespace.scales.get(&key).is_some_and(|scale| scale.resource_version == outdated.resource_version) {
                namespace.scales.remove(&key);
            }
        });
    }

    fn read<T>(&self, namespace: &str, read: impl FnOnce(&mut Namespace) -> T) -> Option<T> {
        lock(&self.state).namespaces.get_mut(namespace).map(read)
    }
}

impl State {
    fn slots<'a>(&'a self, kinds: &'a [Kind]) -> impl Iterator<Item = &'a Arc<Slot>> {
        self.namespaces.values().flat_map(|namespace| kinds.iter().flat_map(|kind| namespace.rosters[*kind].slots()))
    }
}
