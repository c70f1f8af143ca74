//! `--keep`: tells each role where its page is, and prints the keys for trying the API.

use chrono::{TimeDelta, Utc};

use super::{
    platform::{Party, Platform},
    samples::Visitors,
};
use crate::sandbox::Servers;

/// `listing` is the path of one that is open.
pub fn print(platform: &Platform, servers: &Servers, visitors: &Visitors, listing: &str) {
    let Platform { address, operator, finance, signin } = platform;
    let Party { id, token } = &visitors.investor;
    let Party { id: borrower, token: borrowers_token } = &visitors.borrower;
    let next_month = (Utc::now() + TimeDelta::days(31)).format("%FT%TZ");
    println!(
        r#"
Fullbook goes on serving. Ctrl-C stops it and deletes its data.

  As an investor  http://{address}/example/
  As a borrower   http://{address}/example/borrower
  As staff        http://{address}/console  (sign in with the operator key or the finance key)
  As a developer  http://{address}/docs/    (enter keys and a token under "Authorize")

  operator key    {operator}
  finance key     {finance}
  signin key      {signin}
  the investor    {id}
  their token     {token}
  the borrower    {borrower}
  their token     {borrowers_token}

For other fullbook commands, and for psql:

  export DATABASE_URL={} REDIS_URL={} AMQP_URL={}

Place a bid:

  curl http://{address}{listing}/bids -H 'Authorization: Bearer {token}' -H 'Idempotency-Key: my-first-bid' -d '{{"amount": "250.00"}}'

It is a sandbox, with loans that are current, late and defaulted. Move its clock a month on:

  curl http://{address}/v1/sandbox/clock -H 'Authorization: Bearer {operator}' -d '{{"to": "{next_month}"}}'
"#,
        servers.postgres.url(),
        servers.redis.url(),
        servers.rabbitmq.url(),
    );
}
