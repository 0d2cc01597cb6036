//! `loadline crd`.

use std::process::ExitCode;

use loadline_yaml::edit::{Change, apply};

use crate::output;

const EXAMPLES: &str = "Examples:
  # Teach a cluster the Autoscaler kind
  loadline crd | kubectl apply -f -";

/// Print the CustomResourceDefinition of the Autoscaler kind
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let crd = loadline_evidence::crd();
        let set = |path: &str| (0, Change::Set { path: path.into(), value: crd[path].clone() });
        output::print(&apply("apiVersion: v1\n", &["apiVersion", "kind", "metadata", "spec"].map(set))?)?;
        Ok(ExitCode::SUCCESS)
    }
}
