//! The parts of a listing's page that show its loan.

use maud::{Markup, html};

use super::loan_actions;
use crate::{
    clock::Day,
    console::{
        action::Field,
        format::{self, PartyNames},
        request::StaffRequest,
        terms,
    },
    ids::ListingId,
    listings::Listing,
    loans::{
        self, repayment_view, schedule_view,
        view::{self, LoanView},
    },
    web::{Cursor, Limit, Paging, Problem},
};

pub fn summary(request: &StaffRequest, listing: &Listing, loan: &LoanView) -> Markup {
    let paid = [loan.principal_paid, loan.interest_paid, loan.late_fees_paid];
    let total_paid = loan.currency.money(paid.iter().map(|part| part.minor).sum());
    let term = format::count(listing.terms.term_months.into(), "month");
    let days = [("Rescheduled", loan.rescheduled_on), ("In default since", loan.defaulted_on)];
    let payout = [
        ("Paid out", request.time(loan.paid_out_at)),
        ("Raised", format::money(loan.principal)),
        ("The borrower got", format::money(loan.cost.payout)),
        ("Rate", html! { (loan.annual_rate) "%" }),
        (
            "First agreed for",
            html! { (term) ", " (format::words(&listing.terms.repayment).to_lowercase()) },
        ),
        ("APR", format::or_dash(loan.cost.apr.map(|apr| format!("{apr}%")))),
    ];
    let days = days.into_iter().filter_map(|(name, day)| Some((name, format::date(day?))));
    html! {
        div.figures {
            (format::figure("Principal outstanding", format::money(loan.principal_outstanding), format!("{} with interest", format::money_text(loan.owed))))
            (format::figure("Total paid", format::money(total_paid), format::progress(total_paid.minor, total_paid.minor.saturating_add(loan.owed.minor))))
            @if let Some((time, principal)) = loan.written_off_at.zip(loan.written_off_principal) {
                (format::figure("Principal written off", format::alarming(principal), request.time(time)))
            }
            @if let Some((day, payment)) = loan.next_due_on.zip(loan.next_payment) {
                (format::figure("Next payment", format::money(payment), html! { "Due " (format::date(day)) }))
                (format::figure("Arrears", format::alarming(loan.arrears), match loan.days_past_due {
                    0 => "Not late".to_owned(),
                    days => format!("{} late", format::count(days.into(), "day")),
                }))
            }
        }
        div.thirds {
            section.card.padded { h2 { "Loan" } (format::facts(payout.into_iter().chain(days))) }
            section.card.padded {
                h2 { "Paid and unpaid" }
                (format::facts([
                    ("Principal paid", format::money(loan.principal_paid)),
                    ("Interest paid", format::money(loan.interest_paid)),
                    ("Late fees paid", format::money(loan.late_fees_paid)),
                    ("Late interest unpaid", format::alarming(loan.late_interest)),
                    ("Late fees unpaid", format::alarming(loan.late_fees)),
                ]))
            }
            section.card.padded { h2 { "Collection" } (format::facts(terms::of_collection(listing))) }
        }
    }
}

pub async fn schedule(request: &StaffRequest, id: ListingId) -> Result<Markup, Problem> {
    let schedule = schedule_view::get(&request.context, &request.caller(), id).await?;
    let columns =
        ["Due", "Status", "#Payment", "#Principal", "#Interest", "#Paid", "#Still owed", "Paid on"];
    Ok(format::table(columns, &schedule.instalments, "No instalments.", |instalment| {
        [
            format::date(instalment.due_on),
            format::badge(&instalment.status),
            format::money(instalment.payment),
            format::money(instalment.principal),
            format::money(instalment.interest),
            format::money(instalment.paid),
            format::money(instalment.owed),
            format::or_dash(instalment.paid_on.map(format::date)),
        ]
    }))
}

pub async fn repayments(
    request: &StaffRequest,
    listing: &Listing,
    cursor: &Option<Cursor>,
) -> Result<Markup, Problem> {
    let (context, caller, before) =
        (&request.context, &request.caller(), Cursor::time_and_id(cursor)?);
    let page =
        repayment_view::newest(context, caller, listing.id, before, Limit::default()).await?;
    let reversible =
        loans::reversals::reversible(&mut *context.db.acquire().await?, listing.id).await?;
    let columns =
        ["Value date", "What", "#Amount", "#Principal", "#Interest", "#Late fees", "Posted", ""];
    let table = format::table(columns, &page.data, "Nothing has been repaid.", |repayment| {
        [
            format::date(repayment.value_date),
            html! {
                (format::words(&repayment.kind))
                small { "By " (format::words(&repayment.paid_by).to_lowercase()) }
            },
            format::money(repayment.amount),
            format::money(repayment.principal),
            format::money(repayment.interest),
            format::money(repayment.late_fees),
            request.time(repayment.created_at),
            html! {
                @if let Some(time) = repayment.reversed_at { (format::badge(&"reversed")) small { (request.time(time)) } }
                @if reversible == Some(repayment.id) { div.actions { (loan_actions::reversal(request, listing, repayment)) } }
            },
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}

pub async fn investors(
    request: &StaffRequest,
    listing: &Listing,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let paging = Paging { limit: Limit::default(), cursor };
    let page = loans::investors::page(&request.context.db, listing.id, paging).await?;
    let names = PartyNames::of(request, page.data.iter().map(|each| each.investor_id)).await?;
    let money = |minor| format::money(listing.terms.currency.money(minor));
    let columns = [
        "Investor",
        "#Lent",
        "#Principal repaid",
        "#Outstanding",
        "#Interest after fees",
        "#Tax withheld",
    ];
    let table = format::table(columns, &page.data, "No investors.", |each| {
        [
            names.link(each.investor_id),
            money(each.principal),
            money(each.principal_received),
            money(each.principal - each.principal_received),
            money(each.interest_received),
            money(each.tax_withheld),
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}

pub async fn payoff(
    request: &StaffRequest,
    id: ListingId,
    on: Option<Day>,
) -> Result<Markup, Problem> {
    let day = on.map(|day| day.0.max(request.context.today()));
    let quote = view::payoff_quote(&request.context, &request.caller(), id, day).await?;
    Ok(html! {
        (request.filters(&[Field::optional("on", "On a later day", "").date()]))
        section.card.padded.narrow {
            h2 { (format::money_text(quote.amount)) " ends the loan on " (format::date(quote.valid_on)) }
            (format::facts([
                ("Principal", format::money(quote.principal)),
                ("Interest to that day", format::money(quote.interest)),
                ("Late fees", format::money(quote.late_fees)),
            ]))
            small { "This holds if nothing is paid until then." }
        }
    })
}
