//! `loadline completions`.

use std::process::ExitCode;

use clap_complete::Shell;

use crate::output;

const EXAMPLES: &str = "Examples:
  # In ~/.bashrc
  source <(loadline completions bash)
  # For fish
  loadline completions fish > ~/.config/fish/completions/loadline.fish";

/// Print the script that completes loadline's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self, mut cli: clap::Command) -> anyhow::Result<ExitCode> {
        // The generator panics if a write fails, which one to memory can't.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "loadline", &mut script);
        output::print(&String::from_utf8(script)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
