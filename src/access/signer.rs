use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ring::hmac;
use serde::{Serialize, de::DeserializeOwned};

use crate::{clock::DateTime, ids::PartyId, infra::NodeSettings};

const TAG_BYTES: usize = 32;
const PARTY_TOKEN: &str = "fbt_";

/// Signs short-lived claims that any node can check in memory.
///
/// A signed value is its prefix, then in base64 its expiry, its claim and their HMAC-SHA256. The
/// prefix is signed too, so a value of one kind never passes for another.
#[derive(Clone)]
pub struct Signer {
    signing: hmac::Key,
    also_accepted: Option<hmac::Key>,
}

impl Signer {
    pub fn new(secret: &[u8], also_accepted: Option<&[u8]>) -> Self {
        let key = |secret| hmac::Key::new(hmac::HMAC_SHA256, secret);
        Self { signing: key(secret), also_accepted: also_accepted.map(key) }
    }

    pub fn of_node(settings: &NodeSettings) -> Self {
        Self::new(
            settings.token_secret.expose(),
            settings.token_secret_also.as_ref().map(|also| also.expose()),
        )
    }

    pub fn sign(&self, prefix: &str, claim: &impl Serialize, expires_at: DateTime) -> String {
        let mut signed = postcard::to_extend(
            &(expires_at.timestamp_micros(), claim),
            prefix.as_bytes().to_vec(),
        )
        .expect("claims are plain values");
        signed.extend(hmac::sign(&self.signing, &signed).as_ref());
        format!("{prefix}{}", BASE64_URL_SAFE_NO_PAD.encode(&signed[prefix.len()..]))
    }

    /// The claim and its expiry, if the value is genuine and has not expired.
    pub fn verify<T: DeserializeOwned>(
        &self,
        prefix: &str,
        value: &str,
        now: DateTime,
    ) -> Option<(T, DateTime)> {
        let mut signed = Vec::with_capacity(value.len());
        signed.extend(prefix.as_bytes());
        BASE64_URL_SAFE_NO_PAD.decode_vec(value.strip_prefix(prefix)?, &mut signed).ok()?;
        let (message, tag) = signed.split_last_chunk::<TAG_BYTES>()?;
        let mut keys = std::iter::once(&self.signing).chain(&self.also_accepted);
        keys.find(|key| hmac::verify(key, message, tag).is_ok())?;
        let (expiry, claim) = postcard::from_bytes(message.get(prefix.len()..)?).ok()?;
        let expires_at = DateTime::from_timestamp_micros(expiry)?;
        (now < expires_at).then_some((claim, expires_at))
    }

    pub fn party_token(&self, party: PartyId, expires_at: DateTime) -> String {
        self.sign(PARTY_TOKEN, &party, expires_at)
    }

    pub(super) fn verify_party_token(
        &self,
        token: &str,
        now: DateTime,
    ) -> Option<(PartyId, DateTime)> {
        self.verify(PARTY_TOKEN, token, now)
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn only_an_unexpired_untouched_value_of_the_right_kind_and_secret_verifies() {
        let now = DateTime::UNIX_EPOCH;
        let expiry = now + TimeDelta::hours(1);
        let signer = Signer::new(b"old", None);
        let value = signer.sign("aaa_", &7_u8, expiry);

        assert_eq!(signer.verify("aaa_", &value, now), Some((7_u8, expiry)));
        assert_eq!(signer.verify::<u8>("aaa_", &value, expiry), None);
        assert_eq!(signer.verify::<u8>("bbb_", &value.replace("aaa_", "bbb_"), now), None);
        assert_eq!(Signer::new(b"new", None).verify::<u8>("aaa_", &value, now), None);
        assert!(Signer::new(b"new", Some(b"old")).verify::<u8>("aaa_", &value, now).is_some());
        for end in 0..value.len() {
            assert_eq!(signer.verify::<u8>("aaa_", &value[..end], now), None);
            let mut touched = value.clone();
            touched.replace_range(end..=end, if value.as_bytes()[end] == b'A' { "B" } else { "A" });
            assert_eq!(signer.verify::<u8>("aaa_", &touched, now), None);
        }
    }
}
