//! `kubectl describe hpa`, line by line, so that any part of it can stand alone.

use loadline_engine::{Condition, ConditionType, MetricId, Name, Source, Truth};
use loadline_evidence::{Autoscaler, Meta, ObjectRef, Quote, message, pattern::Pattern};

use super::{Description, Field};
use crate::text::{
    Paste,
    table::add_reading,
    words::{self, after, count, spelt},
};

/// A status that has these is shown whole.
const CONDITIONS: [ConditionType; 3] =
    [ConditionType::AbleToScale, ConditionType::ScalingActive, ConditionType::ScalingLimited];
static RESOURCE: Pattern = Pattern::new(
    r#"^resource ([a-z0-9./-]+) (?:of container "([^"]+)" )?on pods\s*(?:\(as a percentage of request\))?:(.*)"#,
);
static CUSTOM: Pattern = Pattern::new(r#"^"([^"]+)"(?: on ([^ :]+))?(?: \(target (average )?value\))?:(.*)"#);
static PODS: Pattern = Pattern::new(r"^(\d+) current */ *(\d+) desired");
static HEADING: Pattern = Pattern::new(r"^(?:type\s+status\s+reason\s+message|-{4}[\s-]+)");

/// The autoscaler whose description is being read.
#[derive(Default)]
pub(in crate::text) struct Draft {
    pub(super) hpa: Autoscaler,
    /// The part that the last line belonged to, unless lines may be missing since that part started.
    part: Option<Part>,
    /// Where the last line ended.
    end: usize,
    pub(super) scaling_up: bool,
    /// `autoscaling/v1` keeps all metrics but CPU in an annotation.
    hides_metrics: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Metrics,
    /// From the maximum to the count of pods, between which a behavior stands.
    Bounds,
    /// After that count.
    Counts,
    Conditions,
    Events,
}

impl<'a> Paste<'a> {
    pub(super) fn start_autoscaler(&mut self, meta: Meta, description: &Description<'a>) {
        let hides_metrics = description.get("autoscaling.alpha.kubernetes.io/metrics").is_some();
        self.draft =
            Some(Draft { hpa: Autoscaler { meta, ..Autoscaler::default() }, hides_metrics, ..Draft::default() });
        // Its annotations may hold whole objects, which are not what is in the cluster.
        let header = description.fields.len() - description.from("reference").len();
        if let Some(last) = description.get("reference").and(description.fields.get(header - 1)) {
            self.go_past(last.line);
        }
    }

    pub(in crate::text) fn close_description(&mut self) {
        self.subject = None;
        if let Some(draft) = self.draft.take() {
            self.evidence().autoscalers.push(draft.hpa);
        }
    }

    /// A row of events has been read.
    pub(in crate::text) fn events_shown(&mut self) {
        if let Some(draft) = self.draft.as_mut().filter(|draft| draft.part == Some(Part::Events)) {
            draft.hpa.shows_all_events = true;
        }
    }

    pub(super) fn autoscaler_line(&mut self, field: &Field<'a>) -> Option<()> {
        let is_new = self.draft.is_none();
        let mut draft = self.draft.take().unwrap_or_default();
        let is_adjacent =
            self.text.get(draft.end..self.offset(field.line)).is_some_and(|gap| gap.trim_start().is_empty());
        let is_cut = self.command.is_filtered() && !self.command.filter.trim_start().starts_with("tail");
        let part = draft.part.filter(|_| is_adjacent && !is_cut);
        let read = (self.spec_line(&mut draft, field, part))
            .or_else(|| self.behavior_line(&mut draft, field, part).map(|()| part))
            .or_else(|| self.status_line(&mut draft, field, part, is_new));
        if let Some(part) = read {
            (draft.part, draft.end) = (part.filter(|_| !is_cut), self.offset(self.rest));
        }
        if is_new && read.is_some() {
            let subject = self.subject.clone().filter(|subject| subject.kind == ObjectRef::AUTOSCALER);
            let subject = subject.unwrap_or_else(|| ObjectRef::new("", &self.current_namespace(), ""));
            let fields = std::mem::take(&mut draft.hpa.meta.origin.fields);
            draft.hpa.meta = self.printed(field.line, &subject.namespace, &subject.name);
            draft.hpa.meta.origin.fields = fields;
        }
        self.draft = (!is_new || read.is_some()).then_some(draft);
        read.map(|_| ())
    }

    /// Each of these gives the part that the line belongs to, if it is one that it knows.
    fn spec_line(&mut self, draft: &mut Draft, field: &Field<'a>, part: Option<Part>) -> Option<Option<Part>> {
        let (hpa, word) = (&mut draft.hpa, field.word());
        let (path, part) = match field.label.as_str() {
            "reference" => {
                hpa.spec.target = Some(words::reference(word).filter(|_| !word.contains("//"))?);
                ("spec.scaleTargetRef".into(), None)
            }
            "metrics" if field.value.starts_with('(') => {
                forget_metrics(hpa);
                return Some(Some(Part::Metrics));
            }
            "target cpu utilization" => {
                let current = self.ahead().next().map(Field::of).filter(|next| next.label == "current cpu utilization");
                forget_metrics(hpa);
                let shown = current.as_ref().map_or("?", |current| current.word());
                let path = add_reading(hpa, Source::Resource { name: "cpu".into() }, true, shown, word)?;
                hpa.spec.shows_all_metrics = !draft.hides_metrics;
                match current {
                    Some(current) => self.go_past(current.line),
                    None => hpa.status.current_metrics.clear(),
                }
                (path, None)
            }
            "min replicas" => {
                hpa.spec.min_replicas = Some(count(word).or((word == "<unset>").then_some(1))?);
                hpa.spec.shows_all_metrics |= part == Some(Part::Metrics) && !hpa.spec.metrics.is_empty();
                ("spec.minReplicas".into(), None)
            }
            "max replicas" => {
                hpa.spec.max_replicas = Some(count(word)?);
                ("spec.maxReplicas".into(), Some(Part::Bounds))
            }
            _ => return self.metric_line(hpa, field.line).map(|()| part),
        };
        self.place_line(hpa, path, field.line, word);
        Some(part)
    }

    fn metric_line(&mut self, hpa: &mut Autoscaler, line: &'a str) -> Option<()> {
        let (source, is_average, reading) = if let Some([name, container, reading]) = RESOURCE.groups(line) {
            let (name, container) = (Name::from(name), Name::from(container));
            let source = if container.is_empty() {
                Source::Resource { name }
            } else {
                Source::ContainerResource { name, container }
            };
            (source, true, reading)
        } else {
            let [name, object, average, reading] = CUSTOM.groups(line)?;
            let metric = MetricId { name: name.into(), selector: None };
            match words::reference(object) {
                Some(object) => (Source::Object { object: object.into(), metric }, !average.is_empty(), reading),
                None if object == "pods" => (Source::Pods { metric }, true, reading),
                None if line.contains("(target ") => (Source::External { metric }, !average.is_empty(), reading),
                None => return None,
            }
        };
        // A narrow terminal puts the figures on the next line.
        let is_complete = |reading: &str| reading.split_once('/').is_some_and(|(_, target)| !target.trim().is_empty());
        let reading = if is_complete(reading) { reading } else { self.spanning(reading, self.ahead().next()?) }.trim();
        let (current, target) = reading.split_once('/')?;
        let is_shown =
            hpa.spec.metrics.iter().take(64).any(|metric| metric.source == source && source.resource().is_some());
        if is_shown && hpa.spec.max_replicas.is_some() {
            forget_metrics(hpa);
        }
        let path = add_reading(hpa, source, is_average, current, target)?;
        let reading = self.spanning(reading, target.split_whitespace().next()?);
        self.place_line(hpa, path, line, reading);
        Some(())
    }

    fn status_line(
        &mut self,
        draft: &mut Draft,
        field: &Field<'a>,
        part: Option<Part>,
        is_new: bool,
    ) -> Option<Option<Part>> {
        let hpa = &mut draft.hpa;
        if let Some([current, desired]) = PODS.groups(field.value).filter(|_| field.label.ends_with(" pods")) {
            (hpa.status.current_replicas, hpa.status.desired_replicas) = (Some(count(current)?), Some(count(desired)?));
            hpa.spec.behavior.set_known(part == Some(Part::Bounds));
            self.place_line(hpa, "status".into(), field.line, field.value);
            return Some(Some(Part::Counts));
        }
        if let Some((condition, quote)) = self.condition(field.line) {
            let path = Name::from(format!("status.conditions[{}]", condition.kind));
            set_field(hpa, path, quote);
            hpa.status.conditions.retain(|known| known.kind != condition.kind);
            hpa.status.conditions.push(condition);
            hpa.shows_all_conditions |= CONDITIONS.into_iter().all(|kind| hpa.status.condition(kind).is_some());
            return Some(part);
        }
        // These headings are the same for every kind.
        let is_ours = !is_new || self.subject.as_ref().is_some_and(|subject| subject.kind == ObjectRef::AUTOSCALER);
        let has_none = field.value == "<none>" || field.line.eq_ignore_ascii_case("no events.");
        match field.label.as_str() {
            "conditions" if is_ours && field.value.is_empty() && (part.is_some() || field.line.starts_with('C')) => {
                Some(Some(Part::Conditions))
            }
            "events" | "" if is_ours && (has_none || field.value.is_empty()) => {
                hpa.shows_all_conditions |= matches!(part, Some(Part::Bounds | Part::Counts | Part::Conditions));
                hpa.shows_all_events |= has_none;

                Some(Some(Part::Events))
            }
            "" if !is_new => {
                self.go_past(HEADING.find(field.line)?.as_str());
                Some(if draft.part == Some(Part::Events) { draft.part } else { part })
            }
            _ => None,
        }
    }

    fn condition(&mut self, line: &'a str) -> Option<(Condition, Quote)> {
        let mut words = line.split_whitespace();
        let kind = words.next().and_then(|word| spelt(word, ConditionType::KNOWN))?;
        let status = Truth::from(words.next()?.to_ascii_lowercase().parse::<bool>().ok()?);
        let written = words.next()?;
        let reason = message::reason(written).or(Some(written).filter(|word| word.starts_with(char::is_uppercase)))?;
        let quote = self.wrapped(line, after(line, written), reason);
        Some((
            Condition {
                kind: kind.into(),
                status,
                reason: reason.into(),
                message: quote.text.clone(),
                last_transition_time: None,
            },
            quote,
        ))
    }

    /// Quotes a line up to its value, and leaves whatever follows to be read on its own.
    fn place_line(&mut self, hpa: &mut Autoscaler, path: Name, line: &'a str, value: &'a str) {
        let value = PODS.find(value).map_or(value, |counts| counts.as_str());
        let quote = self.quote_marking(self.spanning(line, value), value);
        set_field(hpa, path, quote);
        self.go_past(value);
    }
}

pub(super) fn set_field(hpa: &mut Autoscaler, path: Name, quote: Quote) {
    hpa.meta.origin.fields.set(&path, &quote);
}

/// A part of the description is pasted again.
fn forget_metrics(hpa: &mut Autoscaler) {
    hpa.keep_as_row();
    hpa.spec.metrics.clear();
    hpa.target_paths.clear();
    hpa.status.current_metrics.clear();
    hpa.meta.origin.fields.retain(|path| !path.starts_with("spec.metrics"));
    hpa.spec.shows_all_metrics = false;
}
