"""Classifies records by an ordered list of rules, and a default class.

CBA (Liu, Hsu and Ma, 1998) orders the rules by confidence, and then prunes them on the training
records, which a federated result does not have. Unpruned, the many sure rules of a common class
hide those of a rare one. So each class is judged by its best rule alone: its share of the records,
times the factor by which that rule raises its odds.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from federation.arrays import Bools, Floats, Int32s, Int64s
from federation.counting.itemsets import Itemsets, Level
from federation.data.row_selection import holding
from federation.data.wildcards import matching
from federation.errors import FedmineError
from federation.job.outcome import Outcome
from federation.names import column_name
from fedmine.analysis.intervals import with_ends
from fedmine.apply.classes import Classes
from fedmine.apply.every_row import BLANK
from fedmine.apply.matches import ALWAYS, Patterns, find_matches, marks_of
from fedmine.apply.own_records import OwnRecords
from fedmine.data_warning import warn
from fedmine.result_data import ResultData
from fedmine.tables.hierarchy import ancestry_of
from fedmine.tables.rules import build_rules
from fedmine.tables.select import hiding
from site_node.reading.table import listed

_PRIOR_RECORDS = 2
"""Each rule is taken to cover this many more records of the usual mix, as in Laplace's estimate."""


@dataclass(frozen=True)
class Classifier:
    """`answers` has a row for each pattern, and `choices` its place in `classes.values`.

    The last pattern is the default, which every record matches.
    """

    classes: Classes
    patterns: Patterns
    choices: Int64s
    answers: pl.DataFrame

    @classmethod
    def of(cls, result: ResultData, classes: Classes) -> Self:
        labels = result.outcome.items["label"]
        counts = result.outcome.itemsets.of_size(1).counts[classes.items]
        shares = (counts / max(result.records, 1)).clip(0, 1)
        rules = _leading_to(result.rules, classes, labels)
        if classes.is_flag:
            shares = np.append(shares, 1 - shares)
            rules = pl.concat([rules, _against(result, classes)])
        default = int(shares.argmax())
        scores = _scores(rules, shares[rules["choice"].to_numpy()])
        rules = (
            rules.with_columns(score=scores)
            .filter((pl.col("score") > shares[default]) | (pl.col("choice") == default))
            .sort(-pl.col("score"), pl.col("antecedent").list.len(), maintain_order=True)
        )
        choices = np.append(rules["choice"].to_numpy(), default)
        shown = rules.select(with_ends(rules, ["confidence", "antecedent"]))
        anyone = pl.Series([[]], dtype=shown.schema["antecedent"])
        last = shown.clear(1).with_columns(confidence=shares[default], antecedent=anyone)
        predictions = classes.values.gather(choices).alias("prediction")
        answers = pl.concat([shown, last], rechunk=True).insert_column(0, predictions)
        return cls(classes, Patterns.of(answers["antecedent"], labels), choices, answers)

    def predict(self, own: OwnRecords) -> pl.DataFrame:
        return pl.DataFrame([own.names, *self.answers[self.decide(own)]])

    def accuracy(self, own: OwnRecords) -> pl.DataFrame:
        classes, whole = self.classes, own.whole
        labelled = holding(whole.records, [classes.among(whole.items["name"])])[:, 0]
        if not labelled.any():
            raise FedmineError(
                f"no record has {classes.title}, so no answer can be checked; give data that has it"
            )
        if classes.flag_column is not None:
            blank = matching(whole.items["name"], [f"{classes.flag_column}={BLANK}"], literal=True)
            labelled |= ~holding(whole.records, [blank])[:, 0]
        rows = np.flatnonzero(labelled).astype(np.int32)
        found = self.decide(own)[rows]

        def right(choices: Int64s) -> Bools:
            if classes.is_flag:
                return np.asarray(own.hold(rows, classes.items.repeat(len(rows))) == (choices == 0))
            return own.hold(rows, classes.items[choices])

        figures = {
            "records": len(rows),
            "unscored": len(own) - len(rows),
            "accuracy": float(right(self.choices[found]).mean()),
            "baseline": float(right(np.full(len(rows), self.choices[-1])).mean()),
            "coverage": float((found < len(self.choices) - 1).mean()),
        }
        return pl.DataFrame([figures])

    def decide(self, own: OwnRecords) -> Int32s:
        """Each record's row of `answers`. Its own class, and that one's categories, have no say."""
        features = own.without(self.classes.among(own.given.items["name"]))
        return find_matches(features, self.patterns, 1).patterns

    def check(self, own: OwnRecords) -> Self:
        """Warns where the answers would be poor for a reason that they do not show."""
        if len(self.choices) == 1:
            warn(
                f"no rule leads to {self.classes.title}, so every record gets the default; lower "
                "min_confidence with with_options, or mine with a lower minimum support"
            )
        items, given = own.outcome.items, own.given
        used = np.unique(self.patterns.members)
        needed = items["column"].gather(used[used < len(items)]).drop_nulls().cast(pl.String)
        present = {column_name(text[:-1]) for text in given.prefixes if text.endswith("=")}
        present |= set(() if given.numbers is None else given.numbers.columns)
        lacking = sorted({column_name(name) for name in needed.unique()} - present)
        if present and lacking and "" not in given.prefixes:
            warn(f"the rules use {listed(lacking)}, which this data lacks; check its headings")
        return self


def _leading_to(rules: pl.DataFrame, classes: Classes, labels: pl.Series) -> pl.DataFrame:
    """The rules from other items to one class, each with that one's place as its `choice`."""
    rules = rules.filter(pl.col("consequent").list.len() == 1)
    choice_of = np.full(len(labels) + ALWAYS + 1, -1)
    choice_of[classes.items] = np.arange(len(classes.items))
    choices = choice_of[marks_of(rules["consequent"], labels).ravel()]
    columns = with_ends(rules, ["confidence", "antecedent", "antecedent_count"])
    rules = rules.select(*columns, choice=pl.Series(choices)).filter(choices >= 0)
    return rules.filter(choice_of[marks_of(rules["antecedent"], labels)].max(axis=1) < 0)


def _against(result: ResultData, classes: Classes) -> pl.DataFrame:
    """Rules for a flag's absence: one that leads to it in 10% of records leads away in 90%."""
    outcome, job = result.outcome, result.job
    flag = tuple(outcome.items["name"].gather(classes.items))
    changes = {"min_confidence": 0.0, "min_lift": 0.0, "keep_redundant": True, "consequent": flag}
    itemsets = _with_rare_meetings(outcome, classes)
    every = build_rules(replace(outcome, job=job.model_copy(update=changes), itemsets=itemsets))
    rules = _leading_to(every, classes, outcome.items["label"])
    mirrors = {"confidence": "confidence"}
    if "confidence_low" in rules:
        mirrors |= {"confidence_low": "confidence_high", "confidence_high": "confidence_low"}
    turned = {name: (1 - pl.col(other)).round(12) for name, other in mirrors.items()}
    rules = rules.with_columns(pl.col("choice") + 1, **turned)
    return rules.filter(pl.col("confidence") >= job.min_confidence)


def _with_rare_meetings(outcome: Outcome, classes: Classes) -> Itemsets:
    """Adds the flag to each itemset that avoids it, with the most that their hidden count can be.

    What never meets the flag speaks most against it, and yet is in no frequent itemset with it.
    """
    (flag,), itemsets, noise = classes.items, outcome.itemsets, outcome.uncertainty
    share, ancestry = itemsets.levels[0].counts[flag] / outcome.records, ancestry_of(outcome)
    barred = classes.among(outcome.items["name"]).copy()
    barred[ancestry[(ancestry == flag).any(axis=1)]] = True  # these were never counted with it
    levels = [itemsets.levels[0]]
    for size, level in enumerate(itemsets.levels, 2):
        if size > (outcome.job.max_size or size) or (noise and size not in noise.sizes):
            break
        most, counted = hiding(outcome, size) - 1, itemsets.of_size(size)
        may_avoid = (most < share * level.counts) & ~barred[level.members].any(axis=1)
        met = np.sort(np.insert(level.members[may_avoid], 0, flag, axis=1))
        members = np.vstack([counted.members, met[counted.find(met) < 0]])
        counts = np.append(counted.counts, np.full(len(members) - len(counted), most))
        if len(order := np.lexsort(members.T[::-1])):
            levels.append(Level(members[order], counts[order]))
    return Itemsets(tuple(levels))


def _scores(rules: pl.DataFrame, shares: Floats) -> Floats:
    """Under noise a rule has the low end of its confidence, or the luckiest rules would lead."""
    sure = rules["confidence_low" if "confidence_low" in rules else "confidence"].to_numpy()
    covered, usual = rules["antecedent_count"].to_numpy(), shares.clip(1e-9, 1 - 1e-9)
    hits = sure * covered + _PRIOR_RECORDS * usual
    misses = (1 - sure) * covered + _PRIOR_RECORDS * (1 - usual)
    return np.asarray((hits / misses * (1 - usual)).round(9))
