//! Budgets, spikes, savings and the basis of cost, in words.

use super::amounts::{self, AmountText, causes};
use super::tone::Tone;
use crate::analysis::{
    Amount, Attribution, Budget, BudgetStanding, CostCheck, CostEvent, CostEvidence, Costs, Excess, Measure, Obstacle,
    RateSources, Saving, SavingEvidence, Spend,
};
use crate::config::LIST_PRICES_OF;
use crate::domain::Period;
use crate::support::format::{self, counted, date};

const REMOVE_REGION: &str = "Ask its consumers to drop the databases that they made from the listing; Snowflake refuses to remove a \
    region until they have. Then remove it in Provider Studio, under Manage Regions & Replication. Unpublishing stops no cost.";
const REFRESH_LESS: &str = "Lengthen the listing's refresh interval, if its consumers can take older data. That saves only the overhead of \
    each refresh: changed data still travels and is stored. The interval applies in every region, and to listings that share the database.";

/// What the money rests on, and what it leaves out.
pub fn basis(costs: &Costs) -> String {
    let total = costs.totals.periods[Period::FourWeeks as usize];
    let rates = match total.rates() {
        RateSources { rate_sheet: true, list, .. } => {
            let list = if list { format!(", or else at list prices of {LIST_PRICES_OF}") } else { String::new() };
            format!("Costs are estimates at the rates of your contract’s rate sheet where you configured none{list}.")
        }
        RateSources { configured: true, list: true, .. } => format!(
            "Costs are estimates at your configured rates, and at list prices of {LIST_PRICES_OF} where you set none."
        ),
        RateSources { configured: true, .. } => "Costs are estimates at your configured rates.".to_owned(),
        RateSources { list: true, .. } => {
            format!("Costs are estimates at Snowflake’s list prices of {LIST_PRICES_OF}.")
        }
        _ => "No rates are set under [pricing], so there are credits and bytes but no money.".to_owned(),
    };
    let causes = causes(total.amount().gaps()).filter(|_| total.cost().is_some());
    let lacking = causes.map(|causes| format!(" The total of the 28 days is a lower bound, as {causes}."));
    let always = "Never included: work in your own account, such as refreshing dynamic tables; stage storage; and the Egress Cost Optimizer’s cache or savings.";
    format!("{rates}{} {always}", lacking.unwrap_or_default())
}

pub fn budget_label(standing: Option<BudgetStanding>) -> (&'static str, Tone) {
    match standing {
        Some(BudgetStanding::Over) => ("Over budget", Tone::Bad),
        Some(BudgetStanding::ForecastOver) => ("Forecast over budget", Tone::Warn),
        Some(BudgetStanding::Within) => ("Within budget", Tone::Good),
        None => ("Budget not known", Tone::Plain),
    }
}

pub fn budget(budget: &Budget, currency: &str) -> String {
    let verb = match budget.standing {
        Some(BudgetStanding::Over) => "is over",
        Some(BudgetStanding::ForecastOver) => "is forecast to pass",
        Some(BudgetStanding::Within) => "is within",
        None => "cannot be fully checked against",
    };
    format!(
        "{} {verb} its budget of {} for {}: {}.",
        budget.region.as_deref().unwrap_or("Fulfillment"),
        format::money(budget.limit, currency),
        budget.month.first_day().format("%B %Y"),
        budget_figures(budget.spent, budget.forecast, currency),
    )
}

/// The figures behind a standing, and what they lack.
fn budget_figures(spent: Amount, forecast: Amount, currency: &str) -> String {
    let causes = causes(spent.gaps() | forecast.gaps());
    if spent.value().is_none() {
        return causes.unwrap_or_else(|| "it has had no cost lately".to_owned());
    }
    let so_far = format!("{} so far", spent.money(currency));
    let figures = match forecast.in_words(currency) {
        Some(forecast) => format!("{so_far} and {forecast} by the month's end"),
        None => format!("{so_far}, with too few routine refreshes for a forecast"),
    };
    causes.map_or(figures.clone(), |causes| format!("{figures}. {}", format::capitalised(&causes)))
}

pub fn event_label(event: &CostEvent) -> (&'static str, Tone) {
    match &event.evidence {
        CostEvidence::Spike(Excess { new_level: Some(_), .. }) => ("New level", Tone::Warn),
        CostEvidence::Spike(_) => ("Spike", Tone::Warn),
        CostEvidence::FirstFill { .. } => ("First fill", Tone::Plain),
        CostEvidence::NewRegion => ("New region", Tone::Plain),
    }
}

pub fn new_region(region: &str, first_day: chrono::NaiveDate) -> String {
    format!("{region} is a new region: its first cost was on {}.", date(first_day))
}

pub fn event(event: &CostEvent, currency: &str) -> String {
    let CostEvent { region, days, used, evidence } = event;
    let about =
        |cost: Amount, what: &str| cost.in_words(currency).map(|cost| format!(", {cost}{what}")).unwrap_or_default();
    let excess = match evidence {
        CostEvidence::NewRegion => return new_region(region, days.first),
        CostEvidence::FirstFill { group, cost } => {
            return format!(
                "{region} got its first fill of {group} on {}: {} credits and {}{}. It happens once.",
                date(days.first),
                format::amount(used.credits),
                format::bytes(used.bytes),
                about(*cost, ""),
            );
        }
        CostEvidence::Spike(excess) => excess,
    };
    let figures = excess.moved.iter().map(|measure| match measure {
        Measure::Credits => {
            format!("{} credits against a usual {}", format::amount(used.credits), format::amount(excess.usual.credits))
        }
        Measure::Bytes => {
            format!("{} transferred against a usual {}", format::bytes(used.bytes), format::bytes(excess.usual.bytes))
        }
    });
    let what = match (excess.new_level, days.len()) {
        (Some(monthly), length) => {
            format!(
                "has run at a new level since {}{}. In {length} days",
                date(days.first),
                about(monthly, " more a month")
            )
        }
        (None, 1) => format!("spiked on {}", date(days.first)),
        (None, _) => format!("spiked from {} to {}", format::short_date(days.first), date(days.last)),
    };
    format!(
        "{region} {what}: {}{}. {} rose most.",
        format::list(figures, 2),
        about(excess.cost, " extra"),
        excess.group
    )
}

/// The name of its kind in tables and metrics.
pub fn saving_kind(saving: &Saving) -> &'static str {
    match saving.evidence {
        SavingEvidence::IdleRegion { .. } => "idle_region",
        SavingEvidence::IdleProduct { .. } => "idle_product",
        SavingEvidence::RarelyRead { .. } => "rarely_read",
    }
}

/// `None` for a whole region.
pub fn saving_products(saving: &Saving) -> Option<String> {
    (!saving.products.is_empty()).then(|| format::list(&saving.products, 3))
}

/// In money, or in credits without a rate.
pub fn monthly_saving(saving: &Saving, currency: &str) -> String {
    match saving.amount().value() {
        Some(_) => saving.amount().money(currency),
        None => amounts::credits(saving.credits()),
    }
}

pub fn saving_evidence(saving: &Saving, currency: &str) -> String {
    let region = &saving.region;
    let products = saving_products(saving).unwrap_or_default();
    let spending = |spend: &Spend| match spend.amount().in_words(currency) {
        Some(cost) => format!("cost {cost}"),
        None => format!("used {} credits", format::amount(spend.used.credits)),
    };
    match &saving.evidence {
        SavingEvidence::IdleRegion { spent, consumers, silent_days } => {
            let who = match (consumers, silent_days.map(|days| counted(days, "day"))) {
                (_, None) => "No query from it is on record.".to_owned(),
                (1, Some(ago)) => format!("Its only consumer last queried {ago} before the settled day."),
                (_, Some(ago)) => {
                    format!("The last of its {consumers} consumers queried {ago} before the settled day.")
                }
            };
            format!("{region} {} in 28 days. {who}", spending(spent))
        }
        SavingEvidence::IdleProduct { spent } => {
            format!(
                "What serves only {products} in {region} {} in 28 days, and nobody there queried it.",
                spending(spent)
            )
        }
        SavingEvidence::RarelyRead { refresh_days, read_days, schedules } => {
            let read_on = counted(*read_days, "day");
            let mut text = format!(
                "{products} was refreshed in {region} on {refresh_days} of 28 days, and read there on {read_on}."
            );
            for (listing, schedule) in schedules.iter().take(3) {
                text += &format!(" Listing {listing} is set to refresh {schedule}; the longest interval is 8 days.");
            }
            text
        }
    }
}

/// What a person could do.
pub fn saving_step(saving: &Saving) -> &'static str {
    match saving.evidence {
        SavingEvidence::IdleRegion { .. } | SavingEvidence::IdleProduct { .. } => REMOVE_REGION,
        SavingEvidence::RarelyRead { .. } => REFRESH_LESS,
    }
}

pub fn attribution(method: Attribution) -> &'static str {
    match method {
        Attribution::ByActiveDays => "equally among listings, then by active days",
        Attribution::AmongAwaitedReaders => {
            "equally among listings, then among the readers who are between their usual visits"
        }
        Attribution::NoQuery => "no query on the product from the region",
        Attribution::NoListing => "it names no listing",
        Attribution::QueriesUnclear => "its queries cannot be told from others",
        Attribution::UsageUnread => "usage was not read on every day",
    }
}

/// Why a month was not checked, or what our estimate lacks.
pub fn check_note(check: &CostCheck) -> Option<String> {
    let ours = match (check.billed, check.ours) {
        (Err(why), _) => return Some(obstacle(why).to_owned()),
        (Ok(_), None) => return Some("the usage views have no row for this region".to_owned()),
        (Ok(_), Some(ours)) => ours,
    };
    let lacking = ours.parts().into_iter().filter(|(_, part)| !part.cost.is_complete()).map(|(name, _)| name);
    (!ours.is_complete()).then(|| format!("our estimate lacks {}", format::list(lacking, 3)))
}

fn obstacle(why: Obstacle) -> &'static str {
    match why {
        Obstacle::TurnedOff => "`cost.check` is off, and no rows of Snowflake's own figure were imported",
        Obstacle::Unreadable => "Snowflake's own figure could not be read; `sharepulse doctor` says why",
        Obstacle::SeveralAccounts => "Snowflake's figures are for several provider accounts; export only this one's",
        Obstacle::MonthUnread => "Snowflake's own figure was not read for this month",
        Obstacle::NoFigure => "Snowflake has no figure for this region and month",
        Obstacle::OtherCurrency => "Snowflake's figure is in another currency",
    }
}
