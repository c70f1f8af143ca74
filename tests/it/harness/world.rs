use std::{ops::Deref, sync::LazyLock};

use clap::Parser;
use fullbook::{
    access::keys::{self, Role},
    app::Node,
    clock::Clock,
    feed::EventType,
    finance::reconcile::{self, BreakKind},
    infra::{Context, NodeSettings, Settings, redis::Redis, schema},
    sandbox::Servers,
};
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool};
use tokio::sync::OnceCell;

use super::{Client, Keys};

pub const TOKEN_SECRET: &str = "a secret of at least thirty-two bytes";

/// Shared by all tests that do them no harm.
pub fn servers() -> &'static Servers {
    static SERVERS: LazyLock<Servers> = LazyLock::new(|| Servers::start().unwrap());
    &SERVERS
}

/// One installation of Fullbook. As a [`Client`], it talks to its first node.
pub struct World {
    /// The environment in which the `fullbook` command finds this installation.
    pub env: Vec<(&'static str, String)>,
    /// Its clock is the nodes' clock.
    pub context: Context,
    pub keys: Keys,
    pub nodes: Vec<Node>,
    first: Option<Client>,
    finished: bool,
}

impl World {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    /// On a fixed day, for a test that the date or a midnight could change.
    pub async fn start_at_noon() -> Self {
        let mut world = Self::without_nodes().await;
        world.move_to("2099-01-15T12:00:00Z");
        world.add_node(&[]).await;
        world
    }

    /// With one node, which gets these flags of `fullbook serve`.
    pub async fn start_with(flags: &[&str]) -> Self {
        let mut world = Self::without_nodes().await;
        world.add_node(flags).await;
        world
    }

    pub async fn without_nodes() -> Self {
        let name = format!("test_{:08x}", rand::random::<u32>());
        let Servers { postgres, redis, rabbitmq } = servers();
        clone_template(&name).await;
        Self::on(postgres.url_for(&name), redis.url(), rabbitmq.url()).await
    }

    /// Without nodes, on a database that has been migrated.
    pub async fn on(database_url: String, redis_url: String, amqp_url: String) -> Self {
        let namespace = format!("test_{:08x}", rand::random::<u32>());
        let env = vec![
            ("DATABASE_URL", database_url),
            ("REDIS_URL", redis_url),
            ("AMQP_URL", amqp_url),
            ("FULLBOOK_NAMESPACE", namespace),
        ];
        let context = Context::new(parse(&env, &[]).settings, Clock::default());
        let key = async |role: Role| {
            keys::create(&context, role, &role.to_string().parse().unwrap()).await.unwrap()
        };
        let keys = Keys {
            operator: key(Role::Operator).await,
            finance: key(Role::Finance).await,
            signin: key(Role::Signin).await,
        };
        Self { env, context, keys, nodes: Vec::new(), first: None, finished: false }
    }

    /// Changes a variable of `env`, for the nodes that start from now on.
    pub fn set(&mut self, name: &'static str, value: String) {
        match self.env.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = value,
            None => self.env.push((name, value)),
        }
        self.context = Context::new(parse(&self.env, &[]).settings, self.context.clock.clone());
    }

    /// Starts a node in this process, with these flags of `fullbook serve`.
    pub async fn add_node(&mut self, flags: &[&str]) -> Client {
        let Flags { settings, node } = parse(&self.env, flags);
        let node = Node::start(settings, node, self.context.clock.clone()).await.unwrap();
        let client = Client::new(node.url(), self.keys.clone());
        self.nodes.push(node);
        self.first.get_or_insert_with(|| client.clone());
        client
    }

    /// Leaves the world with a node that serves requests and no worker.
    pub async fn stop_the_worker(&mut self) {
        let address = self.nodes[0].address;
        self.nodes.remove(0).stop().await.unwrap();
        self.add_node(&["--role=api", &format!("--listen={address}")]).await;
    }

    /// The `fullbook` binary, set up for this installation.
    pub fn command(&self, args: &[&str]) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_fullbook"));
        command
            .args(args)
            .envs(self.env.clone())
            .env("FULLBOOK_TOKEN_SECRET", TOKEN_SECRET)
            .kill_on_drop(true);
        command
    }

    pub fn db(&self) -> &PgPool {
        &self.context.db
    }

    /// The one value that `query` selects, as text.
    pub async fn select(&self, query: &str) -> String {
        let query = AssertSqlSafe(format!("SELECT coalesce(({query})::text, 'null')"));
        sqlx::query_scalar(query).fetch_one(self.db()).await.unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        sqlx::raw_sql(AssertSqlSafe(sql.to_owned())).execute(self.db()).await.unwrap();
    }

    pub fn redis(&self) -> Redis {
        self.context.settings.redis().unwrap()
    }

    /// This installation's keys in Redis that begin with `prefix`.
    pub async fn redis_keys(&self, prefix: &str) -> Vec<String> {
        let pattern = format!("{}:{prefix}*", self.context.settings.namespace);
        let (keys,) = self.redis().link().run(redis::pipe().keys(pattern)).await.unwrap();
        keys
    }

    /// To this installation the same as `FLUSHALL`, which would hit the other tests too.
    pub async fn flush_redis(&self) {
        let mut flush = redis::pipe();
        flush
            .cmd("EVAL")
            .arg("for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end");
        flush.arg(0).arg(format!("{}:*", self.context.settings.namespace));
        self.redis().link().run::<()>(&flush).await.unwrap();
    }

    /// Reconciles, and stops the nodes. Every test ends with it.
    pub async fn finish(mut self) {
        self.finished = true;
        let kinds = sqlx::query_scalar::<_, String>("SELECT DISTINCT kind FROM events");
        for kind in kinds.fetch_all(self.db()).await.unwrap() {
            assert!(kind.parse::<EventType>().is_ok(), "add `{kind}` to src/feed/kinds.rs");
        }
        let report = reconcile::run(&self.context, &self.redis()).await.unwrap();
        // These two are about the bank account, which a test may leave short or without statements.
        let about_the_bank = [BreakKind::Shortfall, BreakKind::InTransit];
        let books_add_up = report.breaks.iter().all(|found| about_the_bank.contains(&found.kind));
        assert!(books_add_up && report.unchecked.is_none(), "{report}");
        for node in self.nodes.drain(..) {
            node.stop().await.unwrap();
        }
    }
}

impl Deref for World {
    type Target = Client;

    fn deref(&self) -> &Client {
        self.first.as_ref().expect("this world has no node")
    }
}

impl Drop for World {
    fn drop(&mut self) {
        assert!(self.finished || std::thread::panicking(), "a test must end with `world.finish()`");
    }
}

#[derive(Parser)]
#[command(args_override_self = true)]
struct Flags {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    node: NodeSettings,
}

pub fn settings_for(env: &[(&str, String)]) -> Settings {
    parse(env, &[]).settings
}

fn parse(env: &[(&str, String)], flags: &[&str]) -> Flags {
    let flag = |name: &str| name.trim_start_matches("FULLBOOK_").to_lowercase().replace('_', "-");
    let mut args = vec!["fullbook".to_owned(), format!("--token-secret={TOKEN_SECRET}")];
    args.extend(env.iter().map(|(name, value)| format!("--{}={value}", flag(name))));
    args.extend(
        ["--listen=127.0.0.1:0", "--bids-per-second=100000", "--requests-per-second=100000"]
            .iter()
            .chain(flags)
            .map(|flag| flag.to_string()),
    );
    Flags::try_parse_from(args).unwrap()
}

async fn clone_template(name: &str) {
    static TEMPLATE: OnceCell<()> = OnceCell::const_new();
    let server = &servers().postgres;
    let run = async |sql: String| {
        let mut db = PgConnection::connect(&server.url()).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut db).await.unwrap();
    };
    let migrate = async || {
        // A checkpoint syncs the files of hundreds of test databases, and can stall the disk for seconds.
        for setting in ["checkpoint_timeout = '1h'", "max_wal_size = '32GB'"] {
            run(format!("ALTER SYSTEM SET {setting}")).await;
        }
        run("SELECT pg_reload_conf()".into()).await;
        run("CREATE DATABASE migrated".into()).await;
        schema::migrate(&parse(&[("DATABASE_URL", server.url_for("migrated"))], &[]).settings)
            .await
            .unwrap();
    };
    TEMPLATE.get_or_init(migrate).await;
    run(format!("CREATE DATABASE {name} TEMPLATE migrated")).await;
}
