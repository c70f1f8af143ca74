//! Permissions as extractors: a handler that takes an [`Operator`] cannot run for anybody else.
//! Put it first among a handler's arguments, so that `401` and `403` come before other errors.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload, http::header, web::Data};

use super::{
    RequestLimits, Signer, Staff,
    keys::{self, Key, Role},
    request_limits::is_bid,
};
use crate::{
    clock::DateTime,
    ids::PartyId,
    infra::{Context, Place},
    web::{Code, Problem},
};

/// The holder of a party token: an investor, a borrower or both.
#[derive(Clone, Copy, Debug)]
pub struct Party {
    pub id: PartyId,
    pub token_expires_at: DateTime,
}

pub struct Operator(pub Staff);
pub struct Finance(pub Staff);
pub struct Signin;
pub struct PartyOrOperator(pub Caller);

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
        let Key { id, name, role, .. } = key;
        (role != Role::Signin).then_some(Self { id, name, role, form_id: None })
    }
}

#[derive(Clone)]
enum Bearer {
    Token(Party),
    Staff(Staff),
    Signin,
}

/// False for a bid with a party's token, and for a request with no credential.
pub fn needs_admission(request: &HttpRequest) -> bool {
    credential(request).is_some_and(|secret| secret.starts_with(keys::PREFIX) || !is_bid(request))
}

/// Runs before any extractor: looks an API key up, or holds a party to its limits. It leaves the
/// outcome in the request, and the permission extractors answer with it. Keep the party's place
/// until the response begins.
pub async fn admit(request: &HttpRequest) -> Option<Place<PartyId>> {
    let secret = credential(request).filter(|_| needs_admission(request))?;
    let (bearer, place) = match identify(request, secret).await {
        Ok((bearer, place)) => (Ok(bearer), place),
        Err(problem) => (Err(problem), None),
    };
    request.extensions_mut().insert::<Result<Bearer, Problem>>(bearer);
    place
}

async fn identify(
    request: &HttpRequest,
    secret: &str,
) -> Result<(Bearer, Option<Place<PartyId>>), Problem> {
    let missing = || Problem::internal("the app lacks a service");
    if secret.starts_with(keys::PREFIX) {
        let context = request.app_data::<Data<Context>>().ok_or_else(missing)?;
        let key = keys::find(context, secret).await?.ok_or(Code::Unauthenticated)?;
        return Ok((Staff::of(key).map_or(Bearer::Signin, Bearer::Staff), None));
    }
    let party = party(request).ok_or(Code::Unauthenticated)?;
    let limits = request.app_data::<Data<RequestLimits>>().ok_or_else(missing)?;
    Ok((Bearer::Token(party), Some(limits.admit(party.id, request).await?)))
}

/// Has the permission extractors treat a request as if it carried their key.
pub fn act_as(request: &HttpRequest, staff: Staff) {
    request.extensions_mut().insert::<Result<Bearer, Problem>>(Ok(Bearer::Staff(staff)));
}

fn credential(request: &HttpRequest) -> Option<&str> {
    let (scheme, credential) =
        request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(credential.trim())
}

fn bearer(request: &HttpRequest) -> Result<Bearer, Problem> {
    match request.extensions().get::<Result<Bearer, Problem>>() {
        Some(admitted) => admitted.clone(),
        None => party(request).map(Bearer::Token).ok_or(Code::Unauthenticated.into()),
    }
}

fn party(request: &HttpRequest) -> Option<Party> {
    let now = request.app_data::<Data<Context>>()?.clock.real_now();
    let signer = request.app_data::<Data<Signer>>()?;
    let (id, token_expires_at) = signer.verify_party_token(credential(request)?, now)?;
    Some(Party { id, token_expires_at })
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
permission!(Staff, "an operator or finance key", Bearer::Staff(staff) => Some(staff));
permission!(Operator, "an operator key", Bearer::Staff(staff) if staff.role == Role::Operator => Some(Self(staff)));
permission!(Finance, "a finance key", Bearer::Staff(staff) if staff.role == Role::Finance => Some(Self(staff)));
permission!(Signin, "a signin key", Bearer::Signin => Some(Self));
permission!(
    PartyOrOperator,
    "a party token or an operator key",
    Bearer::Token(party) => Some(Self(Caller::Party(party))),
    Bearer::Staff(staff) if staff.role == Role::Operator => Some(Self(Caller::Staff(staff)))
);
permission!(
    Caller,
    "a party token, or an operator or finance key",
    Bearer::Token(party) => Some(Self::Party(party)),
    Bearer::Staff(staff) => Some(Self::Staff(staff))
);
