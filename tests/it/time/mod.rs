//! The clock, the time zone and the sandbox clock, mostly through the real binary.

mod sandbox;
mod wrong_clock;
mod zones;

use crate::harness::World;

/// What a command that must fail says.
async fn refusal(world: &World, args: &[&str]) -> String {
    let output = world.command(args).output().await.unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success(), "{args:?} succeeded: {said}");
    said
}
