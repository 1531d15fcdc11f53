//! Which product a listing is: its configured name, else its newest title, else its global name.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};

use super::inputs::Inputs;
use crate::config::Products;
use crate::domain::Window;
use crate::facts::column::{DATE, LISTINGS, SQL_NAME, TITLE};
use crate::facts::frames::{dates, each_run, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

pub(in crate::analysis) struct Titles<'a> {
    configured: &'a Products,
    newest: BTreeMap<String, (NaiveDate, String)>,
    /// From a SQL name or any title, in upper case, to the listings that have had it.
    known_as: [BTreeMap<String, Vec<String>>; 2],
}

impl<'a> Titles<'a> {
    /// Only those of the config.
    pub fn configured(inputs: &'a Inputs) -> Self {
        Self { configured: &inputs.config.products, newest: BTreeMap::new(), known_as: Default::default() }
    }

    pub fn load(history: &dyn History, inputs: &'a Inputs, today: NaiveDate) -> Result<Self> {
        let mut titles = Self::configured(inputs);
        for table in [FactTable::EventTitles, FactTable::UserTitles] {
            let rows = history.rows(table, Window::through(today))?;
            for (listing, day, title, sql_name) in
                izip!(texts(&rows, LISTINGS)?, dates(&rows, DATE)?, texts(&rows, TITLE)?, texts(&rows, SQL_NAME)?)
            {
                titles.note(listing, day, title, sql_name);
            }
        }
        // These have a title of their own only for a listing that nobody has installed.
        for table in [FactTable::Charges, FactTable::Telemetry] {
            let mut untitled = BTreeMap::<String, BTreeMap<String, (NaiveDate, usize)>>::new();
            for month in history.months(table, Window::through(today)) {
                let rows =
                    history.columns(table, month.window().clip(Window::through(today)), &[LISTINGS, DATE, TITLE])?;
                let days = dates(&rows, DATE)?;
                each_run(&rows, [LISTINGS, TITLE], |texts, run| {
                    let [listing, title] = texts.map(Option::unwrap_or_default);
                    if !title.is_empty() && !titles.newest.contains_key(listing) {
                        let last = (days[run.clone()].iter().copied().max().unwrap_or_default(), run.start);
                        match untitled.get_mut(listing).and_then(|titles| titles.get_mut(title)) {
                            Some(newest) => *newest = last.max(*newest),
                            None => untitled.entry(listing.to_owned()).or_default().extend([(title.to_owned(), last)]),
                        }
                    }
                })?;
            }
            let each =
                untitled.iter().flat_map(|(listing, own)| own.iter().map(move |(title, last)| (last, listing, title)));
            for ((day, _), listing, title) in each.sorted() {
                titles.note(listing, *day, title, "");
            }
        }
        for (listing, (day, title, sql_name)) in inputs.all_inventories().flat_map(|inventory| &inventory.memory.names)
        {
            titles.note(listing, *day, title, sql_name);
        }
        Ok(titles)
    }

    fn note(&mut self, listing: &str, day: NaiveDate, title: &str, sql_name: &str) {
        if !title.is_empty() && self.newest.get(listing).is_none_or(|(newest, _)| *newest <= day) {
            self.newest.insert(listing.to_owned(), (day, title.to_owned()));
        }
        for (names, name) in self.known_as.iter_mut().zip([sql_name, title]) {
            let listings = names.entry(name.to_uppercase()).or_default();
            if !listings.iter().any(|known| known == listing) {
                listings.push(listing.to_owned());
            }
        }
    }

    pub fn product<'s>(&'s self, listing: &'s str) -> &'s str {
        self.configured.of_listing(listing).or_else(|| Some(&self.newest.get(listing)?.1)).unwrap_or(listing)
    }

    /// The product that a text names, by global name, SQL name or title, if it names exactly one.
    pub fn called(&self, text: &str) -> Option<&str> {
        let upper = text.to_uppercase();
        let by_name = || {
            self.known_as
                .iter()
                .find_map(|names| names.get(&upper)?.iter().map(|listing| self.product(listing)).all_equal_value().ok())
        };
        let titled = || self.newest.get_key_value(&upper).map(|(listing, _)| self.product(listing));
        self.configured.of_listing(text).or_else(titled).or_else(by_name).or_else(|| self.configured.called(text))
    }
}
