//! Finding an autoscaler's target.

use std::sync::Arc;

use loadline_cluster::{Error, Resource, Result, Scale};
use loadline_engine::{FetchError, Reference};

use super::Observer;
use crate::index::{Hpa, built_in};

/// A workload, and its Scale as it was read.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its kind.
    pub resource: Arc<Resource>,
    /// Its counts and selector.
    pub scale: Arc<Scale>,
}

impl Observer {
    /// The target from the index or else from `/scale`, or the stock controller's words for why there is none.
    pub(super) async fn target(&self, hpa: &Hpa) -> Result<Target, FetchError> {
        let reference = &hpa.spec().scale_target_ref;
        if reference.api_version.matches('/').count() > 1 {
            return Err(FetchError::other(format!("unexpected GroupVersion string: {}", reference.api_version)));
        }
        let resource = match built_in(reference) {
            Some(resource) => resource,
            None => Box::pin(self.resolve(reference)).await?.into(),
        };
        if let Some(scale) = self.index.scale(&hpa.namespace, reference) {
            return Ok(Target { resource, scale });
        }
        let read = || self.discovery.client().scale(&resource, &hpa.namespace, &reference.name);
        let scale = Box::pin(self.scale_reads.run(&hpa.namespace, read)).await?;
        Ok(Target { resource, scale: scale.into() })
    }

    /// Whether the server has the autoscaler as the index does. A watch that has fallen silent looks live for a minute.
    pub(crate) async fn confirm(&self, hpa: &Hpa) -> Result<bool> {
        self.scale_reads.run(&hpa.namespace, || self.index.confirm(hpa)).await
    }

    async fn resolve(&self, reference: &Reference) -> Result<Resource> {
        match self.discovery.resolve(reference).await {
            // OpenShift once served its kinds in the core group, and autoscalers from then live on.
            Err(error @ Error::UnknownKind { .. })
                if reference.group().is_empty() && reference.kind == "DeploymentConfig" =>
            {
                self.discovery.resource("apps.openshift.io", &reference.kind).await.map_err(|_| error)
            }
            result => result,
        }
    }
}
