//! Who and what the facts name: accounts as consumers, and listings as products.
//!
//! It swaps the texts in a frame for small ids, on which Polars then groups.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use chrono::NaiveDate;
use itertools::Itertools;
use polars::prelude::*;

use super::inputs::Inputs;
use super::keys::{AccountKey, ConsumerKey, ListingKey, ProductKey, ProviderSet, SetKey};
use super::segments::Segments;
use super::titles::Titles;
use super::visits::Visits;
use crate::domain::{Access, AccountId, ListingSet, Window, organization_of};
use crate::facts::column::{ACCOUNT, ACCOUNT_NAME, LISTINGS, NAME};
use crate::facts::frames::mapped;
use crate::facts::{FactTable, History};
use crate::roster::Customer;
use crate::support::error::Result;
use crate::support::interner::Interner;

pub(in crate::analysis) const CONSUMER: &str = "consumer";
pub(in crate::analysis) const PRODUCT: &str = "product";
const SET: &str = "set";

pub(crate) struct Account {
    pub id: AccountId,
    /// Nothing for rows without a locator, which could be anyone's.
    pub consumer: Option<ConsumerKey>,
    /// The days of its queries, ascending.
    pub days: Arc<[NaiveDate]>,
    pub visits: Visits,
    /// Those that it has queried or installed from, if there are several.
    pub providers: ProviderSet,
    company: NewestName,
    account_name: NewestName,
}

impl Account {
    pub fn note_names(&mut self, day: NaiveDate, company: Option<&str>, account_name: Option<&str>) {
        self.company.offer(day, company);
        self.account_name.offer(day, account_name);
    }

    pub fn name(&self) -> Option<&str> {
        self.company.text().or(self.account_name())
    }

    pub fn account_name(&self) -> Option<&str> {
        self.account_name.text()
    }

    /// In upper case.
    pub fn organization(&self) -> Option<String> {
        organization_of(self.account_name()?).map(str::to_uppercase)
    }
}

impl Index<AccountKey> for Vec<Account> {
    type Output = Account;

    fn index(&self, key: AccountKey) -> &Account {
        &self[key.0 as usize]
    }
}

impl IndexMut<AccountKey> for Vec<Account> {
    fn index_mut(&mut self, key: AccountKey) -> &mut Account {
        &mut self[key.0 as usize]
    }
}

/// The newest text that was not NULL.
#[derive(Clone, Default)]
struct NewestName(Option<(NaiveDate, String)>);

impl NewestName {
    fn offer(&mut self, day: NaiveDate, text: Option<&str>) {
        match (&mut self.0, text) {
            (_, None) => {}
            (Some((newest, held)), Some(text)) if held == text => *newest = day.max(*newest),
            (Some((newest, held)), Some(text)) if (*newest, held.as_str()) > (day, text) => {}
            (slot, Some(text)) => *slot = Some((day, text.to_owned())),
        }
    }

    fn text(&self) -> Option<&str> {
        self.0.as_ref().map(|(_, text)| text.as_str())
    }
}

pub(crate) struct EntityIndex<'a> {
    pub inputs: &'a Inputs,
    titles: Titles<'a>,
    account_ids: Interner<String, AccountKey>,
    pub accounts: Vec<Account>,
    pub consumers: Interner<String, ConsumerKey>,
    /// Each consumer's accounts.
    members: Vec<Vec<AccountKey>>,
    /// What the roster says of each consumer.
    customers: Vec<Option<&'a Customer>>,
    sets: Interner<String, SetKey>,
    listing_keys: Interner<String, ListingKey>,
    pub products: Interner<String, ProductKey>,
    /// The products of each set of listings.
    set_products: Vec<Vec<ProductKey>>,
    set_listings: Vec<Vec<(ListingKey, ProductKey)>>,
    /// Empty until the histories have been loaded.
    pub segments: Segments,
    pub listings: BTreeSet<String>,
    /// The providers under which each listing was queried, if there are several.
    pub listing_providers: BTreeMap<String, ProviderSet>,
}

impl<'a> EntityIndex<'a> {
    pub fn load(history: &dyn History, inputs: &'a Inputs, today: NaiveDate) -> Result<Self> {
        Ok(Self::new(inputs, Titles::load(history, inputs, today)?))
    }

    pub(in crate::analysis) fn new(inputs: &'a Inputs, titles: Titles<'a>) -> Self {
        let mut entities = Self {
            inputs,
            titles,
            account_ids: Interner::default(),
            accounts: Vec::new(),
            consumers: Interner::default(),
            members: Vec::new(),
            customers: Vec::new(),
            sets: Interner::default(),
            products: Interner::default(),
            listing_keys: Interner::default(),
            set_products: Vec::new(),
            set_listings: Vec::new(),
            segments: Segments::default(),
            listings: BTreeSet::new(),
            listing_providers: BTreeMap::new(),
        };
        // A customer is a consumer before any query of theirs is.
        for customer in inputs.roster.customers.keys() {
            entities.consumer(customer);
        }
        entities
    }

    /// Adds the accounts and the listings that some facts name.
    pub fn learn(&mut self, facts: &DataFrame) -> Result<()> {
        mapped(facts, ACCOUNT, |text| self.account(text))?;
        mapped(facts, LISTINGS, |text| self.set(text))?;
        Ok(())
    }

    /// Whose each row is, if it is a consumer's.
    pub fn consumers_in(&self, facts: &DataFrame) -> Result<Vec<Option<ConsumerKey>>> {
        mapped(facts, ACCOUNT, |text| self.accounts[self.find_account(text)?].consumer)
    }

    /// The facts with a consumer in place of the account. Rows that are no consumer's are left out.
    pub fn by_consumer(&self, facts: &DataFrame) -> Result<LazyFrame> {
        let consumers = self.consumers_in(facts)?.into_iter().map(|consumer| consumer.map(u32::from)).collect_vec();
        let mut frame = facts.drop_many([ACCOUNT, LISTINGS, NAME, ACCOUNT_NAME]);
        frame.with_column(Column::new(CONSUMER.into(), consumers))?;
        Ok(frame.lazy().filter(col(CONSUMER).is_not_null()))
    }

    /// The same, with each row once for every product among its listings.
    pub fn by_product(&self, facts: &DataFrame) -> Result<LazyFrame> {
        let mut sets = Interner::<String>::default();
        let numbers = mapped(facts, LISTINGS, |text| sets.find(text).unwrap_or_else(|| sets.id(text.to_owned())))?;
        let pairs =
            sets.iter().zip(0..).flat_map(|(text, set)| self.products_of(text).map(move |product| (set, product.0)));
        let (sets, products): (Vec<u32>, Vec<u32>) = pairs.unzip();
        let rows = self.by_consumer(&facts.hstack(&[Column::new(SET.into(), numbers)])?)?;
        Ok(rows.inner_join(df![SET => sets, PRODUCT => products]?.lazy(), col(SET), col(SET)))
    }

    /// The known products among a set of listings, each once.
    pub fn products_of(&self, set: &str) -> impl Iterator<Item = ProductKey> {
        ListingSet::members(set).filter_map(|listing| self.products.find(self.titles.product(listing))).unique()
    }

    /// Takes the days on which an account queried each set of listings.
    pub fn set_days<'d>(
        &mut self,
        account: AccountKey,
        sets: impl Iterator<Item = (SetKey, &'d Arc<[NaiveDate]>)> + Clone,
    ) {
        let by_product = sets
            .clone()
            .flat_map(|(set, days)| self.products_in(set).iter().map(|&product| (product, Arc::clone(days))));
        self.accounts[account].visits = Visits::of(by_product.collect());
        self.accounts[account].days = match sets.map(|(_, days)| days).exactly_one() {
            Ok(only) => Arc::clone(only),
            Err(all) => all.map(|days| days.iter().copied()).kmerge().dedup().collect(),
        };
    }

    /// Learns which of several providers each known account and each listing belongs to.
    pub fn note_providers(&mut self, history: &dyn History, days: Window) -> Result<()> {
        let providers = Some(history.providers()).filter(|providers| providers.len() > 1);
        for (place, provider) in providers.iter().flatten().enumerate() {
            let own = ProviderSet::of(place);
            for table in [FactTable::Usage, FactTable::Events] {
                for month in provider.history.months(table, days) {
                    let rows = provider.history.rows(table, month.window().clip(days))?;
                    mapped(&rows, ACCOUNT, |text| {
                        if let Some(account) = self.account_ids.find(text) {
                            self.accounts[account].providers = self.accounts[account].providers.with(own);
                        }
                    })?;
                    mapped(&rows, LISTINGS, |set| {
                        for listing in ListingSet::members(set) {
                            let providers = self.listing_providers.entry(listing.to_owned()).or_default();
                            *providers = providers.with(own);
                        }
                    })?;
                }
            }
        }
        Ok(())
    }

    pub fn providers_of(&self, consumer: ConsumerKey) -> ProviderSet {
        self.accounts_of(consumer).fold(ProviderSet::default(), |set, (_, account)| set.with(account.providers))
    }

    pub fn accounts_of(&self, consumer: ConsumerKey) -> impl Iterator<Item = (AccountKey, &Account)> {
        self.members[consumer.0 as usize].iter().map(|&account| (account, &self.accounts[account]))
    }

    pub fn name(&self, consumer: ConsumerKey) -> &str {
        let id = &self.consumers[consumer];
        let listed = self.customer(consumer).and_then(|customer| customer.name.as_deref());
        listed
            .or_else(|| self.newest_name(consumer, |account| &account.company))
            .or_else(|| self.account_name(consumer))
            .unwrap_or(id)
    }

    pub fn account_name(&self, consumer: ConsumerKey) -> Option<&str> {
        self.newest_name(consumer, |account| &account.account_name)
    }

    fn newest_name(&self, consumer: ConsumerKey, which: fn(&Account) -> &NewestName) -> Option<&str> {
        self.accounts_of(consumer)
            .filter_map(|(_, account)| which(account).0.as_ref())
            .max()
            .map(|(_, name)| name.as_str())
    }

    /// The product that an element of a refresh's LISTINGS stands for, if it names one that we know.
    pub fn product_called(&self, element: &str) -> Option<&str> {
        self.titles.called(element).or_else(|| self.listings.get(&element.to_uppercase()).map(String::as_str))
    }

    /// The product that a person means by a name or a listing, in any letter case.
    pub fn product_written_as(&self, text: &str) -> Option<&str> {
        let known = self.products.iter().find(|name| name.to_lowercase() == text.to_lowercase());
        known.map(String::as_str).or_else(|| self.product_called(text).map(|called| self.product_name(called)))
    }

    pub fn product_name<'s>(&'s self, listing: &'s str) -> &'s str {
        self.titles.product(listing)
    }

    pub fn product(&mut self, listing: &str) -> ProductKey {
        let name = self.titles.product(listing);
        self.products.find(name).unwrap_or_else(|| self.products.id(name.to_owned()))
    }

    pub fn listing(&mut self, global_name: &str) -> ListingKey {
        self.listing_keys.find(global_name).unwrap_or_else(|| self.listing_keys.id(global_name.to_owned()))
    }

    pub fn products_in(&self, set: SetKey) -> &[ProductKey] {
        &self.set_products[set.0 as usize]
    }

    pub fn listings_in(&self, set: SetKey) -> &[(ListingKey, ProductKey)] {
        &self.set_listings[set.0 as usize]
    }

    pub fn access(&self, product: ProductKey) -> Access {
        self.segments.access(&self.products[product]).access
    }

    pub fn is_paid(&self, product: ProductKey) -> bool {
        self.access(product) == Access::Paid
    }

    /// What the roster says of a consumer, if they are on it.
    pub fn customer(&self, consumer: ConsumerKey) -> Option<&'a Customer> {
        self.customers[consumer.0 as usize]
    }

    pub fn newest_query(&self) -> Option<NaiveDate> {
        self.accounts.iter().filter_map(|account| account.days.last()).max().copied()
    }

    pub fn find_account(&self, text: &str) -> Option<AccountKey> {
        self.account_ids.find(text)
    }

    pub fn account(&mut self, text: &str) -> AccountKey {
        self.find_account(text).unwrap_or_else(|| {
            let (id, number) = (AccountId::stored(text), self.account_ids.id(text.to_owned()));
            let inputs = self.inputs;
            let consumer = (!id.is_unknown()).then(|| self.consumer(inputs.roster.consumer_of(&id)));
            consumer.inspect(|&consumer| self.members[consumer.0 as usize].push(number));
            self.accounts.push(Account {
                id,
                consumer,
                days: Arc::default(),
                visits: Visits::default(),
                providers: ProviderSet::default(),
                company: NewestName::default(),
                account_name: NewestName::default(),
            });
            number
        })
    }

    fn consumer(&mut self, id: &str) -> ConsumerKey {
        let consumer = self.consumers.id(id.to_owned());
        if self.members.len() < self.consumers.count() {
            self.members.push(Vec::new());
            self.customers.push(self.inputs.customer(id));
        }
        consumer
    }

    pub fn set(&mut self, text: &str) -> SetKey {
        self.sets.find(text).unwrap_or_else(|| {
            let set = self.sets.id(text.to_owned());
            self.listings.extend(ListingSet::members(text).map(str::to_owned));
            // One query on two listings of one product is one query for that product.
            let listings =
                ListingSet::members(text).map(|listing| (self.listing(listing), self.product(listing))).collect_vec();
            self.set_products.push(listings.iter().map(|(_, product)| *product).unique().collect());
            self.set_listings.push(listings);
            set
        })
    }
}
