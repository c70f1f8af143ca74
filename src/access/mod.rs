//! Who is calling: API keys for the platform and its staff, signed tokens for parties, and the log
//! of what staff did.

pub mod audit;
mod caller;
pub mod keys;
mod signer;

pub use caller::{Caller, Finance, Operator, Party, Signin, Staff, look_up_key};
pub use signer::Signer;
