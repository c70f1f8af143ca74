//! Dumps and restores a database with Postgres's own programs.

use std::{fs, process::Command};

use fullbook::sandbox::find_program;
use url::Url;

use crate::harness::World;

/// Runs one of the programs that came with the server.
pub fn postgres_tool(name: &str, args: &[&str]) {
    let initdb = fs::canonicalize(find_program("initdb").unwrap()).unwrap();
    let mut tool = Command::new(initdb.with_file_name(name));
    let output = tokio::task::block_in_place(|| tool.args(args).output()).unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Copies the installation's database to a new one on the same server, and returns its URL.
pub async fn copy_database(world: &World) -> String {
    let (original, name) = (&world.env[0].1, format!("copy_{:08x}", rand::random::<u32>()));
    world.execute(&format!("CREATE DATABASE {name}")).await;
    let mut copy = Url::parse(original).unwrap();
    copy.set_path(&name);
    let dump = tempfile::NamedTempFile::new().unwrap();
    let dump = dump.path().to_str().unwrap();
    postgres_tool("pg_dump", &["--format=custom", "--file", dump, original]);
    postgres_tool("pg_restore", &["--single-transaction", "--dbname", copy.as_str(), dump]);
    copy.into()
}
