//! Segments, and why a product is taken to be paid, a trial or free.

use crate::analysis::{AccessBasis, ProductAccess};
use crate::domain::Segment;
use crate::support::format::{count, counted};

pub fn reason(ProductAccess { basis, .. }: ProductAccess) -> String {
    match basis {
        AccessBasis::Configured => "The config says so.".to_owned(),
        AccessBasis::Charges => "Snowflake has charged for it.".to_owned(),
        AccessBasis::Contracts => "A contract names it.".to_owned(),
        AccessBasis::Purchases => "It has been purchased on the Marketplace.".to_owned(),
        AccessBasis::Organizational => "It is for your own teams, and their use is judged as paid use is.".to_owned(),
        AccessBasis::OnlyTrials(trials) => format!("It has had {} and no purchase.", counted(trials, "trial")),
        AccessBasis::FewCustomers { customers, users } => format!(
            "Customers are {} of its {}, while another product’s users are mostly customers.",
            count(customers),
            counted(users, "user")
        ),
        AccessBasis::Assumed => {
            "Nothing shows that it is free, and Snowflake cannot see a contract outside the Marketplace.".to_owned()
        }
    }
}

pub fn segment_label(segment: Segment) -> &'static str {
    match segment {
        Segment::Customer => "Customer",
        Segment::Prospect => "Prospect",
        Segment::Former => "Former customer",
        Segment::Internal => "Internal",
    }
}
