//! The API server, for a client that must outlast its restarts.

use loadline_testkit::*;

const DEPLOYMENTS: &str = "/apis/apps/v1/deployments";

pub struct Cluster {
    api: Api,
    /// The resourceVersion that the watch of Deployments has reached.
    version: Option<String>,
}

impl Cluster {
    pub fn new(api: &Api) -> Self {
        Self { api: api.clone(), version: None }
    }

    pub fn create(&self, object: &Value) {
        let path = object.path();
        self.insist("POST", path.rsplit_once('/').unwrap().0, Some(object), 409);
        if let Some(status) = object.get("status") {
            self.set_status(object, status);
        }
    }

    pub fn set_status(&self, object: &Value, status: &Value) {
        self.insist("PATCH", &(object.path() + "/status"), Some(&json!({"status": status})), 200);
    }

    pub fn delete(&self, object: &Value) {
        self.insist("DELETE", &(object.path() + "?gracePeriodSeconds=0&propagationPolicy=Background"), None, 404);
    }

    /// Also does the last step of the namespace controller, which is not running.
    pub fn delete_namespace(&self, name: &str) {
        let namespace = namespace(name);
        self.delete(&namespace);
        if let Some(mut ending) = self.insist("GET", &namespace.path(), None, 404) {
            ending["spec"] = json!({});
            self.insist("PUT", &(namespace.path() + "/finalize"), Some(&ending), 404);
        }
    }

    /// Each change to a Deployment since the last call, which takes a second. After a gap, all Deployments.
    pub fn changed_deployments(&mut self) -> Vec<Value> {
        let Some(version) = self.version.take() else {
            let mut list = self.insist("GET", DEPLOYMENTS, None, 200).unwrap();
            self.version = list["metadata"]["resourceVersion"].as_str().map(String::from);
            return std::mem::take(list["items"].as_array_mut().unwrap());
        };
        let path = format!("{DEPLOYMENTS}?watch=1&timeoutSeconds=1&resourceVersion={version}");
        let text = eventually("a watch", || match self.api.request("GET", &path, None)? {
            Reply { status: 200, text, .. } => Ok(text),
            refusal => Err(refusal.text),
        });
        let objects = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["object"].take());
        let mut objects: Vec<Value> = objects.collect();
        // An error, such as for a version that is too old, has no version.
        let version_of = |object: &Value| object["metadata"]["resourceVersion"].as_str().map(String::from);
        self.version = objects.last().map_or(Some(version), version_of);
        objects.retain(|object| object["kind"] == "Deployment");
        objects
    }

    /// Repeats a request until it succeeds, or gets the status which says that an earlier attempt did.
    fn insist(&self, method: &str, path: &str, body: Option<&Value>, done_before: u16) -> Option<Value> {
        eventually(&format!("{method} {path}"), || match self.api.request(method, path, body)? {
            reply if reply.status < 300 => Ok((method == "GET").then(|| reply.json())),
            reply if reply.status == done_before => Ok(None),
            refusal => Err(refusal.text),
        })
    }
}

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}
