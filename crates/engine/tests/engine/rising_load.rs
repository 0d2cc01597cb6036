//! Both controllers on a model of the kubelet and of a metrics server, with the loads of `scripts/bench-overshoot`.
//!
//! A real node gives too few runs to tell a few seconds from noise. Here each pair has the same clocks.

use std::sync::Arc;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use loadline_engine::*;

use crate::scene::{NOW, Scene};

const PAIRS: u64 = 300;
/// All times are in milliseconds from the load's first rise.
const TICK: i64 = 500;
const PERIOD: i64 = 15_000;
const BEGINNING: i64 = -120_000;
const QUIET: f64 = 5.0;
/// The millicores that each pod should use.
const TARGET: i32 = 15;

/// A time, and the CPU that a pod had used by then.
type Point = (i64, f64);
/// The millicores of all pods together at a time.
type Load = fn(i64) -> f64;

struct Worker {
    random: Rng,
    ready: i64,
    used: f64,
    next_point: i64,
    at_kubelet: Option<Point>,
    scraped: Vec<Point>,
}

fn time(millis: i64) -> Timestamp {
    NOW + SignedDuration::from_millis(millis)
}

fn whole_second(millis: i64) -> Timestamp {
    time(millis - millis.rem_euclid(1000))
}

impl Worker {
    fn start(mut random: Rng, now: i64) -> Self {
        let ready = now + random.i64(1000..3000);
        Self { random, ready, used: 0.0, next_point: ready - TICK, at_kubelet: None, scraped: Vec::new() }
    }

    /// cAdvisor looks at each container every 10 to 20 seconds.
    fn work(&mut self, millicores: f64, now: i64) {
        if self.ready <= now {
            self.used += millicores * TICK as f64 * (0.9 + self.random.f64() / 5.0);
        }
        if self.next_point <= now {
            (self.at_kubelet, self.next_point) = (Some((now, self.used)), now + self.random.i64(10_000..20_000));
        }
    }

    fn scrape(&mut self) {
        self.scraped.extend(self.at_kubelet);
        self.scraped.dedup();
    }

    fn sample(&self) -> Option<Sample> {
        let [(from, before), (to, after)] = *self.scraped.last_chunk()?;
        let value = ((after - before) / (to - from) as f64).ceil() as i64;
        Some(Sample { value, timestamp: whole_second(to), window: SignedDuration::from_millis(to - from) })
    }

    fn member(&self, like: &Member, now: i64) -> Member {
        let mut member = like.clone();
        let pod = Arc::make_mut(&mut member.pod);
        pod.start_time = Some(whole_second(self.ready - 1000));
        pod.ready = Some(Readiness { status: (self.ready <= now).into(), since: whole_second(self.ready.min(now)) });
        member
    }
}

/// When the right replicas were first asked for, and whether more were.
fn run(mut scene: Scene, load: Load, seed: u64) -> (i64, bool) {
    let (mut random, like) = (Rng::with_seed(seed), scene.snapshot.pods[0].clone());
    let [scrapes, reconciles] = [(); 2].map(|()| random.i64(0..PERIOD / TICK) * TICK);
    let mut workers = vec![Worker::start(random.fork(), BEGINNING)];
    let (mut cadence, mut due) = (Cadence { period: PERIOD, scaled_up: None }, -PERIOD);
    let (right, mut reached) = ((load(i64::MAX) / f64::from(TARGET)).ceil() as usize, None);
    for now in (BEGINNING..300_000).step_by(TICK as usize) {
        let ready = workers.iter().filter(|worker| worker.ready <= now).count().max(1);
        let each = (if now < 0 { QUIET } else { load(now) } / ready as f64).floor();
        workers.iter_mut().for_each(|worker| worker.work(each, now));
        if (now - scrapes) % PERIOD == 0 {
            workers.iter_mut().for_each(Worker::scrape);
        }
        if now - reconciles < due {
            continue;
        }
        let reading = Reading::PerPod { listed: workers.iter().map(Worker::sample).collect(), unlisted: Vec::new() };
        let members = workers.iter().map(|worker| worker.member(&like, now)).collect();
        let snapshot = &Snapshot::new(Scale::of(workers.len() as i32), members, vec![reading]);
        let Scene { subject, settings, history, .. } = &mut scene;
        let decision = decide(Input { subject, settings, snapshot, history: Some(history), now: time(now) });
        if decision.adds_pods() || !cadence.is_extra(due) {
            history.record(&subject.spec, settings, &decision, time(now));
        }
        if decision.adds_pods() {
            workers.resize_with(decision.desired as usize, || Worker::start(random.fork(), now));
            cadence.scaled_up = subject.follows_up(settings).then_some(due);
        }
        reached = reached.or((workers.len() >= right).then_some(now));
        due = cadence.next(due);
    }
    (reached.unwrap(), workers.len() > right)
}

#[test]
fn control_overshoots_far_less_and_is_no_later() {
    let loads: [(&str, Load); 3] = [
        ("step", |_| 70.0),
        ("ramp", |now| QUIET + 80.0 * (now as f64 / 120_000.0).min(1.0)),
        ("two steps", |now| if now < 60_000 { 40.0 } else { 85.0 }),
    ];
    for (name, load) in loads {
        let scene = Scene::cpu(TARGET, &[0]);
        let [stock, ours] = [scene.clone(), scene.control()].map(|scene| {
            let runs: Vec<_> = (0..PAIRS).map(|seed| run(scene.clone(), load, seed)).collect();
            let seconds = runs.iter().map(|(reached, _)| *reached as f64 / 1000.0).sum::<f64>() / PAIRS as f64;
            (seconds, runs.iter().filter(|(_, overshoots)| *overshoots).count())
        });
        println!("{name}: mean seconds and overshoots in {PAIRS} runs: stock {stock:.1?}, control {ours:.1?}");
        assert!(ours.0 <= stock.0 && ours.1 * 3 < stock.1, "{name}");
    }
}
