//! The values that every other module speaks in.

mod account;
mod calendar_period;
mod check;
mod coverage;
mod crontab;
mod days;
mod figure;
mod listings;
mod names;
mod note;
mod owner;
mod page_address;
mod provider;
mod refresh_schedule;
mod send_problem;
mod signal_kind;
mod status;
mod view;
mod written_currency;
mod written_date;
mod written_number;

pub use account::{AccountId, Region, UNKNOWN};
pub(crate) use calendar_period::CalendarPeriod;
pub use check::Check;
pub use coverage::Coverage;
pub use crontab::Crontab;
pub use days::{Month, Period, Window, date_of, day_number, shifted};
pub(crate) use figure::Figure;
pub use listings::{ListingSet, UNATTRIBUTED};
pub use names::{ObjectName, identifier, is_plain, literal, name_parts, quoted};
pub(crate) use note::{
    Author, Note, NoteOutcome, SignalKey, count_outcomes, due_follow_ups, outcomes_in_words, pending_follow_ups,
};
pub(crate) use owner::Owner;
pub(crate) use page_address::{consumer_path, url_encoded};
pub(crate) use provider::DEFAULT_PROVIDER;
pub use provider::Provider;
pub use refresh_schedule::RefreshSchedule;
pub(crate) use send_problem::SendProblem;
pub use signal_kind::SignalKind;
pub use status::{AlertKind, Status};
pub use view::{LAG_DAYS, RETAINED_DAYS, View};
pub(crate) use written_currency::WrittenCurrency;
pub use written_date::DateOrder;
pub(crate) use written_date::{Evidence, WrittenDate, ambiguous};
pub use written_number::DecimalMark;
pub(crate) use written_number::{WrittenNumber, ambiguous_mark, is_rounded, may_be_rounded, rounded};
