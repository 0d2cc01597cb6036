//! An autoscaler's kind, who runs it, and which of its options therefore act.

use loadline_engine::{ConditionType, Kind, MetricsApi, Name, Options, Reason, Source, Subject, Truth};

use crate::{Autoscaler, FlawKind, ObjectRef, Runner, ScaledObject};

impl Autoscaler {
    /// loadline's own kind.
    pub const KIND: &str = "Autoscaler";
    /// The Autoscaler kind's API group.
    pub const GROUP: &str = "loadline.dev";
    /// The Autoscaler kind's `apiVersion`.
    pub const API_VERSION: &str = "loadline.dev/v1alpha1";
    /// The Autoscaler kind's name for kubectl, and that of its CustomResourceDefinition.
    pub const RESOURCE: &str = "autoscalers.loadline.dev";

    /// Whether an object of this type is an autoscaler of either kind. Other projects have an `Autoscaler` too.
    pub fn is_type(api_version: &str, kind: &str) -> bool {
        kind == ObjectRef::AUTOSCALER || (kind == Self::KIND && is_own_group(api_version))
    }

    /// Whether it is an `Autoscaler` rather than a HorizontalPodAutoscaler.
    pub fn is_own_kind(&self) -> bool {
        is_own_group(&self.api_version)
    }

    /// The object's `kind`.
    pub fn kind(&self) -> &'static str {
        match self.keda {
            Some(_) => ScaledObject::KIND,
            None if self.is_own_kind() => Self::KIND,
            None => ObjectRef::AUTOSCALER,
        }
    }

    /// What kubectl calls its kind.
    pub fn resource(&self) -> &'static str {
        match self.keda {
            Some(_) => "scaledobject",
            None if self.is_own_kind() => Self::RESOURCE,
            None => "hpa",
        }
    }

    /// Whether its status shows what [`has_own_figures`](Self::has_own_figures) says, given who wrote that.
    pub fn shows_own_figures(&self, writer: Option<Runner>) -> bool {
        let mut metrics = self.spec.metrics.iter().enumerate();
        let has_value =
            metrics.any(|(index, metric)| metric.source.api() == MetricsApi::Resource && self.current(index).is_some());
        let was_answered = self.condition(ConditionType::ScalingActive).is_some_and(|active| {
            matches!(active.reason, Reason::FailedGetResourceMetric | Reason::FailedGetContainerResourceMetric)
                && !active.message.contains("could not find the requested resource")
        });
        (self.is_own_kind() || writer == Some(Runner::Loadline)) && (has_value || was_answered)
    }

    /// The name, set apart from that of a HorizontalPodAutoscaler if it is none: `web`, `autoscaler/web`, `so/web`.
    pub fn handle(&self) -> Name {
        match self.keda {
            Some(_) => format!("so/{}", self.meta.name).into(),
            None if self.is_own_kind() => format!("autoscaler/{}", self.meta.name).into(),
            None => self.meta.name.clone(),
        }
    }

    /// The name for a sentence: `shop/web`, `Autoscaler shop/web`.
    pub fn title(&self) -> String {
        if self.kind() == ObjectRef::AUTOSCALER {
            self.meta.id()
        } else {
            format!("{} {}", self.kind(), self.meta.id())
        }
    }

    /// How the controller's events and logs refer to it: for a ScaledObject, by its HPA.
    pub fn object_ref(&self) -> ObjectRef {
        let kind = if self.is_own_kind() { Self::KIND } else { ObjectRef::AUTOSCALER };
        ObjectRef::new(kind, &self.meta.namespace, &self.hpa_name())
    }

    /// What it asks of the engine.
    pub fn subject(&self) -> Subject {
        let kind = if self.is_own_kind() { Kind::Autoscaler } else { Kind::Hpa };
        let fault = self.is_own_kind().then(|| self.spec_fault()).flatten().map(Into::into);
        Subject {
            kind,
            spec: self.filled_spec(),
            options: self.options().shared(),
            fault,
            keda: self.polling().map(Box::new),
        }
    }

    /// Why a server would refuse its spec in a HorizontalPodAutoscaler, which the Autoscaler kind's schema can't
    /// always tell.
    fn spec_fault(&self) -> Option<String> {
        let written = self.flaws.iter().find_map(|flaw| match &flaw.kind {
            FlawKind::Invalid { why, .. } if flaw.path.starts_with("spec") => Some(format!("{} {why}", flaw.path)),
            _ => None,
        });
        let cannot_wake = self.spec.min_replicas == Some(0)
            && self.spec.shows_all_metrics
            && self.spec.metrics.iter().all(|metric| metric.source.is_per_pod());
        written
            .or_else(|| cannot_wake.then(|| "spec.minReplicas may be 0 only with an Object or External metric".into()))
    }

    /// The options that its annotations ask for.
    pub fn options(&self) -> Options {
        Options::parse(self.meta.annotations.iter())
    }

    /// The PromQL that its controller reads a metric with, in place of a metrics API.
    pub fn query(&self, source: &Source) -> Option<&str> {
        let Source::External { metric } = source else { return None };
        let text = self.meta.annotations.get(&format!("{}{}", Options::QUERY_PREFIX, metric.name));
        text.filter(|_| self.is_run_by_control())
    }

    /// The metrics API that its controller asks for a metric; `None` for a query.
    pub fn api(&self, source: &Source) -> Option<MetricsApi> {
        self.query(source).is_none().then(|| source.api())
    }

    /// Whether any annotation is an option, or an attempt at one.
    pub fn has_options(&self) -> bool {
        self.meta.annotations.iter().any(|(key, _)| Options::concerns(key))
    }

    /// Who runs it, if the input tells. Some options always leave a condition, so a status without it tells too.
    pub fn runner(&self) -> Option<Runner> {
        if self.is_own_kind() {
            return Some(Runner::Loadline);
        }
        self.status_writer.or_else(|| {
            if self.status.conditions.iter().any(|it| {
                it.kind.is_of_an_option()
                    || matches!(it.reason, Reason::DryRun | Reason::Paused | Reason::InvalidOption)
            }) {
                return Some(Runner::Loadline);
            }
            let options = (self.shows_all_conditions && !self.status.conditions.is_empty()).then(|| self.options())?;
            let is_paused = options.pause.is_some_and(|pause| pause.until.is_none());
            (options.dry_run || is_paused || !options.faults.is_empty()).then_some(Runner::Stock)
        })
    }

    /// Whether to predict `loadline control` for it. Where the input does not tell, options say what is meant.
    pub fn is_run_by_control(&self) -> bool {
        self.runner().map_or_else(|| self.has_options(), |runner| runner == Runner::Loadline)
    }

    /// Whether it only reports. A table shows that and no annotation.
    pub fn is_dry_run(&self) -> bool {
        let says_so = || {
            !self.spec.behavior.is_known()
                && self.condition(ConditionType::DryRun).is_some_and(|it| it.status == Truth::True)
        };
        if self.has_options() && self.is_run_by_control() { self.options().dry_run } else { says_so() }
    }
}

fn is_own_group(api_version: &str) -> bool {
    api_version.strip_prefix(Autoscaler::GROUP).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
