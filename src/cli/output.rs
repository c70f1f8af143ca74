//! How a command shows its progress and its result.

use std::{
    io::{BufWriter, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// Shown only on a terminal, and gone when dropped.
pub fn progress(template: &str) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template(&format!("{{spinner}} {template} ({{elapsed}})"))?;
    let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    Ok(bar)
}

pub fn print<T: Serialize>(
    json: bool,
    value: &T,
    text: impl FnOnce(&T) -> String,
) -> anyhow::Result<()> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    if json {
        serde_json::to_writer_pretty(&mut output, value).map_err(std::io::Error::from)?;
    } else {
        output.write_all(text(value).as_bytes())?;
    }
    writeln!(output)?;
    Ok(output.flush()?)
}
