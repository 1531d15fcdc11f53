//! How far each consumer can be judged. With several providers, that depends on which of them the consumer uses.

use std::collections::BTreeMap;

use super::data_window::DataWindow;
use super::entities::EntityIndex;
use super::keys::{ConsumerKey, ProviderSet};

pub(crate) struct ConsumerWindows<'a> {
    entities: &'a EntityIndex<'a>,
    whole: &'a DataWindow,
    /// Empty for one provider.
    by_providers: BTreeMap<ProviderSet, DataWindow>,
}

impl<'a> ConsumerWindows<'a> {
    pub fn new(entities: &'a EntityIndex<'a>, whole: &'a DataWindow) -> Self {
        let mut by_providers = BTreeMap::new();
        for consumer in (0..entities.consumers.count() as u32).map(ConsumerKey).filter(|_| !whole.providers.is_empty())
        {
            let set = entities.providers_of(consumer);
            by_providers.entry(set).or_insert_with(|| whole.of_providers(set));
        }
        Self { entities, whole, by_providers }
    }

    pub fn of(&self, consumer: ConsumerKey) -> &DataWindow {
        if self.by_providers.is_empty() {
            return self.whole;
        }
        self.by_providers.get(&self.entities.providers_of(consumer)).unwrap_or(self.whole)
    }

    /// Each different window of several providers.
    pub fn distinct(&self) -> impl Iterator<Item = (ProviderSet, &DataWindow)> {
        self.by_providers.iter().map(|(set, data_window)| (*set, data_window))
    }
}
