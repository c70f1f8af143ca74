//! What one check has found.

use super::Break;

/// More of one kind are counted, not listed.
pub const MOST_LISTED: usize = 100;

/// The breaks of one kind.
#[derive(Default)]
pub struct Found {
    pub listed: Vec<Break>,
    pub count: i64,
}

impl Found {
    pub fn all(breaks: impl IntoIterator<Item = Break>) -> Self {
        let mut listed = Vec::from_iter(breaks);
        let count = listed.len() as i64;
        listed.truncate(MOST_LISTED);
        Self { listed, count }
    }
}
