//! Where the results go.

use std::{path::PathBuf, process::ExitCode};

use crate::output::{Format, print, print_json, write_file};

#[derive(clap::Args)]
#[group(id = "results")]
pub struct Args {
    /// The format of the results
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Also write one self-contained page with charts
    #[arg(long, value_name = "FILE.html", value_parser = page_path)]
    report: Option<PathBuf>,
}

impl Args {
    /// If the results or the report can't be written, the other still is.
    pub fn write(
        &self,
        text: impl Fn() -> String,
        json: impl Fn() -> serde_json::Value,
        html: impl Fn() -> String,
    ) -> anyhow::Result<ExitCode> {
        let printed = match self.output {
            Format::Text => print(&text()),
            Format::Json => print_json(&json()),
        };
        if let Some(path) = &self.report {
            write_file(path, html().as_bytes())?;
        }
        printed.map(|()| ExitCode::SUCCESS)
    }
}

/// A slip such as `--report load.csv` must not cost a file.
fn page_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_page =
        path.extension().is_some_and(|ending| ["html", "htm"].iter().any(|known| ending.eq_ignore_ascii_case(known)));
    if path.is_file() && !is_page { Err("that file exists, and is no .html file") } else { Ok(path) }
}
