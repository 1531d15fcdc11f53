//! The evidence for each signal, and for its good end, in plain words.

use chrono::NaiveDate;
use itertools::Itertools;

use super::text::short_name;
use super::{apps, links, signals, status};
use crate::analysis::{
    Cancellation, Change, Consumer, Cycle, DroppedProduct, Evidence, Lead, Move, MovedAccount, NewProduct, OpenSignal,
    RecoveryEvidence, RenewalOff, Request, StoppedAccounts, Trial, TrialLength, Use, VolumeChange,
};
use crate::domain::{Note, Status};
use crate::support::format::{self, counted, date, decimal};

const FAULT: &str = "Delivery to them is failing, which may be the cause.";

/// A known cause comes first: a delivery fault, or an app that is in trouble.
pub fn of_signal(signal: OpenSignal<'_>) -> String {
    let apps = apps::causes(signal.consumer, signal.product()).filter(|_| signal.kind.is_risk());
    signal.fault().map(|_| FAULT.to_owned()).into_iter().chain(apps).chain([evidence(signal)]).join(" ")
}

/// Why a consumer's use has its status. A risk that the status would hide comes first.
pub fn of_use(consumer: &Consumer, usage: &Use) -> String {
    if let Some(moved) = consumer.moved(usage) {
        return evidence(moved);
    }
    let risk = consumer.risk(usage);
    let fault = risk.filter(|risk| usage.fault.is_some() && risk.kind.may_be_our_fault()).map(|_| FAULT.to_owned());
    let is_about_it = |risk: &OpenSignal<'_>| usage.product.is_none() || usage.product == risk.subject.product;
    let hidden = risk.filter(|risk| usage.status() == Status::Active && is_about_it(risk)).map(evidence);
    let apps = apps::causes(consumer, usage.product.as_deref());
    fault.into_iter().chain(apps).chain(hidden).chain([status::reason(consumer, usage)]).join(" ")
}

fn evidence(signal: OpenSignal<'_>) -> String {
    let product = short_name(signal.product().unwrap_or_default());
    match &signal.evidence {
        Evidence::Uninstalled | Evidence::Dormant(_) | Evidence::Declining(_) | Evidence::NeverActivated => {
            of_judged_use(signal.consumer)
        }
        Evidence::NotRenewing(off) => renewal_off(off, &product),
        Evidence::AccountStopped(stopped) => stopped_accounts(stopped),
        Evidence::Requested(asked) => request(asked, &product),
        Evidence::RenewalDue(day) => renewal_due(*day, signal.consumer),
        Evidence::Lead(regular) => lead(regular, signal.since),
        Evidence::Cancelled(cancelled) => cancellation(cancelled, &product),
        Evidence::VolumeDrop(change) => fall(change),
        Evidence::TrialEnding(ending) => trial(ending, &product),
        Evidence::ProductDropped(dropped) => dropped_product(dropped, &product),
        Evidence::Moved(moved) => move_to_another_account(moved),
        Evidence::VolumeRise(change) => rise(change),
        Evidence::ProductTakenUp(new) => new_product(new, &product),
    }
}

pub fn of_recovery(evidence: RecoveryEvidence, product: Option<&str>) -> String {
    let product = short_name(product.unwrap_or_default());
    match evidence {
        RecoveryEvidence::Purchased(day) => format!("Purchased {product} on {}.", date(day)),
        RecoveryEvidence::PurchasedAgain(day) => format!("Purchased {product} again on {}.", date(day)),
        RecoveryEvidence::Contract(day) => {
            format!("Went on from {product} to a contract outside the Marketplace on {}.", date(day))
        }
        RecoveryEvidence::RenewingAgain(day) => format!("Turned auto-renewal of {product} on again on {}.", date(day)),
        RecoveryEvidence::AccountInUse => "The account that had stopped is querying regularly again.".to_owned(),
        RecoveryEvidence::ProductInUse => format!("Is querying {product} regularly again."),
        RecoveryEvidence::VolumeBack { lately, usual } => {
            format!(
                "Queries are back to about {} a week, against {} before the fall.",
                decimal(lately, 0),
                decimal(usual, 0)
            )
        }
        RecoveryEvidence::FirstQueries => "Has begun to query.".to_owned(),
        RecoveryEvidence::LevelBack => "Use is back near its earlier level.".to_owned(),
        RecoveryEvidence::RegularAgain => "Is querying regularly again.".to_owned(),
    }
}

pub fn of_follow_up(consumer: &Consumer, note: &Note) -> String {
    let open = consumer.signals().map(|signal| signals::label(signal.kind).to_lowercase()).unique().join(", ");
    let open = if open.is_empty() { "No signal is open now".to_owned() } else { format!("Still open: {open}") };
    format!("The follow-up was set for {}. {open}.", note.follow_up.map(date).unwrap_or_default())
}

fn products(names: &[String]) -> String {
    format::list(names.iter().map(|name| short_name(name)), 3)
}

fn cancellation(cancellation: &Cancellation, product: &str) -> String {
    let on = date(cancellation.on);
    if cancellation.another_account_pays {
        return format!("One of their accounts cancelled its purchase of {product} on {on}. Another still has one.");
    }
    let usage = match cancellation.last_query {
        Some(last) if last > cancellation.on => format!("They have queried it since, last on {}.", date(last)),
        Some(last) => format!("They last queried it on {}.", date(last)),
        None => "No query of it is on record.".to_owned(),
    };
    format!("Cancelled the purchase of {product} on {on}. {usage}")
}

fn fall(change: &VolumeChange) -> String {
    volume(change, |ratio| (ratio < 1.0).then(|| format!("are down {:.0}%", 100.0 * (1.0 - ratio))))
}

fn rise(change: &VolumeChange) -> String {
    volume(change, |ratio| (ratio >= 1.0).then(|| format!("are up {}-fold", decimal(ratio, 1).trim_end_matches(".0"))))
}

/// `size` words the ratio of the latest weeks to the usual one, unless that has since turned the other way.
fn volume(change: &VolumeChange, size: impl Fn(f64) -> Option<String>) -> String {
    let size =
        change.lately.and_then(|lately| size(lately / change.usual)).unwrap_or_else(|| "have changed".to_owned());
    let lately = change.lately.map(|lately| format!(" to about {}", decimal(lately, 0))).unwrap_or_default();
    let season = match change.season {
        Some(Cycle::Month) => " That allows for their busy and quiet times in each month.",
        Some(Cycle::Quarter) => " That allows for their busy and quiet times in each quarter.",
        None => "",
    };
    format!(
        "Queries {size} since {}, from about {} a week{lately}.{season}",
        date(change.since),
        decimal(change.usual, 0)
    )
}

fn trial(trial: &Trial, product: &str) -> String {
    let ends = if trial.has_ended { "ended" } else { "ends" };
    let basis = match trial.length {
        TrialLength::Logged => String::new(),
        TrialLength::Configured(days) => format!(" That assumes a trial of {}, as configured.", counted(days, "day")),
        TrialLength::Assumed(days) => format!(" That assumes a trial of {days} days."),
    };
    let usage = match trial.queries {
        0 => "no query is on record for it".to_owned(),
        queries => format!("has had {} on {}", counted(queries, "query"), counted(trial.active_days, "day")),
    };
    format!(
        "The trial of {product} {ends} on {}, and they have not purchased.{basis} It began on {}, and {usage}.{}",
        date(trial.days.last),
        date(trial.days.first),
        status::not_counted(trial.unread_days)
    )
}

fn dropped_product(dropped: &DroppedProduct, product: &str) -> String {
    let what = match dropped.silence {
        Some(silence) => {
            format!(
                "Last queried {product} on {}, and used to query it {}.",
                date(silence.last_seen),
                status::rhythm(silence.rhythm)
            )
        }
        None => format!("Uninstalled {product} on {}.", date(dropped.on)),
    };
    let volume = dropped.volume.as_ref().map(|change| format!(" {}", fall(change))).unwrap_or_default();
    format!("{what} They still use {}.{volume}", products(&dropped.still_used))
}

fn new_product(new: &NewProduct, product: &str) -> String {
    format!(
        "Took up {product} on {}, beside {}, and has run {} on {}.",
        date(new.first_query),
        products(&new.beside),
        counted(new.queries, "query"),
        counted(new.active_days, "day"),
    )
}

fn move_to_another_account(Move { from, to }: &Move) -> String {
    let named = |account: &MovedAccount| links::account(&account.id, Some(&account.name));
    format!(
        "{} last queried on {}, and {} of the same organization began on {}. If it is theirs, link it on their page.",
        named(from),
        date(from.day),
        named(to),
        date(to.day),
    )
}

/// The reason for a status, which is that of their paid use if they have free products too.
fn of_judged_use(consumer: &Consumer) -> String {
    let reason = status::reason(consumer, consumer.judged());
    if consumer.paid.is_none() {
        return reason;
    }
    let (paid, others): (Vec<_>, Vec<_>) = consumer.products.iter().partition(|usage| usage.is_paid());
    let names = |uses: Vec<&Use>| uses.into_iter().filter_map(|usage| usage.product.clone()).collect_vec();
    let in_use = names(
        others.into_iter().filter(|usage| matches!(usage.status(), Status::Active | Status::Declining)).collect(),
    );
    let others = if in_use.is_empty() {
        String::new()
    } else {
        format!(" They still use {}, for which they do not pay.", products(&in_use))
    };
    format!("On {}: {reason}{others}", products(&names(paid)))
}

fn renewal_off(off: &RenewalOff, product: &str) -> String {
    let what = match off.was_on {
        true => format!("Turned off auto-renewal of {product} on {}.", date(off.on)),
        false => format!("Auto-renewal of {product} has been off since {} or earlier.", date(off.on)),
    };
    what + &off.term_ends.map(|end| format!(" The term runs until {}.", date(end))).unwrap_or_default()
}

fn stopped_accounts(StoppedAccounts { accounts, going_on, volume }: &StoppedAccounts) -> String {
    let mut stopped = accounts.iter().take(2).map(|account| {
        format!(
            "{} last queried on {}. It used to query {}, and ran {} of their queries.",
            links::account(&account.id, account.name.as_deref()),
            date(account.silence.last_seen),
            status::rhythm(account.silence.rhythm),
            format::percent(account.share),
        )
    });
    let more = if accounts.len() > 2 { format!(" So did {} more.", accounts.len() - 2) } else { String::new() };
    let volume = volume.as_ref().map(|change| format!(" {}", fall(change))).unwrap_or_default();
    format!("{}{more} They still query from {}.{volume}", stopped.join(" "), products(going_on))
}

fn request(request: &Request, product: &str) -> String {
    let usage = match request.queries {
        0 => "No query of it is on record.".to_owned(),
        queries => {
            format!("They have run {} of it on {}.", counted(queries, "query"), counted(request.active_days, "day"))
        }
    };
    format!("They asked for the full product on {}, from {product}, and do not have it yet. {usage}", date(request.on))
}

fn renewal_due(day: NaiveDate, consumer: &Consumer) -> String {
    let Change { now, before, .. } = consumer.judged().four_weeks;
    let usage = match consumer.judged().trend {
        _ if consumer.is_unlinked() => " No account of theirs is linked, so their use is not known.".to_owned(),
        Some(_) => {
            format!(" They were active on {} of the last 28 days, against {} of the 28 before.", now.days, before.days)
        }
        None => String::new(),
    };
    format!("Renews on {}.{usage}", date(day))
}

fn lead(lead: &Lead, since: Option<NaiveDate>) -> String {
    let place = match (lead.place, lead.prospects) {
        (_, ..=1) => String::new(),
        (1, all) => format!(", the most of {}", counted(all, "prospect")),
        (place, all) => format!(", which is number {} of {}", format::count(place), counted(all, "prospect")),
    };
    format!(
        "Has used {} since {}, and ran {} on {} of the last 28 days{place}.",
        products(&lead.products),
        since.map(date).unwrap_or_default(),
        counted(lead.queries, "query"),
        lead.active_days
    )
}
