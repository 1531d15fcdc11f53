//! `link`, `assign` and `undo`.

use super::act::author;
use super::args::{AssignArgs, LinkArgs};
use crate::app::context::App;
use crate::app::edit::Editor;
use crate::app::find;
use crate::domain::AccountId;
use crate::notify::Routes;
use crate::present::links;
use crate::present::text::short_name;
use crate::support::error::{Error, Result};
use crate::support::format::counted;

pub fn link(app: &App, args: LinkArgs) -> Result<()> {
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let consumers = analysis.consumers()?;
    let roster = &sources.inputs.roster;
    let mut editor = Editor::new(roster, author(args.author), sources.today);
    let Some(wanted) = &args.account else {
        for sure in analysis.suggestions()?.iter().filter(|suggestion| suggestion.is_sure) {
            editor.link(&AccountId::stored(&sure.account), find::customer(consumers, roster, &sure.customer)?)?;
        }
        let linked = editor.save(&app.store)?;
        tracing::info!("linked {}", counted(linked, "account"));
        return Ok(());
    };
    let account = find::account(consumers, wanted)?;
    match &args.customer {
        Some(customer) => editor.link(&account, find::customer(consumers, roster, customer)?)?,
        None if args.clear => editor.clear(&account),
        None => editor.unlink(&account),
    }
    if let (0, true, Some(own)) = (editor.save(&app.store)?, args.clear, roster.accounts.get(&account)) {
        let how = links::linked_by(own.linked_by).to_lowercase();
        return Err(Error::usage(format!(
            "no person has linked {account}: the roster gives it to {} {how}",
            short_name(&own.customer)
        ))
        .hint("change the roster, or pass --none to link it to nobody"));
    }
    match app.roster(&sources.history)?.accounts.get(&account) {
        Some(own) => tracing::info!("{account} is linked to {}", short_name(&own.customer)),
        None => tracing::info!("{account} is linked to no customer"),
    }
    Ok(())
}

pub fn assign(app: &App, args: AssignArgs) -> Result<()> {
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let roster = &sources.inputs.roster;
    let consumer = find::customer(analysis.consumers()?, roster, &args.consumer)?;
    let mut editor = Editor::new(roster, author(args.author), sources.today);
    match &args.owner {
        Some(owner) => editor.assign(consumer, Some(owner))?,
        None => editor.clear_owner(consumer),
    }
    editor.save(&app.store)?;

    let inputs = app.inputs(&sources.history)?;
    let owner = inputs.roster.entry(&consumer.id).and_then(|customer| customer.owner.as_deref());
    tracing::info!("{} is owned by {}", short_name(&consumer.name), short_name(owner.unwrap_or("nobody")));
    if Routes::new(&inputs).owners_of(&consumer.id).iter().any(|owner| owner.address.is_none()) {
        tracing::warn!("no address is known for that name; give one as `Name <address>`, or under [alerts.owners]");
    }
    Ok(())
}

pub fn undo(app: &App, id: &str, name: Option<String>) -> Result<()> {
    let roster = app.roster(&app.store.read()?)?;
    let mut editor = Editor::new(&roster, author(name), app.today());
    editor.undo(id)?;
    match editor.save(&app.store)? {
        0 => tracing::info!("that edit had ended already"),
        _ => tracing::info!("the edit is undone"),
    }
    Ok(())
}
