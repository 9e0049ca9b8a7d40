"""Secrets, and the keys and masks that are derived from them."""

import hmac

from federation.key_stream import expand
from federation.secure.rings import Elements, Word


class Secret:
    """A key of one attempt. Every use has a label, and no label can be used twice."""

    def __init__(self, key: bytes) -> None:
        self._keyed = hmac.new(key, digestmod="sha256")
        self._used: set[str] = set()

    def derive(self, label: str) -> bytes:
        if label in self._used:
            raise RuntimeError(f"a key was about to be used twice, for {label!r}")
        self._used.add(label)
        derived = self._keyed.copy()
        derived.update(label.encode())
        return derived.digest()

    def mask(self, label: str, word: Word, shape: tuple[int, ...]) -> Elements:
        """The same random elements for all who hold this secret."""
        return expand(self.derive(label), word, shape)
