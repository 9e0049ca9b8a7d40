"""The methods of `Result` that take records."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from pydantic import Field

from federation.errors import FedmineError
from federation.options import Options
from fedmine.apply.classes import Classes
from fedmine.apply.classifier import Classifier
from fedmine.apply.features import holders, itemset_matrix
from fedmine.apply.own_records import OwnRecords
from fedmine.apply.recommendations import Recommender
from fedmine.inputs import item_texts
from fedmine.result_data import ResultData
from fedmine.tables import select
from fedmine.tables.find_items import named
from site_node.reading.formats.frames import is_frame
from site_node.reading.source import Source
from site_node.reading.values.as_text import is_collection

if TYPE_CHECKING:
    from scipy import sparse


class _Arguments(Options):
    k: int | None = Field(None, ge=0)
    seed: int = Field(0, ge=0)


class Applicable(ResultData):
    """Each method takes the data that `mine` takes, with a `Source`'s `options`, and sends nothing.

    A `record` is named by its key or id, or else by its row's number from 1.
    """

    def transform(
        self, data: Any, itemsets: pl.DataFrame | None = None, **options: Any
    ) -> "sparse.csr_array[np.int32]":
        """A 1 where a record (row) holds an itemset (column), of all `itemsets` or these rows."""
        own = self._own_records(data, **options)
        return itemset_matrix(own, self.itemsets if itemsets is None else itemsets)

    def holding(
        self, data: Any, pattern: str | Iterable[object] = (), **options: Any
    ) -> pl.DataFrame:
        """Each `record` that holds all these items. With none, the rows of `transform`."""
        return holders(self._own_records(data, **options), item_texts(pattern))

    def recommend(
        self, basket: Any, k: int | None = 5, by: str = "confidence", **options: Any
    ) -> pl.DataFrame:
        """The best `k` items to add, each with the rule that speaks most for it.

        Text, a flat list or a dict from column to value is one basket. Other data has many
        records, and the answer then starts with `record` and `rank`.
        """
        k, recommender = _Arguments.parse({"k": k}).k, self._recommender(by)
        basket = list(basket) if isinstance(basket, Iterator) else basket
        if options or not _is_one_basket(basket):
            return recommender.for_records(self._own_records(basket, **options), k)
        if isinstance(basket, Mapping):
            basket = [f"{column}={value}" for column, value in basket.items()]
        texts = item_texts(basket)
        are_files = texts and all(Path(text).suffix and os.path.isfile(text) for text in texts)
        if are_files and not named(self.outcome.items, texts, literal=True).any():
            raise FedmineError(f"text is an item here; to read that file, pass Path({texts[0]!r})")
        return recommender.for_basket(OwnRecords.of_basket(self.outcome, texts), k)

    def predict(self, data: Any, target: str | Iterable[object], **options: Any) -> pl.DataFrame:
        """Each `record`'s `prediction`, with the `confidence` and `antecedent` of its rule.

        `target` is a column, several items to choose among, or one item that a record has or
        lacks. Where no rule applies, the commonest class is given, with an empty antecedent.
        """
        classifier, own = self._classifier(target), self._own_records(data, **options)
        return classifier.check(own).predict(own)

    def evaluate(
        self,
        data: Any,
        target: str | Iterable[object] | None = None,
        *,
        k: int = 5,
        by: str = "confidence",
        seed: int = 0,
        **options: Any,
    ) -> pl.DataFrame:
        """One row: the `accuracy` of `predict`, or without a target `recommend`'s `hit_rate`.

        The `baseline` always answers with the commonest class, or the `k` commonest items.
        """
        given = _Arguments.parse({"k": k, "seed": seed})
        if target is not None:
            classifier = self._classifier(target)
            own = OwnRecords.read(self.outcome, data, options, classifier.classes.flag_column)
            return classifier.check(own).accuracy(own)
        if not given.k:
            raise FedmineError("a hit rate needs k, the number of items to recommend, of 1 or more")
        own = self._own_records(data, **options)
        return self._recommender(by).hit_rate(own, given.k, given.seed)

    def _own_records(self, data: Any, **options: Any) -> OwnRecords:
        self._require("itemsets", "itemsets to apply")
        return OwnRecords.read(self.outcome, data, options)

    def _classifier(self, target: str | Iterable[object]) -> Classifier:
        self._require("rules", "rules")
        return Classifier.of(self, Classes.of(self, target))

    def _recommender(self, by: str) -> Recommender:
        """Kept, since a shop asks for one basket after another."""
        if by not in self._recommenders:
            rules = self.rules
            if by in select.TESTED:
                rules = select.with_significance(self.outcome, rules)
            self._recommenders[by] = Recommender.of(self.outcome, rules, by)
        return self._recommenders[by]

    @cached_property
    def _recommenders(self) -> dict[str, Recommender]:
        return {}


def _is_one_basket(data: Any) -> bool:
    if isinstance(data, Source | os.PathLike) or is_frame(data) or getattr(data, "ndim", 1) > 1:
        return False
    if isinstance(data, str) or not isinstance(data, Iterable):
        return True
    members = data.values() if isinstance(data, Mapping) else data
    return not any(
        is_collection(type(one)) or isinstance(one, Source | os.PathLike | Mapping | pl.DataFrame)
        for one in members
    )
