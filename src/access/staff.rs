//! The roles of API keys, and the staff who hold them.

use crate::ids::long_id;

long_id!(KeyId, "key");

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, sqlx::Type, strum::Display)]
#[sqlx(type_name = "key_role", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// Staff who run parties and listings
    Operator,
    /// Staff who handle money and the books
    Finance,
    /// The platform's sign-in service: mints party tokens and nothing else
    Signin,
}

/// The holder of an `operator` or a `finance` key.
#[derive(Clone, Debug)]
pub struct Staff {
    pub id: KeyId,
    pub name: String,
    pub role: Role,
    /// The back-office form that they are sending. The audit log records it.
    pub form_id: Option<uuid::Uuid>,
}
