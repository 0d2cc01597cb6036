//! External metrics that are PromQL queries, asked of Prometheus with no adapter.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::future::OptionFuture;
use loadline_cluster::prometheus::{NoValue, Prometheus};
use loadline_engine::{FetchError, FetchKind, Source};
use loadline_evidence::MetricValue;
use loadline_promql::{Confinement, Matcher, Query};
use tokio::time::Instant;

use super::{
    SLOW_READ,
    outages::{Outages, is_harmless},
    shared::SharedReads,
};
use crate::{
    lock,
    traffic::{Lane, Pace},
};

/// The operator's Prometheus, and what each namespace may read of it.
pub struct Queries {
    server: Arc<Server>,
    confinement: Confinement,
    answers: SharedReads<Timed>,
}

struct Server {
    prometheus: Prometheus,
    quick: Lane,
    /// For the autoscalers that had a slow metric the last time.
    slow: Lane,
    outages: Mutex<Outages>,
}

/// What a query gave.
#[derive(Clone)]
pub(super) struct Value {
    pub value: MetricValue,
    /// Why it may be too low.
    pub doubt: Option<FetchError>,
}

/// An answer, and how long the server took over it.
pub(super) type Timed = (Result<Value, FetchError>, Duration);

impl Queries {
    /// Starts up to `concurrency` queries at a time.
    pub fn new(prometheus: Prometheus, confinement: Confinement, concurrency: usize) -> Self {
        let lane = || Lane::new(concurrency, SLOW_READ, Pace::new(0.0, 1).into());
        Self {
            server: Server { prometheus, quick: lane(), slow: lane(), outages: Mutex::default() }.into(),
            confinement,
            answers: SharedReads::default(),
        }
    }

    /// A metric's value as of `due` or later. Autoscalers that are due together share one request for the same query.
    pub(super) async fn read(
        &self,
        namespace: &str,
        source: &Source,
        text: &str,
        due: Instant,
        was_slow: bool,
    ) -> Timed {
        let confined = Query::of_metric(source, text).and_then(|query| self.confinement.apply(query, namespace));
        let query = match confined {
            Ok(query) => query,
            Err(error) => return (Err(failure(error)), Duration::ZERO),
        };
        let promql = query.to_string();
        let ask = || {
            let own = query.selectors().iter().find_map(|selector| self.confinement.matcher(selector, namespace));
            self.server.clone().ask(namespace.to_owned(), query, own, was_slow)
        };
        self.answers.read(&promql, due, ask).await.unwrap_or_else(|error| (Err(error), Duration::ZERO))
    }
}

impl Server {
    /// `own` is the matcher that confines the query.
    async fn ask(
        self: Arc<Self>,
        namespace: String,
        query: Query,
        own: Option<Matcher>,
        was_slow: bool,
    ) -> Result<Timed, FetchError> {
        let explain = |error: NoValue| match &own {
            Some(own) if error == NoValue::Empty => failure(format!("{error}; it is confined to {own}")),
            _ => failure(error),
        };
        let call = || async {
            let start = Instant::now();
            Ok((self.value(&namespace, &query).await.map_err(explain), start.elapsed()))
        };
        Ok(if was_slow { &self.slow } else { &self.quick }.run(&namespace, call).await?)
    }

    async fn value(&self, namespace: &str, query: &Query) -> Result<Value, NoValue> {
        let (promql, range, start) = (query.to_string(), query.longest_range(), Instant::now());
        let outage = lock(&self.outages).of(namespace, &promql, range).outage_began();
        let answer = async {
            let recovery = OptionFuture::from(outage.map(|began| self.recover(namespace, query, began))).await;
            // Without a selector's series the value may be too low, but it can still call for more pods.
            let unscraped = match recovery {
                Some(Err(NoValue::Unscraped)) => Some(NoValue::Unscraped),
                Some(Err(error)) => return Err(error),
                _ => None,
            };
            match self.prometheus.value(&promql).await {
                Err(NoValue::Empty) => Err(unscraped.unwrap_or(NoValue::Empty)),
                answer => answer.map(|(value, at)| (MetricValue::external(value, at), unscraped)),
            }
        };
        let answer = answer.await;
        let mut outages = lock(&self.outages);
        if let Err(NoValue::Unavailable(_)) = answer {
            outages.unanswered(namespace, &promql, outage.unwrap_or(start));
        }
        let gapped = outages.of(namespace, &promql, range).has_gap_within(range).then_some(NoValue::Gapped);
        answer.map(|(value, unscraped)| Value { value, doubt: unscraped.or(gapped).map(failure) })
    }

    /// Ends a query's outage once its series have been scraped again, and notes the gap that is left.
    async fn recover(&self, namespace: &str, query: &Query, began: Instant) -> Result<(), NoValue> {
        let (promql, selectors, range) = (query.to_string(), query.selectors(), query.longest_range());
        // A server that has just come back would pass off what it scraped before it went as the present.
        let scraped = self.prometheus.require_samples_within(&selectors, began.elapsed()).await;
        if let Err(NoValue::Unavailable(_)) = scraped {
            return scraped;
        }
        // A short outage does no harm, unless the server lost its storage.
        let is_whole = is_harmless(began.elapsed(), range) && self.prometheus.had_series(&selectors, range).await;
        let mut outages = lock(&self.outages);
        let past = outages.of(namespace, &promql, range);
        if !is_whole {
            past.extend_gap();
        }
        scraped.map(|()| past.end_outage())
    }
}

pub(super) fn failure(why: impl ToString) -> FetchError {
    FetchError { kind: FetchKind::Query, text: why.to_string().into() }
}
