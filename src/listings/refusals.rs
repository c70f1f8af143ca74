//! The problem that each refusal of a listing's rules becomes.

use super::{InvalidTerm, Listing};
use crate::web::{Code, Problem};

impl From<InvalidTerm> for Problem {
    fn from(InvalidTerm { field, detail }: InvalidTerm) -> Self {
        Self::invalid(&field, detail)
    }
}

impl Listing {
    /// Refuses an `action`, such as "approved", that the listing's status does not allow.
    pub fn cannot_be(&self, action: &str) -> Problem {
        let detail = format!("A listing that is `{}` cannot be {action}.", self.status);
        Problem::new(Code::InvalidState, detail)
    }
}
