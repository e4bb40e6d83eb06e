//! The lines that `Managed` writes for each use, such as `dpm-use part=modem now=900us age=250us`.

use crate::context::Context;
use crate::table::Rows;

const KEYS: &str = "now age service deadline part source activity urgent optional";

/// The column of each key. A line is written as its use ends, and says how long ago it arrived.
pub const TITLES: &str =
    "uptime_us age_us service_us deadline_us part source activity urgent optional";

/// Where the words that mark such a line start.
pub fn start(line: &[u8]) -> Option<usize> {
    const MARK: &[u8] = b"dpm-use part=";
    line.windows(MARK.len()).position(|part| part == MARK)
}

pub fn rows<'a>(mut next: Rows<'a>, cx: &'a Context) -> Rows<'a> {
    let keys = Vec::from_iter(KEYS.split(' ').map(str::as_bytes));
    Box::new(move |row| {
        while next(row)? {
            let Some(at) = start(&row.text) else { continue };
            let (mut cells, mut is_whole) = ([&b""[..]; 9], true);
            for word in row.text[at..].split(|&byte| byte == b' ') {
                let mut halves = word.splitn(2, |&byte| byte == b'=');
                let (key, value) = (halves.next(), halves.next().unwrap_or_default());
                if let Some(column) = keys.iter().position(|&known| Some(known) == key) {
                    let micros = value.strip_suffix(b"us").filter(|_| column < 4);
                    is_whole &= column >= 4 || micros.is_some();
                    cells[column] = micros.unwrap_or(value);
                }
            }
            if is_whole && !cells[0].is_empty() && !cells[1].is_empty() {
                row.record.extend(cells);
                return Ok(true);
            }
            cx.tally(row.line, "skipped {lines} of a use, cut short");
        }
        Ok(false)
    })
}
