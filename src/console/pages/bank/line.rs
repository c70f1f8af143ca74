//! One statement line: what it may stand for, or who got what from it.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use foldhash::HashMap;
use itertools::Itertools;
use maud::{Markup, html};
use serde_json::json;

use super::{
    accounts,
    assign::{self, ASSIGN, OPENING, OWN_FUNDS, TAX, UNASSIGN, VOID},
};
use crate::{
    access::Finance,
    banking::{
        self, ItemKind,
        assign::Target,
        awaited,
        candidates::{self, Candidate},
        line_search,
        lines::{self, LineId, LineItem, LineStatus, StatementLine},
    },
    console::{
        action::ButtonStyle,
        field::in_staffs_words,
        format::{self, PartyNames},
        layout::Heading,
        pages::{debts, history, party_choice},
        request::StaffRequest,
    },
    parties,
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_line);
}

#[get("/bank-lines/{id}")]
async fn show_line(_: Finance, request: StaffRequest, id: Path<LineId>) -> Result<Markup, Problem> {
    let line = lines::get(&mut *request.context.db.acquire().await?, *id).await?;
    let direction = if line.amount.minor > 0 { "Money in" } else { "Money out" };
    let size = line.currency.money(line.amount.minor.abs());
    let (actions, meaning) = match line.status {
        LineStatus::Unmatched => unmatched(&request, &line).await?,
        _ => (undo_buttons(&request, &line).await?, items(&request, &line).await?),
    };
    let heading = Heading {
        title: &format!("{direction}: {}", format::money_text(size)),
        beside: format::badge(&line.status),
        below: html! { "Booked on " (format::date(line.booked_on)) " · " code.id { (line.id) } },
        actions,
    };
    let content = html! {
        (facts(&request, &line).await?) (meaning) (history::section(&request, line.id).await?)
    };
    Ok(request.page(heading, content))
}

/// The page's buttons, and its choices. A line that is partly given out can only be split further.
async fn unmatched(
    request: &StaffRequest,
    line: &StatementLine,
) -> Result<(Markup, Markup), Problem> {
    let (db, split) = (&request.context.db, format!("/console/bank-lines/{}/split", line.id));
    if !awaited::shares(db, line).await?.is_empty() {
        let button = html! { a.button.primary href=(split) { "Go on splitting" } };
        let why = "Shares of this line have been credited. Finish the split, or reverse those deposits, so that no money is credited twice.";
        return Ok((button, html! { p.banner.warn { (why) } }));
    }
    let may_be_opening =
        line.amount.minor > 0 && candidates::opening_deposits_wait(db, line.currency).await?;
    let buttons = html! {
        @for action in [&VOID, &TAX, &OWN_FUNDS] { (assign::form(request, action, line)) }
        @if may_be_opening { (assign::form(request, &OPENING, line).value("to", json!(Target::OpeningDeposits))) }
        a.button href=(split) { "Split" }
    };
    Ok((buttons, choices(request, line).await?))
}

async fn undo_buttons(request: &StaffRequest, line: &StatementLine) -> Result<Markup, Problem> {
    let is_by_hand = |item: &LineItem| item.kind == ItemKind::Deposit && !item.is_from_line;
    let unassign = (assign::form(request, &UNASSIGN, line).value("assignment", line.assignment))
        .warnings(debts::of_undoing(request, std::slice::from_ref(line)).await?)
        .warnings(line.items.iter().any(is_by_hand).then(|| {
            "Deposits that were entered by hand stay credited. Reverse them too if they are wrong.".into()
        }));
    Ok(html! {
        (unassign)
        @match line_search::newest_unmatched(&request.context.db).await? {
            Some(next) => a.button.primary href=[request.address_of(next)] { "Next unmatched line" },
            None => a.button href="/console/today" { "Back to Today" },
        }
    })
}

async fn facts(request: &StaffRequest, line: &StatementLine) -> Result<Markup, Problem> {
    let account = banking::accounts::get(&request.context.db, line.bank_account_id).await?;
    let mark = match (line.is_return, line.is_reversal) {
        (true, _) => "A payment that came back",
        (_, true) => "The reversal of an earlier line",
        _ => "",
    };
    let other_side = format!("{} {}", line.counterparty_name, line.counterparty_account);
    let texts = [
        ("Text", line.reference.clone()),
        (if line.amount.minor > 0 { "From" } else { "To" }, other_side.trim().into()),
        ("Details", line.details.clone()),
        ("The bank's references", line.bank_references.join(", ")),
        ("The bank marks it as", mark.into()),
        ("Our account", accounts::name(&account).into()),
        ("Why it waits", in_staffs_words(line.note.as_deref().unwrap_or_default(), &[])),
    ];
    let given =
        texts.into_iter().filter(|(_, text)| !text.is_empty()).unique_by(|(_, text)| text.clone());
    let facts = format::facts(given.map(|(name, text)| (name, html! { bdi { (text) } })));
    Ok(html! { section.card.padded.prose { (facts) } })
}

async fn choices(request: &StaffRequest, line: &StatementLine) -> Result<Markup, Problem> {
    let db = &request.context.db;
    let (title, if_empty, found) = match party_choice::search(request).await? {
        Some(parties) => {
            let ids = parties.iter().map(|party| party.id).collect_vec();
            let if_empty = match ids[..] {
                [] => "No party has this name or reference.",
                _ => {
                    "No party of this name has a withdrawal or a deposit of this amount. If the line is several payments, split it."
                }
            };
            (
                "Found",
                if_empty,
                candidates::of_parties(&mut *db.acquire().await?, line, &ids).await?,
            )
        }
        None => {
            let if_empty =
                "Nothing points to a party. Search for one, or book the line with a button above.";
            ("Likely", if_empty, candidates::likely(db, line).await?)
        }
    };
    let ids = found.iter().filter_map(|candidate| candidate.party_id).unique().collect_vec();
    let parties = parties::find_all(db, &ids).await?;
    let parties: HashMap<_, _> = parties.iter().map(|party| (party.id, party)).collect();
    let reversals = found.iter().filter(|candidate| matches!(candidate.to, Target::ReversalOf(_)));
    let mut debts = HashMap::default();
    for party in reversals.filter_map(|candidate| candidate.party_id).unique().collect_vec() {
        let deposit = line.currency.money(-line.amount.minor);
        debts.insert(party, debts::of_taking_back(request, [(party, deposit)]).await?);
    }
    let table = format::table([title, "It would be", "", ""], &found, if_empty, |candidate| {
        let party = candidate.party_id.and_then(|id| parties.get(&id));
        let (what, effect) = meaning(&candidate.to);
        let whose = party.map_or(String::new(), |party| format!(" of {}", party.name));
        let mut form = (assign::form(request, &ASSIGN, line).effect(effect))
            .value("to", json!(candidate.to))
            .fact("It is", format!("{what}{whose}"))
            .warnings(warning(line, candidate, &found));
        if let (Target::ReversalOf(_), Some(party)) = (&candidate.to, party) {
            form = form.warnings(debts.get(&party.id).cloned().unwrap_or_default());
        }
        if found.len() > 1 {
            form = form.style(ButtonStyle::Plain);
        }
        [
            match (party, &candidate.to) {
                (Some(party), _) => {
                    html! { (format::party_link(party.id, &party.name)) (party_choice::particulars(party)) }
                }
                (None, Target::PayoutBatch(batch)) => request.link(batch, "Several parties"),
                (None, _) => html! {},
            },
            html! {
                (what)
                @if let Some(time) = candidate.made_at {
                    small { "Made " (request.time(time)) @if let Some(text) = &candidate.reference { " · " bdi { (text) } } }
                }
            },
            html! { @for clue in &candidate.clues { small { (clue) } } },
            html! { div.actions { (form) } },
        ]
    });
    Ok(html! { h2 { "Whose money is it?" } (party_choice::search_bar(request)) (table) })
}

/// What the line would be, and what assigning it does.
fn meaning(to: &Target) -> (&'static str, &'static str) {
    match to {
        Target::Deposits(_) => (
            "The deposit entered by hand",
            "The line confirms that deposit. Nothing is credited a second time.",
        ),
        Target::Withdrawals(_) => ("The withdrawal", "The withdrawal counts as paid."),
        Target::PayoutBatch(_) => ("The payout batch", "The batch's withdrawals count as paid."),
        Target::ReversalOf(_) => (
            "The reversal of the deposit",
            "The deposit is taken back from the wallet. If it is reversed already, no money moves.",
        ),
        Target::ReturnOf(_) => (
            "The return of the withdrawal",
            "The withdrawal fails and its money goes back to the wallet, unless it has already.",
        ),
        _ => ("A new deposit", "The money reaches the party's wallet, and can be spent at once."),
    }
}

fn warning(line: &StatementLine, candidate: &Candidate, all: &[Candidate]) -> Option<String> {
    let has_others = all.iter().filter(|other| other.party_id == candidate.party_id).count() > 1;
    let warning = match candidate.to {
        Target::NewMoneyFor(_) if has_others => {
            "This party has a deposit or withdrawal of this amount. If the line is that payment, this credits it twice."
        }
        Target::NewMoneyFor(_) if line.is_return => {
            "The bank says that this payment came back. If its withdrawal has failed, the party has the money already."
        }
        Target::NewMoneyFor(_) => "The line names a payment that the books already have.",
        _ => return None,
    };
    Some(warning.into())
}

async fn items(request: &StaffRequest, line: &StatementLine) -> Result<Markup, Problem> {
    let names = PartyNames::of(request, line.items.iter().map(|item| item.party_id)).await?;
    let if_empty = match line.status {
        LineStatus::Void => "Nobody: the line counts for nothing.",
        LineStatus::Tax => "No party: it is withheld tax.",
        _ => "No party: it is the platform's own money.",
    };
    let table = format::table(["Party", "What", "#Amount"], &line.items, if_empty, |item| {
        [
            names.link(item.party_id),
            request.link(&item.id, outcome(item)),
            format::money(item.amount),
        ]
    });
    let listed: i128 = line.items.iter().map(|item| i128::from(item.amount.minor)).sum();
    Ok(html! {
        h2 { "Who got what" }
        (table)
        @if !line.items.is_empty() && listed != i128::from(line.amount.minor) {
            p.muted { "Only " (line.items.len()) " of its payments are listed." }
        }
    })
}

fn outcome(item: &LineItem) -> &'static str {
    match (item.kind, item.is_from_line) {
        (ItemKind::Deposit, true) => "Credited as a new deposit",
        (ItemKind::Deposit, false) => "Confirmed a deposit entered by hand",
        (ItemKind::Withdrawal, true) => "Paid a withdrawal",
        (ItemKind::Withdrawal, false) => "Confirmed a withdrawal",
        (ItemKind::Reversal, true) => "Reversed a deposit",
        (ItemKind::Reversal, false) => "Confirmed a deposit's reversal",
        (ItemKind::Return, true) => "Refunded a withdrawal that came back",
        (ItemKind::Return, false) => "Confirmed that a withdrawal came back",
    }
}
