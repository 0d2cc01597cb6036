//! Help that calls the program what the user called it.

use std::{env, path::Path};

use clap::Command;

/// kubectl runs a program with this name as its plugin.
const PLUGIN_FILE: &str = "kubectl-loadline";
const PLUGIN_COMMAND: &str = "kubectl loadline";

/// Puts `kubectl loadline` in the usage and the examples, if the program was started as kubectl's plugin.
pub fn as_invoked(command: Command) -> Command {
    let program = env::args_os().next().unwrap_or_default();
    if Path::new(&program).file_stem().is_none_or(|name| name != PLUGIN_FILE) {
        return command;
    }
    with_plugin_examples(command).bin_name(PLUGIN_COMMAND)
}

fn with_plugin_examples(command: Command) -> Command {
    let reword = |text: String| {
        // An example starts a line, or follows a pipe.
        ["\n  ", "| "]
            .iter()
            .fold(text, |text, start| text.replace(&format!("{start}loadline "), &format!("{start}{PLUGIN_COMMAND} ")))
    };
    let command = match command.get_after_help().map(ToString::to_string) {
        Some(examples) => command.after_help(reword(examples)),
        None => command,
    };
    command.mut_subcommands(with_plugin_examples)
}
