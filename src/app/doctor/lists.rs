//! What `doctor` says of a roster or of contracts that could be read.

use itertools::Itertools;

use crate::app::checklist::Diagnosis;
use crate::roster::{Contract, Contracts, Roster};
use crate::support::format;

pub(super) fn counted_roster(roster: &Roster) -> Diagnosis {
    let accounts = match (roster.accounts.len(), roster.names.len() + roster.organizations.len()) {
        (0, 0) => "no locators".to_owned(),
        (0, _) => "names of accounts or organizations".to_owned(),
        (accounts, _) => format::counted(accounts, "account"),
    };
    let valued = roster.customers.values().filter(|customer| customer.annual_cents.is_some()).count();
    let found = format!(
        "{} with {}{}{}; {}",
        format::counted(roster.customers.len(), "customer"),
        accounts,
        if valued > 0 { format!(" and {}", format::counted(valued, "annual value")) } else { String::new() },
        left_out(roster.prospects, "of prospects"),
        columns(&roster.headings)
    );
    diagnosis(found, &roster.warnings)
}

pub(super) fn counted_contracts(contracts: &Contracts) -> Diagnosis {
    let repeats = |own: &[Contract]| {
        !own.iter().map(|one| (one.days.first, one.days.last, one.annual_cents, &one.product)).all_unique()
    };
    let repeated = contracts.by_customer.iter().filter(|(_, own)| repeats(own));
    let repeated = format::list(repeated.map(|(id, _)| format!("{:?}", format::one_line(id, 60))), 5);
    if !repeated.is_empty() {
        let text = format!("a row of {repeated} is there more than once, and each counts");
        return Diagnosis::odd(text, "remove the copies, unless they are contracts of their own");
    }
    let found = format!(
        "{} of {}{}; {}",
        format::counted(contracts.by_customer.values().flatten().count(), "contract"),
        format::counted(contracts.by_customer.len(), "customer"),
        left_out(contracts.unsigned, "that never came into force"),
        columns(&contracts.headings)
    );
    diagnosis(found, &contracts.warnings)
}

fn left_out(rows: usize, which: &str) -> String {
    if rows == 0 { String::new() } else { format!(", without {} {which}", format::counted(rows, "row")) }
}

fn diagnosis(found: String, warnings: &[String]) -> Diagnosis {
    if warnings.is_empty() { Diagnosis::Fine(found) } else { Diagnosis::Odd(found, warnings.join(" ")) }
}

fn columns(headings: &[(String, Option<&'static str>)]) -> String {
    let shown = |heading: &str| format::one_line(heading, 60);
    let used = headings.iter().filter_map(|(heading, column)| {
        column.map(|name| {
            if format::same_name(name, heading) { name.to_owned() } else { format!("{:?} as {name}", shown(heading)) }
        })
    });
    let ignored = headings.iter().filter(|(heading, column)| column.is_none() && !heading.trim().is_empty());
    let ignored = format::list(ignored.map(|(heading, _)| format!("{:?}", shown(heading))), 40);
    let ignored = if ignored.is_empty() { ignored } else { format!(", and ignores {ignored}") };
    format!("it uses the columns {}{ignored}", format::list(used, 20))
}
