//! The groups of consumers that can stop together.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutageScope {
    Everyone,
    Region(String),
    Product(String),
}
