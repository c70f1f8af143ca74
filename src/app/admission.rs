//! What has to be waited for before a request's handler runs: the clock's first reading from
//! Postgres, an API key's lookup, or a party's turn. A bid usually needs none of them.
//!
//! actix's `from_fn` would be shorter, but it allocates several times for every request.

use std::{
    future::{Ready, ready},
    rc::Rc,
};

use actix_web::{
    Error,
    dev::{Service, ServiceRequest, ServiceResponse, Transform, forward_ready},
};
use futures_util::future::{Either, LocalBoxFuture};

use crate::{
    access,
    infra::{Context, time},
    web::Problem,
};

/// The health checks and the API's description answer without Postgres.
const PATHS_THAT_USE_TIME: [&str; 2] = ["/v1/", "/console"];

pub struct Admission(pub Context);

pub struct AdmissionService<S> {
    context: Context,
    service: Rc<S>,
}

impl<S> Transform<S, ServiceRequest> for Admission
where
    S: Service<ServiceRequest, Response = ServiceResponse, Error = Error> + 'static,
{
    type Response = ServiceResponse;
    type Error = Error;
    type Transform = AdmissionService<S>;
    type InitError = ();
    type Future = Ready<Result<AdmissionService<S>, ()>>;

    fn new_transform(&self, service: S) -> Self::Future {
        ready(Ok(AdmissionService { context: self.0.clone(), service: Rc::new(service) }))
    }
}

impl<S> Service<ServiceRequest> for AdmissionService<S>
where
    S: Service<ServiceRequest, Response = ServiceResponse, Error = Error> + 'static,
{
    type Response = ServiceResponse;
    type Error = Error;
    type Future = Either<S::Future, LocalBoxFuture<'static, Result<ServiceResponse, Error>>>;

    forward_ready!(service);

    fn call(&self, request: ServiceRequest) -> Self::Future {
        if time::is_steady(&self.context) && !access::needs_admission(request.request()) {
            return Either::Left(self.service.call(request));
        }
        let (context, service) = (self.context.clone(), self.service.clone());
        Either::Right(Box::pin(async move {
            let path = request.match_info().as_str();
            if PATHS_THAT_USE_TIME.iter().any(|start| path.starts_with(start))
                && let Err(error) =
                    time::ensure_current(&context, time::SANDBOX_READING_LASTS).await
            {
                return Ok(request.error_response(Problem::unavailable(error)));
            }
            let _place = access::admit(request.request()).await;
            service.call(request).await
        }))
    }
}
