//! Who is calling: API keys for the platform and its staff, signed tokens for parties, the limits
//! on a party, and the log of what staff did.

pub mod audit;
mod caller;
pub mod keys;
mod quota;
mod request_limits;
mod signer;
mod staff;

pub use caller::{
    Caller, Finance, Operator, Party, PartyOrOperator, Signin, act_as, admit, needs_admission,
};
pub use quota::Quota;
pub use request_limits::RequestLimits;
pub use signer::Signer;
pub use staff::Staff;
