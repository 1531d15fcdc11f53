//! `report`, `export` and `publish`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::args;
use crate::analysis::{Analysis, Snapshot};
use crate::app::context::App;
use crate::app::job::Job;
use crate::app::{self, find, notify, open_signals};
use crate::config::Topic;
use crate::domain::CalendarPeriod;
use crate::export::{Filter, Format};
use crate::notify::Routes;
use crate::present::customer::CustomerView;
use crate::publish::{self, SetupPart};
use crate::report::{self, Data};
use crate::source::snowflake::statements;
use crate::store::Lock;
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::stdout::stdout;
use crate::support::unix_signals::UnixSignals;
use crate::{export, snowflake, store};

/// It is taken before the store is read, so that no `forget` comes between that and the archive.
struct Sending {
    lock: Lock,
    signals: UnixSignals,
}

impl Sending {
    fn if_asked(send: bool, app: &App) -> Result<Option<Self>> {
        let begin = || {
            let signals = UnixSignals::listen()?;
            Ok(Self { lock: app.store.lock_for_sending(&signals.stop)?, signals })
        };
        send.then(begin).transpose()
    }
}

pub fn report(app: &App, args::ReportArgs { out, consumer, send, period, format }: args::ReportArgs) -> Result<()> {
    out.iter().try_for_each(|out| check_is_no_input(out, app))?;
    let is_xlsx =
        out.as_ref().and_then(|out| out.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx"));
    match period {
        Some(period) => {
            return period_report(
                app,
                CalendarPeriod::parse(&period, app.config.report.fiscal_year_start)
                    .map_err(|why| Error::usage(format!("{period:?} is no period")).hint(why))?,
                format.map_or(is_xlsx, |format| format == args::ReportFormat::Xlsx),
                send,
                out,
            );
        }
        None if is_xlsx => {
            return Err(Error::usage("only a period has a workbook").hint("add --period, such as --period 2026-11"));
        }
        None => {}
    }
    let sending = Sending::if_asked(send, app)?;
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let snapshot = Snapshot::of(&analysis)?;
    open_signals::keep(&app.store, sources.fingerprint, &analysis);
    log_warnings(&analysis);
    if let Some(sending) = sending {
        send_report(app, &analysis, sending)?;
        if out.is_none() {
            return Ok(());
        }
    }
    let html = match consumer
        .map(|wanted| find::consumer(&snapshot.consumers, &analysis.inputs.roster, &wanted))
        .transpose()?
    {
        Some(consumer) => {
            let view = CustomerView::of(&consumer.id, &snapshot.consumers, analysis.year()?, snapshot.today);
            report::render_for_customer(
                &view.ok_or_else(|| Error::new("there is no usage to show yet"))?,
                snapshot.company.as_deref(),
            )?
        }
        None => report::render(&snapshot, Data::Real)?,
    };
    write_report(html.as_bytes(), out, format!("sharepulse-{}.html", app.today()))
}

fn period_report(app: &App, period: CalendarPeriod, is_xlsx: bool, send: bool, out: Option<PathBuf>) -> Result<()> {
    let sending = Sending::if_asked(send, app)?;
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let review = app::report::review(&app.store, &analysis, period)?;
    review.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    if let Some(sending) = sending {
        app::report::send_review(app, &analysis, &review, Data::Real)?;
        if notify::drain(app, sending.lock, &sending.signals.stop)? == 0 {
            tracing::info!("nothing was sent: the same figures go to each recipient once");
        }
        if out.is_none() {
            return Ok(());
        }
    }
    match is_xlsx {
        true => write_report(&export::workbook(&review)?, out, format!("sharepulse-{period}.xlsx")),
        false => write_report(
            report::render_review(&review, &app.config, Data::Real)?.as_bytes(),
            out,
            format!("sharepulse-{period}.html"),
        ),
    }
}

/// A slip after `--out` must not replace what may have no other copy.
fn check_is_no_input(out: &Path, app: &App) -> Result<()> {
    let Ok(existing) = out.canonicalize() else { return Ok(()) };
    let is_it = |path: &Option<PathBuf>| path.iter().flat_map(|path| path.canonicalize()).any(|path| path == existing);
    let inputs = [
        ("the roster", is_it(&app.config.roster.file)),
        ("the list of contracts", is_it(&app.config.contracts.0.file)),
        ("the config", is_it(&app.config_file)),
        ("a backup", store::is_backup(out)),
    ];
    let Some((what, _)) = inputs.into_iter().find(|(_, is_it)| *is_it) else { return Ok(()) };
    Err(Error::usage(format!("{} is {what}, and is not written over", out.display())).hint("name another file"))
}

/// `dated` is the file for a terminal, which has no use for the bytes.
fn write_report(contents: &[u8], out: Option<PathBuf>, dated: String) -> Result<()> {
    match out.or_else(|| stdout().is_terminal().then(|| dated.into())).filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            files::write_whole(&path, contents)?;
            tracing::info!("wrote {}", path.display());
        }
        None => stdout().write_all(contents)?,
    }
    Ok(())
}

fn send_report(app: &App, analysis: &Analysis<'_>, sending: Sending) -> Result<()> {
    if Routes::new(analysis.inputs).of_topic(Topic::Reports).is_empty() {
        return Err(Error::usage("nobody is set to get the report").hint("set `email.report_to`, or add a webhook"));
    }
    app::report::issue_report(app, analysis, Data::Real, app.today())?;
    if notify::drain(app, sending.lock, &sending.signals.stop)? == 0 {
        tracing::info!("nothing was sent: a day's report goes to each recipient once");
    }
    Ok(())
}

pub fn publish(app: &App, only_print: Option<SetupPart>) -> Result<()> {
    let Some(part) = only_print else {
        app::publish::run(app, &mut app::publish::sign_in(app, &UnixSignals::listen()?.stop)?)?;
        app.remember_roster();
        return Job::Publish.record_manual_success(app);
    };
    writeln!(
        stdout(),
        "{}",
        publish::instructions(&app.config, app::publish::store_written_to(app)?.read()?.provider(), part)?
    )?;
    tracing::warn!("these tables name every customer; share them only with those who may see your customer list");
    Ok(())
}

pub fn export(app: &App, args::ExportArgs { table, format, from, to, conditions }: args::ExportArgs) -> Result<()> {
    let filter = Filter { from, to, values: conditions };
    let within = filter.days()?;
    if format == Format::Parquet && stdout().is_terminal() {
        return Err(Error::usage("Parquet is not text").hint(format!("send it to a file: > {}.parquet", table.name())));
    }
    let sources = app.sources()?;
    let analysis = sources.analysis();
    if table.is_daily() {
        // A streamed table must not be half written when a damaged file is found.
        sources.history.verify()?;
        analysis.daily().provider_gaps(within).iter().for_each(|warning| tracing::warn!("{warning}"));
    }
    table.write(&analysis, within, &mut filter.sink(table, format.sink(stdout())))?;
    open_signals::keep(&app.store, sources.fingerprint, &analysis);
    if !table.is_daily() {
        log_warnings(&analysis);
    }
    Ok(())
}

/// Those on the parts that have been worked out.
pub(super) fn log_warnings(analysis: &Analysis<'_>) {
    for notice in analysis.notices().iter().filter(|notice| notice.is_warning()) {
        tracing::warn!("{notice}");
    }
}

pub fn print_statements(app: &App) -> Result<()> {
    let mut out = stdout();
    writeln!(
        out,
        "-- Every statement that sharepulse may run. Only the dates change from run to run, and the names in braces."
    )?;
    let publishing = app.config.publish.schema.iter().flat_map(publish::statements);
    let clock =
        app.config.publish.schema.iter().filter(|_| !app.config.delivery.check).map(|_| snowflake::CLOCK.to_owned());
    for statement in statements::all(app.today(), &app.config).into_iter().chain(clock).chain(publishing) {
        writeln!(out, "\n{};", statement.trim_end())?;
    }
    Ok(())
}
