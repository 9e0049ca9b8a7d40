"""All that some sites and the coordinator know together after a job, and attacks on that."""

import hmac
import itertools
import threading
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pytest

from federation.key_stream import expand
from federation.secure.channel import Channel
from federation.secure.keys import Secret
from federation.secure.secure_sum import TAGS
from federation.secure.tags import digests_of, tags_of
from federation.transport import COORDINATOR
from tests.federated.world import watch_job


@dataclass
class Run:
    views: dict = None
    keys: dict = field(default_factory=lambda: defaultdict(set))
    """Every secret that each party has had."""
    uses: set = field(default_factory=set)
    """Each secret with each label that anyone derived a key from it with. Labels are public."""
    read: dict = field(default_factory=lambda: defaultdict(list))
    """What each party received, once unsealed."""

    def seen_by(self, sites):
        """Their mail, and all that the coordinator got or relayed."""
        carried = [payload for view in self.views.values() for _, _, payload in view.received]
        return b"".join(carried + [block for site in sites for *_, block in self.read[site]])

    def derived(self, sites, labels):
        keys = set().union(*(self.keys[site] for site in (*sites, COORDINATOR)))
        known = [(key, label) for key, label in self.uses if key in keys and label.endswith(labels)]
        return [hmac.digest(key, label.encode(), "sha256") for key, label in known]

    def confirms(self, sites, guess):
        """Whether they find a guess, which none of them holds, under any key that they have."""
        digest, seen = digests_of(pl.Series([guess])), self.seen_by(sites)
        labels = "numbers", "slots", "keys"
        tags = [tags_of(key, digest).tobytes()[:8] for key in self.derived(sites, labels)]
        return any(form in seen for form in (guess.encode(), bytes(digest[:8]), *tags))

    def reads(self, sites, step, secret):
        """Whether a test's masked vectors, less masks that they know, give a `secret` one."""
        sent = [(label, block) for _, label, block in self.read[COORDINATOR] if step in label]
        label, word = sent[0][0], np.dtype(np.uint8)
        vectors = [np.frombuffer(block, word)[:-TAGS] for own, block in sent if own == label]
        labels = label, label.replace("sum 0", "pad")
        masks = [expand(key, word, vectors[0].shape) for key in self.derived(sites, labels)]
        # One place tells nearly every wrong way to combine them, so a few places tell all.
        rows = np.array([*vectors, *masks])[:, :12].astype(np.int64)
        halves = np.array_split(rows, 2)
        left, right = (_signed_sums(half) for half in halves)
        return any(
            left & {bytes((one[:12] - np.frombuffer(rest, word)).astype(word)) for rest in right}
            for one in secret
        )

    def unsealed(self, party, part_of_label):
        return [block for _, label, block in self.read[party] if part_of_label in label]

    def sizes(self, party):
        return [(sender, label, len(block)) for sender, label, block in self.read[party]]


def _signed_sums(rows):
    signs = np.array(list(itertools.product([-1, 0, 1], repeat=len(rows))))
    return set(map(bytes, (signs @ rows).astype(np.uint8)))


def record(sites, **options):
    run, made = Run(), defaultdict(set)
    make, derive, receive = Secret.__init__, Secret.derive, Channel._receive_block

    def make_noted(secret, key):
        made[threading.get_ident()].add(key)
        make(secret, key)
        secret.noted_key = key

    def derive_noted(secret, label):
        run.uses.add((secret.noted_key, label))
        return derive(secret, label)

    def receive_noted(channel, party, label, size):
        run.keys[channel.me] = made[threading.get_ident()]
        run.read[channel.me].append((party, label, block := receive(channel, party, label, size)))
        return block

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Secret, "__init__", make_noted)
        patch.setattr(Secret, "derive", derive_noted)
        patch.setattr(Channel, "_receive_block", receive_noted)
        run.views = watch_job(sites, **options)
    return run
