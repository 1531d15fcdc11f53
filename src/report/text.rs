//! What a cap left out of a list, and where the rest is.

use crate::support::format;

/// In place of a table, on a page for a customer, who cannot open the site.
pub(super) const NO_TABLE: &str = "";

/// In place of a table, in a period's report.
pub(super) const WORKBOOK: &str = "the workbook";

/// What a cap left out, and where the rest of `table` is.
pub(super) fn left_out(total: usize, shown: usize, table: &str) -> Option<String> {
    (total > shown).then(|| {
        let verb = if total - shown == 1 { "is" } else { "are" };
        let cut = format!("{} more of {} {verb} left out.", format::count(total - shown), format::count(total));
        if table == NO_TABLE { cut } else { format!("{cut} {}", where_to_find(table)) }
    })
}

/// In words and not as a link, as the report is also read as a mail's attachment.
pub(super) fn where_to_find(table: &str) -> String {
    let page = match table {
        WORKBOOK => return "The period’s workbook has them all: on the sharepulse site, open Periods.".to_owned(),
        "signals" => "Worklist",
        "consumers" => "Consumers",
        "products" => "Products",
        "objects" | "columns" => "Objects",
        "regions" | "savings" | "cost-events" | "product-cost" | "consumer-cost" => "Cost",
        "delivery-checks" => "Delivery",
        _ => return format!("On the sharepulse site, download “{table}” under Status."),
    };
    format!("On the sharepulse site, open {page}, or download “{table}” under Status.")
}
