//! What the long-running commands share: logs, a runtime, a clean end on a signal, and an end on any panic.

use std::{
    io::{self, Write},
    panic,
    process::{self, ExitCode},
    thread,
    time::Duration,
};

use anyhow::Context;
use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

/// Beside the main one. The services mostly wait for the network; each further thread costs wake-ups and an arena.
const THREADS: usize = 1;

/// Flatten this into a command that runs until it is stopped.
#[derive(clap::Args)]
#[command(next_help_heading = "Logs")]
#[group(id = "logs")]
pub struct Args {
    /// The shape of the log lines on standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
    /// The least level that is logged: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
    /// For the tests and the soak, which show that the loss of one task stops the service
    #[cfg(unix)]
    #[arg(long, hide = true)]
    panic_on_sigusr1: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    /// Starts the logs and runs a service to its end.
    pub fn run(&self, service: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<ExitCode> {
        self.run_in_batches(Duration::ZERO, service)
    }

    /// Runs a service, pausing whenever it runs out of work. Answers that are handled together cost far less.
    pub fn run_in_batches(
        &self,
        pause: Duration,
        service: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<ExitCode> {
        // Libraries stay silent: their lines repeat ours, and may hold credentials.
        let logs = tracing_subscriber::registry().with(Targets::new().with_target("loadline", self.log_level));
        let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(false).with_target(false);
        match self.log_format {
            Format::Text => logs.with(lines).try_init()?,
            Format::Json => logs.with(lines.json().flatten_event(true)).try_init()?,
        }
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(THREADS).on_thread_park(move || thread::sleep(pause)).enable_all();
        let runtime = runtime.build().context("cannot start the runtime")?;
        exit_on_any_panic();
        let result = runtime.block_on(async {
            #[cfg(unix)]
            if self.panic_on_sigusr1 {
                plant_a_panic()?;
            }
            service.await
        });
        runtime.shutdown_background();
        result.map(|()| ExitCode::SUCCESS)
    }
}

/// A service that went on without a watch or a reconciler would stay ready on frozen data. One that exits is restarted,
/// and a standby takes its Lease.
fn exit_on_any_panic() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        print(panic);
        let _ = writeln!(io::stderr(), "error: a task has panicked, so the service stops; this is a bug in loadline");
        process::exit(crate::FAILURE.into());
    }));
}

#[cfg(unix)]
fn plant_a_panic() -> io::Result<()> {
    let mut signal = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::user_defined1())?;
    tokio::spawn(async move { assert!(signal.recv().await.is_none(), "--panic-on-sigusr1 was given") });
    Ok(())
}

/// Completes at the first SIGTERM or Ctrl-C after this call, which must be made inside [`Args::run`].
#[cfg(unix)]
pub fn shutdown() -> io::Result<impl Future<Output = ()> + Send> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Completes at the first Ctrl-C after this call, which must be made inside [`Args::run`].
#[cfg(windows)]
pub fn shutdown() -> io::Result<impl Future<Output = ()> + Send> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
