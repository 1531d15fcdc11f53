//! The checks of `doctor` that sign in to Snowflake.

use chrono::NaiveDate;
use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::lists::{counted_contracts, counted_roster};
use crate::analysis::{Analysis, CheckOutcome, Inputs};
use crate::app::checklist::{Checklist, Diagnosis};
use crate::app::context::App;
use crate::app::publish;
use crate::config::{SchemaName, SnowflakeSettings};
use crate::domain::{Check, LAG_DAYS, Provider, View, identifier};
use crate::present::delivery::evidence;
use crate::publish::missing_tables;
use crate::roster::Roster;
use crate::snowflake::{self, Identity, Organization, Session, SignIn};
use crate::source::snowflake::RegionGroups;
use crate::source::{self, views};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::format;

/// `roster` is set to the result of `roster.query`, if there is one.
pub(super) fn check(
    checks: &mut Checklist,
    app: &App,
    settings: &SnowflakeSettings,
    organization: &mut Organization<'_>,
    roster: &mut Option<Roster>,
    stop: &CancellationToken,
) {
    let name = settings.provider_name();
    checks.about(name);
    let (app, mut session) = (&App { store: app.store.of_provider(name), ..app.clone() }, None);
    let signed_in = SignIn::resolve(settings).and_then(|sign_in| {
        let mut opened = Session::open(sign_in, stop.clone())?;
        let identity = snowflake::identity(&mut opened)?;
        let (session, identity) = session.insert((opened, identity));
        identity.check_clock()?;
        if let Ok(stored) = app.store.read() {
            stored.needs_claim(&identity.provider)?;
        }
        who_is_signed_in(session, identity)
    });
    checks.show("sign-in", signed_in);
    let Some((session, identity)) = &mut session else { return };
    checks.show("downloads", downloads(session));

    for view in app.config.views() {
        let other_session =
            if view.is_of_organization() { organization.session_for(&identity.provider) } else { Ok(None) };
        let found =
            other_session.and_then(|other| check_view(other.unwrap_or(session), &identity.provider, view, app.today()));
        checks.show(view.name(), found.or_else(|error| tolerated(view, error)));
    }
    let is_first = app.config.accounts().next().is_some_and(|first| first.provider_name() == name);
    if let Some(query) = app.config.roster.query.as_ref().filter(|_| is_first) {
        let queried = source::snowflake::queried(session, query, &app.config.roster);
        checks.show("roster", queried.map(|(_, queried)| counted_roster(roster.insert(queried))));
    }
    if let Some(query) = app.config.contracts.0.query.as_ref().filter(|_| is_first) {
        let queried = source::snowflake::queried(session, query, &app.config.contracts.0);
        checks.show("contracts", queried.map(|(_, queried)| counted_contracts(&queried)));
    }
    if app.config.delivery.check {
        match delivery(session, identity, app, roster.clone()) {
            Ok(found) => found.into_iter().for_each(|(subject, finding)| checks.show(subject, Ok(finding))),
            Err(error) => checks.show("delivery checks", Err(error)),
        }
    }
    let is_written_to = app.config.publishing_account().map_or(is_first, |account| account.provider_name() == name);
    if let Some(schema) = app.config.publish.schema.as_ref().filter(|_| is_written_to) {
        checks.show("publish", publish::sign_in(app, stop).and_then(|mut session| published(&mut session, schema)));
    }
}

pub(super) fn check_organization(checks: &mut Checklist, app: &App, organization: &mut Organization<'_>) {
    checks.about(Some("organization"));
    if app.config.organization.is_some() && !app.config.cost.check {
        let unused = "not used, as `cost.check` is off".to_owned();
        return checks.show("sign-in", Ok(Diagnosis::odd(unused, "set `check = true` under [cost]")));
    }
    match organization.signed_in() {
        Ok(Some((session, identity))) => {
            checks.show("sign-in", who_is_signed_in(session, identity));
            checks.show("downloads", downloads(session));
        }
        Ok(None) => {}
        Err(error) => checks.show("sign-in", Err(error)),
    }
}

fn downloads(session: &mut Session) -> Result<Diagnosis> {
    session.try_download().map(|()| Diagnosis::Fine("a large result can be fetched from cloud storage".to_owned()))
}

/// A view that the product works without is no failure.
fn tolerated(view: View, error: Error) -> Result<Diagnosis> {
    let fix = error.advice().unwrap_or_default();
    match view {
        _ if view.is_for_some_providers() && error.kind() == ErrorKind::Denied => Ok(Diagnosis::Fine(
            "not readable, which matters only if you have paid listings, reshares or apps".to_owned(),
        )),
        _ if view.is_of_organization() => Ok(Diagnosis::odd(format!("not checked: {error}"), fix)),
        _ if view.is_optional() => Ok(Diagnosis::Odd(error.to_string(), format!("sharepulse works without it; {fix}"))),
        _ => Err(error),
    }
}

/// Runs the delivery checks without storing them, to say which of them can see what they need.
fn delivery(
    session: &mut Session,
    identity: &Identity,
    app: &App,
    queried: Option<Roster>,
) -> Result<Vec<(&'static str, Diagnosis)>> {
    let history = app.store.read()?;
    let groups = RegionGroups::of(&history, app.today())?;
    let stored = app.inputs(&history)?;
    let inventory =
        source::snowflake::take_inventory(session, identity, &groups, app.today())?.after(stored.inventory.clone());
    let inputs = Inputs {
        inventory: Some(inventory),
        roster: queried
            .map(|queried| app.linked(queried, &history))
            .transpose()?
            .map_or(stored.roster.clone(), Into::into),
        ..stored
    };
    let analysis = Analysis::new(&history, &inputs, app.today());
    let delivery = analysis.delivery()?;
    let mut named = Vec::new();
    // With several providers, the roster is compared with the listings of all, which `collect` does.
    let is_own = |check: &Check| {
        app.config.accounts().count() == 1
            || ![Check::NotTargeted, Check::WrongRegion, Check::NotEntitled].contains(check)
    };
    let found = app.config.delivery.checks().filter(is_own).map(|check| {
        let with = |outcome| delivery.with(outcome).filter(move |finding| finding.check == check);
        let [failed, unchecked, passed] = CheckOutcome::ALL.map(|outcome| with(outcome).count());
        let tally = format!("{passed} passed, {failed} failed, {unchecked} not checked; it needs {}", check.needs());
        let Some(first) = with(CheckOutcome::NotChecked).next() else { return (check.name(), Diagnosis::Fine(tally)) };
        // Most grants serve several checks, and are printed for the first.
        let grants = with(CheckOutcome::NotChecked)
            .flat_map(|finding| finding.sql.iter().flat_map(|sql| sql.lines()))
            .unique()
            .collect_vec();
        let (old, new): (Vec<_>, Vec<_>) = grants.into_iter().partition(|grant| named.contains(grant));
        named.extend(new.clone());
        let fixes = new
            .iter()
            .map(|grant| format::one_line(grant, 2000))
            .chain((!old.is_empty()).then(|| "the grants above".to_owned()));
        (
            check.name(),
            Diagnosis::Odd(
                format!("{tally}. {}", format::one_line(&evidence(first), 500)),
                fixes.collect_vec().join("\n"),
            ),
        )
    });
    Ok(found.collect())
}

fn published(session: &mut Session, schema: &SchemaName) -> Result<Diagnosis> {
    match missing_tables(session, schema) {
        Ok(missing) if missing.is_empty() => {
            Ok(Diagnosis::Fine(format!("{schema} has every table; nothing was written")))
        }
        Ok(missing) => Ok(Diagnosis::odd(
            format!("the role sees no {} in {schema}, which `publish` would create", format::list(missing, 6)),
            publish::SET_UP,
        )),
        Err(error) if error.kind() == ErrorKind::Denied => {
            Ok(Diagnosis::odd(format!("the role sees no database {}", schema.database), publish::SET_UP))
        }
        Err(error) => Err(error),
    }
}

fn who_is_signed_in(session: &Session, identity: &Identity) -> Result<Diagnosis> {
    let who = format!(
        "{} in {} by {}, as role {}",
        identity.user,
        identity.provider.name,
        session.sign_in().method(),
        identity.role
    );
    match &identity.warehouse {
        Some(warehouse) => Ok(Diagnosis::Fine(format!("{who} on warehouse {warehouse}"))),
        None => {
            let warehouse =
                session.sign_in().warehouse.as_deref().map_or_else(|| "<your warehouse>".to_owned(), identifier);
            let grant = format!("GRANT USAGE ON WAREHOUSE {warehouse} TO ROLE {};", identifier(&identity.role));
            Err(Error::new(format!("{who}, but with no warehouse"))
                .hint(format!("set `{}.warehouse`, and {grant}", session.sign_in().section())))
        }
    }
}

fn check_view(session: &mut Session, provider: &Provider, view: View, today: NaiveDate) -> Result<Diagnosis> {
    let columns = source::snowflake::columns(session, view)
        .map_err(|error| if error.kind() == ErrorKind::Denied { error.within("denied") } else { error })?;
    let needed = views::spec(view).columns.iter().skip(view.is_snapshot().into()).map(|column| column.name);
    let missing: Vec<_> =
        needed.filter(|needed| !columns.iter().any(|column| column.eq_ignore_ascii_case(needed))).collect();
    if !missing.is_empty() {
        return Err(Error::new(format!("it has no column {}", format::list(missing, 12)))
            .hint("Snowflake has changed the view; upgrade sharepulse, and use `import` until then"));
    }
    if view.is_snapshot() {
        let rows = source::snowflake::try_reading(session, provider, view, today)?;
        return Ok(Diagnosis::Fine(format!("readable, with every column needed and {}", format::counted(rows, "row"))));
    }
    let newest = source::snowflake::row_days(session, view, today)?.map(|days| days.last);
    // On an empty view this still shows that Snowflake compiles the statement.
    let rows = source::snowflake::try_reading(session, provider, view, newest.unwrap_or(today))?;
    Ok(match (newest, view) {
        (None, View::Access) => Diagnosis::odd(
            "readable, but empty".to_owned(),
            "use the account that publishes the listings; direct shares never appear, and a query takes up to two days to",
        ),
        (None, View::Refresh) => Diagnosis::odd(
            "readable, but empty".to_owned(),
            "none is needed if no listing is auto-fulfilled to another region",
        ),
        (None, _) => Diagnosis::Fine("readable, and empty".to_owned()),
        (Some(newest), _) if !view.is_log() && !view.is_of_organization() && (today - newest).num_days() > LAG_DAYS => {
            Diagnosis::odd(
                format!(
                    "readable, but stale: its newest row is of {newest}, {} ago",
                    format::counted((today - newest).num_days(), "day")
                ),
                "the view lags by up to two days; if there has been activity since, ask Snowflake about the delay",
            )
        }
        (Some(newest), _) => {
            let read = format!("the statement of `collect` gave {} for that day", format::counted(rows, "row"));
            Diagnosis::Fine(format!("readable, with every column needed; its newest row is of {newest}, and {read}"))
        }
    })
}
