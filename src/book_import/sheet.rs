//! One CSV file with named columns, read by the same code as a bank's CSV export.

use std::{cmp::Reverse, fs::File, io::Read, path::Path};

use itertools::Itertools;

use super::{cells::Cells, faults::Faults};
use crate::{
    banking::read::{
        csv::{self, DateOrder, DecimalMark, MarkSurvey, OrderSurvey, Row, Written, plain},
        decode, quoted,
    },
    ids,
};

const MAX_FILE_BYTES: u64 = 256 << 20;
/// Columns for people, which can change no figure.
const NOTES: [&str; 6] = ["note", "notes", "comment", "comments", "remark", "remarks"];

/// What settles the things that the files leave open.
#[derive(Debug, Default, clap::Args)]
pub struct FileOptions {
    /// The order of day, month and year, for dates such as 01/02/2026
    #[arg(long)]
    pub date_order: Option<DateOrder>,
    /// What stands before the decimals, for amounts such as 1,234
    #[arg(long)]
    pub decimal_mark: Option<DecimalMark>,
    /// A column that is not to be read. Can be given several times
    #[arg(long, value_name = "NAME")]
    pub ignore_column: Vec<String>,
}

/// One of the four files. Each list of columns is separated by spaces.
pub struct Format {
    pub file: &'static str,
    pub most_rows: usize,
    pub required: &'static str,
    pub optional: &'static str,
    /// Those of the columns above that hold amounts, and those that hold dates.
    pub amounts: &'static str,
    pub dates: &'static str,
}

pub struct Sheet {
    format: &'static Format,
    pub digest: u128,
    pub rows: usize,
    text: String,
    separator: char,
    header: Row,
    columns: Vec<(&'static str, usize)>,
    date_order: DateOrder,
    decimal_mark: DecimalMark,
}

impl Sheet {
    /// `None` if its rows cannot be read, and then `faults` says why.
    pub fn open(
        folder: &Path,
        format: &'static Format,
        options: &FileOptions,
        faults: &mut Faults,
    ) -> Option<Self> {
        let mut sheet = Self::find_header(folder, format)
            .map_err(|cause| faults.add(format.file, None, cause))
            .ok()?;
        sheet.find_columns(options, faults);
        // The other columns can be read beside an unknown one, but not without a required one.
        let before = faults.count;
        for name in format.required.split(' ') {
            if sheet.columns.iter().all(|(found, _)| *found != name) {
                faults.add(
                    format.file,
                    sheet.header.line,
                    format!("the column `{name}` is missing"),
                );
            }
        }
        if let Err(cause) = sheet.survey(options, faults) {
            faults.add(format.file, None, cause);
        }
        (faults.count == before).then_some(sheet)
    }

    fn find_header(folder: &Path, format: &'static Format) -> Result<Self, String> {
        let bytes = read_file(&folder.join(format.file))?;
        let digest = ids::derive(&[&bytes]);
        let text = decode(bytes);
        if text.contains('\0') {
            return Err(
                "it is not text (a workbook, or UTF-16 without a byte-order mark); save it as CSV"
                    .into(),
            );
        }
        let required = format.required.split(' ').map(plain).collect_vec();
        let rows = csv::SEPARATORS.into_iter().flat_map(|separator| {
            csv::first_rows(&text, separator).into_iter().map(move |row| (separator, row))
        });
        let named = |row: &Row| row.cells().filter(|cell| required.contains(&plain(cell))).count();
        let (separator, header) = rows
            .filter(|(_, row)| named(row) > 0)
            .min_by_key(|(_, row)| (Reverse(named(row)), row.line))
            .ok_or_else(|| {
                format!("it has no header row such as {}", format.required.replace(' ', ","))
            })?;
        let (date_order, decimal_mark) = (DateOrder::Dmy, DecimalMark::Point);
        let columns = Vec::new();
        Ok(Self {
            format,
            digest,
            rows: 0,
            text,
            separator,
            header,
            columns,
            date_order,
            decimal_mark,
        })
    }

    /// An unknown column may be a misspelt fee, so it is a fault until the user says otherwise.
    fn find_columns(&mut self, options: &FileOptions, faults: &mut Faults) {
        let Format { file, required, optional, .. } = *self.format;
        let mut fault = |cause: String| faults.add(file, self.header.line, cause);
        let titles = self.header.cells().enumerate().filter(|(_, title)| !title.is_empty());
        for (index, title) in titles {
            let is_title = |name: &str| plain(name) == plain(title);
            let mut known = required.split(' ').chain(optional.split_whitespace());
            match known.find(|name| is_title(name)) {
                _ if options.ignore_column.iter().any(|name| is_title(name)) => {}
                Some(name) if self.columns.iter().any(|(found, _)| *found == name) => {
                    fault(format!("the column `{name}` is there twice"));
                }
                Some(name) => self.columns.push((name, index)),
                None if NOTES.into_iter().any(is_title) => {}
                None => fault(format!(
                    "the column {0} is unknown; correct its name, or pass --ignore-column {0}",
                    quoted(title)
                )),
            }
        }
    }

    /// The whole file decides the order of day and month, and what a comma in an amount means.
    fn survey(&mut self, options: &FileOptions, faults: &mut Faults) -> Result<(), String> {
        let Format { file, most_rows, amounts, dates, .. } = *self.format;
        let indexes = |names: &str| {
            let named = self.columns.iter().filter(|(name, _)| names.split(' ').contains(name));
            named.map(|(_, index)| *index).collect_vec()
        };
        let (amounts, dates) = (indexes(amounts), indexes(dates));
        let (mut marks, mut orders, mut rows) = (MarkSurvey::default(), OrderSurvey::default(), 0);
        self.each_row(|row| {
            rows += 1;
            for index in &dates {
                orders.add(row.line, row.get(*index));
            }
            for index in &amounts {
                if marks.shown.is_none()
                    && let Some(number) = Written::number(row.get(*index))
                {
                    marks.add(row.line, &number);
                }
            }
        })?;
        if rows > most_rows {
            return Err(format!(
                "it has {rows} rows, and the limit is {most_rows}; import the book in parts"
            ));
        }
        self.rows = rows;

        let (order, doubt) = orders.order();
        self.date_order = options.date_order.or(order).unwrap_or(self.date_order);
        if let Some(doubt) = doubt.filter(|_| options.date_order.is_none()) {
            faults.add(file, None, doubt);
        }
        let mark = options.decimal_mark.or(marks.shown.map(|(_, mark)| mark));
        self.decimal_mark = mark.unwrap_or(self.decimal_mark);
        if let Some((row, text)) = marks.ambiguous.filter(|_| mark.is_none()) {
            let cause = format!(
                "the amount {} is ambiguous: its mark could stand before decimals or between thousands; say which mark the decimals have with --decimal-mark point or comma",
                quoted(&text)
            );
            faults.add(file, row, cause);
        }
        Ok(())
    }

    /// Exports that were pasted together repeat the header, and it is left out each time.
    fn each_row(&self, mut visit: impl FnMut(&Row)) -> Result<(), String> {
        let read = csv::each_row(&self.text, self.separator, |row| {
            if row.line > self.header.line && !row.cells().eq(self.header.cells()) {
                visit(row);
            }
            Ok(true)
        });
        read.map_err(|refusal| refusal.message)
    }

    pub fn read(&self, faults: &mut Faults, mut visit: impl FnMut(&mut Cells)) {
        let read = self.each_row(|row| {
            let mut cells = Cells {
                file: self.format.file,
                row,
                columns: &self.columns,
                date_order: self.date_order,
                decimal_mark: self.decimal_mark,
                faults: &mut *faults,
                is_sound: true,
            };
            let mut filled = row.cells().positions(|cell| !cell.is_empty());
            if filled.any(|index| self.header.get(index).is_empty()) {
                cells.fault(format!(
                    "it has a value under no column name; put quotes around a cell that holds {:?}",
                    self.separator
                ));
            }
            visit(&mut cells);
        });
        if let Err(cause) = read {
            faults.add(self.format.file, None, cause);
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| {
        bytes.reserve_exact(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
    });
    match read {
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
        Ok(size) if size as u64 > MAX_FILE_BYTES => {
            Err(format!("it is larger than {} MiB; import the book in parts", MAX_FILE_BYTES >> 20))
        }
        Ok(_) => Ok(bytes),
    }
}
