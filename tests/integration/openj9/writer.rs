//! Writes Portable Heap Dumps, choosing among record kinds as OpenJ9 does.

pub const CHAR: u8 = 1;
pub const LONG: u8 = 7;

pub struct PhdWriter {
    pub bytes: Vec<u8>,
    version: u32,
    word: usize,
    always_hashed: bool,
    last: u64,
    cache: [u64; 4],
    cached: usize,
}

/// The code of the narrowest of 1, 2, 4 and 8 bytes that holds all the numbers.
fn width(numbers: impl IntoIterator<Item = i64>) -> u8 {
    let code = |number: i64| (0..3).find(|code| matches!(number >> ((8 << code) - 1), 0 | -1)).unwrap_or(3);
    numbers.into_iter().map(code).max().unwrap_or(0)
}

fn distances(from: u64, targets: &[u64]) -> Vec<i64> {
    targets.iter().map(|&target| (target as i64 - from as i64) / 4).collect()
}

impl PhdWriter {
    /// Version 5 gives every record a hash, as Java 6 does.
    pub fn new(version: u32, word: usize) -> Self {
        let always_hashed = version == 5;
        let mut writer = Self { bytes: Vec::new(), version, word, always_hashed, last: 0, cache: [0; 4], cached: 0 };
        writer.string("portable heap dump");
        writer.number(version.into(), 4);
        writer.number(4 | i64::from(word == 8) | i64::from(always_hashed) << 1, 4);
        writer.bytes.extend([1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 4]);
        writer.string("JRE");
        writer.bytes.extend([2, 2]);
        writer
    }

    fn number(&mut self, number: i64, bytes: usize) {
        self.bytes.extend(&number.to_be_bytes()[8 - bytes..]);
    }

    fn string(&mut self, text: &str) {
        self.number(text.len() as i64, 2);
        self.bytes.extend(text.as_bytes());
    }

    fn gap_to(&mut self, address: u64) -> i64 {
        distances(std::mem::replace(&mut self.last, address), &[address])[0]
    }

    fn hash(&mut self, is_hashed: bool) {
        self.number(0x7171_7171, if self.always_hashed { 2 } else { 4 * usize::from(is_hashed) });
    }

    fn size(&mut self, bytes: u64) {
        self.number(bytes as i64 / 4, if self.version >= 6 { 4 } else { 0 });
    }

    fn references(&mut self, distances: &[i64]) {
        let bytes = 1 << width(distances.iter().copied());
        distances.iter().for_each(|&distance| self.number(distance, bytes));
    }

    fn counted_references(&mut self, distances: &[i64]) {
        self.number(distances.len() as i64, 4);
        self.references(distances);
    }

    fn long_start(&mut self, tag: u8, gap: i64, distances: &[i64], hash_flag: u8) {
        self.bytes.extend([tag, width([gap]) << 6 | width(distances.iter().copied()) << 4 | hash_flag]);
        self.number(gap, 1 << width([gap]));
    }

    fn new_class(&mut self, class: u64) {
        self.number(class as i64, self.word);
        self.cache[self.cached % 4] = class;
        self.cached += 1;
    }

    pub fn object(&mut self, address: u64, class: u64, targets: &[u64], is_hashed: bool) {
        let (gap, distances) = (self.gap_to(address), distances(address, targets));
        let (gap_width, count) = (width([gap]), targets.len() as u8);
        if gap_width > 1 || targets.len() > 7 || is_hashed {
            self.long_start(4, gap, &distances, u8::from(is_hashed) << 1);
            self.new_class(class);
            self.hash(is_hashed);
            return self.counted_references(&distances);
        }
        let slot = self.cache.iter().position(|&cached| cached == class).filter(|_| count < 4);
        let kind = slot.map_or(0x40, |slot| 0x80 | (slot as u8) << 5);
        self.bytes.push(kind | count << 3 | gap_width << 2 | width(distances.iter().copied()));
        self.number(gap, 1 << gap_width);
        if slot.is_none() {
            self.new_class(class);
        }
        self.hash(false);
        self.references(&distances);
    }

    pub fn primitive_array(&mut self, address: u64, element: u8, length: i64, size: u64, is_hashed: bool) {
        let gap = self.gap_to(address);
        let width = width([gap, length]);
        let bytes = if is_hashed {
            self.bytes.extend([7, element << 5 | u8::from(width > 0) << 4 | 2]);
            if width > 0 { self.word } else { 1 }
        } else {
            self.bytes.push(0x20 | element << 2 | width);
            1 << width
        };
        self.number(gap, bytes);
        self.number(length, bytes);
        self.hash(is_hashed);
        self.size(size);
    }

    /// Without a length, it is the old kind of record.
    pub fn object_array(&mut self, address: u64, element_class: u64, targets: &[u64], length: Option<i64>, size: u64) {
        let (gap, mut distances) = (self.gap_to(address), distances(address, targets));
        distances.reverse();
        self.long_start(if length.is_some() { 8 } else { 5 }, gap, &distances, 2);
        self.number(element_class as i64, self.word);
        self.hash(true);
        self.counted_references(&distances);
        length.into_iter().for_each(|length| self.number(length, 4));
        self.size(size);
    }

    pub fn class(&mut self, address: u64, name: &str, parent: u64, instance_size: i64, targets: &[u64]) {
        let (gap, distances) = (self.gap_to(address), distances(address, targets));
        self.long_start(6, gap, &distances, 8);
        self.number(instance_size, 4);
        self.hash(true);
        self.number(parent as i64, self.word);
        self.string(name);
        self.counted_references(&distances);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.push(3);
        self.bytes
    }
}
