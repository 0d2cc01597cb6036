//! The `loadline` command line. Each command has a module of its own, for arguments and terminal only.

mod causes;
mod check;
mod completions;
mod connect;
mod control;
mod convert;
mod crd;
mod explain;
mod help;
mod history;
mod input;
mod man;
mod metrics_api;
mod monitor;
mod observe;
mod output;
mod prometheus;
mod service;
mod settings;
mod simulate;
mod timeline;
mod top;
mod tune;

use std::{env, io, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// The exit status when the job could not be done. 1 is kept for findings.
const FAILURE: u8 = 2;

const WELCOME: &str = "Horizontal autoscaling for Kubernetes that explains itself. These three only read:

  Why is an autoscaler not scaling?     Run: loadline explain -A
  Will these manifests autoscale?       Run: loadline check .
  Where does autoscaling waste money?   Run: loadline tune -A

Every command is listed by `loadline --help`.
";

const EXAMPLES: &str = "Examples:
  # Why is this HPA not scaling?
  loadline explain web -n shop
  # Will these manifests autoscale?
  loadline check .
  # A command's flags and examples
  loadline explain --help";

/// Horizontal autoscaling for Kubernetes that explains itself
#[derive(Parser)]
#[command(version, propagate_version = true, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Explain(Box<explain::Args>),
    Check(Box<check::Args>),
    Timeline(Box<timeline::Args>),
    Causes(causes::Args),
    Monitor(Box<monitor::Args>),
    Control(Box<control::Args>),
    Crd(crd::Args),
    Convert(convert::Args),
    Simulate(Box<simulate::Args>),
    Tune(Box<tune::Args>),
    MetricsApi(Box<metrics_api::Args>),
    Top(Box<top::Args>),
    Completions(completions::Args),
    Man(man::Args),
}

/// The system's allocator takes over a fifth of `control`'s CPU time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    completions::answer_shell(Cli::command);
    if env::args_os().len() == 1 {
        output::remark(&help::as_typed(WELCOME.into()));
        return ExitCode::from(FAILURE);
    }
    let matches = help::as_invoked(Cli::command()).get_matches();
    let result = match Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
        Command::Explain(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Timeline(args) => args.run(),
        Command::Causes(args) => args.run(),
        Command::Monitor(args) => args.run(),
        Command::Control(args) => args.run(),
        Command::Crd(args) => args.run(),
        Command::Convert(args) => args.run(),
        Command::Simulate(args) => args.run(),
        Command::Tune(args) => args.run(),
        Command::MetricsApi(args) => args.run(),
        Command::Top(args) => args.run(),
        Command::Completions(args) => args.run(),
        Command::Man(args) => args.run(Cli::command()),
    };
    result.unwrap_or_else(|error| {
        // A reader such as `head` that has seen enough is no fault.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        // A name in a message may hold a line break, and CI takes some lines for commands. Only the list of the
        // nearest autoscalers, which escapes its names, has lines of its own.
        let is_list = matches!(error.downcast_ref(), Some(loadline_collect::CollectError::NoMatch(_)));
        for line in help::as_typed(format!("error: {error:#}")).trim_end().split(|letter| is_list && letter == '\n') {
            output::remark(&format!("{}\n", loadline_render::terminal::inert(line)));
        }
        ExitCode::from(FAILURE)
    })
}
