//! The command line, as the user types it.

use std::path::PathBuf;

use chrono::NaiveDate;
use clap::{Args, Parser, Subcommand};

use crate::domain::{DateOrder, DecimalMark, NoteOutcome, SignalKind, typed_date};
use crate::export::{ExportTable, Format};
use crate::publish::SetupPart;
use crate::support::logging::LogFormat;
use crate::support::text;

/// Who uses your Snowflake listings, who has gone quiet, and what each region costs.
#[derive(Debug, Parser)]
#[command(version, max_term_width = 110, after_help = "Start with `sharepulse demo`, which needs no account.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    pub global: Global,
}

#[derive(Clone, Debug, Args)]
pub struct Global {
    /// The config file [default: ./sharepulse.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE", env = "SHAREPULSE_CONFIG")]
    pub config: Option<PathBuf>,
    /// Where history is kept [default: `state_dir` in the config, else sharepulse in $XDG_DATA_HOME or ~/.local/share]
    #[arg(long, global = true, value_name = "DIR", env = "SHAREPULSE_STATE_DIR")]
    pub state_dir: Option<PathBuf>,
    /// Act as if this were today, and ignore later rows [default: the UTC date]
    #[arg(long, global = true, value_name = "DATE", value_parser = typed_date)]
    pub as_of: Option<NaiveDate>,
    /// The form of the logs on standard error
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", env = "SHAREPULSE_LOG_FORMAT")]
    pub log_format: LogFormat,
    /// Log only warnings and errors
    #[arg(long, short, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Log details too
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

#[derive(Debug, Subcommand, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Command {
    /// Send an invented year through the real pipeline, and write its report
    Demo(DemoArgs),
    /// Write a commented config, and print the SQL that grants the least privilege
    Init(InitArgs),
    /// Check the config, the store, the sign-in and each view, and say how to fix what fails
    Doctor {
        /// Only print every statement that sharepulse may run
        #[arg(long)]
        sql: bool,
    },
    /// Read the views from Snowflake into the store
    Collect(CollectArgs),
    /// Read exported files (CSV, JSON or Parquet), each recognised by its columns
    Import(ImportArgs),
    /// Write the weekly report, or that of a month, a quarter or a year
    Report(ReportArgs),
    /// Write a table to standard output
    Export(ExportArgs),
    /// Send each owner a digest of what has changed since the last run
    Notify(NotifyArgs),
    /// Record what you learnt about a consumer
    Note(NoteArgs),
    /// Pause one consumer's alerts. Without a consumer, list the snoozes
    Snooze(SnoozeArgs),
    /// Say which customer an account belongs to
    Link(LinkArgs),
    /// Change a consumer's owner
    Assign(AssignArgs),
    /// Apply today's roster to earlier days, to correct a mistake in it
    Restate(RestateArgs),
    /// Take back one link, assignment or other edit of the roster
    Undo {
        /// Its id, from `export roster-edits`
        id: String,
        /// Who does this [default: $USER]
        #[arg(long, value_name = "NAME")]
        author: Option<String>,
    },
    /// Show the evidence on one consumer and their alerts, or who would miss an object
    Explain(ExplainArgs),
    /// Write the results to a Snowflake schema
    Publish {
        /// Only print the set-up, for a person to apply
        #[arg(long, value_name = "PART", num_args = 0..=1, default_missing_value = "all")]
        setup: Option<SetupPart>,
    },
    /// Replay your history: how many alerts these settings would have sent, and who came back
    Backtest(BacktestArgs),
    /// Collect and alert on a schedule, and serve the console, the report, the tables and the metrics
    Run {
        /// Do one cycle and exit, for cron
        #[arg(long)]
        once: bool,
    },
    /// Copy the store to one file, also while the daemon runs
    Backup {
        /// A new file, or an earlier backup to replace. A name that ends in .gz gives a compressed one
        file: PathBuf,
        /// Replace the earlier backup even if it has days, notes or reports that the store lacks
        #[arg(long)]
        replace: bool,
    },
    /// Bring a backup back into an empty store, or mend a store's damaged files from it
    Restore {
        /// A file that `backup` wrote, also in gzip, or a state directory
        file: PathBuf,
        /// Put the whole backup in place of the store, which is kept beside it
        #[arg(long)]
        replace: bool,
        /// Take a damaged month that has changed since back to the backup's; its later days then count as unread
        #[arg(long, conflicts_with = "replace")]
        older: bool,
    },
    /// Take in another store's history, such as that of a second provider account
    Merge {
        /// Its state directory, or a backup of it. It is not changed
        path: PathBuf,
        /// Which of the config's [[providers]] its history belongs to
        #[arg(long, value_name = "NAME")]
        provider: Option<String>,
    },
    /// Rename or drop a provider's stored history
    #[command(subcommand)]
    Provider(ProviderCommand),
    /// Erase a consumer from the store for good. Without --yes, only show what would go
    Forget {
        /// An id, a name, an account or a locator
        consumer: String,
        /// Also replace the words in other people's notes that only may be their name
        #[arg(long)]
        every_mention: bool,
        /// Do it
        #[arg(long)]
        yes: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Subcommand)]
pub enum ProviderCommand {
    /// Give a provider's history another name. Two histories of one account are joined
    Rename {
        /// Its name in the store. A history from before [[providers]] is called default
        old: String,
        new: String,
    },
    /// Remove a provider's history, and keep a copy of the store. Without --yes, only show what would go
    Drop {
        name: String,
        /// Do it
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Debug, Args)]
pub struct DemoArgs {
    /// The folder for report.html
    #[arg(long, value_name = "DIR", default_value = "sharepulse-demo")]
    pub out: PathBuf,
    /// Also write the invented exports, roster and config to this new folder
    #[arg(long, value_name = "DIR")]
    pub keep_files: Option<PathBuf>,
    /// Then serve it as the daemon would, until stopped
    #[arg(long)]
    pub serve: bool,
    /// The address to serve on [default: `server.listen` of a --config, else 127.0.0.1:9850]
    #[arg(long, value_name = "ADDRESS", requires = "serve")]
    pub listen: Option<std::net::SocketAddr>,
}

#[derive(Debug, Args)]
pub struct InitArgs {
    /// Your account identifier, such as myorg-myaccount
    #[arg(long)]
    pub account: Option<String>,
    /// For several provider accounts, a short name for each, and its account identifier after an = if you like
    #[arg(long, value_name = "NAME[=ACCOUNT]", conflicts_with = "account")]
    pub provider: Vec<String>,
    /// The service user to create
    #[arg(long, default_value = "SHAREPULSE")]
    pub user: String,
    /// The role to create
    #[arg(long, default_value = "SHAREPULSE")]
    pub role: String,
    /// The warehouse to create or use
    #[arg(long, default_value = "SHAREPULSE_WH")]
    pub warehouse: String,
    /// Only print the SQL
    #[arg(long)]
    pub sql: bool,
}

#[derive(Debug, Args)]
pub struct CollectArgs {
    /// Replace stored days even where Snowflake now has less
    #[arg(long)]
    pub replace: bool,
    /// Also read again from this day on
    #[arg(long, value_name = "DATE", value_parser = typed_date)]
    pub since: Option<NaiveDate>,
}

#[derive(Debug, Args)]
pub struct ImportArgs {
    /// Files, or folders of them. Together they are one read
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Which of the config's [[providers]] the files are from. A folder of folders with their names needs none
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// Replace stored days even where the files have less. A copy of the store is kept
    #[arg(long)]
    pub replace: bool,
    /// Confirm that the days between the files, and from the newest row to --as-of, were truly silent
    #[arg(long)]
    pub assume_quiet: bool,
    /// The column names, in order, of files that have no header
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// How to read a date such as 03/04/2026
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// How to read a number such as 1,250
    #[arg(long, value_name = "MARK")]
    pub decimal_mark: Option<DecimalMark>,
    /// Take numbers that a spreadsheet rounded, such as 5.49756E+11
    #[arg(long)]
    pub accept_rounded: bool,
    /// Take a file of exactly 1,048,575 rows, which Excel has probably cut
    #[arg(long)]
    pub accept_truncated: bool,
    /// The time zone of a tool that turned dates into timestamps, such as Europe/Berlin
    #[arg(long, value_name = "ZONE")]
    pub timezone: Option<chrono_tz::Tz>,
    /// The encoding of the text files, such as windows-1251, in place of the one that is detected
    #[arg(long, value_name = "NAME", value_parser = text::encoding_named)]
    pub encoding: Option<&'static encoding_rs::Encoding>,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// [default: standard output, or a dated file if that is a terminal]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Write one consumer's page instead, for a renewal meeting
    #[arg(long, value_name = "CONSUMER")]
    pub consumer: Option<String>,
    /// Issue it now: archive it, and send it to its recipients
    #[arg(long, conflicts_with = "consumer")]
    pub send: bool,
    /// Write a period against the one before instead: 2026-11, 2026-Q4, 2026, FY2027, FY2027-Q3 or 2026-08..2026-10
    #[arg(long, conflicts_with = "consumer")]
    pub period: Option<String>,
    /// The form of a period's report [default: xlsx if --out ends in .xlsx, else html]
    #[arg(long, requires = "period")]
    pub format: Option<ReportFormat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    Html,
    /// Its tables, as an Excel workbook
    Xlsx,
}

#[derive(Debug, Args)]
pub struct ExportArgs {
    pub table: ExportTable,
    #[arg(long, default_value = "csv")]
    pub format: Format,
    /// Only rows from this day on. A table of months gets the whole month
    #[arg(long, value_name = "DATE", value_parser = typed_date)]
    pub from: Option<NaiveDate>,
    /// Only rows up to this day
    #[arg(long, value_name = "DATE", value_parser = typed_date)]
    pub to: Option<NaiveDate>,
    /// Only rows with this value, in any letter case. Repeat it for more columns, or for more values of one
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = condition)]
    pub conditions: Vec<(String, String)>,
}

fn condition(text: &str) -> Result<(String, String), &'static str> {
    let (column, value) = text.split_once('=').ok_or("expected a column and a value, such as status=dormant")?;
    Ok((column.to_owned(), value.to_owned()))
}

#[derive(Debug, Args)]
pub struct NotifyArgs {
    /// Show the messages, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Give up the waiting messages that are refused for good
    #[arg(long, conflicts_with = "dry_run")]
    pub drop_refused: bool,
    /// Only send one test message through every channel
    #[arg(long, conflicts_with_all = ["dry_run", "drop_refused"])]
    pub test: bool,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["customer", "clear", "none", "sure"]))]
#[command(
    override_usage = "sharepulse link [OPTIONS] <ACCOUNT> <CUSTOMER|--clear|--none>\n       sharepulse link [OPTIONS] --sure"
)]
pub struct LinkArgs {
    /// A locator, or ORGANIZATION.ACCOUNT
    #[arg(required_unless_present = "sure", conflicts_with = "sure")]
    pub account: Option<String>,
    /// An id or a name
    pub customer: Option<String>,
    /// Take back what people decided of the account, so that the roster alone says whose it is
    #[arg(long)]
    pub clear: bool,
    /// Link the account to nobody, whatever the roster says
    #[arg(long)]
    pub none: bool,
    /// Confirm every suggestion that `export link-suggestions` marks as sure
    #[arg(long)]
    pub sure: bool,
    /// Who does this [default: $USER]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
}

#[derive(Debug, Args)]
pub struct RestateArgs {
    /// The first day to which it applies
    #[arg(long, value_name = "DATE")]
    pub from: NaiveDate,
    /// Restate only this customer
    pub consumer: Option<String>,
    /// Do it. Without this, only what would change is shown
    #[arg(long)]
    pub yes: bool,
    /// Who does this [default: $USER]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
}

#[derive(Debug, Args)]
pub struct AssignArgs {
    /// An id, a name, an account or a locator
    pub consumer: String,
    /// A mail address or a name, as the roster would have it
    #[arg(required_unless_present = "clear", conflicts_with = "clear")]
    pub owner: Option<String>,
    /// Take back all assignments, so that the roster alone says who owns them
    #[arg(long)]
    pub clear: bool,
    /// Who does this [default: $USER]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
}

#[derive(Debug, Args)]
pub struct SnoozeArgs {
    /// An id, a name, an account or a locator
    pub consumer: Option<String>,
    /// The last day of the snooze
    #[arg(long, value_name = "DATE", value_parser = typed_date, requires = "consumer")]
    pub until: Option<NaiveDate>,
    /// Why, for whoever wonders later
    #[arg(long, value_name = "TEXT", requires = "consumer")]
    pub reason: Option<String>,
    /// End the snooze now
    #[arg(long, requires = "consumer", conflicts_with_all = ["until", "reason"])]
    pub clear: bool,
    /// Who does this [default: $USER]
    #[arg(long, value_name = "NAME", requires = "consumer")]
    pub author: Option<String>,
}

#[derive(Debug, Args)]
pub struct NoteArgs {
    /// An id, a name, an account or a locator
    #[arg(required_unless_present = "withdraw")]
    pub consumer: Option<String>,
    /// What you learnt
    #[arg(required_unless_present_any = ["withdraw", "move_id"])]
    pub text: Option<String>,
    /// Undo the effects of the note with this id, from `export notes`. It stays on record
    #[arg(long, value_name = "ID", conflicts_with_all = ["consumer", "outcome", "follow_up", "signals", "move_id"])]
    pub withdraw: Option<String>,
    /// Move the note with this id to CONSUMER
    #[arg(long = "move", value_name = "ID", conflicts_with_all = ["text", "outcome", "follow_up", "signals"])]
    pub move_id: Option<String>,
    /// contacted, expected_pause, our_fault, false_alarm, recovered or lost
    #[arg(long, value_parser = NoteOutcome::typed)]
    pub outcome: Option<NoteOutcome>,
    /// The day on which their owner is reminded
    #[arg(long, value_name = "DATE", value_parser = typed_date)]
    pub follow_up: Option<NaiveDate>,
    /// The kind of open signal that it is about. Repeat it for more [default: those that alerts have reported, else all]
    #[arg(long = "signal", value_name = "KIND", value_parser = signal_kind)]
    pub signals: Vec<SignalKind>,
    /// Who writes this [default: $USER]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("subject").required(true).args(["consumer", "object"]))]
pub struct ExplainArgs {
    /// An id, a name, an account or a locator
    pub consumer: Option<String>,
    /// Say who would be hurt by dropping this table or view: NAME, SCHEMA.NAME or DATABASE.SCHEMA.NAME
    #[arg(long)]
    pub object: Option<String>,
    /// Or only this column of it
    #[arg(long, requires = "object")]
    pub column: Option<String>,
}

#[derive(Debug, Args)]
pub struct BacktestArgs {
    /// The first day to replay [default: four weeks into history]
    #[arg(long, value_name = "DATE", value_parser = typed_date)]
    pub since: Option<NaiveDate>,
    /// Write JSON
    #[arg(long)]
    pub json: bool,
}

fn signal_kind(text: &str) -> Result<SignalKind, String> {
    let names = || SignalKind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
    SignalKind::ALL
        .iter()
        .copied()
        .find(|kind| kind.name() == text)
        .ok_or_else(|| format!("a kind is one of {}", names()))
}
