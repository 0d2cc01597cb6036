//! A stand-in for a kubelet's `/metrics/resource`, over TLS on loopback.

mod meter;

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::stream;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use serde_json::{Value, json};

use self::meter::Meter;
use crate::path::text;
use crate::server::{Request, Response, Server};
use crate::{Authority, Identity, free_port};

/// How a [`Kubelet`] answers.
#[derive(Clone, Debug)]
pub enum Mood {
    /// With its counters as they are now.
    Well,
    /// Never.
    Hanging,
    /// With comments, without end.
    Endless,
    /// Always with this status and body.
    Fixed(u16, String),
}

/// One node's kubelet. It serves until dropped.
pub struct Kubelet {
    name: String,
    port: u16,
    state: Arc<Mutex<State>>,
    server: Option<Server>,
}

struct State {
    meter: Meter,
    mood: Mood,
    token: Option<String>,
}

impl Kubelet {
    /// Starts the kubelet of a node that uses 500m and 1Gi beside its containers.
    pub fn start(name: &str, identity: &Identity) -> Self {
        let state = Arc::new(Mutex::new(State { meter: Meter::new(), mood: Mood::Well, token: None }));
        let mut kubelet = Self { name: name.into(), port: free_port(), state, server: None };
        kubelet.restart(identity, None);
        kubelet
    }

    /// Breaks every connection and stops listening.
    pub fn stop(&mut self) {
        self.server = None;
    }

    /// Stops, and listens again on the same port. With `clients`, it demands a certificate from that authority.
    pub fn restart(&mut self, identity: &Identity, clients: Option<&Authority>) {
        self.stop();
        let tls = identity.server_config();
        let tls = clients.map_or_else(|| tls.clone(), |clients| demanding(&tls, clients));
        let state = self.state.clone();
        self.server = Some(Server::start_on(self.port, tls, move |request| answer(state.clone(), request)));
    }

    /// Its Node, whose status has the address 127.0.0.1 and the port.
    pub fn node(&self) -> Value {
        let size = json!({"cpu": "8", "memory": "16Gi"});
        json!({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": self.name},
            "status": {
                "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": self.port}},
                "capacity": size, "allocatable": size,
            },
        })
    }

    /// The node's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// From now on a container uses so much. One that was not known has done so for an hour.
    pub fn set_usage(&self, pod: &Value, container: &str, millicores: u64, mebibytes: u64) {
        self.state.lock().unwrap().meter.set(labels(pod), container, (millicores, mebibytes), None);
    }

    /// A container started so many seconds ago, with its counter at zero, and has used so much since.
    pub fn start_container(&self, pod: &Value, container: &str, age_seconds: i64, millicores: u64, mebibytes: u64) {
        self.state.lock().unwrap().meter.set(labels(pod), container, (millicores, mebibytes), Some(age_seconds));
    }

    /// Stops reporting a pod.
    pub fn remove_pod(&self, pod: &Value) {
        self.state.lock().unwrap().meter.remove(&labels(pod));
    }

    /// Changes how it answers.
    pub fn set_mood(&self, mood: Mood) {
        self.state.lock().unwrap().mood = mood;
    }

    /// Repeats its present answer from now on.
    pub fn freeze(&self) {
        let mut state = self.state.lock().unwrap();
        state.mood = Mood::Fixed(200, state.meter.text());
    }

    /// Answers 401 to any other bearer token.
    pub fn demand_token(&self, token: &str) {
        self.state.lock().unwrap().token = Some(format!("Bearer {token}"));
    }
}

fn labels(pod: &Value) -> String {
    format!("namespace={:?},pod={:?}", text(pod, "/metadata/namespace"), text(pod, "/metadata/name"))
}

fn demanding(plain: &ServerConfig, clients: &Authority) -> ServerConfig {
    let (provider, mut roots) = (plain.crypto_provider(), RootCertStore::empty());
    roots.add(CertificateDer::from_pem_file(clients.certificate()).unwrap()).unwrap();
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
    let builder = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions().unwrap();
    builder.with_client_cert_verifier(verifier).with_cert_resolver(plain.cert_resolver.clone())
}

async fn answer(state: Arc<Mutex<State>>, request: Request) -> Response {
    let mood = {
        let state = state.lock().unwrap();
        let presented = request.headers.get("authorization");
        match &state.mood {
            _ if state.token.as_ref().is_some_and(|token| presented.is_none_or(|presented| presented != token)) => {
                Mood::Fixed(401, "Unauthorized".into())
            }
            _ if request.path != "/metrics/resource" => Mood::Fixed(404, "404 page not found".into()),
            Mood::Well => Mood::Fixed(200, state.meter.text()),
            other => other.clone(),
        }
    };
    let (status, body) = match mood {
        Mood::Fixed(status, text) => (status, Full::from(text).boxed_unsync()),
        Mood::Endless => {
            let line = Bytes::from(format!("# {}\n", "more".repeat(4000)));
            (200, StreamBody::new(stream::repeat_with(move || Ok(Frame::data(line.clone())))).boxed_unsync())
        }
        Mood::Well | Mood::Hanging => std::future::pending().await,
    };
    http::Response::builder().status(status).header("content-type", "text/plain; version=0.0.4").body(body).unwrap()
}
