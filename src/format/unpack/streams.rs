//! Inflates zstd, xz and bzip2, whose files are one or more streams in a row.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use super::sink::{Ending, Sink};
use super::{Compressor, Container};
use crate::error::{IoContext, Result};

/// What `zstd --long=31` needs. It bounds the memory of xz too.
const WINDOW_LOG: u32 = 31;

impl Compressor {
    /// Reads one stream, and no byte after it.
    pub(super) fn decoder<'a>(self, packed: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::GzDecoder::new(packed)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(packed)),
            Self::Xz => {
                let stream = liblzma::stream::Stream::new_stream_decoder(1 << WINDOW_LOG, 0)?;
                Box::new(liblzma::bufread::XzDecoder::new_stream(packed, stream))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?.single_frame();
                decoder.window_log_max(WINDOW_LOG)?;
                Box::new(decoder)
            }
        })
    }
}

/// The packed bytes that are left. They stay in sight while a decoder owns the reader.
struct Rest<'a, 'b>(&'a Cell<&'b [u8]>);

impl Read for Rest<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.get().read(buffer).inspect(|&count| self.consume(count))
    }
}

impl BufRead for Rest<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.0.get())
    }

    fn consume(&mut self, count: usize) {
        self.0.update(|rest| &rest[count..]);
    }
}

/// Whatever follows the last stream is taken for padding, as gzip takes it.
pub(super) fn inflate(compressor: Compressor, packed: &[u8], sink: &mut Sink) -> Result<Ending> {
    let rest = Cell::new(packed);
    while Container::of(rest.get()) == Some(Container::Compressed(compressor)) {
        let mut decoder = compressor.decoder(Rest(&rest)).trying_to("start to unpack")?;
        if sink.drain(&mut decoder, |_| packed.len() - rest.get().len())? == Ending::Cut {
            return Ok(Ending::Cut);
        }
        // xz allows zeros between streams.
        rest.update(|rest| &rest[rest.iter().take_while(|&&byte| byte == 0).count()..]);
    }
    Ok(Ending::Whole)
}
