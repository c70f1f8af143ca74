//! Permissions as extractors: a handler that takes an [`Operator`] cannot run for anybody else.
//! Put it first among a handler's arguments, so that `401` and `403` come before other errors.

use std::future::{Ready, ready};

use actix_web::{
    Error, FromRequest, HttpMessage, HttpRequest,
    body::MessageBody,
    dev::{Payload, ServiceRequest, ServiceResponse},
    http::header,
    middleware::Next,
    web::Data,
};

use super::{
    Signer,
    keys::{self, Key, KeyId, Role},
};
use crate::{
    clock::DateTime,
    ids::PartyId,
    infra::Context,
    web::{Code, Problem},
};

/// The holder of a party token: an investor, a borrower or both.
#[derive(Clone, Copy, Debug)]
pub struct Party {
    pub id: PartyId,
    pub token_expires_at: DateTime,
}

/// The holder of an `operator` or a `finance` key.
#[derive(Clone, Debug)]
pub struct Staff {
    pub id: KeyId,
    pub name: String,
    pub role: Role,
}

pub struct Operator(pub Staff);
pub struct Finance(pub Staff);
pub struct Signin;

/// A party or staff.
#[derive(Clone, Debug)]
pub enum Caller {
    Party(Party),
    Staff(Staff),
}

impl Caller {
    /// Whether the caller may see what is `owner`'s.
    pub fn sees(&self, owner: PartyId) -> bool {
        match self {
            Self::Party(party) => party.id == owner,
            Self::Staff(_) => true,
        }
    }

    /// Answers for another party's things as if that party did not exist.
    pub fn must_see(&self, owner: PartyId) -> Result<(), Problem> {
        if self.sees(owner) { Ok(()) } else { Err(Problem::not_found("party")) }
    }
}

impl Staff {
    pub fn of(key: Key) -> Option<Self> {
        (key.role != Role::Signin).then_some(Self { id: key.id, name: key.name, role: key.role })
    }
}

enum Bearer {
    Token(Party),
    Key(Key),
}

/// Looks an API key up before any extractor runs, so that they need not wait for it.
pub async fn look_up_key(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    if let Some(secret) =
        credential(request.request()).filter(|secret| secret.starts_with(keys::PREFIX))
        && let Some(context) = request.app_data::<Data<Context>>()
    {
        let found: Result<Option<Key>, Problem> =
            Box::pin(keys::find(context, secret)).await.map_err(Problem::from);
        request.extensions_mut().insert(found);
    }
    next.call(request).await
}

fn credential(request: &HttpRequest) -> Option<&str> {
    let (scheme, credential) =
        request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(credential.trim())
}

fn bearer(request: &HttpRequest) -> Result<Bearer, Problem> {
    if let Some(found) = request.extensions().get::<Result<Option<Key>, Problem>>() {
        return found.clone()?.map(Bearer::Key).ok_or(Code::Unauthenticated.into());
    }
    let party = || {
        let now = request.app_data::<Data<Context>>()?.clock.now();
        let signer = request.app_data::<Data<Signer>>()?;
        let (id, token_expires_at) = signer.verify_party_token(credential(request)?, now)?;
        Some(Bearer::Token(Party { id, token_expires_at }))
    };
    party().ok_or(Code::Unauthenticated.into())
}

macro_rules! permission {
    ($type:ty, $needed:literal, $($pattern:pat $(if $guard:expr)? => $granted:expr),+) => {
        impl FromRequest for $type {
            type Error = Problem;
            type Future = Ready<Result<Self, Problem>>;

            fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
                ready(bearer(request).and_then(|bearer| {
                    #[allow(unreachable_patterns)]
                    let granted = match bearer {
                        $($pattern $(if $guard)? => $granted,)+
                        _ => None,
                    };
                    granted.ok_or(Problem::new(Code::Forbidden, concat!("This needs ", $needed, ".")))
                }))
            }
        }
    };
}

permission!(Party, "a party token", Bearer::Token(party) => Some(party));
permission!(Staff, "an operator or finance key", Bearer::Key(key) => Staff::of(key));
permission!(Operator, "an operator key", Bearer::Key(key) if key.role == Role::Operator => Staff::of(key).map(Self));
permission!(Finance, "a finance key", Bearer::Key(key) if key.role == Role::Finance => Staff::of(key).map(Self));
permission!(Signin, "a signin key", Bearer::Key(key) if key.role == Role::Signin => Some(Self));
permission!(
    Caller,
    "a party token, or an operator or finance key",
    Bearer::Token(party) => Some(Self::Party(party)),
    Bearer::Key(key) => Staff::of(key).map(Self::Staff)
);
