//! The commands that a text shows, and whether the program takes them. docs/testing.md has the convention.

use crate::rig::*;

/// A line of shell that starts loadline.
#[derive(Debug)]
pub struct Shown {
    /// As it is shown, with `loadline` for `cargo run --`.
    pub line: String,
    /// The words of each program on the line.
    pub stages: Vec<Vec<String>>,
}

impl Shown {
    /// `None` unless the line starts loadline.
    pub fn parse(line: &str) -> Option<Self> {
        let line = line.trim();
        let line = line
            .strip_prefix("cargo run ")
            .and_then(|rest| rest.split_once("-- "))
            .map_or_else(|| line.to_owned(), |(_, arguments)| format!("loadline {arguments}"));
        let words = shlex::split(&line)?;
        let stages = words.split(|word| ["|", "&&", "||", ";"].contains(&word.as_str()));
        let before_redirection = |stage: &[String]| {
            stage
                .iter()
                .take_while(|word| ![">", ">>", "<", "2>", "2>&1", "&"].contains(&word.as_str()))
                .cloned()
                .collect()
        };
        let shown = Self { stages: stages.map(before_redirection).collect(), line };
        let starts_loadline = shown.arguments().next().is_some();
        starts_loadline.then_some(shown)
    }

    /// What follows each `loadline` or `kubectl loadline`.
    pub fn arguments(&self) -> impl Iterator<Item = &[String]> {
        self.stages.iter().filter_map(|stage| match stage.as_slice() {
            [program, arguments @ ..] if program == "loadline" => Some(arguments),
            [kubectl, plugin, arguments @ ..] if kubectl == "kubectl" && plugin == "loadline" => Some(arguments),
            _ => None,
        })
    }

    /// The program's complaint about a command, flag or value. Nothing is run: `--help` ends the parsing.
    pub fn complaint(&self) -> Option<String> {
        let mut outcomes = self.arguments().map(|arguments| outcome(isolated(PROGRAM).args(arguments).arg("--help")));
        outcomes.find(|(status, _)| *status != 0).map(|(_, text)| format!("{}\n{text}", self.line))
    }
}

/// The text with each line that ends in a backslash joined to the next.
pub fn unwrapped(text: &str) -> String {
    text.replace("\\\n", "")
}

#[test]
fn a_wrong_command_flag_or_value_draws_a_complaint() {
    let complains = |line| Shown::parse(line).unwrap().complaint().is_some();
    assert!(!complains("helm template . | loadline check - -o json > out.json  # isn't run"));
    for line in ["loadline frob", "cat a | loadline check --frob", "kubectl loadline explain -o yaml"] {
        assert!(complains(line), "{line}");
    }
    assert!(Shown::parse("helm install loadline deploy/chart").is_none());
}
