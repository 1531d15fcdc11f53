//! The values that every other module speaks in.

mod account;
mod calendar_period;
mod check;
mod coverage;
mod crontab;
mod days;
mod listings;
mod names;
mod note;
mod outage_scope;
mod owner;
mod page_address;
mod provider;
mod refresh_schedule;
mod segment;
mod send_problem;
mod sent_report;
mod signal_kind;
mod snooze;
mod status;
mod view;
mod written_currency;
mod written_date;
mod written_flag;
mod written_number;

pub use account::{AccountId, Region, UNKNOWN, organization_of};
pub use calendar_period::{CalendarPeriod, FiscalYear, PeriodLength};
pub use check::Check;
pub use coverage::Coverage;
pub use crontab::Crontab;
pub use days::{Month, Period, Window, date_of, day_number, shifted, typed_date};
pub use listings::{ListingSet, UNATTRIBUTED};
pub use names::{ObjectName, identifier, is_plain, literal, name_parts, quoted};
pub(crate) use note::{
    Author, DescribedSignal, Note, NoteOutcome, SignalKey, Withdrawal, count_outcomes, due_follow_ups,
    pending_follow_ups,
};
pub use outage_scope::OutageScope;
pub(crate) use owner::Owner;
pub(crate) use page_address::{
    PathName, Total, column_path, consumer_path, cost_path, list_address, list_path, object_path, product_path,
    region_path, url_encoded,
};
pub(crate) use provider::DEFAULT_PROVIDER;
pub use provider::Provider;
pub use refresh_schedule::RefreshSchedule;
pub use segment::{Access, Segment};
pub(crate) use send_problem::SendProblem;
pub use sent_report::{SentReport, SentRevenue};
pub use signal_kind::SignalKind;
pub use snooze::{Snooze, SnoozeEnd};
pub use status::Status;
pub use view::{LAG_DAYS, RETAINED_DAYS, View};
pub(crate) use written_currency::WrittenCurrency;
pub use written_date::DateOrder;
pub(crate) use written_date::{DateOrderEvidence, WrittenDate, ambiguous};
pub(crate) use written_flag::yes_or_no;
pub use written_number::DecimalMark;
pub(crate) use written_number::{WrittenNumber, ambiguous_mark, is_rounded, may_be_rounded, rounded};
