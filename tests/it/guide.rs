//! The guide's commands run from top to bottom, and print what the guide says.

use std::process::Stdio;

use itertools::Itertools;
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, process::Command};

const GUIDE: &str = include_str!("../../docs/guide.md");
const END_OF_STEP: &str = "-- end of step --\n";

/// A block of commands, and the block of output after it. Without one, they must print nothing.
struct Step {
    commands: &'static str,
    output: &'static str,
}

fn steps() -> Vec<Step> {
    let mut steps = Vec::new();
    for block in GUIDE.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => steps.push(Step { commands, output: "" }),
            ("text", output) => steps.last_mut().unwrap().output = output,
            (language, _) => panic!("a block of {language:?} would go unchecked"),
        }
    }
    steps
}

#[tokio::test]
#[ignore = "starts servers of its own, and needs curl, jq and Python"]
async fn each_command_of_the_guide_prints_what_the_guide_shows() {
    let steps = steps();
    let [first, steps @ .., last] = steps.as_slice() else { panic!("the guide has no commands") };
    // `./dev shell` builds the program, and then runs the command below.
    assert_eq!([first.commands, last.commands], ["./dev shell\n", "exit\n"]);
    let folder = TempDir::new().unwrap();
    let mut shell = Command::new(env!("CARGO_BIN_EXE_fullbook"))
        .arg("shell")
        .env("TMPDIR", folder.path())
        // The shell must not pass this on: such a node would serve no API.
        .env("FULLBOOK_ROLE", "worker")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let script = steps.iter().map(|step| format!("{}printf %s '{END_OF_STEP}'\n", step.commands));
    let script = format!("exec 2>&1; set -euo pipefail\n{}{}", { script }.join(""), last.commands);
    shell.stdin.take().unwrap().write_all(script.as_bytes()).await.unwrap();
    let ended = shell.wait_with_output().await.unwrap();

    let printed = String::from_utf8_lossy(&ended.stdout);
    for (step, output) in steps.iter().zip(printed.split(END_OF_STEP)) {
        assert_eq!(output, step.output, "of:\n{}\nin:\n{printed}", step.commands);
    }
    assert_eq!(printed.matches(END_OF_STEP).count(), steps.len(), "{printed}");
    assert!(ended.status.success(), "{printed}");
}
