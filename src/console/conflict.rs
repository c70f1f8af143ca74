//! Stops a form if somebody else has acted on its subject since its page was opened.
//!
//! Operations are safe to repeat, so a second Decline would succeed and change nothing. To tell it
//! from a double click, a form carries the last audit entry that its page saw, and each entry
//! records the form that made it.

use maud::{Markup, html};

use super::{action_names, format, request::StaffRequest, terms};
use crate::{ids::ListingId, listings::store, money::Currency, parties, web::Problem};

/// The operation's output, or else who came first and what stands.
pub async fn unless_overtaken<Output>(
    request: &StaffRequest,
    operation: impl Future<Output = Result<Output, Problem>>,
) -> Result<Result<Output, Markup>, Problem> {
    if let Some(what_stands) = overtaken(request).await? {
        return Ok(Err(what_stands));
    }
    let result = operation.await;
    // Two forms that are sent at once both pass the first check, and one of them does nothing.
    match overtaken(request).await? {
        Some(what_stands) => Ok(Err(what_stands)),
        None => result.map(Ok),
    }
}

async fn overtaken(request: &StaffRequest) -> Result<Option<Markup>, Problem> {
    let subject = request.fields.get("_subject");
    let Ok(seen) = request.fields.get("_seen").parse::<i64>() else { return Ok(None) };
    if subject.is_empty() || subject.contains('\0') {
        return Ok(None);
    }
    // A repayment's entries are under its own id, and count for its loan too.
    let entries = sqlx::query!(
        r#"SELECT at, actor, action, reason, reference, amount, currency AS "currency: Currency"
           FROM audit_log
           WHERE subject = ANY($1::text || ARRAY(SELECT finance.long_id('rep', id) FROM repayments WHERE listing_id = $4))
               AND id > $2 AND NOT EXISTS (SELECT FROM audit_log WHERE form_id = $3)
           ORDER BY id LIMIT 20"#,
        subject,
        seen,
        request.staff.form_id,
        subject.parse::<ListingId>().ok() as _,
    )
    .fetch_all(&request.context.db)
    .await?;
    if entries.is_empty() {
        return Ok(None);
    }
    Ok(Some(html! {
        p.banner.bad.narrow role="alert" {
            "Someone has already changed this since you opened the page, so your form did nothing."
        }
        section.card.padded.narrow {
            h2 { "What stands" }
            @for entry in &entries {
                p {
                    strong { (action_names::describe(&entry.action)) }
                    " · " bdi { (entry.actor) } ", " (request.time(entry.at))
                    @if let Some((currency, minor)) = entry.currency.zip(entry.amount) { " · " (format::money(currency.money(minor))) }
                    @for text in entry.reference.iter().chain(&entry.reason) { " · “" bdi { (text) } "”" }
                }
            }
            (present_state(request, subject).await?)
        }
    }))
}

/// For other subjects, the audit entry says all.
async fn present_state(request: &StaffRequest, subject: &str) -> Result<Markup, Problem> {
    let db = &request.context.db;
    Ok(html! {
        @if let Ok(id) = subject.parse() {
            @let listing = store::get(db, id, &request.caller()).await?;
            p { (format::listing_link(id, &listing.terms.title)) " " (format::badge(&listing.status)) }
            @if listing.approved_at.is_some() { (terms::platforms(&listing)) }
        } @else if let Ok(id) = subject.parse() {
            @let party = parties::get(db, id).await?;
            p { (format::party_link(id, &party.name)) @if party.suspended { " " (format::badge(&"suspended")) } }
        }
    })
}
