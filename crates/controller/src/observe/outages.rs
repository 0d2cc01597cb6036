//! What outages of Prometheus have left behind for each query.
//!
//! A query that times out has an outage of its own, which says nothing about the others. One that is new or edited has
//! no past, so it takes the latest outage of its namespace.

use std::{collections::HashMap, ops::Range, time::Duration};

use tokio::time::Instant;

/// For so long Prometheus goes on answering with a series' last sample, dated now.
const LOOKBACK: Duration = Duration::from_mins(5);
/// The share of a range that may lack samples. It lowers a rate by no more than the default tolerance.
const HARMLESS_GAP: f64 = 0.1;
/// A query that is not asked for longer than any sync period is gone.
const FORGET_AFTER: Duration = Duration::from_hours(25);

#[derive(Default)]
pub(super) struct Outages {
    queries: HashMap<String, Past>,
    latest: HashMap<String, Range<Instant>>,
    /// At so many queries, those that are gone are dropped.
    limit: usize,
}

pub(super) struct Past {
    asked: Instant,
    /// From the first to the latest time that it got no answer, until it has had samples from after the first.
    outage: Option<Range<Instant>>,
    /// The end of a time without samples. `rate` and the like read low while their range reaches back into it.
    gap_end: Option<Instant>,
}

impl Outages {
    /// The past of a query with this longest range, which is being asked now.
    pub fn of(&mut self, namespace: &str, promql: &str, range: Duration) -> &mut Past {
        if self.queries.len() >= self.limit {
            self.queries.retain(|_, past| past.asked.elapsed() < FORGET_AFTER);
            self.latest.retain(|_, outage| outage.end.elapsed() < FORGET_AFTER);
            self.limit = self.queries.len() * 2 + 64;
        }
        let inherit = || {
            let outage = self.latest.get(namespace).cloned();
            let gap_end = outage.as_ref().filter(|it| !is_harmless(it.end - it.start, range)).map(|it| it.end);
            Past { asked: Instant::now(), outage, gap_end }
        };
        let past = self.queries.entry(promql.into()).or_insert_with(inherit);
        past.asked = Instant::now();
        past
    }

    /// Notes that a query has had no answer since a time.
    pub fn unanswered(&mut self, namespace: &str, promql: &str, since: Instant) {
        let outage = since..Instant::now();
        self.queries.get_mut(promql).into_iter().for_each(|past| past.outage = Some(outage.clone()));
        self.latest.insert(namespace.into(), outage);
    }
}

impl Past {
    /// When an outage began, if the server may still answer with samples from before it.
    pub fn outage_began(&self) -> Option<Instant> {
        self.outage.as_ref().filter(|outage| outage.end.elapsed() < LOOKBACK).map(|outage| outage.start)
    }

    pub fn end_outage(&mut self) {
        self.outage = None;
    }

    /// Notes that samples may be missing up to now.
    pub fn extend_gap(&mut self) {
        self.gap_end = Some(Instant::now());
    }

    pub fn has_gap_within(&self, range: Duration) -> bool {
        self.gap_end.is_some_and(|end| end.elapsed() < range)
    }
}

/// Whether a range hardly notices an outage of this length.
pub(super) fn is_harmless(outage: Duration, range: Duration) -> bool {
    outage < range.mul_f64(HARMLESS_GAP)
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_new_query_of_the_same_namespace_takes_over_an_outage() {
        let (mut outages, began, range) = (Outages::default(), Instant::now(), Duration::from_mins(15));
        for known in ["failing", "working"] {
            outages.of("shop", known, range);
        }
        advance(Duration::from_mins(2)).await;
        outages.unanswered("shop", "failing", began);
        let mut state = |namespace, promql, range| {
            let past = outages.of(namespace, promql, range);
            (past.outage_began(), past.has_gap_within(range))
        };
        assert_eq!(state("shop", "edited", range), (Some(began), true));
        assert_eq!([state("shop", "working", range), state("mail", "new", range)], [(None, false); 2]);
        advance(Duration::from_mins(6)).await;
        assert_eq!([state("shop", "later", range), state("shop", "long", range * 4)], [(None, true), (None, false)]);
    }
}
