//! What a reader must know before trusting the figures.

use super::amount::Gap;
use super::context::data_window::DataWindow;
use super::context::entities::EntityIndex;
use super::context::keys::ProviderSet;
use super::snapshot::{Depth, Notice, Severity, Snapshot};
use crate::config::Config;
use crate::domain::{LAG_DAYS, Period, UNKNOWN, View, Window};
use crate::support::format::{self, capitalised, counted, date};

/// Warnings first.
pub(super) fn notices(snapshot: &Snapshot, entities: &EntityIndex<'_>, config: &Config, depth: Depth) -> Vec<Notice> {
    let warnings = warnings(snapshot, config, depth)
        .into_iter()
        .chain(about_shared_listings(snapshot, entities))
        .map(|text| Notice { severity: Severity::Warning, text });
    let notes =
        notes(snapshot, entities, config, depth).into_iter().map(|text| Notice { severity: Severity::Note, text });
    warnings.chain(notes).collect()
}

/// What may make a figure wrong.
fn warnings(snapshot: &Snapshot, config: &Config, depth: Depth) -> Vec<String> {
    let mut warnings = Vec::new();
    match (&snapshot.usage, &snapshot.cost) {
        (None, _) if depth == Depth::Consumers => warnings
            .push(format!("No usage up to {}. Run `sharepulse collect` or `sharepulse import`.", date(snapshot.today))),
        (None, None) => warnings
            .push(format!("No data up to {}. Run `sharepulse collect` or `sharepulse import`.", date(snapshot.today))),
        (None, Some(_)) => warnings
            .push(format!("{} has not been read, so usage is unknown and no region can be called idle.", View::Access)),
        (Some(_), _) => {}
    }
    for data_window in snapshot.data_windows() {
        warnings.extend(about_freshness(data_window, snapshot));
    }

    if let Some(day) = snapshot.costs.storage_ends {
        warnings.push(format!(
            "{} has no row after {}, so storage is not known for later days.",
            View::Storage,
            date(day)
        ));
    }
    for outage in snapshot.alert_input.outages.iter().take(3) {
        warnings.push(format!("{} Check delivery before contacting them.", outage.in_words()));
    }
    if config.roster.query.is_some() && snapshot.reconciliation.is_none() && snapshot.usage.is_some() {
        warnings.push(
            "`roster.query` has not been run yet, so accounts are shown one by one. `sharepulse collect` runs it."
                .to_owned(),
        );
    }
    warnings
}

/// A listing has one owner, so an earlier release took its files under two names.
fn about_shared_listings(snapshot: &Snapshot, entities: &EntityIndex<'_>) -> Option<String> {
    let names = |set: &ProviderSet| {
        let providers = snapshot.usage.iter().flat_map(|usage| &usage.providers).enumerate();
        providers.filter(|(place, _)| set.has_seen(*place)).map(|(_, provider)| &provider.name).collect::<Vec<_>>()
    };
    let (listing, set) =
        entities.listing_providers.iter().find(|(listing, set)| *listing != UNKNOWN && names(set).len() > 1)?;
    Some(format!(
        "Listing {listing} is stored under the providers {}, and counts once. If they are one account, join them with `sharepulse provider rename`.",
        format::list(names(set), 5)
    ))
}

/// What the figures leave out, and settings that have no effect.
fn notes(snapshot: &Snapshot, entities: &EntityIndex<'_>, config: &Config, depth: Depth) -> Vec<String> {
    let mut notes = Vec::new();
    if snapshot.usage.is_some() && snapshot.cost.is_none() && depth != Depth::Consumers {
        notes.push(format!("{} has not been read, so cost is unknown.", View::Refresh));
    }
    let anonymous = entities.accounts.iter().filter(|account| account.consumer.is_none());
    if let Some(last) = anonymous.flat_map(|account| &account.days).max() {
        notes.push(format!(
            "Some queries, the last on {}, name no consumer account, or a forgotten one. They are left out of usage.",
            date(*last)
        ));
    }
    let unplaced =
        entities.accounts.iter().filter(|account| account.consumer.is_some() && account.id.region().is_unknown());
    if let Some(last) = unplaced.flat_map(|account| &account.days).max() {
        notes.push(format!(
            "Some queries, the last on {}, name no region. Their accounts stand apart, in the region UNKNOWN.",
            date(*last)
        ));
    }
    let unseen: Vec<&str> =
        config.products.listings().filter(|listing| !entities.listings.contains(*listing)).collect();
    if !unseen.is_empty() && !entities.listings.is_empty() {
        notes.push(format!("Listed under [[products]], but never queried: {}.", format::list(unseen, 5)));
    }
    notes.extend(config.why_no_list_prices().map(|why| format!("List prices are not used: {why}.")));
    if config.pricing.uses_rate_sheet() && snapshot.cost.is_some() && snapshot.costs.rates.is_empty() {
        notes.push(format!(
            "`pricing.rate_sheet` is on, and no row of {} is stored. `cost.check` reads it.",
            View::RateSheet
        ));
    }
    let providers = snapshot.data_windows().next().map_or(&[][..], |data_window| &data_window.providers);
    for provider in providers.iter().filter(|provider| provider.is_retired) {
        notes.push(format!("Provider {} is stored, and is not in the config. Its days still count.", provider.name));
    }
    let lacks_transfer_rate = |name: &&String| {
        let mut totals = snapshot.costs.provider_totals.iter();
        totals.any(|(provider, spend)| provider == *name && spend.amount().gaps().contains(Gap::TransferRate))
    };
    for name in snapshot.costs.without_home_region.iter().filter(lacks_transfer_rate) {
        notes.push(format!(
            "Provider {name}’s transfer is unpriced, as its own region is not known. Set `home_region` in its entry of [[providers]]."
        ));
    }
    let regions = config.pricing.named_regions().map(|region| region.name());
    let unused: Vec<&str> =
        regions.filter(|name| snapshot.costs.regions.iter().all(|region| region.name != *name)).collect();
    if !unused.is_empty() && !snapshot.costs.regions.is_empty() {
        notes.push(format!(
            "Priced under [pricing.regions], but not refreshed in these 28 days: {}.",
            format::list(unused, 5)
        ));
    }
    notes
}

fn about_freshness(data_window: &DataWindow, snapshot: &Snapshot) -> Vec<String> {
    let (view, subject) = (data_window.view, capitalised(data_window.view.subject()));
    let mut warnings = Vec::new();
    let age = (snapshot.today - data_window.span.last).num_days();
    if data_window.is_stale(snapshot.today) {
        warnings.push(format!(
            "{subject} data is stale: it was read only up to {}, {} before this report. Its figures stop on {}.",
            date(data_window.span.last),
            counted(age, "day"),
            date(data_window.settled),
        ));
    }
    match data_window.newest_row {
        None if view == View::Access => {
            warnings.push(format!("{view} was read, and has no rows. Direct shares do not appear in it."))
        }
        Some(newest) if (data_window.settled - newest).num_days() >= LAG_DAYS => warnings.push(format!(
            "{view} has no row after {}. Either all {} stopped, or the view is delayed: check before acting on it.",
            date(newest),
            if view == View::Access { "use" } else { "refreshes have" },
        )),
        _ => {}
    }
    let window = data_window.window(Period::FourWeeks);
    let gaps = data_window.coverage.gaps_in(window);
    let run = |run: &Window| match run.len() {
        1 => date(run.first),
        _ => format!("{} to {}", format::short_date(run.first), date(run.last)),
    };
    warnings.extend(data_window.provider_gaps(window));
    if gaps.first().is_some() {
        warnings.push(format!(
            "{subject} was never read for {} of the last 28 days ({}). They are unknown, not silent, and totals over them are lower bounds.",
            data_window.coverage.unread_in(window),
            format::list(gaps.runs().iter().map(run), 3),
        ));
    }
    warnings
}
