//! The lines that `Managed` writes for each use, such as `dpm-use part=modem now=900us age=250us`.

use super::console::entries;
use crate::context::Context;
use crate::table::Rows;
use std::io::Read;

const KEYS: &str = "now age service deadline part source activity urgent optional";

/// The column of each key. A line is written as its use ends, and says how long ago it arrived.
pub const TITLES: &str = "uptime age_s service_s deadline_s part source activity urgent optional";

/// What follows the word that marks such a line.
pub fn fields(line: &[u8]) -> Option<&[u8]> {
    const MARK: &[u8] = b"dpm-use part=";
    Some(&line[line.windows(MARK.len()).position(|part| part == MARK)?..])
}

pub fn rows<'a>(input: impl Read + 'a, cx: &'a Context) -> Rows<'a> {
    let (mut next, keys) = (entries(input, cx), Vec::from_iter(KEYS.split(' ')));
    Box::new(move |row| {
        while next(row)? {
            let Some(fields) = fields(&row.text) else {
                continue;
            };
            let value = |key: &&str| {
                let mut words = fields.split(|&byte| byte == b' ');
                words.find_map(|word| word.strip_prefix(key.as_bytes())?.strip_prefix(b"="))
            };
            row.record
                .extend(keys.iter().map(|key| value(key).unwrap_or_default()));
            let is_whole =
                |time| row.cell(time).ends_with(b"s") || (time > 1 && row.cell(time).is_empty());
            if (0..4).all(is_whole) {
                return Ok(true);
            }
            cx.tally(row.line, "skipped {lines} of a use, cut short");
        }
        Ok(false)
    })
}
