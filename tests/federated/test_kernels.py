"""The kernels that work on whole vectors, at the lengths where those end."""

import numpy as np
import pytest
from scipy import sparse

from federation.counting.candidates import all_pairs, single_items
from federation.counting.counter import Counter
from federation.counting.weights import weight_by_size
from federation.data.records import Records
from federation.secure.rings import bit_planes


@pytest.mark.parametrize("seed", range(8))
def test_pairs_and_weights_of_long_and_repeated_records_are_the_matrix_products(seed):
    random, width = np.random.default_rng(seed), [17, 18, 34, 70][seed % 4]
    held = random.random((200, width)) < random.random((200, 1)) * 1.2
    held = random.permutation(np.repeat(held, random.geometric(0.3, 200), axis=0)).astype(np.int64)
    matrix = sparse.csr_array(held)
    records = Records(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), width)
    counter = Counter(records, np.arange(width, dtype=np.int32), width)
    (batch,) = (make() for make in all_pairs(single_items(width), 2**19))
    assert (counter.count(batch) == (held.T @ held)[np.triu_indices(width, 1)]).all()

    pairs = batch.members[random.random(len(batch)) < 0.3]
    weights = ((held.T * weight_by_size(width)[held.sum(axis=1)]) @ held)[tuple(pairs.T)]
    assert (counter.weigh(pairs) == weights).all()
    counter.prepare(pairs)
    assert (counter.weigh(pairs) == weights).all()
    assert (counter.weigh(pairs[1:]) == weights[1:]).all()


@pytest.mark.parametrize(("word", "bits"), [("u1", 3), ("u2", 9), ("u4", 21), ("u8", 64)])
def test_bit_planes_are_those_that_numpy_packs(word, bits):
    for length in (0, 1, 8, 13, 1001):
        values = np.random.default_rng(length).integers(2**64, size=length, dtype="u8").astype(word)
        expected = [np.packbits(values >> bit & 1 == 1) for bit in range(bits)]
        assert np.array_equal(bit_planes(values, bits), expected)
