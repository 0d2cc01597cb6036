//! What one autoscaler asks for.

use std::sync::{Arc, LazyLock};

use crate::{Keda, Kind, Options, Settings, Spec};

pub(crate) static UNSET: LazyLock<Arc<Options>> = LazyLock::new(Arc::default);

/// What one autoscaler asks for, however it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    /// The kind of object that it was read from.
    pub kind: Kind,
    /// The target, bounds, metrics and behavior.
    pub spec: Spec,
    /// What the annotations ask for, whether or not the controller reads them.
    pub options: Arc<Options>,
    /// For the Autoscaler kind: why an API server would refuse the spec in a HorizontalPodAutoscaler.
    pub fault: Option<Box<str>>,
    /// For a ScaledObject: what it asks beyond its HPA, which is what the kind and the spec are of.
    pub keda: Option<Box<Keda>>,
}

impl From<Spec> for Subject {
    /// A HorizontalPodAutoscaler with no options.
    fn from(spec: Spec) -> Self {
        Self { kind: Kind::Hpa, spec, options: UNSET.clone(), fault: None, keda: None }
    }
}

impl Options {
    /// These options for a [`Subject`]. Most autoscalers have none, and share one copy of that.
    pub fn shared(self) -> Arc<Self> {
        if self == **UNSET { UNSET.clone() } else { self.into() }
    }
}

impl Subject {
    /// The options that act under a controller. The stock controller reads none.
    pub fn options_in(&self, settings: &Settings) -> &Options {
        if settings.is_control() { &self.options } else { &UNSET }
    }
}
