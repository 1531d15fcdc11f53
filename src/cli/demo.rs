//! `demo`: invented files through the real import, store and analysis, in a folder of its own.

use std::io::Write;

use super::args;
use crate::analysis::Snapshot;
use crate::app::context::App;
use crate::app::import::{by_provider, import};
use crate::app::{self, demo};
use crate::config::Config;
use crate::daemon::Daemon;
use crate::domain::shifted;
use crate::report::{self, Data};
use crate::source::files::ImportOptions;
use crate::store::Store;
use crate::support::error::Result;
use crate::support::stdout::stdout;
use crate::support::{clock, files};

pub fn run(args: &args::DemoArgs, global: &args::Global) -> Result<()> {
    let today = global.as_of.unwrap_or_else(clock::today);
    let scratch = tempfile::Builder::new().prefix("sharepulse-demo-").tempdir()?;
    let config = demo::config(scratch.path())?;
    let store = Store::at(scratch.path().join("state")).with_providers(&config.providers);
    let mut app = App { config, config_file: None, store, as_of: Some(today), served: None };

    tracing::info!("inventing a year of Helio, a company that does not exist");
    let exports = demo::write_files(scratch.path(), today)?;
    for (store, paths) in by_provider(&app, None, vec![exports])? {
        import(
            &store,
            &paths,
            &ImportOptions { today, through_today: true, assume_quiet: true, ..ImportOptions::default() },
        )?;
    }
    for (provider, inventory) in demo::inventories(today) {
        let mut commit = app.store_of(Some(provider))?.begin(false, &Default::default())?;
        commit.put_inventory(inventory)?;
        commit.finish()?;
    }
    app.config.delivery.check = true;

    let path = args.out.join("report.html");
    files::write_whole(&path, report::render(&Snapshot::of(&app.sources()?.analysis())?, Data::Invented)?.as_bytes())?;
    writeln!(stdout(), "{}", path.display())?;
    if let Some(folder) = &args.keep_files {
        demo::keep(scratch.path(), folder)?;
        tracing::info!(
            "to try the other commands, run `sharepulse --as-of {today} import exports` in {}",
            folder.display()
        );
    }
    if !args.serve {
        tracing::info!("open that report in a browser, or add --serve for the console");
        return Ok(());
    }

    // Only the server's settings are taken from a real config.
    app.config.server = global.config.as_deref().map(Config::load).transpose()?.unwrap_or_default().server;
    args.listen.inspect(|&address| app.config.server.listen_on(address));
    demo::act_out(&app, today)?;
    for issued_on in (1..=2).map(|weeks| shifted(today, -7 * weeks)) {
        let mut then = App { as_of: Some(issued_on), ..app.clone() };
        then.config.delivery.check = false;
        app::report::issue_report(&then, &then.sources()?.analysis(), Data::Invented, issued_on)?;
    }
    Daemon::new(app.clone(), Data::Invented)?.serve(|| Ok(app.clone()))
}
