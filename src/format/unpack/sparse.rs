//! The holes of a sparse file in a pax archive, which the tar library leaves to its caller.
//!
//! In version 1.0, which GNU tar and bsdtar write, the member starts with a list of the parts that are no holes.

use std::io::{self, Read};

const BLOCK: usize = 512;

/// The file that such a member stands for; `None` if its list is not sound.
pub(super) fn expand(member: &[u8], size: u64) -> Option<impl Read + '_> {
    let mut lines = member.split(|&byte| byte == b'\n');
    let mut list_length = 0;
    let mut number = || {
        let line = lines.next()?;
        list_length += line.len() + 1;
        str::from_utf8(line).ok()?.parse::<u64>().ok()
    };
    let mut parts: Vec<(u64, u64)> = (0..number()?).map(|_| Some((number()?, number()?))).collect::<Option<_>>()?;
    parts.push((size, 0));
    let is_ordered = parts.windows(2).all(|pair| pair[0].0.checked_add(pair[0].1).is_some_and(|end| end <= pair[1].0));
    parts.reverse();
    let data = member.get(list_length.next_multiple_of(BLOCK)..)?;
    is_ordered.then_some(Expanded { data, parts, at: 0 })
}

struct Expanded<'a> {
    data: &'a [u8],
    /// The offset and length of each part that is still to come, the next one last.
    parts: Vec<(u64, u64)>,
    at: u64,
}

impl Read for Expanded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.parts.pop_if(|&mut (start, length)| start + length <= self.at).is_some() {}
        let count = match self.parts.last() {
            None => 0,
            Some(&(start, _)) if self.at < start => io::repeat(0).take(start - self.at).read(buffer)?,
            Some(&(start, length)) => self.data.by_ref().take(start + length - self.at).read(buffer)?,
        };
        self.at += count as u64;
        Ok(count)
    }
}
