//! All that is known of each consumer and product today. Cost and the delivery checks build on it.

use super::accounts::{AccountReconciliation, AccountRow};
use super::adoption::{Adoption, ConsumerRow};
use super::funnel::FunnelRow;
use super::population::{Population, Statuses};
use super::{accounts, funnel};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;

#[derive(Default)]
pub(crate) struct UsageSummary {
    /// Nothing if access history was never read, and then all else is empty.
    pub data_window: Option<DataWindow>,
    pub adoption: Adoption,
    pub accounts: Vec<AccountRow>,
    pub reconciliation: Option<AccountReconciliation>,
    pub funnel: Vec<FunnelRow>,
}

impl UsageSummary {
    pub fn of(
        population: &Population,
        statuses: &Statuses,
        entities: &EntityIndex<'_>,
        data_window: &DataWindow,
    ) -> Self {
        let mut adoption = Adoption::of(population, statuses, entities, data_window);
        let accounts = accounts::rows(entities, data_window);
        accounts::point_out_wrong_regions(&accounts, &mut adoption.consumers);
        Self {
            data_window: Some(data_window.clone()),
            reconciliation: AccountReconciliation::of(entities),
            funnel: funnel::funnel(population, statuses, entities, data_window),
            adoption,
            accounts,
        }
    }

    pub fn consumer(&self, id: &str) -> Option<&ConsumerRow> {
        let rows = &self.adoption.consumers;
        rows.binary_search_by(|row| row.consumer.as_str().cmp(id)).ok().map(|index| &rows[index])
    }
}
