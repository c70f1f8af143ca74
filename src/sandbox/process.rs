//! Processes and folders that never outlive their owner.
//!
//! `Drop` does not run for a static, after Ctrl-C or after `SIGKILL`. So each process and folder
//! has a *watchdog*: a shell that waits for a pipe to close, which the kernel does however the
//! owner ends. A process's watchdog holds its folder's pipe open, so the folder goes last.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use nix::sys::signal::Signal;

const LOG_LINES_SHOWN: usize = 30;

/// A temporary folder that only its owner can read. Drop its processes before it.
pub struct Folder {
    path: PathBuf,
    watchdog: Child,
}

impl Folder {
    pub fn create(name: &str) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(&format!("fullbook-{name}-"))
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir()
            .context("could not make a temporary folder")?;
        let watchdog = watchdog(include_str!("watch_folder.sh"))
            .arg(folder.path())
            .spawn()
            .context("could not run /bin/sh")?;
        Ok(Self { path: folder.keep(), watchdog })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file that gets all output of this folder's processes.
    pub fn log(&self) -> PathBuf {
        self.path.join("output.log")
    }

    /// The last lines of the log, for an error message.
    pub fn log_tail(&self) -> String {
        let log = fs::read(self.log()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.watchdog.wait();
    }
}

/// A child in a process group of its own, so that Ctrl-C reaches only the owner.
pub struct Process {
    child: Child,
    watchdog: Child,
}

impl Process {
    /// Runs `command` in `folder`. When it is dropped or its owner ends, its group gets the signal `stop`.
    pub fn spawn(command: &mut Command, folder: &Folder, stop: Signal) -> Result<Self> {
        let log = File::options().create(true).append(true).open(folder.log())?;
        let folder_pipe = folder.watchdog.stdin.as_ref();
        let folder_pipe = folder_pipe.context("the folder is gone")?.as_fd();
        let folder_pipe = folder_pipe.try_clone_to_owned()?;
        let mut child = command
            .current_dir(folder.path())
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0)
            .spawn()
            .with_context(|| format!("could not run {}", command.get_program().display()))?;
        let watchdog = watchdog(include_str!("watch_process.sh"))
            .arg(child.id().to_string())
            .arg(stop.as_str().trim_start_matches("SIG"))
            .stdout(folder_pipe)
            .spawn();
        match watchdog {
            Ok(watchdog) => Ok(Self { child, watchdog }),
            Err(error) => {
                child.kill()?;
                child.wait()?;
                Err(error).context("could not run /bin/sh")
            }
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// How the process ended, if it has.
    pub fn exit_status(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        if status.is_some() {
            // The pid is free again, and the watchdog must not signal whoever gets it next.
            self.watchdog.kill()?;
        }
        Ok(status)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.watchdog.stdin.take());
        let _ = self.child.wait();
        let _ = self.watchdog.wait();
    }
}

fn watchdog(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", script, "fullbook-watchdog"])
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0);
    shell
}
