"""The secrets that `tests/java/Vault.java` is given, in each form that a heap or a result may have them."""

from typing import NamedTuple


class Secrets(NamedTuple):
    text: str
    pin: int
    account: int

    def hashes(self):
        """As `String` caches it, and as `HashMap` and `ConcurrentHashMap` store those of the text and the pin."""
        of_text = 0
        for letter in self.text:
            of_text = (31 * of_text + ord(letter)) % 2**32
        return [of_text, of_text ^ of_text >> 16, self.pin ^ self.pin >> 16]

    def stored(self):
        numbers = [(self.account, 8), *((number, 4) for number in (self.pin, *self.hashes()))]
        texts = [self.text.encode(charset) for charset in ("ascii", "utf-16-le", "utf-16-be")]
        return texts + [number.to_bytes(width, order) for number, width in numbers for order in ("big", "little")]

    def shown(self):
        signed = [number - 2**32 * (number >> 31) for number in self.hashes()]
        start = self.text[:5].encode()
        return [self.text[:8], start.hex(), ",".join(map(str, start)), *map(str, [self.pin, self.account, *signed])]


PLANTED = Secrets("swordfish-Mallet", 1_357_924_681, 4_111_222_333_444_555_666)
TWIN = Secrets("KINGCRABS_GATHER", 1_864_297_531, 5_999_888_777_666_555_444)


def swapped(snapshot, old, new):
    for before, after in zip(old.stored(), new.stored(), strict=True):
        snapshot = snapshot.replace(before, after)
    return snapshot
