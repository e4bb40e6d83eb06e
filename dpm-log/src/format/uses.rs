//! The lines that `Managed` writes for each use, such as `dpm-use part=modem now=900us age=250us`.

use crate::context::Context;
use crate::table::Rows;

const KEYS: &str = "now= age= service= deadline= part= source= activity= urgent= optional=";

/// The column of each key. A line is written as its use ends, and says how long ago it arrived.
pub const TITLES: &str = "uptime age_s service_s deadline_s part source activity urgent optional";

/// Where the words that mark such a line start.
pub fn start(line: &[u8]) -> Option<usize> {
    const MARK: &[u8] = b"dpm-use part=";
    line.windows(MARK.len()).position(|part| part == MARK)
}

pub fn rows<'a>(mut next: Rows<'a>, cx: &'a Context) -> Rows<'a> {
    Box::new(move |row| {
        while next(row)? {
            let Some(at) = start(&row.text) else { continue };
            let words = Vec::from_iter(row.text[at..].split(|&byte| byte == b' '));
            for key in KEYS.split(' ').map(str::as_bytes) {
                let value = words.iter().find_map(|word| word.strip_prefix(key));
                row.record.push_field(value.unwrap_or_default());
            }
            let is_whole = |at| matches!((at, row.cell(at)), (_, [.., b's']) | (2.., []));
            if (0..4).all(is_whole) {
                return Ok(true);
            }
            cx.tally(row.line, "skipped {lines} of a use, cut short");
        }
        Ok(false)
    })
}
