//! What `deploy` ships, so that the services are tested as they are installed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::ControlPlane;

fn deploy() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy")
}

impl ControlPlane {
    /// Creates the account and rights in a file of `deploy/rbac`.
    #[track_caller]
    pub fn install_rbac(&self, file: &str) {
        self.kubectl(&["create", "--validate=false", "-f", deploy().join("rbac").join(file).to_str().unwrap()]);
    }
}

/// [`container_arguments`] for the Deployment in a file of `deploy/manifests`.
pub fn shipped_arguments(file: &str, flags: &[impl AsRef<str>]) -> Vec<String> {
    let text = fs::read_to_string(deploy().join("manifests").join(file)).unwrap();
    let mut objects = loadline_yaml::parse(&text).map(|document| document.unwrap().to_json());
    container_arguments(&objects.find(|object| object["kind"] == "Deployment").unwrap(), flags)
}

/// A Deployment's arguments and then `flags`, which take the place of any with the same name.
pub fn container_arguments(deployment: &Value, flags: &[impl AsRef<str>]) -> Vec<String> {
    let flags: Vec<&str> = flags.iter().map(AsRef::as_ref).collect();
    let is_kept = |argument: &&str| flags.iter().all(|flag| flag.split('=').next() != argument.split('=').next());
    let arguments = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    let kept = arguments.iter().map(|argument| argument.as_str().unwrap()).filter(is_kept);
    kept.chain(flags.iter().copied()).map(str::to_owned).collect()
}
