//! Colour and width, on a real pseudo-terminal.

use std::process::Stdio;

use crate::{help::commands, rig::*};

const COLOURFUL: [&str; 6] = [
    "explain -f examples/fifty-cores.yaml",
    "check examples/fifty-cores.yaml",
    "causes",
    "simulate -f examples/simulate/web.yaml --shape spike",
    "explain --help",
    "explain --frob",
];

/// What appears on a terminal of this width. util-linux's `script` provides it.
fn on_terminal(columns: usize, variable: &str, arguments: &str) -> String {
    let mut script = isolated("script");
    script.current_dir(path("")).env("TERM", "xterm").env("PROGRAM", PROGRAM).stdin(Stdio::null());
    let line = format!("stty cols {columns} rows 24; {variable} \"$PROGRAM\" {arguments}");
    printed(script.args(["--quiet", "--command", &line, "/dev/null"]))
}

#[test]
fn there_is_colour_only_on_a_terminal_that_wants_it() {
    for arguments in COLOURFUL {
        let has_colour = |variable| on_terminal(80, variable, arguments).contains('\x1b');
        assert_eq!(["", "NO_COLOR=1", "TERM=dumb"].map(has_colour), [true, false, false], "{arguments}");
        let (_, piped) = outcome(isolated(PROGRAM).current_dir(path("")).args(arguments.split(' ')));
        assert!(!piped.contains('\x1b'), "{piped}");
    }
}

#[track_caller]
fn assert_fits<'a>(columns: usize, lines: impl IntoIterator<Item = &'a str>) {
    // A word, a flag with its value, and the usage are not broken up.
    let is_prose = |line: &str| line.split_whitespace().count() > 2 && !line.starts_with("Usage: ");
    let too_long = |line: &&str| line.chars().count() > columns && is_prose(line);
    assert_eq!(lines.into_iter().find(too_long), None);
}

#[test]
fn help_and_the_causes_pages_are_wrapped_to_a_narrow_terminal() {
    for command in commands() {
        assert_fits(60, on_terminal(60, "NO_COLOR=1", &format!("{command} --help")).lines());
    }
    assert_fits(40, on_terminal(40, "NO_COLOR=1", "causes missing-request").lines());
}

#[test]
fn findings_are_wrapped_on_a_terminal_and_keep_their_lines_in_a_pipe() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for arguments in &COLOURFUL[..2] {
        let narrow = on_terminal(50, "NO_COLOR=1", arguments);
        let is_quote_or_table = |line: &&str| line.contains(" | ") || line.trim_start().contains("   ");
        assert_fits(50, narrow.lines().filter(|line| !is_quote_or_table(line)));
        let (_, piped) = outcome(isolated(PROGRAM).current_dir(path("")).args(arguments.split(' ')));
        assert!(piped.lines().count() < narrow.lines().count(), "{piped}");
        assert_eq!(words(&narrow), words(&piped));
    }
}

#[test]
fn a_chart_fits_80_columns() {
    let text = on_terminal(80, "NO_COLOR=1", COLOURFUL[3]);
    let chart: Vec<_> = text.lines().filter(|line| line.contains(['│', '└'])).collect();
    assert!(!chart.is_empty(), "{text}");
    assert_fits(80, chart);
}
