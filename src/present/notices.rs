//! What a reader must know before trusting the figures, in sentences.

use std::fmt::{self, Display, Formatter};

use chrono::NaiveDate;

use super::signals;
use super::text::{short_name, span};
use crate::analysis::{Notice, ProviderGap, Remark, Warning};
use crate::config::List;
use crate::domain::{CalendarPeriod, View, Window};
use crate::support::format::{capitalised, counted, date, list};

impl Display for Notice {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Warning(warning) => warning.fmt(out),
            Self::Note(notice) => out.write_str(&remark(notice)),
        }
    }
}

impl Display for Warning {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&warning(self))
    }
}

impl Display for ProviderGap {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} of provider {} ", capitalised(self.view.subject()), self.provider)?;
        if !self.was_ever_read {
            return out.write_str("has never been read, so every total lacks it.");
        }
        let days = list(self.days.runs().iter().map(Window::to_string), 3);
        write!(
            out,
            "was not read for {days}. Those days are unknown, not silent, and totals over them are lower bounds."
        )
    }
}

fn warning(warning: &Warning) -> String {
    match warning {
        Warning::NoData(today) => {
            format!("No data up to {}. Run `sharepulse collect` or `sharepulse import`.", date(*today))
        }
        Warning::NoUsageUpTo(today) => {
            format!("No usage up to {}. Run `sharepulse collect` or `sharepulse import`.", date(*today))
        }
        Warning::UnsettledPeriod { period, views, settled } => unsettled(*period, views, *settled),
        Warning::UnreadInPeriod { period, view, days, providers } => unread_in(*period, *view, *days, providers),
        Warning::UnreadCharges(period) => {
            format!("{} was not read on every day of {}, so charges may be missing.", View::Revenue, period.in_words())
        }
        Warning::NoUsage => {
            format!("{} has not been read, so usage is unknown and no region can be called idle.", View::Access)
        }
        Warning::Stale { view, last_read, settled, today } => format!(
            "{} data is stale: it was read only up to {}, {} before this report. Its figures stop on {}.",
            capitalised(view.subject()),
            date(*last_read),
            counted((*today - *last_read).num_days(), "day"),
            date(*settled),
        ),
        Warning::NoRows => format!("{} was read, and has no rows. Direct shares do not appear in it.", View::Access),
        Warning::NoRowAfter(view, newest) => format!(
            "{view} has no row after {}. Either all {} stopped, or the view is delayed: check before acting on it.",
            date(*newest),
            if *view == View::Access { "use" } else { "refreshes have" },
        ),
        Warning::ProviderGap(gap) => gap.to_string(),
        Warning::UnreadDays(view, days) => format!(
            "{} was never read for {} of the last 28 days ({}). They are unknown, not silent, and totals over them are lower bounds.",
            capitalised(view.subject()),
            days.runs().iter().map(|run| run.len()).sum::<u64>(),
            list(days.runs().iter().map(|run| if run.len() == 1 { date(run.first) } else { span(*run) }), 3),
        ),
        Warning::StorageEnds(day) => {
            format!("{} has no row after {}, so storage is not known for later days.", View::Storage, date(*day))
        }
        Warning::Outage(outage) => format!("{} Check delivery before contacting them.", signals::outage(outage)),
        Warning::QueryNotRun(List::Contracts) => {
            "`contracts.query` has not been run yet, so the roster’s values stand in. `sharepulse collect` runs it."
                .to_owned()
        }
        Warning::InList(sentence) => sentence.clone(),
        Warning::UnknownProducts(names) => unknown_products(names),
        Warning::WithoutAContract(names) => without_a_contract(names),
        Warning::QueryNotRun(List::Roster) => {
            "`roster.query` has not been run yet, so accounts are shown one by one. `sharepulse collect` runs it."
                .to_owned()
        }
        Warning::SharedListing { listing, providers } => format!(
            "Listing {listing} is stored under the providers {}, and counts once. If they are one account, join them with `sharepulse provider rename`.",
            list(providers, 5)
        ),
        Warning::BadRoster(error) => {
            format!("The last good roster is shown, and no alert is raised until it is mended: {error}.")
        }
    }
}

fn unknown_products(names: &[String]) -> String {
    format!(
        "No product is called {}, as some contracts have it, so no charge or query counts towards those. \
         Give a product that name under [[products]].",
        list(names.iter().map(|name| format!("“{}”", short_name(name))), 5)
    )
}

fn without_a_contract(names: &[String]) -> String {
    format!(
        "The roster has {} as paying, but none of their contracts is in force, so they earn nothing. \
         Add the current contract, or make them inactive in the roster.",
        list(names.iter().map(|name| short_name(name)), 5)
    )
}

fn unsettled(period: CalendarPeriod, views: &[View], settled: NaiveDate) -> String {
    format!(
        "{} has not settled: {} figures stop on {}, and are set against the same days of {}.",
        period.in_words(),
        list(views.iter().map(|view| view.subject()), 2),
        date(settled),
        period.previous().in_words(),
    )
}

fn unread_in(period: CalendarPeriod, view: View, days: u64, providers: &[String]) -> String {
    let whose = if providers.is_empty() { String::new() } else { format!(", for provider {}", list(providers, 5)) };
    format!(
        "{} was not read on {} of {}{whose}. Those days are unknown, so that {}’s totals are lower bounds.",
        capitalised(view.subject()),
        counted(days, "day"),
        period.in_words(),
        period.unit(),
    )
}

fn remark(remark: &Remark) -> String {
    match remark {
        Remark::NoCost => format!("{} has not been read, so cost is unknown.", View::Refresh),
        Remark::QueriesWithoutAccount(last) => format!(
            "Some queries, the last on {}, name no consumer account, or a forgotten one. They are left out of usage.",
            date(*last)
        ),
        Remark::QueriesWithoutRegion(last) => {
            format!(
                "Some queries, the last on {}, name no region. Their accounts stand apart, in the region UNKNOWN.",
                date(*last)
            )
        }
        Remark::UnqueriedListings(listings) => {
            format!("Listed under [[products]], but never queried: {}.", list(listings, 5))
        }
        Remark::NoListPrices(why) => format!("List prices are not used: {why}."),
        Remark::ProspectsLeftOut(rows) => {
            format!("The roster leaves out {} of prospects, by their status or their type.", counted(*rows, "row"))
        }
        Remark::NoRateSheet => {
            format!("`pricing.rate_sheet` is on, and no row of {} is stored. `cost.check` reads it.", View::RateSheet)
        }
        Remark::RetiredProvider(name) => {
            format!("Provider {name} is stored, and is not in the config. Its days still count.")
        }
        Remark::NoHomeRegion(name) => format!(
            "Provider {name}’s transfer is unpriced, as its own region is not known. Set `home_region` in its entry of [[providers]]."
        ),
        Remark::UnrefreshedRegions(regions) => {
            format!("Priced under [pricing.regions], but not refreshed in these 28 days: {}.", list(regions, 5))
        }
    }
}
