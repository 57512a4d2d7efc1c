//! Where results go: standard output, or a file that is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::Result;
use super::pager::Pager;
use crate::sql::refuse_snapshot;

const DEFAULT_TERMINAL_WIDTH: usize = 120;

pub(crate) struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    is_terminal: bool,
    is_paged: bool,
    /// The temporary file, and the name that it gets on `commit`.
    pending: Option<(TempPath, PathBuf)>,
}

impl Destination {
    pub fn standard_output() -> Self {
        Self { is_terminal: io::stdout().is_terminal(), ..Self::to(io::stdout()) }
    }

    /// Standard output, through a pager for what is longer than the terminal.
    pub fn paged() -> Self {
        if !io::stdout().is_terminal() {
            return Self::standard_output();
        }
        Self { is_terminal: true, is_paged: true, ..Self::to(Pager::default()) }
    }

    /// Waits for the pager, if one was started. What follows is paged anew.
    pub fn end_page(&mut self) {
        if self.is_paged {
            *self = Self::paged();
        }
    }

    pub fn file(path: &Path) -> Result<Self> {
        refuse_snapshot(path)?;
        let with_path =
            |error: io::Error| io::Error::new(error.kind(), format!("{}: {}", path.display(), error.kind()));
        // A rename would replace a device or a pipe, or a link in place of its target.
        if path.exists() && !path.is_file() {
            return Ok(Self::to(File::options().write(true).open(path).map_err(with_path)?));
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(with_path)?;
        let (file, temporary) =
            tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target)).map_err(with_path)?.into_parts();
        Ok(Self { pending: Some((temporary, target)), ..Self::to(file) })
    }

    fn to(writer: impl Write + Send + 'static) -> Self {
        Self {
            writer: BufWriter::with_capacity(1 << 16, Box::new(writer)),
            is_terminal: false,
            is_paged: false,
            pending: None,
        }
    }

    /// The width in columns, if this is a terminal.
    pub fn terminal(&self) -> Option<usize> {
        let width = || terminal_size::terminal_size().map_or(DEFAULT_TERMINAL_WIDTH, |(width, _)| width.0.into());
        self.is_terminal.then(width)
    }

    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        &mut self.writer
    }

    /// Without this, a file is left as it was.
    pub fn commit(mut self) -> Result {
        self.writer.flush()?;
        if let Some((temporary, target)) = self.pending {
            temporary.persist(target).map_err(|failure| failure.error)?;
        }
        Ok(())
    }
}
