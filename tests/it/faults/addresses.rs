//! Server URLs with TLS, and passwords that need escaping.

use std::{
    fs,
    os::unix::fs::{MetadataExt, chown},
    path::Path,
    process::Command,
};

use fullbook::sandbox::{Cluster, Postgres, RabbitMq, Redis, find_program, free_port};

use super::{
    Offer,
    rig::{BINARY, NodeProcess, outage, refusal_to_serve, world_on},
};
use crate::harness::{World, random_text};

const PASSWORD: &str = "p@ss:w/rd,%?";
const ESCAPED: &str = "p%40ss%3Aw%2Frd%2C%25%3F";

/// Writes the authority `{name}.pem`, and `{name}.crt` and `{name}.key` for `localhost`.
fn make_certificate(folder: &Path, name: &str) {
    let new = "req -x509 -days 1 -nodes -newkey rsa:2048";
    let authority = format!("{new} -subj /CN={name} -keyout ca.key -out {name}.pem");
    let server = format!(
        "{new} -subj /CN=localhost -keyout {name}.key -out {name}.crt -CA {name}.pem -CAkey ca.key \
         -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    );
    for args in [authority, server] {
        let mut openssl = Command::new(find_program("openssl").unwrap());
        let made = openssl.args(args.split_whitespace()).current_dir(folder).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs openssl, and boots servers of its own"]
async fn a_node_reaches_all_three_servers_over_tls_and_checks_their_certificates() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name).display().to_string();
    make_certificate(folder.path(), "ours");
    make_certificate(folder.path(), "stranger");
    let (certificate, key) = (file("ours.crt"), file("ours.key"));

    let (redis_port, amqp_port) = (free_port().unwrap(), free_port().unwrap());
    let settings = format!(
        "tls-port {redis_port}\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-auth-clients no\n\
         user books on >{PASSWORD} ~* &* +@all\n"
    );
    let redis = Redis::start_with(&random_text(), &settings, &[]).unwrap();
    let settings = format!(
        "listeners.ssl.1 = 127.0.0.1:{amqp_port}\nssl_options.certfile = {certificate}\n\
         ssl_options.keyfile = {key}\nssl_options.verify = verify_none\n"
    );
    let broker = RabbitMq::start_with(Cluster::start().unwrap(), "secure", &settings).unwrap();

    let mut postgres = Postgres::start().unwrap();
    let world = world_on(&postgres, redis.url(), broker.url(), BINARY).await;
    world.execute(&format!("CREATE ROLE books LOGIN SUPERUSER PASSWORD '{PASSWORD}'")).await;
    world.execute("ALTER SYSTEM SET ssl = on").await;
    let data = postgres.server.folder().join("data");
    for (from, to) in [(&certificate, "server.crt"), (&key, "server.key")] {
        fs::copy(from, data.join(to)).unwrap();
        chown(data.join(to), Some(data.metadata().unwrap().uid()), None).unwrap();
    }
    let access =
        "hostssl all books 127.0.0.1/32 scram-sha-256\nhost all postgres 127.0.0.1/32 password\n";
    fs::write(data.join("pg_hba.conf"), access).unwrap();
    outage::restart(&mut postgres.server);

    let port = postgres.port();
    let database =
        format!("postgres://books:{ESCAPED}@localhost:{port}/postgres?sslmode=verify-full");
    let plain = format!("127.0.0.1:{}", broker.port());
    let amqp =
        broker.url().replace("amqp:", "amqps:").replace(&plain, &format!("localhost:{amqp_port}"));
    let start = |authority: &str| {
        let mut node = NodeProcess::prepare(&world, BINARY, None);
        node.command
            .env("DATABASE_URL", &database)
            .env("REDIS_URL", format!("rediss://books:{ESCAPED}@localhost:{redis_port}"))
            .env("AMQP_URL", &amqp)
            .env("SSL_CERT_FILE", file(authority))
            .env_remove("SSL_CERT_DIR");
        node.spawn();
        node
    };
    let (trusting, distrusting) = (start("ours.pem"), start("stranger.pem"));

    trusting.reports(["up"; 3]).await;
    Offer::open(&trusting).await.sells_out_with(&trusting, "100.00").await;
    distrusting.reports(["down"; 3]).await;
    let log = distrusting.log();
    assert!(
        log.contains("UnknownIssuer") && !log.contains(PASSWORD) && !log.contains(ESCAPED),
        "{log}"
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs openssl"]
async fn with_tls_a_sentinel_must_name_the_primary_as_its_certificate_does() {
    let (world, folder) = (World::without_nodes().await, tempfile::tempdir().unwrap());
    make_certificate(folder.path(), "ours");
    let file = |ending: &str| folder.path().join(format!("ours.{ending}")).display().to_string();
    let (password, port, authority) = (random_text(), free_port().unwrap(), file("pem"));
    let tls = format!(
        "tls-cert-file {}\ntls-key-file {}\ntls-ca-cert-file {authority}\ntls-auth-clients no\n",
        file("crt"),
        file("key")
    );
    let _primary = Redis::start_with(&password, &format!("{tls}tls-port {port}\n"), &[]).unwrap();
    let sentinel = |names: &str| {
        let settings = format!(
            "{tls}tls-replication yes\nsentinel resolve-hostnames yes\nsentinel announce-hostnames {names}\n\
             sentinel monitor books localhost {port} 1\nsentinel auth-pass books {password}\n"
        );
        Redis::start_with(&password, &settings, &["--sentinel"]).unwrap()
    };
    let (by_address, by_name) = (sentinel("no"), sentinel("yes"));
    let (url, by_address) = (format!("rediss://:{password}@books"), by_address.url());
    let env = [
        ("REDIS_URL", &*url),
        ("SSL_CERT_FILE", &authority),
        ("FULLBOOK_REDIS_SENTINELS", &by_address),
    ];
    let said = refusal_to_serve(&world, &env).await;
    assert!(
        said.contains("error: Sentinel names the primary as")
            && said.contains("announce-hostnames"),
        "{said}"
    );

    let mut node = NodeProcess::prepare(&world, BINARY, None);
    node.command.envs(env).env("FULLBOOK_REDIS_SENTINELS", by_name.url());
    node.restart().await;
    Offer::open(&node).await.sells_out_with(&node, "100.00").await;
    world.finish().await;
}
