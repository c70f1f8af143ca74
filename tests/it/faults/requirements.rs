//! A server that is set up wrongly is named at the start, with the fix.

use fullbook::sandbox::Redis;

use super::{
    Offer,
    rig::{outage, refusal_to_serve},
};
use crate::harness::{World, random_text, servers};

#[tokio::test(flavor = "multi_thread")]
async fn a_redis_acl_that_is_too_narrow_is_refused_and_the_advised_one_works() {
    let (mut world, redis) = (World::without_nodes().await, Redis::start().unwrap());
    let url = format!("redis://books:secret@127.0.0.1:{}", redis.port());
    let allow = |rules: &str| {
        let user = "ACL SETUSER books reset on >secret".split(' ').chain(rules.split(' '));
        outage::ask::<()>(&redis, &user.collect::<Vec<_>>()).unwrap();
    };
    let mut said = String::new();
    for (rules, denied) in [("~* +@all", "PUBLISH, SUBSCRIBE"), ("~* &* +@all -@dangerous", "INFO")]
    {
        allow(rules);
        said = refusal_to_serve(&world, &[("REDIS_URL", &url)]).await;
        assert!(
            said.contains(&format!("error: Redis's ACL denies {denied} to this user")),
            "{said}"
        );
    }

    allow(said.split_once("allow `").unwrap().1.split_once('`').unwrap().0);
    world.set("REDIS_URL", url);
    world.add_node(&[]).await;
    Offer::open(&world).await.sells_out_with(&world, "100.00").await;
    world.finish().await;
}

#[tokio::test]
async fn migrate_names_the_permission_that_it_lacks() {
    let world = World::without_nodes().await;
    let name = format!("user_{:08x}", rand::random::<u32>());
    let (password, port) = (random_text(), servers().postgres.port());
    world.execute(&format!("CREATE ROLE {name} LOGIN PASSWORD '{password}'")).await;
    world.execute(&format!("CREATE DATABASE {name}")).await;
    let url = format!("postgres://{name}:{password}@127.0.0.1:{port}/{name}");
    let migrate =
        async || world.command(&["migrate"]).env("DATABASE_URL", &url).output().await.unwrap();

    let refused = migrate().await;
    assert!(
        String::from_utf8_lossy(&refused.stderr).contains("must own the database"),
        "{refused:?}"
    );
    world.execute(&format!("ALTER DATABASE {name} OWNER TO {name}")).await;
    let migrated = migrate().await;
    assert!(migrated.status.success(), "{migrated:?}");
    world.finish().await;
}
