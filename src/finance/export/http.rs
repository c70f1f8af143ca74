use actix_web::{
    HttpResponse, get,
    http::header::ContentDisposition,
    web::{Data, Path},
};

use super::{JOURNAL, Period};
use crate::{
    access::Finance,
    infra::Context,
    web::{Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(export);
}

/// Download a finance view as CSV, or the ledger as a `journal`
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(Period), responses((status = 200, content((String = "text/csv"), (String = "text/plain")))))]
#[get("/v1/exports/{name}")]
async fn export(
    _: Finance,
    context: Data<Context>,
    name: Path<String>,
    Query(period): Query<Period>,
) -> Result<HttpResponse, Problem> {
    send(&context, &name, period).await
}

pub async fn send(context: &Context, name: &str, period: Period) -> Result<HttpResponse, Problem> {
    let pieces = super::start(context, name, period).await?;
    let (content_type, file) = match name {
        JOURNAL => ("text/plain; charset=utf-8", "fullbook.journal".into()),
        name => ("text/csv; charset=utf-8", format!("{name}.csv")),
    };
    Ok(HttpResponse::Ok()
        .content_type(content_type)
        .insert_header(ContentDisposition::attachment(file))
        .streaming(pieces))
}
