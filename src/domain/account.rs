//! Regions and accounts, each in one spelling.

use std::fmt;
use std::sync::LazyLock;

use regex::RegexSet;

use crate::support::spelling;

/// Stands for a region, locator or listing that Snowflake left NULL.
pub const UNKNOWN: &str = "UNKNOWN";
const COMMERCIAL_GROUP: &str = "PUBLIC";
const CLOUDS: [&str; 3] = ["AWS", "AZURE", "GCP"];

/// `REGION_GROUP.REGION`, in upper case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Region(String);

impl Region {
    /// From a view's two columns. The region may carry its group already, and either may be empty.
    pub fn new(group: &str, region: &str) -> Self {
        let (group, region) = region.split_once('.').unwrap_or((group, region));
        Self([part(group, COMMERCIAL_GROUP), part(region, UNKNOWN)].join("."))
    }

    /// From `aws_us_east_1` or `PUBLIC.AWS_US_EAST_1`.
    pub fn parse(text: &str) -> Self {
        Self::new("", text)
    }

    /// As a person might write it: also `aws-us-east-1`, or as in a host name, such as `us-east-1` and `east-us-2.azure`.
    pub fn written(text: &str) -> Self {
        let text = spelling::plain(text).to_uppercase().replace(['-', ' '], "_");
        let (group, name) = match text.rsplit_once('.') {
            Some((name, cloud)) if CLOUDS.contains(&cloud) => ("", format!("{cloud}_{name}")),
            Some((group, name)) => (group, name.to_owned()),
            None => ("", cloud_of(&text).map_or_else(|| text.clone(), |cloud| format!("{cloud}_{text}"))),
        };
        Self::new(
            group,
            &name
                .strip_prefix("AZURE_")
                .map_or_else(|| name.clone(), |place| format!("AZURE_{}", place.replace('_', ""))),
        )
    }

    /// The same, but a text that can be no region's id, such as `US East (Ohio)`, is refused.
    pub(crate) fn typed(text: &str) -> Option<Self> {
        let is_id = |text: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
        Some(Self::written(text))
            .filter(|region| is_id(region.id()) && (is_id(&spelling::plain(text)) || region.has_cloud()))
    }

    /// Whether its name starts with a cloud's, as every real one does.
    pub(crate) fn has_cloud(&self) -> bool {
        self.0.split('.').skip(1).any(|name| name.split_once('_').is_some_and(|(cloud, _)| CLOUDS.contains(&cloud)))
    }

    pub fn id(&self) -> &str {
        &self.0
    }

    /// As Snowflake shows it: the group is named only outside the commercial regions.
    pub fn name(&self) -> &str {
        self.0.strip_prefix("PUBLIC.").unwrap_or(&self.0)
    }

    pub fn is_unknown(&self) -> bool {
        self.0.split_once('.').is_some_and(|(_, region)| region == UNKNOWN)
    }
}

/// `REGION_GROUP.REGION.LOCATOR`, in upper case. Account names change and repeat; this does neither.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct AccountId(String);

impl AccountId {
    pub fn new(region: &Region, locator: &str) -> Self {
        Self([region.id(), &part(locator, UNKNOWN)].join("."))
    }

    /// From the text that `as_str` gave.
    pub fn stored(text: &str) -> Self {
        Self(text.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn region(&self) -> Region {
        let is_as_written = |byte: u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.');
        match self.parts().0 {
            // Nearly all are as `new` wrote them. A contract may give an id in any spelling.
            region if region.contains('.') && region.bytes().all(is_as_written) => Region(region.to_owned()),
            other => Region::parse(other),
        }
    }

    pub fn locator(&self) -> &str {
        self.parts().1
    }

    /// Its rows had no locator, so they may come from any number of accounts.
    pub fn is_unknown(&self) -> bool {
        self.locator() == UNKNOWN
    }

    fn parts(&self) -> (&str, &str) {
        self.0.rsplit_once('.').unwrap_or(("", &self.0))
    }
}

impl fmt::Display for AccountId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The first part of `ORGANIZATION.ACCOUNT`.
pub fn organization_of(account_name: &str) -> Option<&str> {
    account_name.split_once('.').map(|(organization, _)| organization)
}

/// The cloud that names its regions in this way: `US_EAST_1` is AWS's, `US_EAST4` Google's and `EASTUS2` Azure's.
fn cloud_of(name: &str) -> Option<&'static str> {
    static FORMS: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
        let azure = "(EAST|WEST|NORTH|SOUTH|CENTRAL)+_?(US|EUROPE|ASIA|INDIA)_?\\d?|(UK|UAE|JAPAN|KOREA|CANADA|MEXICO|AUSTRALIA|SWEDEN|SWITZERLAND)_?(EAST|WEST|NORTH|SOUTH|CENTRAL)";
        RegexSet::new([
            "^[A-Z]{2}(_GOV)?_[A-Z]+_\\d$",
            &format!("^({azure})$"),
            "^[A-Z]+_(EAST|WEST|NORTH|SOUTH|CENTRAL)+\\d+$",
        ])
        .ok()
    });
    FORMS.as_ref()?.matches(name).iter().next().map(|index| CLOUDS[index])
}

fn part(text: &str, when_empty: &str) -> String {
    match spelling::plain(text).trim_matches('.') {
        "" => when_empty.to_owned(),
        text => text.to_uppercase(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_region_is_one_account() {
        for (group, region) in [("PUBLIC", "AWS_US_EAST_1"), ("", " aws_us_east_1"), ("public", "PUBLIC.AWS_US_EAST_1")]
        {
            let account = AccountId::new(&Region::new(group, region), "aa111");
            assert_eq!(account.as_str(), "PUBLIC.AWS_US_EAST_1.AA111");
            assert_eq!(account.region().name(), "AWS_US_EAST_1");
        }
        assert_eq!(AccountId::stored("public.aws_us_east_1.aa111").region().name(), "AWS_US_EAST_1");
    }

    #[test]
    fn a_region_may_be_typed_as_its_cloud_or_a_host_name_has_it() {
        for (typed, name) in [
            ("us-east-1", "AWS_US_EAST_1"),
            ("us-east-2.aws", "AWS_US_EAST_2"),
            ("aws us east 1", "AWS_US_EAST_1"),
            ("public.aws_us_east_1", "AWS_US_EAST_1"),
            ("east-us-2.azure", "AZURE_EASTUS2"),
            ("westeurope", "AZURE_WESTEUROPE"),
            ("us-central1", "GCP_US_CENTRAL1"),
            ("europe-west4.gcp", "GCP_EUROPE_WEST4"),
        ] {
            assert_eq!(Region::typed(typed).unwrap().name(), name);
        }
        assert_eq!(["US East (Ohio)", "North America", "us-east"].map(Region::typed), [None, None, None]);
    }

    #[test]
    fn another_region_group_is_another_region() {
        assert_eq!(Region::new("VPS_1", "AWS_US_EAST_1").name(), "VPS_1.AWS_US_EAST_1");
    }
}
