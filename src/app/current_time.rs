//! No request goes by a clock that has not been set from Postgres.

use actix_web::{
    Error,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    middleware::Next,
    web::Data,
};

use crate::{
    infra::{Context, time},
    web::Problem,
};

/// The health checks and the API's description answer without Postgres.
const PATHS_THAT_USE_TIME: [&str; 2] = ["/v1/", "/console"];

pub async fn ensure_current_time(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    if PATHS_THAT_USE_TIME.iter().any(|start| request.match_info().as_str().starts_with(start))
        && let Some(context) = request.app_data::<Data<Context>>()
        && let Err(error) = time::ensure_current(context, time::SANDBOX_READING_LASTS).await
    {
        return Ok(request.error_response(Problem::unavailable(error)).map_into_right_body());
    }
    Ok(next.call(request).await?.map_into_left_body())
}
