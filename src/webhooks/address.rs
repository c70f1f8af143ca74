//! Where a webhook may go. Whoever can add an endpoint must not reach the network that Fullbook
//! runs in. Pure: it is told what a name resolved to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

use crate::infra::NodeSettings;

const MAX_URL_BYTES: usize = 2_000;
const NOT_PUBLIC: &str = "must be a public address, unless FULLBOOK_WEBHOOKS_ALLOW_PRIVATE is set";

/// Special-purpose blocks, with their prefix lengths.
const RESERVED_V4: [(Ipv4Addr, u32); 14] = [
    (Ipv4Addr::new(0, 0, 0, 0), 8),
    (Ipv4Addr::new(10, 0, 0, 0), 8),
    (Ipv4Addr::new(100, 64, 0, 0), 10),
    (Ipv4Addr::new(127, 0, 0, 0), 8),
    (Ipv4Addr::new(169, 254, 0, 0), 16),
    (Ipv4Addr::new(172, 16, 0, 0), 12),
    (Ipv4Addr::new(192, 0, 0, 0), 24),
    (Ipv4Addr::new(192, 0, 2, 0), 24),
    (Ipv4Addr::new(192, 88, 99, 0), 24),
    (Ipv4Addr::new(192, 168, 0, 0), 16),
    (Ipv4Addr::new(198, 18, 0, 0), 15),
    (Ipv4Addr::new(198, 51, 100, 0), 24),
    (Ipv4Addr::new(203, 0, 113, 0), 24),
    (Ipv4Addr::new(224, 0, 0, 0), 3),
];
/// Azure serves its host agent from this address, which is in no reserved block.
const AZURE_HOST: Ipv4Addr = Ipv4Addr::new(168, 63, 129, 16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllowedAddresses {
    PublicHttps,
    Anywhere,
}

impl AllowedAddresses {
    pub fn of_node(settings: &NodeSettings) -> Self {
        if settings.webhooks_allow_private { Self::Anywhere } else { Self::PublicHttps }
    }

    /// Checks all that can be known without resolving the name.
    pub fn parse(self, text: &str) -> Result<Url, &'static str> {
        let url =
            Url::parse(text).map_err(|_| "must be a URL, such as https://example.com/hooks")?;
        if url.as_str().len() > MAX_URL_BYTES {
            return Err("must be at most 2000 bytes long");
        } else if !url.username().is_empty() || url.password().is_some() {
            return Err("must not hold a user name or password: check the signature instead");
        } else if !(url.scheme() == "https" || url.scheme() == "http" && self == Self::Anywhere) {
            return Err(
                "must begin with https://, or http:// if FULLBOOK_WEBHOOKS_ALLOW_PRIVATE is set",
            );
        }
        match url.host() {
            Some(Host::Ipv4(address)) => self.admit([address.into()])?,
            Some(Host::Ipv6(address)) => self.admit([address.into()])?,
            Some(Host::Domain(name)) if is_loopback_name(name) => {
                self.admit([Ipv4Addr::LOCALHOST.into()])?;
            }
            _ => {}
        }
        Ok(url)
    }

    /// A name is refused if any of its addresses is not public, because the client might pick that one.
    pub fn admit(self, addresses: impl IntoIterator<Item = IpAddr>) -> Result<(), &'static str> {
        let admitted = self == Self::Anywhere || addresses.into_iter().all(is_public);
        if admitted { Ok(()) } else { Err(NOT_PUBLIC) }
    }
}

fn is_loopback_name(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => {
            let holds = |&(block, prefix): &(Ipv4Addr, u32)| {
                (address.to_bits() ^ block.to_bits()).leading_zeros() >= prefix
            };
            address != AZURE_HOST && !RESERVED_V4.iter().any(holds)
        }
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 passes it on to the IPv4 address in its last 32 bits.
        [0x64, 0xff9b, 0, 0, 0, 0, _, _] => {
            is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into())
        }
        // Teredo and other protocols, documentation, 6to4, and documentation again.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002, ..] | [0x3fff, 0..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::{AllowedAddresses::*, *};

    #[test]
    fn by_default_only_public_https_urls_pass_however_they_are_spelt() {
        for url in ["https://example.com/a?b", "https://8.8.8.8:8443", "https://[2606:4700::1]"] {
            assert!(PublicHttps.parse(url).is_ok(), "{url}");
        }
        let private = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 017700000001 0.0.0.0 localhost \
            LOCALHOST. a.localhost 10.0.0.1 172.31.255.255 192.168.1.1 169.254.169.254 \
            100.100.100.200 168.63.129.16 224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] \
            [64:ff9b::a00:1] [2002:a00:1::] [2001::1] [fd00:ec2::254] [fe80::1] [ff02::1]";
        for url in private.split(' ').map(|host| format!("https://{host}/")) {
            assert_eq!(PublicHttps.parse(&url), Err(NOT_PUBLIC), "{url}");
            assert!(Anywhere.parse(&url).is_ok(), "{url}");
        }
        assert!(PublicHttps.parse("http://example.com").is_err());
        for url in ["ftp://example.com", "file:///a", "https://a:b@example.com", "example.com", ""]
        {
            assert!(Anywhere.parse(url).is_err(), "{url}");
        }
    }

    #[test]
    fn a_name_passes_only_if_all_its_addresses_are_public() {
        let admits = |list: &str| PublicHttps.admit(list.split(' ').map(|ip| ip.parse().unwrap()));
        assert!(admits("172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255").is_ok());
        assert!(admits("64:ff9b::808:808 2001:200::1").is_ok());
        assert!(admits("8.8.8.8 10.0.0.1").is_err());
        assert!(admits("8.8.8.8 ::ffff:127.0.0.1").is_err());
    }
}
