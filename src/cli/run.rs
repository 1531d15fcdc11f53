//! Parses the command line, runs one command, and picks the exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tracing::Level;

use super::args::{self, Cli, Command, Global};
use super::{act, alerts, backup, demo, edit, explain, explain_object, forget, init, output, provider, read, restate};
use crate::app::context::App;
use crate::app::{collect, doctor};
use crate::daemon::Daemon;
use crate::report::Data;
use crate::support::error::{ErrorKind, Result};
use crate::support::logging::{self, LogFormat};
use crate::support::stdout::{self, stdout};
use crate::support::{memory, process};

pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    let level = match (global.quiet, global.verbose) {
        (true, _) => Level::WARN,
        (_, true) => Level::DEBUG,
        _ => Level::INFO,
    };
    process::set_command((&command).into());
    let is_daemon = matches!(command, Command::Run { .. });
    memory::configure(is_daemon);
    logging::start(global.log_format, level, is_daemon);
    // Without this, rustls picks no TLS provider if a dependency turns on a second one.
    rustls::crypto::aws_lc_rs::default_provider().install_default().ok();

    // These print a verdict, which holds whether or not anyone reads it.
    let is_check =
        matches!(&command, Command::Doctor { sql: false } | Command::Notify(args::NotifyArgs { test: true, .. }));
    let Err(error) = run(command, &global) else { return ExitCode::SUCCESS };
    match global.log_format {
        _ if stdout::reader_left() && !is_check => return ExitCode::SUCCESS,
        LogFormat::Json => tracing::error!(hint = error.advice(), "{error}"),
        LogFormat::Text => drop(writeln!(io::stderr(), "{}", error.explained())),
    }
    ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
}

fn run(command: Command, global: &Global) -> Result<()> {
    let app = || App::load(global.config.as_deref(), global.state_dir.as_deref(), global.as_of);
    match command {
        Command::Demo(args) => demo::run(&args, global),
        Command::Init(args) => init::run(&args, global.config.as_deref()),
        Command::Doctor { sql: true } => output::print_statements(&app()?),
        Command::Doctor { sql: false } => doctor::run(&app()?),
        Command::Collect(args) => read::collect(&app()?, &args),
        Command::Import(args) => read::import(&app()?, args),
        Command::Report(args) => output::report(&app()?, args),
        Command::Notify(args) => alerts::notify(&app()?, &args),
        Command::Note(args) => act::note(&app()?, args),
        Command::Snooze(args) => act::snooze(&app()?, args),
        Command::Link(args) => edit::link(&app()?, args),
        Command::Assign(args) => edit::assign(&app()?, args),
        Command::Restate(args) => restate::run(&app()?, args),
        Command::Undo { id, author } => edit::undo(&app()?, &id, author),
        Command::Explain(args::ExplainArgs { object: Some(object), column, .. }) => {
            explain_object::run(&app()?, &object, column.as_deref())
        }
        Command::Explain(args) => explain::run(&app()?, &args.consumer.unwrap_or_default()),
        Command::Publish { setup: part } => output::publish(&app()?, part),
        Command::Backtest(args) => alerts::backtest(&app()?, &args),
        Command::Export(args) => output::export(&app()?, args),
        Command::Merge { path, provider } => backup::merge(&app()?, &path, provider.as_deref()),
        Command::Provider(command) => provider::run(&app()?, command),
        Command::Forget { consumer, every_mention, yes } => forget::run(&app()?, &consumer, every_mention, yes),
        Command::Run { once } => {
            let first = app()?;
            collect::check_sign_in(&first.config)?;
            let daemon = Daemon::new(first, Data::Real)?;
            if once { daemon.run_once() } else { daemon.serve(app) }
        }
        Command::Backup { file, replace } => backup::backup(&app()?, &file, replace),
        Command::Restore { file, replace, older } => backup::restore(&app()?, &file, replace, older),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sharepulse", &mut script);
            Ok(stdout().write_all(&script)?)
        }
    }
}
