//! Investors and borrowers. One party can be both.

mod changes;
mod http;
mod lookup;
mod profile;
pub mod reference;
mod restrictions;
mod tokens;

pub use changes::{create, edit, set_suspended};
pub use http::routes;
pub use lookup::{find_all, get, get_as, keep_all_from_erasure, keep_from_erasure, newest, search};
pub use profile::{Country, Kind, NewParty, PartyChanges, Profile, check_withholding_rate};
pub use restrictions::{
    Restriction, assume_none_restricted, erased_among, restriction, restrictions,
};
