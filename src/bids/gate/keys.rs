//! How gates are stored in Redis.
//!
//! A gate is one hash, so one `WATCH` guards it and one `HSET` changes it whole. Its fields are
//! `head` for its totals, a `b` and eight bytes for each bid's record, and an `i` and eight bytes for each
//! investor's totals.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use redis::{Cmd, Pipeline, Value};
use serde::{Serialize, de::DeserializeOwned};

use super::rules::{Gate, GateTotals};
use crate::{
    bids::{
        Lane,
        group::{Group, NodeId},
    },
    ids::{ListingId, PartyId},
    infra::redis::{Connection, Link},
};

const TOTALS: &str = "head";
/// Redis keeps a hash of short values as a list, which it searches from the start for each field.
/// Padding the totals with zeros to this length makes it a real hash table.
const TOTALS_BYTES: usize = 65;
/// Room for a key, or for a field and its value.
const ARGUMENT_BYTES: usize = 80;

/// The names of a namespace's keys.
#[derive(Clone)]
pub struct Keys(Arc<str>);

/// The fields of one gate to read, beside its totals.
#[derive(Default)]
pub struct FieldsToRead {
    pub records: Vec<i64>,
    pub investors: Vec<PartyId>,
}

#[expect(clippy::large_enum_variant, reason = "nearly every value is a gate")]
pub enum StoredGate {
    Gate(Gate),
    Missing,
    /// Something other than Fullbook has written there.
    Unreadable,
}

impl Keys {
    pub fn new(namespace: &str) -> Self {
        Self(namespace.into())
    }

    pub fn gate(&self, listing: ListingId) -> String {
        format!("{}:gate:{listing}", self.0)
    }

    /// Expires unless the node that seals this listing keeps it alive.
    pub fn seal(&self, listing: ListingId) -> String {
        format!("{}:seal:{listing}", self.0)
    }

    /// A hash of the groups that have not settled yet, each as its message under its id.
    pub fn outbox(&self, lane: Lane) -> String {
        format!("{}:outbox:{lane}", self.0)
    }

    /// Which node may commit in this lane next.
    pub fn turn(&self, lane: Lane) -> String {
        format!("{}:turn:{lane}", self.0)
    }

    /// Taken by the worker that looks through this lane's outbox.
    pub fn republisher(&self, lane: Lane) -> String {
        format!("{}:republisher:{lane}", self.0)
    }

    /// The channel on which a node hears of its groups' outcomes.
    pub fn announcements(&self, node: NodeId) -> String {
        format!("{}:announcements:{:016x}", self.0, node.0)
    }

    /// A key that never exists, for trying whether Redis takes writes.
    pub fn probe(&self) -> String {
        format!("{}:probe", self.0)
    }

    /// Patterns that match all of these keys, and none of another namespace.
    pub fn patterns(&self) -> [String; 5] {
        let listing = format!("lst_{}", "[0-9a-f]".repeat(16));
        let tails = [
            ("gate", &*listing),
            ("seal", &listing),
            ("outbox", "[0-9]"),
            ("turn", "[0-9]"),
            ("republisher", "[0-9]"),
        ];
        tails.map(|(kind, tail)| format!("{}:{kind}:{tail}", self.0))
    }

    /// Matches every node's channel.
    pub fn announcements_pattern(&self) -> String {
        format!("{}:announcements:{}", self.0, "[0-9a-f]".repeat(16))
    }

    /// Sends `commands`, whose replies come back first, and reads gates in the same round trip.
    pub async fn read(
        &self,
        connection: &mut Connection,
        mut commands: Pipeline,
        wanted: &HashMap<ListingId, FieldsToRead>,
    ) -> anyhow::Result<(Vec<Value>, HashMap<ListingId, StoredGate>)> {
        let before = commands.len();
        for (listing, fields) in wanted {
            let count = fields.records.len() + fields.investors.len();
            let mut read = Cmd::with_capacity(count + 3, count * 9 + ARGUMENT_BYTES);
            read.arg("HMGET").arg(self.gate(*listing)).arg(TOTALS);
            for suffix in &fields.records {
                read.arg(&field(b'b', *suffix)[..]);
            }
            for investor in &fields.investors {
                read.arg(&field(b'i', investor.number())[..]);
            }
            commands.add_command(read);
        }
        // One gate's error must not fail its neighbours.
        let mut replies: Vec<Value> = connection.run(commands.ignore_errors()).await?;
        anyhow::ensure!(replies.len() == before + wanted.len(), "Redis left out a reply");
        let mut gates = HashMap::with_capacity(wanted.len());
        for ((listing, fields), reply) in wanted.iter().zip(replies.split_off(before)) {
            let found = match reply {
                Value::Array(values) if values.first() == Some(&Value::Nil) => StoredGate::Missing,
                Value::Array(values) => {
                    parse_gate(fields, &values).map_or(StoredGate::Unreadable, StoredGate::Gate)
                }
                Value::ServerError(error) if error.code() != "WRONGTYPE" => {
                    return Err(connection.fail(error));
                }
                _ => StoredGate::Unreadable,
            };
            gates.insert(*listing, found);
        }
        match replies.iter().find_map(|reply| {
            if let Value::ServerError(error) = reply { Some(error) } else { None }
        }) {
            Some(error) => Err(connection.fail(error.clone())),
            None => Ok((replies, gates)),
        }
    }

    /// The totals of each listing's gate, in order, if the gate is open.
    pub async fn read_open_totals(
        &self,
        connection: &mut Connection,
        listings: &[ListingId],
    ) -> anyhow::Result<Vec<Option<GateTotals>>> {
        let totals = self.read_totals(connection, listings).await?.into_iter();
        Ok(totals.map(|found| found.filter(|it| it.is_open_on(connection.process))).collect())
    }

    /// The totals of each listing's gate, in order, if it has a gate.
    pub async fn read_totals(
        &self,
        connection: &mut Connection,
        listings: &[ListingId],
    ) -> anyhow::Result<Vec<Option<GateTotals>>> {
        if listings.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = listings.iter().map(|listing| (*listing, FieldsToRead::default())).collect();
        let (_, gates) = self.read(connection, Pipeline::new(), &wanted).await?;
        let totals = |listing| match gates.get(listing) {
            Some(StoredGate::Gate(gate)) => Some(gate.totals),
            _ => None,
        };
        Ok(listings.iter().map(totals).collect())
    }

    /// The readable groups in every lane's outbox.
    pub async fn read_outboxes(&self, link: &mut Link) -> anyhow::Result<Vec<Group>> {
        let mut groups = Vec::new();
        for lane in Lane::all() {
            let (messages,): (Vec<Vec<u8>>,) =
                link.run(redis::pipe().hvals(self.outbox(lane))).await?;
            groups.extend(messages.iter().filter_map(|message| Group::decode(message).ok()));
        }
        Ok(groups)
    }

    /// Adds the command that writes the gate's totals and what else has changed.
    pub fn write(&self, commands: &mut Pipeline, listing: ListingId, gate: &Gate) {
        let count = gate.changed_records.len() + gate.changed_investors.len() + 2;
        let mut write = Cmd::with_capacity(count * 2, count * ARGUMENT_BYTES);
        let buffer = &mut [0; TOTALS_BYTES];
        encode(&gate.totals, buffer);
        write.arg("HSET").arg(self.gate(listing)).arg(TOTALS).arg(&buffer[..]);
        for suffix in &gate.changed_records {
            write.arg(&field(b'b', *suffix)[..]).arg(encode(&gate.records[suffix], buffer));
        }
        for investor in &gate.changed_investors {
            let totals = encode(&gate.investors[investor], buffer);
            write.arg(&field(b'i', investor.number())[..]).arg(totals);
        }
        commands.add_command(write);
    }
}

fn field(kind: u8, number: i64) -> [u8; 9] {
    let mut field = [kind; 9];
    field[1..].copy_from_slice(&number.to_be_bytes());
    field
}

fn encode<'a>(value: &impl Serialize, buffer: &'a mut [u8; TOTALS_BYTES]) -> &'a [u8] {
    postcard::to_slice(value, buffer).expect("the largest field, a pending record, is 60 bytes")
}

fn parse_gate(fields: &FieldsToRead, values: &[Value]) -> Option<Gate> {
    let (totals, values) = values.split_first()?;
    let (records, investors) = values.split_at_checked(fields.records.len())?;
    Some(Gate {
        records: parse_fields(&fields.records, records)?,
        investors: parse_fields(&fields.investors, investors)?,
        ..Gate::new(parse(totals)?)
    })
}

fn parse_fields<K: Copy + Eq + std::hash::Hash, V: DeserializeOwned>(
    keys: &[K],
    values: &[Value],
) -> Option<HashMap<K, V>> {
    let mut fields = HashMap::with_capacity(keys.len());
    for (key, value) in keys.iter().zip(values).filter(|(_, value)| **value != Value::Nil) {
        fields.insert(*key, parse(value)?);
    }
    Some(fields)
}

fn parse<T: DeserializeOwned>(value: &Value) -> Option<T> {
    match value {
        Value::BulkString(bytes) => postcard::from_bytes(bytes).ok(),
        _ => None,
    }
}
