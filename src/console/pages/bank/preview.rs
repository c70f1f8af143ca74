//! Shows how an uploaded file is read, before anything is booked.

use itertools::Itertools;
use maud::{Markup, html};

use super::{
    accounts::{ADD, ADD_ALIAS, choice, name},
    layout_form,
    lines::{signed, texts},
};
use crate::{
    access::keys::Role,
    banking::{
        accounts::{self, BankAccount, Lookup},
        layouts,
        read::{self, Format, ReadOptions, Refusal, Sample, SavedLayout, Statement, StatementFile},
        upload::{self, Turn},
    },
    console::{
        action::{Action, ButtonStyle},
        format,
        layout::Heading,
        request::{StaffRequest, encode},
        uploads::UploadId,
    },
    money::Currency,
    web::Problem,
};

pub const IMPORT: Action = Action {
    path: "/uploads/{id}/import",
    role: Some(Role::Finance),
    verb: "Import",
    style: ButtonStyle::Primary,
    effect: "Lines whose meaning is certain are credited or matched at once, and the others wait for you. A line that an earlier file had is not counted again.",
    fields: &[],
    done: "Imported",
};

/// A long file is shown by this many lines from each end.
const LINES_AT_EACH_END: usize = 25;
const MOST_STATEMENTS_LISTED: usize = 50;

struct Reading {
    sample: Option<Sample>,
    file: Result<StatementFile, Refusal>,
    /// Where the file could be read in another way. Importing it accepts this way.
    doubts: Vec<String>,
    accept: String,
}

impl Reading {
    fn of(bytes: Vec<u8>, mut options: ReadOptions, saved: &[SavedLayout]) -> Self {
        let sample = read::sample(&bytes, &options);
        match read::read(bytes.clone(), &options, saved) {
            Err(Refusal { proposal: Some(proposal), .. }) => {
                options.accept = Some(proposal.accept.clone());
                let file = read::read(bytes, &options, saved);
                Self { sample, file, doubts: proposal.doubts, accept: proposal.accept }
            }
            file => Self { sample, file, doubts: Vec::new(), accept: String::new() },
        }
    }
}

pub async fn page(
    request: &StaffRequest,
    id: UploadId,
    file_name: &str,
    bytes: Vec<u8>,
    turn: Turn,
) -> Result<Markup, Problem> {
    let db = &request.context.db;
    let query = layout_form::query(request);
    let options = upload::options(&query)?;
    let (saved, accounts) = (layouts::for_file(db, &options).await?, accounts::all(db).await?);
    let reading = actix_web::web::block(move || (Reading::of(bytes, options, &saved), turn));
    let (Reading { sample, file, doubts, accept }, _turn) =
        reading.await.map_err(Problem::internal)?;

    let mut heading = Heading::new(file_name, "A preview: nothing is booked until you import it.");
    let doubts = doubts.iter().map(|doubt| layout_form::with_labels(doubt)).collect_vec();
    let (notes, reading, read_with) = match &file {
        Ok(file) => {
            let questions = account_questions(request, file, &accounts);
            if questions.is_empty() {
                let accepted = encode([("accept", &*accept)]);
                let import = (request.form(&IMPORT, id, file_name))
                    .value("_options", format!("{query}&{accepted}"))
                    .fact("Lines", format::number(file.lines().count()))
                    .warnings((!doubts.is_empty()).then(|| {
                        "The file could be read in more than one way. You accept the way that the preview shows, and the bank account keeps it for later files.".into()
                    }));
                heading.actions = html! { (import) };
            }
            let notes = html! {
                @for question in questions { (question) }
                @for doubt in &doubts { p.banner.warn { (doubt) } }
                (not_booked(file.not_booked))
            };
            (notes, contents(file, &accounts), file.read_with.as_ref())
        }
        Err(refusal) => {
            let causes = refusal.message.split("\n- ").map(layout_form::with_labels);
            (
                html! { @for cause in causes { p.banner.bad role="alert" { (cause) } } },
                html! {},
                None,
            )
        }
    };
    let concerns = file
        .as_ref()
        .map_or_else(|refusal| layout_form::with_labels(&refusal.message), |_| doubts.concat());
    let accounts = accounts.iter().map(choice).collect_vec();
    let form = layout_form::section(request, sample.as_ref(), read_with, &accounts, &concerns);
    let content = html! {
        (notes)
        @if concerns.is_empty() { (reading) (form) } @else { (form) (reading) }
    };
    Ok(request.page(heading, content))
}

pub fn not_booked(count: usize) -> Markup {
    html! {
        @if count > 0 { p.muted { "Left out, because the bank has not booked them: " (format::count(count as i64, "line")) "." } }
    }
}

/// One for each account of the file that the import could not tell.
fn account_questions(
    request: &StaffRequest,
    file: &StatementFile,
    accounts: &[BankAccount],
) -> Vec<Markup> {
    let question = |(currency, spelling): (Currency, Option<&str>)| {
        let ours = accounts.iter().filter(|account| account.currency == currency).map(choice);
        match (accounts::look_up(accounts, currency, spelling), spelling) {
            (Lookup::Ambiguous, _) => Some(html! {
                p.banner.warn { "The file names no account, and there are several in " (currency) ". Choose its bank account below." }
            }),
            (Lookup::Unknown, Some(spelling)) if ours.clone().next().is_some() => Some(html! {
                section.card.padded {
                    p.banner.warn { "The file is about the account " bdi { (spelling) } ", which is not registered. It may be one of yours in another spelling." }
                    div.actions {
                        (request.form(&ADD_ALIAS, "", spelling).value("alias", spelling).choices("account", ours))
                        (request.form(&ADD, "", spelling).value("number", spelling).value("currency", currency).style(ButtonStyle::Plain))
                    }
                }
            }),
            _ => None,
        }
    };
    let named = file.statements.iter().map(|each| (each.currency, each.account.as_deref()));
    named.unique().filter_map(question).collect()
}

fn contents(file: &StatementFile, accounts: &[BankAccount]) -> Markup {
    let format = match file.format {
        Format::Csv => "CSV",
        Format::Mt940 => "MT940",
        Format::Camt053 => "camt.053",
    };
    let (statements, count) = (&file.statements, file.lines().count());
    let listed = &statements[..statements.len().min(MOST_STATEMENTS_LISTED)];
    let columns = ["Account", "#Opening", "#Money in", "#Money out", "#Closing"];
    let balances = format::table(columns, listed, "The file has no lines.", |statement| {
        let Statement { currency, balances, lines, .. } = statement;
        let sum = |sign: i64| {
            let amounts = lines.iter().filter(|line| line.amount.signum() == sign);
            let sum: rust_decimal::Decimal =
                amounts.map(|line| currency.to_major(line.amount)).sum();
            html! { (format::number(sum + currency.to_major(0))) " " small.unit { (currency) } }
        };
        let days = lines.iter().map(|line| line.booked_on).chain(balances.map(|it| it.closed_on));
        let account = match accounts::look_up(accounts, *currency, statement.account.as_deref()) {
            Lookup::Known(account) => name(account),
            _ => statement.account.as_deref().unwrap_or("Not named"),
        };
        [
            html! {
                bdi { (account) }
                @if let Some((first, last)) = days.minmax().into_option() { small { (format::period(first, last)) } }
            },
            format::or_dash(balances.map(|it| format::money(currency.money(it.opening)))),
            sum(1),
            sum(-1),
            format::or_dash(balances.map(|it| format::money(currency.money(it.closing)))),
        ]
    });
    let is_at_an_end = |at: usize| at < LINES_AT_EACH_END || at + LINES_AT_EACH_END >= count;
    let shown = file.lines().enumerate().filter(|(at, _)| is_at_an_end(*at)).collect_vec();
    let columns = ["Booked", "#Amount", "What the bank says"];
    let lines = format::table(columns, &shown, "No lines.", |(_, (currency, line))| {
        [
            format::date(line.booked_on),
            signed(currency.money(line.amount)),
            texts(&line.reference, [&line.counterparty_name, &line.details]),
        ]
    });
    html! {
        h2 { (format::count(statements.len() as i64, "statement")) " in " (format) }
        (balances)
        h2 { (format::count(count as i64, "line")) @if shown.len() < count { ", of which these are the first and the last" } }
        (lines)
    }
}
