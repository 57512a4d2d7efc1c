//! Where results go: standard output, or a file that is written whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Seek, SeekFrom, Write};
use std::path::Path;

use super::Result;
use super::pager::Pager;
use crate::files::{Draft, Target, about};

const DEFAULT_TERMINAL_WIDTH: usize = 120;

pub(crate) struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    is_terminal: bool,
    is_paged: bool,
    pending: Option<Pending>,
}

struct Pending {
    draft: Draft,
    file: File,
    /// The bytes of the results that are known to be whole.
    kept: u64,
    has_discarded: bool,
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
        let open = || {
            let target = Target::of(path)?;
            if let Target::File(file) = &target {
                file.parent().map(Path::metadata).transpose()?;
            }
            Self::of(target)
        };
        Ok(open().map_err(about(path))?)
    }

    /// Like `file`, where the directory need not exist until the file is whole.
    pub fn file_in_new_directory(path: &Path) -> Result<Self> {
        Ok(Target::of(path).and_then(Self::of).map_err(about(path))?)
    }

    fn of(target: Target) -> io::Result<Self> {
        match target {
            Target::Stream(stream) => Ok(Self { is_terminal: stream.is_terminal(), ..Self::to(stream) }),
            Target::File(path) => {
                let draft = Draft::of_file(path)?;
                let file = File::create_new(draft.path())?;
                let pending = Pending { draft, file: file.try_clone()?, kept: 0, has_discarded: false };
                Ok(Self { pending: Some(pending), ..Self::to(file) })
            }
        }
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

    /// Marks all that is written so far as whole.
    pub fn keep(&mut self) -> Result {
        self.writer.flush()?;
        if let Some(pending) = &mut self.pending {
            pending.kept = pending.file.stream_position()?;
        }
        Ok(())
    }

    /// Takes what was written since `keep` out of a file. Tells whether that leaves the file empty.
    pub fn discard(&mut self) -> Result<bool> {
        let Some(pending) = &mut self.pending else { return Ok(false) };
        let fresh = Self::to(pending.file.try_clone()?).writer;
        // Dropping the writer would flush its buffer.
        drop(std::mem::replace(&mut self.writer, fresh).into_parts());
        pending.has_discarded = true;
        pending.file.set_len(pending.kept)?;
        Ok(pending.file.seek(SeekFrom::Start(pending.kept))? == 0)
    }

    /// Without this, a file is left as it was.
    pub fn commit(self) -> Result {
        Ok(self.finish()?.map_or(Ok(()), Draft::commit)?)
    }

    /// The file that is left to commit. There is none for a stream, or where every query has failed.
    pub fn finish(mut self) -> Result<Option<Draft>> {
        self.keep()?;
        Ok(self.pending.filter(|pending| pending.kept > 0 || !pending.has_discarded).map(|pending| pending.draft))
    }
}
