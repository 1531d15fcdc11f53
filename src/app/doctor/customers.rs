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
    for product in analysis.products().iter().flat_map(|products| products.iter()).take(30) {
        let taken = format!("{}. {}", product.access.access.name(), access::reason(product.access));
        checks.show(&format!("product {}", format::one_line(&product.name, 80)), Ok(Diagnosis::Fine(taken)));
    }
}
