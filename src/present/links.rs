//! How much is linked, why a link is suggested, and what people have changed in the roster.

use itertools::Itertools;

use super::risk::money;
use super::text::short_name;
use super::tile::Tile;
use crate::analysis::{Consumers, Linking, Suggestion, SuggestionReason};
use crate::domain::{AccountId, organization_of};
use crate::roster::{Edit, EditKind, EditState, LinkedBy};
use crate::support::format::{self, count, counted, date};

/// A share that is not whole never reads as 100%.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", (100.0 * share + 1e-9).floor())
}

/// `82% of paid use and 91% of annual value are linked`.
pub fn shares(linking: &Linking) -> String {
    let customers = format!(
        "{} of {}",
        count(linking.customers - linking.unlinked_customers),
        counted(linking.customers, "customer")
    );
    let value = linking.share_of_value().map_or(customers, |share| format!("{} of annual value", percent(share)));
    match linking.share_of_use() {
        Some(share) => format!("{} of paid use and {value} are linked", percent(share)),
        None => format!(
            "{value} {} linked, and no paid product was queried in 28 days",
            if linking.value > 0.0 { "is" } else { "are" }
        ),
    }
}

/// What is not linked, and what that means.
pub fn rest(linking: &Linking, consumers: &Consumers) -> String {
    let mut parts = Vec::new();
    if linking.unlinked_customers > 0 {
        let worth = if linking.unlinked_value > 0.0 {
            format!(", worth {} a year", money(linking.unlinked_value, consumers))
        } else {
            String::new()
        };
        parts.push(format!(
            "no account is known for {}{worth}, so no risk of theirs can be seen",
            counted(linking.unlinked_customers, "customer")
        ));
    }
    if linking.unlinked_accounts > 0 {
        parts.push(format!(
            "no customer is known for {} on paid products",
            counted(linking.unlinked_accounts, "account")
        ));
    }
    parts.join("; ")
}

pub fn tiles(linking: &Linking, consumers: &Consumers) -> Vec<Tile> {
    let of_use = linking.share_of_use().map(|share| {
        Tile::new(
            "Paid use that is linked",
            percent(share),
            format!("Of 28 days’ queries. The rest is from {}", counted(linking.unlinked_accounts, "account")),
        )
    });
    let of_value = linking.share_of_value().map(|share| {
        Tile::new(
            "Annual value that is linked",
            percent(share),
            format!(
                "{} of {}",
                money(linking.value - linking.unlinked_value, consumers),
                money(linking.value, consumers)
            ),
        )
    });
    let customers = Tile::new(
        "Customers without an account",
        count(linking.unlinked_customers),
        format!("Of {} on the roster", count(linking.customers)),
    );
    [of_use, of_value, Some(customers)].into_iter().flatten().collect()
}

pub fn remedy(suggestions: &[Suggestion]) -> String {
    let accounts = suggestions.iter().unique_by(|suggestion| &suggestion.account).count();
    let sure = suggestions.iter().filter(|suggestion| suggestion.is_sure).count();
    let waiting = if accounts == 0 {
        String::new()
    } else {
        format!(", which has suggestions for {} ({} sure)", counted(accounts, "account"), count(sure))
    };
    format!(
        "link them on the console's page Links{waiting}, or with `sharepulse link`, or give the roster a column ACCOUNT_IDENTIFIER or ORGANIZATION"
    )
}

pub fn reason(suggestion: &Suggestion) -> String {
    let company = short_name(suggestion.company.as_deref().unwrap_or_default());
    let account = short_name(suggestion.account_name.as_deref().unwrap_or_default());
    let organization = organization_of(&account).unwrap_or_default();
    let sentence = |reason: &SuggestionReason| match reason {
        SuggestionReason::SharesOrganization(other) => {
            format!("It is in the same organization as their account {}.", short_name(other))
        }
        SuggestionReason::ListedOrganization => {
            format!("The roster gives its organization, {organization}, to them and to another customer.")
        }
        SuggestionReason::SameLocator(region) => format!("The roster gives them its locator, but in {region}."),
        SuggestionReason::SameCompanyName => format!("Its company name, “{company}”, matches theirs."),
        SuggestionReason::SimilarCompanyName => format!("Its company name, “{company}”, is like theirs."),
        SuggestionReason::SameOrganizationName => format!("Its organization, {organization}, matches their name."),
        SuggestionReason::SimilarOrganizationName => format!("Its organization, {organization}, is like their name."),
        SuggestionReason::SameAccountName => format!("The account {account} is named after them."),
    };
    suggestion.reasons.iter().take(2).map(sentence).join(" ")
}

pub fn linked_by(by: LinkedBy) -> &'static str {
    match by {
        LinkedBy::Person => "By a person",
        LinkedBy::Locator => "By its locator",
        LinkedBy::AccountName => "By its name",
        LinkedBy::Organization => "By its organization",
    }
}

/// `ACME.PROD (AA111)`, or the locator with its region if no name is known.
pub fn account(id: &AccountId, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{} ({})", short_name(name), id.locator()),
        None => format!("{} in {}", short_name(id.locator()), short_name(id.region().name())),
    }
}

/// A title, and a sentence.
pub fn edit(edit: &Edit, consumers: &Consumers, account_name: Option<&str>) -> (&'static str, String) {
    let customer = short_name(consumers.by_id(&edit.consumer).map_or(&edit.consumer, |consumer| &consumer.name));
    let named = |id| account(id, account_name);
    // A name such as "Acme, Inc." brings its own full stop.
    let ended = |text: String| if text.ends_with('.') { text } else { text + "." };
    let or_nobody = |owner: &str| if owner.is_empty() { "nobody".to_owned() } else { short_name(owner) };
    match &edit.change {
        EditKind::Link(id) => ("Account linked", ended(format!("{} was linked to {customer}", named(id)))),
        EditKind::Unlink(id) => ("Account unlinked", ended(format!("{} was unlinked from {customer}", named(id)))),
        EditKind::Reject(id) => ("Suggestion dismissed", ended(format!("{} does not belong to {customer}", named(id)))),
        EditKind::Assign(owner) => ("Owner changed", format!("{customer} was assigned to {}.", or_nobody(owner))),
        EditKind::Customer(id, details) => {
            let terms = [
                details.owner.as_deref().map(|owner| format!("the owner {}", short_name(owner))),
                details
                    .annual_cents
                    .map(|cents| format!("an annual value of {}", money(cents as f64 / 100.0, consumers))),
                details.renewal.map(|day| format!("a renewal on {}", date(day))),
            ];
            let terms = Some(format::list(terms.into_iter().flatten(), 3)).filter(|terms| !terms.is_empty());
            let terms = terms.map(|terms| format!(", with {terms}")).unwrap_or_default();
            ("Made a customer", format!("{} became the customer {}{terms}.", named(id), short_name(&details.name)))
        }
    }
}

/// `None` while it is in force.
pub fn ending(edit: &Edit) -> Option<String> {
    match &edit.state {
        EditState::InForce => None,
        EditState::Inactive => Some("It has no effect now, because of a later change.".to_owned()),
        EditState::Undone(stamp) => {
            Some(format!("{} undid it on {}.", short_name(&stamp.author.name), date(stamp.day)))
        }
        EditState::Overruled => Some("A later change of the roster has taken its place.".to_owned()),
    }
}
