//! Who hears what. Only the config and the roster's owners name recipients, so no consumer is ever contacted.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::envelope::Recipient;
use crate::analysis::Inputs;
use crate::config::{Address, Config, Topic, Webhook};
use crate::domain::{Owner, Segment};

pub struct Routes<'a> {
    inputs: &'a Inputs,
    /// The entries of `[alerts.owners]`: a name, and its address.
    known_owners: Vec<(Vec<Owner>, String)>,
    /// For a dry run without any destination, which shows what the owners would get.
    is_preview: bool,
}

impl<'a> Routes<'a> {
    pub fn new(inputs: &'a Inputs) -> Self {
        let known_owners = inputs.config.alerts.owners.iter();
        let known_owners =
            known_owners.map(|(name, address)| (Owner::parse_list(name).unwrap_or_default(), plain(address)));
        Self { inputs, known_owners: known_owners.collect(), is_preview: !Self::exist(&inputs.config) }
    }

    /// Whether the config gives any way to send.
    pub fn exist(config: &Config) -> bool {
        config.email.is_some() || !config.alerts.webhooks.0.is_empty()
    }

    /// Whether it gives any reason to judge consumers for alerts.
    pub fn carry_alerts(Inputs { config, roster, .. }: &Inputs) -> bool {
        let has_owners = config.roster.query.is_some() || roster.entries().next().is_some();
        let has_lists =
            [Topic::Digests, Topic::Incidents, Topic::Cost].iter().any(|&topic| !list_of(config, topic).is_empty());
        (config.email.is_some() && (has_owners || has_lists || !config.alerts.leads_to.is_empty()))
            || config.alerts.webhooks.0.iter().any(|webhook| webhook.send.iter().any(|topic| *topic != Topic::Reports))
    }

    /// One recipient on every channel, for a check or a test. Mail goes to the first operator, else to whoever is listed.
    pub fn one_per_channel(config: &Config) -> Vec<Recipient> {
        let mut listed =
            [Topic::Incidents, Topic::Cost, Topic::Reports].into_iter().flat_map(|topic| list_of(config, topic));
        let mail = config.email.as_ref().map(|email| Recipient::Mail(plain(listed.next().unwrap_or(&email.from))));
        mail.into_iter()
            .chain(config.alerts.webhooks.0.iter().map(|webhook| Recipient::Webhook(webhook.name.clone())))
            .collect()
    }

    /// Who gets the digest entries about one consumer. An owner without an address is heard through `default_to`, or for
    /// a prospect through `leads_to`.
    pub fn of_consumer(&self, consumer: &str, segment: Segment) -> Vec<Recipient> {
        let owners = self.owners_of(consumer);
        let mut addresses = owners.iter().filter_map(|owner| owner.address.clone()).collect_vec();
        if addresses.len() < owners.len().max(1) {
            let leads_to = Some(&self.inputs.config.alerts.leads_to[..])
                .filter(|list| segment == Segment::Prospect && !list.is_empty());
            addresses.extend(leads_to.unwrap_or(list_of(&self.inputs.config, Topic::Digests)).iter().map(plain));
        }
        let follows = |webhook: &Webhook| {
            webhook.owners.is_empty() || webhook.owners.iter().any(|listed| self.is_among(listed, &owners))
        };
        self.gather(addresses, Topic::Digests, follows)
    }

    /// Who hears what is about no one consumer, such as an incident, or a baseline in which nobody is in trouble.
    pub fn of_topic(&self, topic: Topic) -> Vec<Recipient> {
        let addresses = list_of(&self.inputs.config, topic).iter().map(plain).collect();
        self.gather(addresses, topic, |webhook| webhook.owners.is_empty())
    }

    /// A message may have waited while its consumer got a new id.
    pub(super) fn current_id<'s>(&'s self, stored: &'s str) -> &'s str {
        self.inputs.roster.current_id(stored)
    }

    /// Every address that the config or the roster names.
    pub fn addresses(&self) -> BTreeSet<String> {
        let lists = Topic::all().into_iter().flat_map(|topic| list_of(&self.inputs.config, topic));
        let lists = lists.chain(&self.inputs.config.alerts.leads_to).map(plain);
        lists.chain(self.all_owners().into_iter().filter_map(|owner| owner.address)).collect()
    }

    /// The names in the roster that nothing gives an address.
    pub fn owners_without_address(&self) -> BTreeSet<String> {
        self.all_owners().into_iter().filter(|owner| owner.address.is_none()).filter_map(|owner| owner.name).collect()
    }

    /// The entries of a webhook's `owners` that match no owner in the roster.
    pub fn unmatched_owners(&self, webhook: &'a Webhook) -> Vec<&'a String> {
        let owners = self.all_owners();
        webhook.owners.iter().filter(|listed| !self.is_among(listed, &owners)).collect()
    }

    /// The one place where a roster's cell becomes people with addresses.
    pub fn owners_of(&self, consumer: &str) -> Vec<Owner> {
        let owners = self.inputs.roster.entry(consumer).map(|customer| customer.owners()).unwrap_or_default();
        owners.into_iter().map(|owner| self.resolved(owner)).collect()
    }

    fn all_owners(&self) -> Vec<Owner> {
        let customers = self.inputs.roster.entries().map(|(id, _)| id);
        customers.flat_map(|consumer| self.owners_of(consumer)).unique().collect()
    }

    /// `[alerts.owners]` has the last word on an owner's address.
    fn resolved(&self, owner: Owner) -> Owner {
        let known = self.known_owners.iter().find(|(names, _)| names.iter().any(|name| name.is_same_as(&owner)));
        Owner { address: known.map(|(_, address)| address.clone()).or(owner.address), ..owner }
    }

    fn is_among(&self, listed: &str, owners: &[Owner]) -> bool {
        let mut listed = Owner::parse_list(listed).into_iter().flatten().map(|owner| self.resolved(owner));
        listed.any(|listed| owners.iter().any(|owner| owner.is_same_as(&listed)))
    }

    fn gather(&self, addresses: Vec<String>, topic: Topic, follows: impl Fn(&Webhook) -> bool) -> Vec<Recipient> {
        let config = &self.inputs.config;
        if self.is_preview && addresses.is_empty() && topic != Topic::Reports {
            return vec![Recipient::Mail(format!("({} is not set)", topic.recipients_key()))];
        }
        let mail = addresses.into_iter().filter(|_| config.email.is_some() || self.is_preview).map(Recipient::Mail);
        let webhooks =
            config.alerts.webhooks.0.iter().filter(|webhook| webhook.send.contains(&topic) && follows(webhook));
        mail.chain(webhooks.map(|webhook| Recipient::Webhook(webhook.name.clone()))).unique().collect()
    }
}

/// The configured addresses of a topic. Cost falls back to the operators, and they to `default_to`.
fn list_of(config: &Config, topic: Topic) -> &[Address] {
    let alerts = &config.alerts;
    match topic {
        Topic::Reports => config.email.as_ref().map_or(&[], |email| &email.report_to),
        Topic::Cost if !alerts.cost_to.is_empty() => &alerts.cost_to,
        Topic::Cost | Topic::Incidents if !alerts.operator_to.is_empty() => &alerts.operator_to,
        Topic::Cost | Topic::Incidents | Topic::Digests => &alerts.default_to,
    }
}

fn plain(address: &Address) -> String {
    address.0.email.to_string().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_provider::{inputs, roster};

    const EMAIL: &str = "email = { smtp = 'smtp://127.0.0.1:1025', from = 'pulse@example.com' }\n";
    const DEFAULT: &str = "alerts.default_to = ['csm@example.com']\n";

    fn with_roster(config: &[&str]) -> Inputs {
        let lines = [
            "CUSTOMER_ID,ACCOUNT,REGION,OWNER",
            "acme,AA1,AWS_US_EAST_1,Ann@Example.com",
            "bolt,BB2,AWS_US_EAST_1,Bo Berg",
            "cove,CC3,AWS_US_EAST_1,",
        ];
        Inputs { roster: roster(&lines).into(), ..inputs(&config.concat()) }
    }

    fn names(recipients: Vec<Recipient>) -> String {
        recipients.into_iter().map(|(Recipient::Mail(name) | Recipient::Webhook(name))| name).join(" ")
    }

    #[test]
    fn a_consumer_goes_to_its_owner_and_else_to_the_default() {
        let inputs = with_roster(&[EMAIL, DEFAULT]);
        let routes = Routes::new(&inputs);
        let found =
            ["acme", "bolt", "cove", "unlisted"].map(|consumer| names(routes.of_consumer(consumer, Segment::Customer)));
        assert_eq!(found, ["ann@example.com", "csm@example.com", "csm@example.com", "csm@example.com"]);
        assert_eq!(Vec::from_iter(routes.owners_without_address()), ["Bo Berg"]);

        let inputs = with_roster(&[EMAIL, DEFAULT, "alerts.owners.'bo berg' = 'bo@example.com'"]);
        assert_eq!(names(Routes::new(&inputs).of_consumer("bolt", Segment::Customer)), "bo@example.com");
    }

    #[test]
    fn cost_falls_back_to_the_operators_and_they_to_the_default_but_reports_to_nobody() {
        let topics = |lists| {
            let inputs = with_roster(&[EMAIL, DEFAULT, lists]);
            [Topic::Cost, Topic::Incidents, Topic::Reports].map(|topic| names(Routes::new(&inputs).of_topic(topic)))
        };
        assert_eq!(topics(""), ["csm@example.com", "csm@example.com", ""]);
        assert_eq!(topics("alerts.operator_to = ['ops@example.com']"), ["ops@example.com", "ops@example.com", ""]);
        assert_eq!(topics("alerts.cost_to = ['fin@example.com']"), ["fin@example.com", "csm@example.com", ""]);
    }

    #[test]
    fn a_webhook_hears_only_its_topics_and_its_owners() {
        let webhooks = "alerts.webhooks = [
        { name = 'ann', url_file = 'a', owners = ['ann@example.com', 'Nobody'] },
        { name = 'digests', url_file = 'b', send = ['digests'] },
        { name = 'cost', url_file = 'c', send = ['cost'] },
    ]";
        let inputs = with_roster(&[DEFAULT, webhooks]);
        let routes = Routes::new(&inputs);
        assert_eq!(
            ["acme", "bolt"].map(|consumer| names(routes.of_consumer(consumer, Segment::Customer))),
            ["ann digests", "digests"]
        );
        assert_eq!(names(routes.of_topic(Topic::Cost)), "cost");
        assert_eq!(routes.unmatched_owners(&inputs.config.alerts.webhooks.0[0]), ["Nobody"]);
    }

    #[test]
    fn without_any_channel_a_dry_run_names_the_missing_key() {
        assert_eq!(
            names(Routes::new(&with_roster(&[])).of_consumer("cove", Segment::Customer)),
            "(alerts.default_to is not set)"
        );
    }
}
