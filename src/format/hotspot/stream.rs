//! HotSpot's compressed streams of numbers, in which it keeps fields, lines and inlined scopes.

use super::vm::Vm;

const MAX_BYTES: u32 = 5;
/// A number ends with its first byte below this.
const CONTINUES: u8 = 192;

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// 1 in the later encoding, which never writes a zero byte.
    bias: u8,
}

impl<'a> Stream<'a> {
    pub fn new(vm: &Vm, bytes: &'a [u8]) -> Self {
        Self { bytes, bias: vm.has("InstanceKlass::_fieldinfo_stream").into() }
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.bytes.split_off_first().copied()
    }

    pub fn unsigned(&mut self) -> Option<u32> {
        let mut sum = 0u32;
        for position in 0..MAX_BYTES {
            let byte = self.byte()?;
            sum = sum.wrapping_add(u32::from(byte.checked_sub(self.bias)?) << (6 * position));
            if byte < CONTINUES {
                break;
            }
        }
        Some(sum)
    }

    pub fn signed(&mut self) -> Option<i32> {
        self.unsigned().map(|folded| (folded >> 1) as i32 ^ -((folded & 1) as i32))
    }
}

#[cfg(test)]
mod tests {
    use super::Stream;

    #[test]
    fn numbers_take_one_to_five_bytes() {
        let mut old = Stream { bytes: &[0, 191, 192, 0, 255, 2, 3, 200], bias: 0 };
        assert_eq!([(); 4].map(|()| old.unsigned()), [0, 191, 192, 383].map(Some));
        assert_eq!((old.signed(), old.unsigned()), (Some(-2), None));
        let mut new = Stream { bytes: &[1, 191, 192, 1, 0], bias: 1 };
        assert_eq!([(); 4].map(|()| new.unsigned()), [Some(0), Some(190), Some(191), None]);
    }
}
