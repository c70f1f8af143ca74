//! The limits on a file. Within them, reading takes less than five times its size plus 100 MB.

use super::{Line, Refusal, Statement};

pub const MAX_FILE_BYTES: usize = 64 * 1024 * 1024;
pub const MAX_ACCOUNTS: usize = 100;
const MAX_STATEMENTS: usize = 40_000;
/// All texts of one line together.
pub const MAX_LINE_BYTES: usize = 10_000;
/// A line takes about 300 bytes of memory however short it is. So any file may have this many,
const BASE_LINES: usize = 200_000;
/// and one more for each so many of its bytes.
const BYTES_PER_FURTHER_LINE: usize = 70;
/// A batch's note is repeated in each of its payments, so the lines can hold more text than the file.
const MAX_REPEATED_BYTES: usize = 16 * 1024 * 1024;
/// A list this long gets all the room that it may need, because growing would hold it twice.
const LONG_LIST: usize = 1 << 16;

/// What a file of some size may still bring.
#[derive(Clone, Copy)]
pub struct Allowance {
    max_lines: usize,
    lines: usize,
    text_left: usize,
}

impl Allowance {
    pub fn for_file(bytes: usize) -> Result<Self, Refusal> {
        if bytes > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Refusal::new(format!(
                "the file is larger than {limit} MiB; export shorter periods"
            )));
        }
        Ok(Self {
            max_lines: BASE_LINES + bytes / BYTES_PER_FURTHER_LINE,
            lines: 0,
            text_left: bytes + MAX_REPEATED_BYTES,
        })
    }

    pub fn check_count(&self, lines: usize) -> Result<(), Refusal> {
        if lines <= self.max_lines {
            return Ok(());
        }
        Err(Refusal::new(format!(
            "the file has more than {} lines, the most for a file of its size; export shorter periods",
            self.max_lines
        )))
    }

    pub fn push(&mut self, lines: &mut Vec<Line>, line: Line) -> Result<(), String> {
        self.lines += 1;
        self.check_count(self.lines).map_err(|refusal| refusal.message)?;
        self.take_text(line.text_bytes(), line.text_bytes())?;
        if lines.len() == LONG_LIST {
            lines.reserve_exact(self.max_lines + 1 - self.lines);
        }
        lines.push(line);
        Ok(())
    }

    /// Adds to a line's reference and details.
    pub fn extend(
        &mut self,
        line: &mut Line,
        (reference, details): (String, String),
    ) -> Result<(), String> {
        let added = reference.len() + details.len();
        for (text, more) in [(&mut line.reference, reference), (&mut line.details, details)] {
            *text = super::words([text.as_str(), &more]);
        }
        self.take_text(added, line.text_bytes())
    }

    fn take_text(&mut self, added: usize, of_line: usize) -> Result<(), String> {
        if of_line > MAX_LINE_BYTES {
            return Err(format!("a payment's text is longer than {MAX_LINE_BYTES} bytes"));
        }
        self.text_left = self.text_left.checked_sub(added).ok_or_else(|| {
            format!(
                "the lines' texts add up to over {} MiB more than the file; export shorter periods",
                MAX_REPEATED_BYTES >> 20
            )
        })?;
        Ok(())
    }
}

/// Adds a statement to those of a file, or its lines to the last one if it is that one's next page.
pub fn push_statement(
    statements: &mut Vec<Statement>,
    mut statement: Statement,
) -> Result<(), Refusal> {
    statement.check_balances()?;
    if statements.last_mut().is_some_and(|last| last.take_next_page(&mut statement)) {
        return Ok(());
    }
    if statements.len() == MAX_STATEMENTS {
        return Err(Refusal::new(format!(
            "the file has more than {MAX_STATEMENTS} statements; export shorter periods"
        )));
    }
    if statement.lines.len() < LONG_LIST {
        statement.lines.shrink_to_fit();
    }
    statements.push(statement);
    Ok(())
}

/// Room for the pages that may follow.
pub fn reserve_for_pages(lines: &mut Vec<Line>) {
    if lines.len() >= LONG_LIST {
        lines.reserve_exact(
            (BASE_LINES + MAX_FILE_BYTES / BYTES_PER_FURTHER_LINE).saturating_sub(lines.len()),
        );
    }
}
