//! Paying many withdrawals with one file for the bank.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use itertools::Itertools;
use maud::{Markup, html};
use serde::Deserialize;

use super::{bank, history, withdrawals};
use crate::{
    access::{
        Finance,
        keys::{self, KeyId, Role},
    },
    banking::{
        accounts::{self, AccountId},
        payout_batches::{
            self,
            batch::{self, BatchStatus, FileFormat, PayoutBatch},
            draft::{self, NewPayoutBatch},
            release,
        },
    },
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        format,
        layout::Heading,
        request::StaffRequest,
    },
    wallets::withdrawals::{PayoutBatchId, waiting::Waiting},
    web::{Cursor, OptionalReason, Paging, Problem, off_thread},
};

const MAKE: Action = Action {
    path: "/payout-batches",
    role: Some(Role::Finance),
    verb: "Make batch",
    style: ButtonStyle::Primary,
    effect: "It takes the requested withdrawals in the account's currency that are not on hold. Nothing is sent until a colleague releases it.",
    fields: &[
        Field::required("bank_account_id", "Pay from", "").one_of(&[]),
        Field::optional("format", "File", "XML leaves out the payees that it cannot hold.")
            .one_of(&[("xml", "XML (pain.001)"), ("csv", "CSV")]),
    ],
    done: "Batch made",
};

const RELEASE: Action = Action {
    path: "/payout-batches/{id}/release",
    role: Some(Role::Finance),
    verb: "Release",
    style: ButtonStyle::Primary,
    effect: "This is final. Its withdrawals count as sent, and you can download the file for the bank. Those that have gone on hold are left out.",
    fields: &[Field::NOTE],
    done: "Released",
};

const CANCEL: Action = Action {
    path: "/payout-batches/{id}/cancel",
    role: Some(Role::Finance),
    verb: "Cancel batch",
    style: ButtonStyle::Danger,
    effect: "Its withdrawals wait for the next batch.",
    fields: &[Field::NOTE],
    done: "Cancelled",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_batches, show_batch, make, release_batch, cancel, download));
}

#[get("/payout-batches")]
async fn list_batches(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let (db, Paging { cursor, limit }) = (&request.context.db, request.fields.parse()?);
    let page = batch::newest(db, None, Cursor::time_and_id(&cursor)?, limit).await?;
    let waiting = Waiting::count(db).await?;
    let columns = ["Made", "From", "#Withdrawals", "#Total", "Status"];
    let table = format::table(columns, &page.data, "No batch has been made.", |batch| {
        [
            request.link(batch.id, request.time(batch.created_at)),
            html! { code { (batch.account_number) } },
            html! { (format::number(batch.count)) },
            format::money(batch.total),
            format::badge(&batch.status),
        ]
    });
    let mut heading = Heading::new(
        "Payout batches",
        "One person makes a batch, and another releases it and takes its file to the bank.",
    );
    heading.actions = make_button(&request, &waiting).await?;
    let content = html! { p { (summary(&waiting)) } (table) (request.pager(&page)) };
    Ok(request.page(heading, content))
}

/// What the next batch would take, in a sentence or two.
pub fn summary(waiting: &Waiting) -> Markup {
    let at_least = if waiting.is_complete { "" } else { "At least " };
    html! {
        @if waiting.ready == 0 && waiting.is_complete {
            "No withdrawal waits for a batch."
        } @else {
            (at_least) (format::count(waiting.ready, "withdrawal")) " for the next batch"
            @if waiting.is_complete { ": " (waiting.totals.iter().map(|total| format::money_text(*total)).join(" and ")) }
            "."
        }
        @if waiting.on_hold > 0 {
            " " (at_least) a href="/console/withdrawals" { (format::number(waiting.on_hold)) " on hold" } "."
        }
    }
}

/// Nothing if no withdrawal waits.
pub async fn make_button(request: &StaffRequest, waiting: &Waiting) -> Result<Markup, Problem> {
    if waiting.ready == 0 && waiting.is_complete {
        return Ok(html! {});
    }
    let mut accounts = accounts::all(&request.context.db).await?;
    accounts.retain(|account| {
        !waiting.is_complete || waiting.totals.iter().any(|it| it.currency == account.currency)
    });
    if accounts.is_empty() {
        return Ok(
            html! { a.button href="/console/bank-accounts" { "Add the account that pays" } },
        );
    }
    let unfit = accounts.iter().filter(|account| account.holder.is_none()).take(3).map(|account| {
        let name = bank::accounts::name(account);
        format!("For an XML file, first give {name} its holder under Bank accounts.")
    });
    let form = (request.form(&MAKE, "", "").warnings(unfit))
        .choices("bank_account_id", accounts.iter().map(bank::accounts::choice));
    Ok(html! { (form) })
}

#[get("/payout-batches/{id}")]
async fn show_batch(
    _: Finance,
    request: StaffRequest,
    id: Path<PayoutBatchId>,
) -> Result<Markup, Problem> {
    let (db, Paging { cursor, limit }) = (&request.context.db, request.fields.parse()?);
    let batch = batch::get(db, *id).await?;
    let page = batch::withdrawals(db, *id, Cursor::time_and_id(&cursor)?, limit).await?;
    let keys = keys::list(&request.context).await?;
    let name = |id: KeyId| html! { @for key in &keys { @if key.id == id { bdi { (key.name) } } } };
    let is_own = batch.created_by == request.staff.id;
    let about =
        format!("{} in {}", format::money_text(batch.total), format::count(batch.count, "payment"));
    let heading = Heading {
        title: "Payout batch",
        beside: format::badge(&batch.status),
        below: html! { code.id { (batch.id) } " · From " code { (batch.account_number) } },
        actions: html! {
            @if batch.status == BatchStatus::Draft {
                (request.button(&CANCEL, batch.id, &about))
                @if !is_own { (request.button(&RELEASE, batch.id, &about)) }
            } @else if batch.status == BatchStatus::Released && batch.count > 0 {
                (download_buttons(&request, &batch))
            }
        },
    };
    let content = html! {
        @if batch.status == BatchStatus::Draft && is_own {
            p.banner.warn { "You made this batch, so a colleague must release it. It is on their Today page." }
        }
        @if batch.left_out > 0 {
            p.banner.warn { (format::count(batch.left_out, "withdrawal")) " did not fit into the file. Make a CSV batch for the rest." }
        }
        @if batch.dropped > 0 {
            p.banner.warn { "The release left out " (format::count(batch.dropped, "withdrawal")) " that had gone on hold, been paid or failed." }
        }
        div.figures {
            (format::figure("Total", format::money(batch.total), format::count(batch.count, "withdrawal")))
            (format::figure("Made by", name(batch.created_by), request.time(batch.created_at)))
            @if let Some((key, time)) = batch.released_by.zip(batch.released_at) {
                (format::figure("Released by", name(key), request.time(time)))
            }
        }
        (withdrawals::table(&request, &page).await?)
        (history::section(&request, batch.id).await?)
    };
    Ok(request.page(heading, content))
}

/// A form and not a link, because the audit log records each download.
fn download_buttons(request: &StaffRequest, batch: &PayoutBatch) -> Markup {
    html! {
        form.actions method="post" action={ "/console/payout-batches/" (batch.id) "/file" } {
            input type="hidden" name="_token" value=(request.secret.form_token());
            button.primary[batch.format == FileFormat::Csv] name="format" value="csv" { "Download CSV" }
            @if batch.format == FileFormat::Xml { button.primary name="format" value="xml" { "Download XML" } }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TypedBatch {
    bank_account_id: AccountId,
    format: Option<FileFormat>,
}

#[post("/payout-batches")]
async fn make(Finance(staff): Finance, request: StaffRequest) -> HttpResponse {
    let operation = async |TypedBatch { bank_account_id, format }| {
        let currency = accounts::get(&request.context.db, bank_account_id).await?.currency;
        let new = NewPayoutBatch { currency, bank_account_id: Some(bank_account_id), format };
        draft::create(&request.context, &staff, new, request.create_key()?).await
    };
    let then = |batch: PayoutBatch, outcome| Outcome {
        to: format!("/console/payout-batches/{}", batch.id),
        ..outcome
    };
    request.perform_then(&MAKE, operation, then).await
}

#[post("/payout-batches/{id}/release")]
async fn release_batch(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<PayoutBatchId>,
) -> HttpResponse {
    let context = request.context.clone();
    let operation = async |OptionalReason { reason }| {
        off_thread(async move { release::release(&context, &staff, *id, reason.as_ref()).await })
            .await
    };
    let then = |batch: PayoutBatch, outcome: Outcome| match batch.dropped {
        0 => outcome,
        _ => outcome.warn(format!("Released, but only {}.", format::money_text(batch.total))),
    };
    request.perform_then(&RELEASE, operation, then).await
}

#[post("/payout-batches/{id}/cancel")]
async fn cancel(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<PayoutBatchId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        draft::cancel(&request.context, &staff, *id, reason.as_ref()).await
    };
    request.perform(&CANCEL, operation).await
}

#[post("/payout-batches/{id}/file")]
async fn download(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<PayoutBatchId>,
) -> Result<HttpResponse, Problem> {
    payout_batches::send_file(request.context.clone(), staff, *id, request.fields.parse()?).await
}
