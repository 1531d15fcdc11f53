//! The checks of `doctor` on whether accounts are linked to customers, and on what each product is taken for.

use crate::analysis::{Analysis, Linking};
use crate::app::checklist::{Checklist, Diagnosis};
use crate::app::context::App;
use crate::present::{access, links};
use crate::roster::Roster;
use crate::store::Reader;
use crate::support::format;

/// `roster` has been linked. Facts that cannot be read have been reported already.
pub(super) fn check(checks: &mut Checklist, app: &App, history: &Reader, roster: Roster) {
    let Ok(inputs) = app.inputs_with(history, roster) else { return };
    let analysis = Analysis::new(history, &inputs, app.today());
    let Ok(consumers) = analysis.consumers() else { return };
    let unlinked =
        inputs.roster.customers.values().filter(|customer| customer.is_active && !customer.has_account).count();
    let found = match Linking::of(consumers) {
        Some(linking) if linking.is_complete() => Some(Diagnosis::Fine(links::shares(&linking))),
        Some(linking) => {
            let text = format!("{}; {}", links::shares(&linking), links::rest(&linking, consumers));
            let fix = links::remedy(analysis.suggestions().map_or(&[], |suggestions| suggestions));
            Some(if linking.is_enough() {
                Diagnosis::Fine(format!("{text}; {fix}"))
            } else {
                Diagnosis::Odd(text, fix)
            })
        }
        None if unlinked > 0 => Some(Diagnosis::odd(
            format!(
                "the roster names no account for {}, and no usage has been read yet",
                format::counted(unlinked, "customer")
            ),
            "run `sharepulse collect` or `sharepulse import`, and then link them on the console's page Links",
        )),
        None => None,
    };
    found.into_iter().for_each(|found| checks.show("links", Ok(found)));
    let unlisted = inputs.roster.as_listed.iter().filter(|(_, listed)| listed.is_none() && inputs.roster.is_given());
    let unlisted =
        unlisted.filter(|(id, _)| inputs.customer(id).is_some_and(|customer| customer.annual_cents > Some(0)));
    let unlisted = format::list(unlisted.map(|(id, _)| format!("{:?}", format::one_line(id, 60))), 5);
    if !unlisted.is_empty() {
        let text = format!(
            "the roster lacks {unlisted}, whose contracts are in force, so each counts as a customer by itself"
        );
        checks.show("contracts", Ok(Diagnosis::odd(text, "write each CUSTOMER_ID as the roster does")));
    }
    let uncovered = analysis.book().map_or(&[][..], |book| &book.without_a_contract);
    if !uncovered.is_empty() {
        let ids = format::list(uncovered.iter().map(|id| format!("{:?}", format::one_line(id, 60))), 5);
        let text = format!("the roster has {ids} as paying, but none of their contracts is in force");
        checks.show("contracts", Ok(Diagnosis::odd(text, "add the current contract, or make them inactive")));
    }
    for name in analysis.book().iter().flat_map(|book| &book.unknown_products).take(5) {
        let text = format!(
            "no product is called {:?}, so no charge or query counts towards its contracts",
            format::one_line(name, 80)
        );
        checks.show("contracts", Ok(Diagnosis::odd(text, "give a product that name under [[products]]")));
    }
    for product in analysis.products().iter().flat_map(|products| products.iter()).take(30) {
        let taken = format!("{}. {}", product.access.access.name(), access::reason(product.access));
        checks.show(&format!("product {}", format::one_line(&product.name, 80)), Ok(Diagnosis::Fine(taken)));
    }
}
