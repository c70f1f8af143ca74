//! Keeps two databases from sharing a Redis or a RabbitMQ in one namespace, where one would settle
//! the other's bids. An id stored in Postgres cannot do that, because a copy has it too.
//!
//! - Each node broadcasts on both servers which running database it uses. A node uses a server only
//!   once it has heard its own database there, or nobody. Of two installations, the later one stops.
//! - Each group names a generation of its node, which only that node's database has. The settler
//!   takes no other group, so bids are safe even while their own nodes are stopped.

mod broadcast;
mod registry;
mod rules;

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use anyhow::{Context as _, ensure};
pub use registry::{GroupCheck, adopt};
use tokio::{
    sync::{Mutex, watch},
    time::{sleep, timeout, timeout_at},
};

use self::{
    broadcast::{Broadcast, Server},
    registry::DatabaseId,
    rules::{Heartbeat, Listener, Verdict},
};
use super::{
    Placement, RETRY_PAUSE,
    gate::Keys,
    group::{Generation, Group, NodeId, encode_into},
};
use crate::infra::{Context, Outage, Tasks, amqp::AmqpUrls, redis::Redis};

const HEARTBEAT_EVERY: Duration = Duration::from_millis(250);
const COMMAND_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Cheap to clone.
#[derive(Clone)]
pub struct Ownership {
    pub node: NodeId,
    context: Context,
    /// As of the node's last write to `nodes`.
    registration: watch::Sender<Option<Registration>>,
    registering: Arc<Mutex<()>>,
    owns_redis: watch::Sender<bool>,
    owns_rabbitmq: watch::Sender<bool>,
    refusal: Arc<OnceLock<String>>,
}

#[derive(Clone, Copy)]
struct Registration {
    database: DatabaseId,
    generation: Generation,
}

impl Ownership {
    pub fn spawn(tasks: &Tasks, context: &Context, redis: &Redis, amqp: &AmqpUrls) -> Self {
        let ownership = Self {
            node: NodeId(rand::random()),
            context: context.clone(),
            registration: watch::Sender::default(),
            registering: Arc::default(),
            owns_redis: watch::Sender::default(),
            owns_rabbitmq: watch::Sender::default(),
            refusal: Arc::default(),
        };
        tasks.every("register the node", registry::REGISTER_EVERY, &ownership, Self::register);
        for (name, server, owns) in [
            ("own Redis", Server::Redis(redis.clone()), &ownership.owns_redis),
            ("own RabbitMQ", Server::RabbitMq(amqp.clone()), &ownership.owns_rabbitmq),
        ] {
            tasks.spawn(name, ownership.clone().hold(name, server, owns.clone()));
        }
        ownership
    }

    pub fn new_group(&self, bids: Vec<Placement>) -> Group {
        Group::new(self.node, self.generation(), bids)
    }

    pub fn of_redis(&self) -> watch::Receiver<bool> {
        self.owns_redis.subscribe()
    }

    pub fn is_established(&self) -> bool {
        *self.owns_redis.borrow() && *self.owns_rabbitmq.borrow()
    }

    pub async fn until_established(&self) {
        for owns in [&self.owns_redis, &self.owns_rabbitmq] {
            // It fails only if the sender has gone, and `self` holds that.
            let _ = owns.subscribe().wait_for(|owns| *owns).await;
        }
    }

    /// Why this node must not run.
    pub fn refusal(&self) -> Option<String> {
        self.refusal.get().cloned()
    }

    /// Call it before bids go to a new connection to RabbitMQ. While this node was away, a copy that
    /// knows its present generation may have started there. Bids do not wait for an absent Postgres.
    pub async fn start_new_generation(&self) {
        let _ = timeout(registry::REGISTER_EVERY, self.clone().register()).await;
    }

    fn generation(&self) -> Generation {
        self.registration.borrow().map_or(0, |registration| registration.generation)
    }

    async fn register(self) -> sqlx::Result<()> {
        let _one_at_a_time = self.registering.lock().await;
        let (db, generation) = (&self.context.db, self.generation() + 1);
        registry::register(db, self.node, generation).await?;
        let database = registry::database_id(db).await?;
        self.registration.send_replace(Some(Registration { database, generation }));
        Ok(())
    }

    /// Ends, which stops the node, only if the server turns out to be another database's.
    async fn hold(self, name: &'static str, server: Server, owns: watch::Sender<bool>) {
        let (mut listener, mut outage) = (Listener::new(Instant::now()), Outage::new(name));
        let refusal = loop {
            match self.hold_on_one_connection(&server, &mut listener, &owns, &mut outage).await {
                Ok(refusal) => break refusal,
                failed => outage.note(&failed),
            }
            sleep(RETRY_PAUSE).await;
        };
        owns.send_replace(false);
        tracing::error!("{refusal}");
        self.refusal.get_or_init(|| refusal);
    }

    /// Returns why the node must stop.
    async fn hold_on_one_connection(
        &self,
        server: &Server,
        listener: &mut Listener,
        owns: &watch::Sender<bool>,
        outage: &mut Outage,
    ) -> anyhow::Result<String> {
        let namespace = &self.context.settings.namespace;
        self.registration.subscribe().wait_for(Option::is_some).await?;
        let mut broadcast = server.connect(namespace).await?;
        listener.connected(broadcast.are_others_connected, Instant::now());
        outage.note(&Ok(()));
        loop {
            let database =
                self.registration.borrow().context("the node is not registered")?.database;
            match listener.verdict(Instant::now()) {
                Verdict::Foreign => return Ok(in_use_by_another(server, namespace)),
                Verdict::Unused if self.has_foreign_bids(server).await? => {
                    return Ok(format!(
                        "Redis holds unsettled bids of another database in the namespace `{namespace}`. \
                         {OWN_NAMESPACE}. If this database was restored from a backup, run \
                         `fullbook reset-pipeline --yes`"
                    ));
                }
                Verdict::Unused => {
                    listener.owner_since = Some(chrono::Utc::now().timestamp_micros())
                }
                Verdict::Ours | Verdict::Undecided => {}
            }
            if let Some(owner_since) = listener.owner_since {
                owns.send_if_modified(|owns| !std::mem::replace(owns, true));
                broadcast
                    .send(&encode_into(Vec::new(), &Heartbeat { database, owner_since }))
                    .await?;
            }
            listen(&mut broadcast, listener, database).await?;
        }
    }

    async fn has_foreign_bids(&self, server: &Server) -> anyhow::Result<bool> {
        let Server::Redis(redis) = server else { return Ok(false) };
        let keys = Keys::new(&self.context.settings.namespace);
        let mut check = GroupCheck::default();
        for group in keys.read_outboxes(&mut redis.link()).await? {
            if !check.is_own(&mut *self.context.db.acquire().await?, &group).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Passes heartbeats to `listener` until our own next one is due.
async fn listen(
    broadcast: &mut Broadcast,
    listener: &mut Listener,
    own: DatabaseId,
) -> anyhow::Result<()> {
    let until = (Instant::now() + HEARTBEAT_EVERY).into();
    while let Ok(message) = timeout_at(until, broadcast.receive()).await {
        if let Ok(heartbeat) = postcard::from_bytes(&message?) {
            listener.hear(heartbeat, own, Instant::now());
        }
    }
    Ok(())
}

const OWN_NAMESPACE: &str =
    "Give each installation, also a copy for staging, its own FULLBOOK_NAMESPACE";

fn in_use_by_another(server: &Server, namespace: &str) -> String {
    let server = server.name();
    format!(
        "nodes of another database use this {server} in the namespace `{namespace}`. {OWN_NAMESPACE}"
    )
}

/// For a command: fails if nodes of another database use this Redis.
pub async fn check_redis(context: &Context, redis: &Redis) -> anyhow::Result<()> {
    check(context, Server::Redis(redis.clone())).await
}

/// For a command: fails if nodes of another database use this RabbitMQ.
pub async fn check_rabbitmq(context: &Context) -> anyhow::Result<()> {
    check(context, Server::RabbitMq(context.settings.amqp()?)).await
}

async fn check(context: &Context, server: Server) -> anyhow::Result<()> {
    let namespace = &context.settings.namespace;
    let decide = async {
        let database = registry::database_id(&context.db).await?;
        let mut broadcast = server.connect(namespace).await?;
        let mut listener = Listener::new(Instant::now());
        listener.connected(broadcast.are_others_connected, Instant::now());
        loop {
            match listener.verdict(Instant::now()) {
                Verdict::Undecided => listen(&mut broadcast, &mut listener, database).await?,
                verdict => return anyhow::Ok(verdict),
            }
        }
    };
    let verdict = timeout(COMMAND_TIME_LIMIT, decide).await??;
    ensure!(verdict != Verdict::Foreign, in_use_by_another(&server, namespace));
    Ok(())
}
