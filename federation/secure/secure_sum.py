"""Secure sum by pairwise masking (Bonawitz et al., 2017), with no recovery of dropouts.

The coordinator adds the masked vectors, and whoever gets the sum checks it. Each site appends tags
to its vector: a Toeplitz hash under a key that the coordinator lacks. The hash is linear, so the
tags add up to those of the sum.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from federation.arrays import Out, Words
from federation.errors import ProtocolError
from federation.kernels import kernel_for
from federation.secure.channel import BLOCK_BYTES, Channel
from federation.secure.keys import Secret
from federation.secure.rings import Elements
from federation.transport import COORDINATOR, WINDOW

TAGS = 40
"""Each catches a change with a chance of one half or more, whatever the ring."""
_LEAST_BYTES = 2**17 + 2**10
_MOST_UNREAD = WINDOW // BLOCK_BYTES - 2
"""Blocks. With more, the coordinator and a site could both wait to send."""


def add_for_all(
    channel: Channel, key: Secret | None, label: str, vector: Elements, *, checked: bool
) -> None:
    """Make every party's `vector` the sum. It can be `checked` only if the coordinator's is 0."""
    # With a few blocks, the first sums come down while the last parts go up.
    blocks = _blocks(label, vector, min(max(vector.nbytes // 4, _LEAST_BYTES), BLOCK_BYTES))
    if key is None:
        for step, block in blocks:
            message = _add_masked(channel, step, block, channel.sites)
            block += message[:-TAGS]
            message[:-TAGS] = block
            for site in channel.sites:
                channel.send(site, step, message)
        return

    def receive(step: str, block: Elements, stream: Elements, pad: Elements) -> None:
        message = channel.receive(COORDINATOR, step, block.dtype, (len(block) + TAGS,))
        block[:] = message[:-TAGS]
        if checked:
            _check(step, stream, block, message[-TAGS:] - pad)

    unread: deque[tuple[str, Elements, Elements, Elements]] = deque()
    for step, block in blocks:
        # The coordinator sees this sum, so bare tags would tell it of their key.
        stream, pad = _stream(key, step, block), key.mask(f"{step} pad", block.dtype, (TAGS,))
        message = _tagged(stream, block)
        if channel.me == channel.sites[0]:
            message[-TAGS:] += pad
        channel.send(COORDINATOR, step, _masked(channel, step, message))
        unread.append((step, block, stream, pad))
        if len(unread) > _MOST_UNREAD:
            receive(*unread.popleft())
    for sent in unread:
        receive(*sent)


def add_for_one(
    channel: Channel, key: Secret | None, label: str, vector: Elements, receiver: str
) -> None:
    """Make the `receiver`'s vector the sum.

    A site that receives sends nothing. Its masks then stay on what the coordinator adds up, until
    it takes them off itself.
    """
    senders = tuple(site for site in channel.sites if site != receiver)
    for step, block in _blocks(label, vector, BLOCK_BYTES):
        if key is None:
            message = _add_masked(channel, step, block, senders)
            if receiver == COORDINATOR:
                block += message[:-TAGS]
            else:
                channel.send(receiver, step, message)
        elif channel.me == receiver:
            message = np.empty(len(block) + TAGS, block.dtype)
            channel.receive_into(COORDINATOR, step, block.dtype, message)
            _masked(channel, step, message)
            _check(step, _stream(key, step, block), message[:-TAGS], message[-TAGS:])
            block += message[:-TAGS]
        else:
            # A coordinator that receives has nothing to check, and must see no tag.
            stream = None if receiver == COORDINATOR else _stream(key, step, block)
            channel.send(COORDINATOR, step, _masked(channel, step, _tagged(stream, block)))


def _blocks(label: str, vector: Elements, size: int) -> Iterator[tuple[str, Elements]]:
    length = size // vector.itemsize - TAGS
    for start in range(0, len(vector), length):
        yield f"{label} sum {start}", vector[start : start + length]


def _add_masked(channel: Channel, step: str, like: Elements, sites: tuple[str, ...]) -> Elements:
    first, second, *rest = (
        channel.receive(site, step, like.dtype, (len(like) + TAGS,)) for site in sites
    )
    added: Elements = first + second
    for message in rest:
        added += message
    return added


def _masked(channel: Channel, step: str, message: Elements) -> Elements:
    # Of every two sites, one adds their mask and the other takes it away, so only the sum
    # over all sites is free of masks.
    for site in channel.sites:
        if site < channel.me:
            message += channel.secrets[site].mask(step, message.dtype, message.shape)
        elif site > channel.me:
            message -= channel.secrets[site].mask(step, message.dtype, message.shape)
    return message


def _stream(key: Secret, step: str, block: Elements) -> Elements:
    return key.mask(f"{step} tags", block.dtype, (len(block) + TAGS,))


def _tagged(stream: Elements | None, block: Elements) -> Elements:
    tags = np.zeros(TAGS, block.dtype) if stream is None else _tags(stream, block)
    return np.concatenate([block, tags])


def _check(step: str, stream: Elements, block: Elements, tags: Elements) -> None:
    if not np.array_equal(_tags(stream, block), tags):
        raise ProtocolError(COORDINATOR, f"altered the sum in step {step!r}")


def _tags(stream: Elements, block: Elements) -> Elements:
    word = np.promote_types(block.dtype, np.uint16)  # processors multiply no single bytes
    tags = np.zeros(TAGS, word)
    _add_tags(stream.astype(word, copy=False), block.astype(word, copy=False), tags)
    return tags.astype(block.dtype)


@kernel_for(np.uint16, np.uint32, np.uint64)
def _add_tags(stream: Words, block: Words, tags: Out[Words]) -> None:
    """Tag j is Σ stream[i + j] × block[i]. Four tags at a time, over tiles that stay in cache."""
    word, one = tags.dtype.type, np.uint64(1)
    length, tile = np.uint64(len(block)), np.uint64(8192 // tags.itemsize)
    for start in range(np.uint64(0), length, tile):
        for tag in range(np.uint64(0), np.uint64(len(tags)), np.uint64(4)):
            a = b = c = d = word(0)
            for at in range(start, min(start + tile, length)):
                value, first = block[at], at + tag
                a = word(a + stream[first] * value)
                b = word(b + stream[first + one] * value)
                c = word(c + stream[first + one + one] * value)
                d = word(d + stream[first + one + one + one] * value)
            for place, total in enumerate((a, b, c, d)):
                tags[np.int64(tag) + place] += total
