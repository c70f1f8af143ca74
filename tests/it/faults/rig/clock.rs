//! A process whose system clock is wrong.

use std::process::Command;

use fullbook::sandbox::find_program;

/// The environment that moves a process's system time by an offset such as `+365d`.
pub fn wrong_clock(offset: &str) -> [(&'static str, String); 3] {
    // `faketime` would run the process as its child, out of reach of a test's signals.
    let mut ask = Command::new(find_program("faketime").unwrap());
    let library = ask.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap().stdout;
    [
        ("LD_PRELOAD", String::from_utf8(library).unwrap().trim().to_owned()),
        ("FAKETIME", offset.to_owned()),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".to_owned()),
    ]
}
