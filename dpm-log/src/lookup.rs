//! Finds the columns that the user names.

use super::Problem;
use super::table::Table;
use super::title::Title;
use crate::text::quoted;

/// The column that the user calls `name`.
pub(super) fn find(table: &Table, flag: &str, name: &str) -> Result<usize, Problem> {
    let words = Title::new(name.as_bytes()).words;
    let having = |test: &dyn Fn(&Title) -> bool| {
        table
            .columns()
            .filter(|&column| test(table.title(column)))
            .collect::<Vec<_>>()
    };
    let by_number = name
        .parse::<usize>()
        .ok()
        .and_then(|number| number.checked_sub(1));
    let attempts = [
        having(&|title| title.text == name),
        by_number
            .filter(|column| table.columns().contains(column))
            .into_iter()
            .collect(),
        having(&|title| title.words == words),
        having(&|title| {
            !words.is_empty()
                && by_number.is_none()
                && title.words.windows(words.len()).any(|part| part == words)
        }),
    ];
    let name = quoted(name);
    match attempts
        .iter()
        .find(|found| !found.is_empty())
        .map(Vec::as_slice)
    {
        Some(&[column]) => Ok(column),
        Some(several) => Err(Problem::new(format!(
            "{flag} {name} could be any of {}",
            table.names(several.iter().copied())
        ))),
        None => Err(Problem::new(format!(
            "{flag} {name} is none of {}",
            table.names_with_examples(table.columns())
        ))),
    }
}

/// The column called `name`, or with no name the one that has the usual title, if any.
pub(super) fn find_or_default(
    table: &Table,
    flag: &str,
    name: Option<&str>,
    is_default: fn(&Title) -> bool,
) -> Result<Option<usize>, Problem> {
    if let Some(name) = name {
        return find(table, flag, name).map(Some);
    }
    let found: Vec<_> = table
        .columns()
        .filter(|&column| is_default(table.title(column)))
        .collect();
    match found[..] {
        [_, _, ..] => Err(Problem::new(format!(
            "choose among {} with {flag}",
            table.names(found)
        ))),
        _ => Ok(found.first().copied()),
    }
}

pub(super) fn find_all(table: &Table, flag: &str, names: &[String]) -> Result<Vec<usize>, Problem> {
    names.iter().map(|name| find(table, flag, name)).collect()
}
