//! The files that a subcommand writes.
//!
//! An output replaces only a file that dpm wrote: `--report log.csv`, with the report's name
//! forgotten, must not cost the log.

use anyhow::{Context, Result, ensure};
use dpm_sim::text::printable;
use serde::Serialize;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Force {
    /// Replace files even if dpm did not write them
    #[arg(long, global = true)]
    force: bool,
}

impl Force {
    /// The file that a flag names, if it was given. Call this before any long work.
    ///
    /// A file that exists may be replaced if it starts with one of `headers`. Give only text that
    /// nothing but dpm would write, or none.
    pub fn output<'a>(
        &self,
        path: &'a Option<PathBuf>,
        headers: &'a [&'a str],
    ) -> Result<Output<'a>> {
        let output = Output {
            path: path.as_deref(),
            headers,
            is_forced: self.force,
        };
        output.path.map(|path| output.check(path)).transpose()?;
        Ok(output)
    }
}

pub struct Output<'a> {
    path: Option<&'a Path>,
    headers: &'a [&'a str],
    is_forced: bool,
}

impl Output<'_> {
    /// Writes the file, if one was asked for. It is left alone if `contents` fails.
    pub fn save<T: AsRef<[u8]>>(&self, contents: impl FnOnce() -> Result<T>) -> Result<()> {
        if self.path.is_some() {
            let contents = contents()?;
            self.stream(|file| Ok(file.write_all(contents.as_ref())?))?;
        }
        Ok(())
    }

    /// Opens the file for `write` and returns its result, or `None` if no file was asked for.
    pub fn stream<T>(
        &self,
        write: impl FnOnce(&mut BufWriter<File>) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(path) = self.path else {
            return Ok(None);
        };
        // Another flag may have named the same file.
        self.check(path)?;
        let written = || -> Result<T> {
            let mut file = BufWriter::new(File::create(path)?);
            let result = write(&mut file)?;
            file.flush()?;
            Ok(result)
        };
        let written = written().with_context(|| format!("cannot write {}", name(path)));
        written.map(Some)
    }

    fn check(&self, path: &Path) -> Result<()> {
        let has_content = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0);
        let is_ours = || self.headers.iter().any(|header| starts_with(path, header));
        ensure!(
            self.is_forced || !has_content || is_ours(),
            "{} exists and may be your own; choose another name, or add --force to overwrite it",
            name(path)
        );
        Ok(())
    }
}

/// A JSON object whose first key shows that dpm wrote it.
#[derive(Serialize)]
pub struct Generated<'a, T> {
    generator: &'a str,
    #[serde(flatten)]
    contents: &'a T,
}

impl<'a, T> Generated<'a, T> {
    pub fn by(generator: &'a str, contents: &'a T) -> Self {
        Self {
            generator,
            contents,
        }
    }
}

fn starts_with(path: &Path, header: &str) -> bool {
    let mut start = vec![0; header.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == header.as_bytes()
}

fn name(path: &Path) -> String {
    printable(&path.to_string_lossy())
}
