//! Accounts are linked to customers by the roster's names or by people, and never by a company's name alone.

use crate::console::texts;
use crate::support::*;

const NAMES: &str = "CUSTOMER_ID,NAME,OWNER,ANNUAL_VALUE
acme,ACME INC,pat@example.com,120000
bolt,Bolt Works Ltd,pat@example.com,30000
";

fn everyone() -> String {
    named_access_csv(&[using(ACME_PROD, "L1", "..", 2), using(ACME_DEV, "L1", "..", 1), using(BOLT, "L1", "..", 1)])
}

fn links(sandbox: &Sandbox) -> Vec<String> {
    sandbox.short("accounts", &["account", "consumer", "linked_by"])
}

#[test]
fn the_first_way_that_applies_links_an_account() {
    let roster = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ACCOUNT_IDENTIFIER,ORGANIZATION
by_locator,AA1,AWS_US_EAST_1,,
by_name,,EMEA,acme-prod; Acme.Dev; acme.unborn,
by_organization,,,,acme
in_account,https://boltworks-main.snowflakecomputing.com,,,
";
    let later = using(("AA3", "ACME.NEW", ""), "L1", "2026-03-01..", 1);
    let sandbox = Sandbox::with_roster("", roster, &[&everyone(), &named_access_csv(&[later])]);
    let by_roster = [
        "ACME.UNBORN by_name account_name",
        "AA1 by_locator locator",
        "AA2 by_name account_name",
        "AA3 by_organization organization",
        "BB1 in_account account_name",
    ];
    assert_eq!(links(&sandbox), by_roster);

    sandbox.run(&["link", "acme.prod", "in_account"]).ok();
    sandbox.run(&["link", "AA3", "--none"]).ok();
    assert_eq!([&links(&sandbox)[1], &links(&sandbox)[3]], ["AA1 in_account person", "AA3 AA3 null"]);
    sandbox.run(&["link", "AA1", "--clear"]).ok();
    sandbox.run(&["link", "AA3", "--clear"]).ok();
    assert_eq!(links(&sandbox), by_roster);
    sandbox.run(&["link", "AA1", "--clear"]).exits(2).says("by its locator").says("--none");
}

#[test]
fn a_link_by_name_outlives_a_rename() {
    let usage = [using(ACME_PROD, "L1", "..2026-01-31", 1), using(("AA1", "NEWCO.MAIN", ""), "L1", "2026-02-01..", 1)];
    for column in ["ACCOUNT_IDENTIFIER\nacme,ACME.PROD", "ORGANIZATION\nacme,ACME"] {
        let sandbox = Sandbox::with_roster("", &format!("CUSTOMER_ID,{column}\n"), &[&named_access_csv(&usage)]);
        assert_eq!(sandbox.columns("consumers", &["consumer", "status", "account_name"]), ["acme active NEWCO.MAIN"]);
    }
}

#[test]
fn what_could_be_two_customers_links_neither() {
    let sandbox = Sandbox::with_roster("", "CUSTOMER_ID,ORGANIZATION\neast,ACME\nwest,ACME\n", &[&everyone()]);
    assert_eq!(links(&sandbox), ["AA1 AA1 null", "AA2 AA2 null", "BB1 BB1 null"]);
    let suggested = sandbox.short("link-suggestions", &["account", "customer", "sure"]);
    assert_eq!(suggested, ["AA1 east false", "AA1 west false", "AA2 east false", "AA2 west false"]);

    sandbox.write("roster.csv", "CUSTOMER_ID,ACCOUNT_IDENTIFIER\neast,ACME.PROD\nwest,acme-prod\n");
    sandbox
        .run(&["export", "accounts"])
        .exits(1)
        .says("line 3")
        .says("ACME.PROD belongs to \"west\" here, and to \"east\"");
    sandbox.write("roster.csv", "CUSTOMER_ID,Organization\nacme,Acme\nbolt,Bolt Works\n");
    sandbox.run(&["export", "accounts"]).ok().says("has companies' names").never_says(",organization\n");
}

#[test]
fn a_roster_needs_only_its_ids() {
    let rosters = [
        "CUSTOMER_ID\nacme\nbolt\n",
        "Customer ID;Remark\r\nacme;a, b\r\nbolt;\r\n",
        "Accounts by owner\n\nCUSTOMER_ID,NAME,ARR\nacme,Acme,5\nbolt,Total Harbor,7\nTotal,,12\n\nConfidential Information - Do Not Distribute\n",
    ];
    for roster in rosters {
        let sandbox = Sandbox::with_roster("", roster, &[&everyone()]);
        assert_eq!(sandbox.short("consumers", &["consumer"]), ["AA1", "AA2", "BB1", "acme", "bolt"], "{roster}");
    }
}

#[test]
fn unlinked_customers_are_work_and_no_risk() {
    let sandbox = Sandbox::with_roster("", NAMES, &[&everyone()]);
    assert_eq!(sandbox.table("signals").len(), 0);
    let suggested = sandbox.short("link-suggestions", &["account", "customer", "sure"]);
    assert_eq!(suggested, ["AA1 acme true", "AA2 acme true", "BB1 bolt true"]);
    sandbox.run(&["doctor"]).says("warn  links: 0% of paid use and 0% of annual value are linked").says("$150,000");

    // Two of the four queries a day, and 120,000 of 150,000.
    sandbox.run(&["link", "AA1", "ACME INC"]).ok();
    sandbox.run(&["doctor"]).says("warn  links: 50% of paid use and 80% of annual value are linked");
    let reasons = sandbox.columns("link-suggestions", &["reason"]);
    assert!(reasons[0].starts_with("It is in the same organization as their account ACME.PROD."), "{reasons:?}");
    sandbox.run(&["link", "--sure"]).ok().says("linked 2 accounts");
    sandbox.run(&["doctor"]).says("ok    links: 100% of paid use and 100% of annual value are linked");
}

#[test]
fn no_suggestion_is_sure_where_another_company_could_be_meant() {
    let roster = "CUSTOMER_ID,NAME\napex,Apex\nde,Nord Steel GmbH\nduo1,Twin Peak\nduo2,Twin Peak Ltd\nriver,River Bank\nsg,Société Générale\n";
    let accounts = [
        ("A", "XQZRTPL.MAIN", "Apex"),
        ("B", "NORDSTEEL.MAIN", "Nord Steel Inc"),
        ("C", "TWINPEAK.MAIN", "Twin Peak"),
        ("D", "RB1.MAIN", "River Bank"),
        ("E", "RB2.MAIN", "River Bank"),
        ("F", "SOCIETEGENERALE.MAIN", ""),
        ("G", "UNRELATED.MAIN", "Quite Another Bank"),
    ];
    let sandbox =
        Sandbox::with_roster("", roster, &[&named_access_csv(&accounts.map(|account| using(account, "L1", AS_OF, 1)))]);
    let mut suggested = sandbox.short("link-suggestions", &["account", "customer", "sure"]);
    assert_eq!(suggested.remove(0), "F sg true");
    suggested.sort();
    assert_eq!(
        suggested,
        ["A apex false", "B de false", "C duo1 false", "C duo2 false", "D river false", "E river false"]
    );
}

#[test]
fn the_later_of_a_person_and_the_roster_wins() {
    let roster = |owner: &str, holder: &str| {
        format!("CUSTOMER_ID,OWNER,ACCOUNT_IDENTIFIER\nacme,{owner},\nbolt,,\nthird,,\n{holder},,BOLTWORKS.MAIN\n")
    };
    let sandbox = Sandbox::with_roster("", &roster("pat@example.com", "bolt"), &[&everyone()]);
    let state = || (sandbox.columns("consumers", &["consumer", "owner"]).remove(2), links(&sandbox).remove(2));
    sandbox.run(&["assign", "acme", "sam@example.com"]).ok();
    sandbox.run(&["link", "BB1", "acme"]).ok();
    assert_eq!(state(), ("acme sam@example.com".into(), "BB1 acme person".into()));

    sandbox.write("roster.csv", roster("lee@example.com", "third"));
    assert_eq!(state(), ("acme lee@example.com".into(), "BB1 third account_name".into()));
    // Once that is on record, a roster that changes back does not revive the edits.
    sandbox.run(&["note", "acme", "Called"]).ok();
    sandbox.write("roster.csv", roster("pat@example.com", "bolt"));
    assert_eq!(state(), ("acme pat@example.com".into(), "BB1 bolt account_name".into()));
    assert_eq!(sandbox.columns("roster-edits", &["change", "state"]), ["assign overruled", "link overruled"]);
    sandbox.run(&["assign", "acme", "not@an@address"]).exits(2).says("is not a name or a mail address");
}

#[test]
fn a_new_owner_gets_one_message_with_all_who_were_handed_over() {
    let hook = Hook::start();
    let config = format!("[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\nowners = ['sam@example.com']\n", hook.url);
    let sandbox = Sandbox::with_roster(&config, NAMES, &[&everyone()]);
    sandbox.run(&["link", "--sure"]).ok();
    sandbox.run(&["notify"]).ok();
    for customer in ["bolt", "acme"] {
        sandbox.run(&["assign", customer, "sam@example.com"]).ok();
    }
    sandbox.run(&["notify"]).ok();
    sandbox.run(&["notify"]).ok();
    let posts = hook.take();
    assert_eq!(pick(&posts, &["subject"]), ["Handover: 2 consumers with a new owner"]);
    assert_eq!(pick(posts[0]["entries"].as_array().unwrap(), &["consumer"]), ["acme", "bolt"]);
}

fn post(daemon: &Running, path: &str, form: &[(&str, &str)]) -> (u16, String) {
    let body =
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).append_pair("author", "Kim").finish();
    let answer = http().post(format!("http://{}{path}", daemon.address)).body(body).send().unwrap();
    (answer.status().as_u16(), answer.text().unwrap())
}

/// The value of the page's first button with this name.
fn button(page: &str, name: &str) -> String {
    page.split_once(&format!("name=\"{name}\" value=\"")).unwrap().1.split_once('"').unwrap().0.to_owned()
}

#[test]
fn the_page_links_confirms_dismisses_and_undoes() {
    let sandbox = Sandbox::with_roster("", NAMES, &[&everyone()]);
    let daemon = Running::start(&sandbox, &["run"]).ready();
    assert_eq!(texts(&daemon.get("/"), "#linking strong"), ["0% of paid use and 0% of annual value are linked."]);
    let page = daemon.get("/links");
    assert_eq!(
        texts(&page, "#customers td a bdi"),
        ["ACME INC", "Find their account", "Bolt Works Ltd", "Find their account"]
    );

    post(&daemon, "/links", &[("reject", "PUBLIC.AWS_US_EAST_1.BB1 bolt")]);
    daemon.wait_for("unlinked_customers", Some(2.0));
    eventually("the dismissal", || (texts(&daemon.get("/links"), "#suggestions .pill").len() == 2).then_some(()));
    assert_eq!(post(&daemon, "/links", &[("sure", &button(&page, "sure"))]).0, 400);
    post(&daemon, "/links", &[("sure", &button(&daemon.get("/links"), "sure"))]);
    daemon.wait_for("unlinked_customers", Some(1.0));
    assert_eq!(links(&sandbox), ["AA1 acme person", "AA2 acme person", "BB1 BB1 null"]);

    let page = daemon.get("/consumers/PUBLIC.AWS_US_EAST_1.AA1");
    assert_eq!(texts(&page, ".timeline .action b"), ["Account linked", "Account linked", "Seen on the roster"]);
    post(&daemon, "/consumers/acme/links", &[("undo", &button(&page, "undo"))]);
    assert_eq!(
        sandbox.columns("roster-edits", &["change", "state", "author"]),
        ["reject in_force Kim", "link in_force Kim", "link undone Kim"]
    );
}

#[test]
fn a_provider_without_a_file_makes_customers_in_the_console() {
    let moved = [using(ACME_PROD, "L1", "..2026-02-20", 2), using(("AA3", "ACME.NEW", ""), "L1", "2026-02-18..", 2)];
    let sandbox = Sandbox::importing("[server]\nlisten = '127.0.0.1:0'\n", &[&named_access_csv(&moved)]);
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let address = "/consumers/PUBLIC.AWS_US_EAST_1.AA1";
    let form = |value| {
        [("name", "<b>Acme</b>"), ("owner", "pat@example.com"), ("annual_value", value), ("renewal", "2026-12-01")]
    };
    for (value, why) in [("120k", "is not an amount"), ("€5", "is not in USD"), ("-5", "is negative")] {
        let (status, page) = post(&daemon, &format!("{address}/customer"), &form(value));
        assert!(status == 400 && page.contains(why) && page.contains("pat@example.com"), "{page}");
    }
    post(&daemon, &format!("{address}/customer"), &form("120,000"));
    daemon.wait_for("annual_value{currency=\"USD\"}", Some(120_000.0));

    let page = daemon.get(address);
    assert_eq!(texts(&page, "#signals button"), ["Link ACME.NEW to them"]);
    post(&daemon, &format!("{address}/links"), &[("link", &button(&page, "link"))]);
    let columns = ["consumer", "name", "status", "owner", "renewal_date", "risk"];
    assert_eq!(sandbox.short("consumers", &columns), ["AA1 <b>Acme</b> active pat@example.com 2026-12-01 null"]);
}

#[test]
fn a_quiet_command_links_too() {
    let sandbox = Sandbox::with_roster("", NAMES, &[&everyone()]);
    sandbox.run(&["--quiet", "link", "--sure"]).ok();
    assert!(links(&sandbox).contains(&"BB1 bolt person".to_owned()));
}
