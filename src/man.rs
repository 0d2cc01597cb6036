//! `loadline man`.

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::Context;
use clap_mangen::Man;

use crate::output;

const EXAMPLES: &str = "Examples:
  # Afterwards, try `man loadline-explain`
  loadline man ~/.local/share/man/man1";

/// Write the man pages of loadline and each of its commands
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where to put them; it is made if need be
    folder: PathBuf,
}

impl Args {
    pub fn run(self, cli: clap::Command) -> anyhow::Result<ExitCode> {
        fs::create_dir_all(&self.folder).with_context(|| format!("could not make {}", self.folder.display()))?;
        let mut cli = cli.disable_help_subcommand(true);
        cli.build();
        for command in cli.get_subcommands().chain([&cli]) {
            let page = Man::new(command.clone()).source(concat!("loadline ", env!("CARGO_PKG_VERSION")));
            let mut text = Vec::new();
            page.render(&mut text)?;
            // The examples are in this section, whose lines would be run together.
            let text = String::from_utf8(text)?.replace(".SH EXTRA\n", ".SH NOTES\n.nf\n");
            output::write_file(&self.folder.join(page.get_filename()), text.as_bytes())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
