//! The routes that take a bank's file.

use std::{fmt::Display, time::Duration};

use actix_web::{
    HttpRequest, HttpResponse,
    http::header::CONTENT_LENGTH,
    post,
    web::{Bytes, Data, Payload},
};
use futures_util::{Stream, StreamExt};
use itertools::Itertools;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use super::{
    import::{self, Report},
    layouts,
    read::{self, Layout, MAX_FILE_BYTES, ReadOptions, Refusal, StatementFile},
};
use crate::{
    access::Finance,
    infra::Context,
    web::{Code, Problem, Routes, off_thread, parse_query},
};

/// Each upload can take several hundred MB until it is answered.
static AT_ONCE: Semaphore = Semaphore::const_new(2);
const MAX_WAIT_FOR_A_TURN: Duration = Duration::from_secs(30);
/// A sender that stalls would keep its turn.
const MAX_PAUSE_IN_BODY: Duration = Duration::from_secs(20);

pub type Turn = SemaphorePermit<'static>;

pub fn routes(routes: &mut Routes) {
    routes.service(import_statement).service(preview_statement).configure(layouts::routes);
}

/// Serde cannot both flatten a struct and refuse unknown fields, so the query is split.
pub fn options(query: &str) -> Result<ReadOptions, Problem> {
    let is_own =
        |pair: &&str| matches!(pair.split('=').next(), Some("currency" | "account" | "accept"));
    let (own, layout): (Vec<_>, Vec<_>) = query.split('&').partition(is_own);
    Ok(ReadOptions {
        layout: parse_query::<Layout>(&layout.iter().join("&"))?,
        ..parse_query(&own.join("&"))?
    })
}

pub async fn take_turn() -> Result<Turn, Problem> {
    let turn = timeout(MAX_WAIT_FOR_A_TURN, AT_ONCE.acquire()).await.ok().and_then(Result::ok);
    turn.ok_or_else(|| {
        Problem::new(Code::Unavailable, "This node is busy with two other statements.")
    })
}

/// Takes a file in, within the limits on its size and on pauses. `length` is what its sender announced.
pub async fn receive(
    mut chunks: impl Stream<Item = Result<Bytes, impl Display>> + Unpin,
    length: Option<usize>,
) -> Result<(Vec<u8>, Turn), Problem> {
    let too_large = || {
        Problem::new(
            Code::BodyTooLarge,
            format!("The file must be at most {} MiB.", MAX_FILE_BYTES >> 20),
        )
    };
    if length > Some(MAX_FILE_BYTES) {
        return Err(too_large());
    }
    let turn = take_turn().await?;
    let mut bytes = Vec::with_capacity(length.unwrap_or(0));
    let stalled = |_| Problem::new(Code::MalformedRequest, "The file stopped arriving.");
    while let Some(chunk) = timeout(MAX_PAUSE_IN_BODY, chunks.next()).await.map_err(stalled)? {
        let chunk =
            chunk.map_err(|error| Problem::new(Code::MalformedRequest, error.to_string()))?;
        if bytes.len() + chunk.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok((bytes, turn))
}

/// Reads a file with the saved layouts, away from the threads that serve HTTP.
pub async fn read_file(
    context: &Context,
    bytes: Vec<u8>,
    options: ReadOptions,
    turn: Turn,
) -> Result<(StatementFile, Turn), Problem> {
    let saved = layouts::for_file(&context.db, &options).await?;
    // The turn goes along, because reading goes on if the caller hangs up.
    let read = actix_web::web::block(move || Ok((read::read(bytes, &options, &saved)?, turn)));
    read.await.map_err(Problem::internal)?.map_err(|refusal: Refusal| Problem {
        proposal: refusal
            .proposal
            .as_ref()
            .and_then(|it| serde_json::to_value(it).ok())
            .map(Box::new),
        ..Problem::invalid("body", refusal)
    })
}

async fn uploaded(
    context: &Context,
    request: &HttpRequest,
    payload: Payload,
) -> Result<(StatementFile, Turn), Problem> {
    let options = options(request.query_string())?;
    let length =
        request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let (bytes, turn) = receive(payload, length).await?;
    // A form's wrapping would be read as rows of the file.
    if bytes.starts_with(b"--") && bytes.windows(9).take(300).any(|window| window == b"form-data") {
        return Err(Problem::invalid(
            "body",
            "must be the file itself and not a form: with curl, use --data-binary @FILE",
        ));
    }
    read_file(context, bytes, options, turn).await
}

/// Writing a million lines as JSON takes too long for a thread that serves HTTP.
async fn respond(
    turn: Turn,
    report: impl FnOnce() -> Report + Send + 'static,
) -> Result<HttpResponse, Problem> {
    let body = actix_web::web::block(move || {
        let _until_written = turn;
        serde_json::to_vec(&report())
    });
    let body = body.await.map_err(Problem::internal)?.map_err(Problem::internal)?;
    Ok(HttpResponse::Ok().content_type("application/json").body(body))
}

/// Import a bank statement
///
/// The body is the file: CSV, MT940 or camt.053. It is taken whole or not at all, and no line counts twice.
/// Where a refusal names a flag such as `--date-order`, send the parameter `date_order`. A CSV file that could be read
/// in more than one way is refused with a `proposal`; to accept that, send the file again with its `accept`.
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(ReadOptions, Layout), request_body(content = String, content_type = "text/plain"), responses((status = 200, body = Report)))]
#[post("/v1/statements/import")]
async fn import_statement(
    Finance(staff): Finance,
    context: Data<Context>,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let (file, turn) = uploaded(&context, &request, payload).await?;
    let import = async move { import::import(&context, (&staff).into(), &file).await };
    let report = off_thread(import).await?;
    respond(turn, || report).await
}

/// Read a bank statement without importing it
///
/// It uses the saved layouts, and saves none.
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(ReadOptions, Layout), request_body(content = String, content_type = "text/plain"), responses((status = 200, body = Report)))]
#[post("/v1/statements/preview")]
async fn preview_statement(
    _: Finance,
    context: Data<Context>,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let (file, turn) = uploaded(&context, &request, payload).await?;
    respond(turn, move || Report::dry_run(&file)).await
}
