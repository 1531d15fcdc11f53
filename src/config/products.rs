//! `[[products]]`: which listings are one product.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::domain::{Access, UNATTRIBUTED};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<ProductEntry>")]
pub struct Products {
    /// From a listing, in upper case, to its product's name.
    names: BTreeMap<String, String>,
    organizational: BTreeSet<String>,
    access: BTreeMap<String, Access>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProductEntry {
    name: String,
    listings: Vec<String>,
    /// Its consumers query it without installing it.
    #[serde(default)]
    organizational: bool,
    /// Without it, it is worked out from the facts.
    access: Option<Access>,
}

impl Products {
    /// The configured product of a listing, in any letter case.
    pub fn of_listing(&self, listing: &str) -> Option<&str> {
        self.names.get(&listing.trim().to_uppercase()).map(String::as_str)
    }

    /// The configured product that is called this, in any letter case.
    pub fn called(&self, title: &str) -> Option<&str> {
        self.names.values().map(String::as_str).find(|name| name.to_uppercase() == title.trim().to_uppercase())
    }

    /// By product, where it is configured.
    pub fn access(&self) -> &BTreeMap<String, Access> {
        &self.access
    }

    pub fn is_organizational(&self, product: &str) -> bool {
        self.organizational.contains(product)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.values().map(String::as_str)
    }

    pub fn listings(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }
}

impl TryFrom<Vec<ProductEntry>> for Products {
    type Error = String;

    fn try_from(products: Vec<ProductEntry>) -> Result<Self, Self::Error> {
        let mut names = BTreeMap::new();
        let mut accesses = BTreeMap::new();
        let organizational = products
            .iter()
            .filter(|product| product.organizational)
            .map(|product| product.name.trim().to_owned())
            .collect();
        for ProductEntry { name, listings, access, .. } in products {
            let name = name.trim();
            if name.is_empty() || name == UNATTRIBUTED {
                return Err(format!("a product cannot be called {name:?}"));
            }
            if listings.is_empty() {
                return Err(format!("product {name:?} has no listings"));
            }
            if access.is_some_and(|access| *accesses.entry(name.to_owned()).or_insert(access) != access) {
                return Err(format!("product {name:?} is listed twice, with two values of `access`"));
            }
            for listing in listings {
                match names.insert(listing.trim().to_uppercase(), name.to_owned()) {
                    Some(other) if other != name => {
                        return Err(format!("listing {listing} is in two products, {other:?} and {name:?}"));
                    }
                    _ => {}
                }
            }
        }
        Ok(Self { names, organizational, access: accesses })
    }
}
