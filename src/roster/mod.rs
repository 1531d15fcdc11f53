//! Who should be there: customers, their accounts, their owners and their contracts, from a file or a query.

mod accounts;
mod annual_value;
mod contract;
mod contracts;
mod customer;
mod delimited;
mod edit;
mod flags;
mod footer;
mod forget;
mod headings;
mod identity;
mod link;
mod number_format;
mod parse;
mod read;
mod sheet;
mod status;
mod status_words;
mod stored;
mod total_label;
mod totals;
mod unit;
mod values;
mod workbook;

pub use contract::{Contract, ContractSource, Contracts};
pub use customer::{Customer, Entitlement, LinkedBy, Roster};
pub use edit::{CustomerDetails, Edit, EditKind, EditState, Stamp};
pub use identity::{RosterEntry, RosterMemory};
pub use link::AccountNames;
pub(crate) use read::FromSheet;
pub use sheet::Sheet;
pub(crate) use sheet::{Cell, CellKind, Scale};
pub use values::{ListedValue, ValueRecord};
