"""Rules as a PMML 4.4 association model."""

from xml.sax.saxutils import quoteattr

import polars as pl

from federation.errors import FedmineError
from federation.job.outcome import Outcome
from federation.text import distinct_printable
from fedmine.analysis.item_lists import itemset_table
from fedmine.version import VERSION

_DOCUMENT = """\
<?xml version="1.0" encoding="UTF-8"?>
<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">
<Header><Application name="fedmine" version="{version}"/></Header>
<DataDictionary numberOfFields="2">
<DataField name="transaction" optype="categorical" dataType="string"/>
<DataField name="item" optype="categorical" dataType="string"/>
</DataDictionary>
<AssociationModel functionName="associationRules" numberOfTransactions="{records}" \
minimumSupport="{support}" minimumConfidence="{confidence}" numberOfItems="{items}" \
numberOfItemsets="{itemsets}" numberOfRules="{rules}">
<MiningSchema>
<MiningField name="transaction" usageType="group"/>
<MiningField name="item" usageType="active"/>
</MiningSchema>
{body}
</AssociationModel>
</PMML>
"""
_SIDES = "antecedent", "consequent"
_MEASURES = "support", "confidence", "lift", "leverage"
_RULE = (
    '<AssociationRule antecedent="{}" consequent="{}" support="{}" confidence="{}" lift="{}" '
    'leverage="{}"/>'
)


def pmml_document(outcome: Outcome, rules: pl.DataFrame) -> str:
    """An item's id is its number from 1, and an itemset's is its items' ids, joined by dashes."""
    labels, rules = outcome.items["label"].to_list(), _with_own_codes(outcome, rules)
    visible = distinct_printable(labels)
    items = [_item(number, visible.get(label, label)) for number, label in enumerate(labels, 1)]
    ids = (pl.element().to_physical().cast(pl.Int64) + 1).cast(pl.String)
    rules = rules.with_columns(pl.col(*_SIDES).list.eval(ids).list.join("-"))
    sides = pl.concat(
        rules.select(id=side, support=pl.col(f"{side}_count") / outcome.records) for side in _SIDES
    ).unique("id", keep="first", maintain_order=True)
    references = pl.col("id").str.replace_all("-", '"/><ItemRef itemRef="')
    itemset = '<Itemset id="{}" support="{}"><ItemRef itemRef="{}"/></Itemset>'
    lines = [
        pl.Series(items, dtype=pl.String),
        sides.select(pl.format(itemset, "id", "support", references)).to_series(),
        rules.select(pl.format(_RULE, *_SIDES, *_MEASURES)).to_series(),
    ]
    return _DOCUMENT.format(
        version=VERSION,
        records=outcome.records,
        support=outcome.min_count / max(outcome.records, outcome.min_count),
        confidence=outcome.job.min_confidence,
        items=len(items),
        itemsets=len(sides),
        rules=len(rules),
        body=pl.concat(lines).str.join("\n").item(),
    )


def _item(number: int, label: str) -> str:
    # Unless told the field, PMML4S and pypmml take `age=old` for a value of a field `age`.
    field = f' field="item" category={quoteattr(label)}' if "=" in label else ""
    return f'<Item id="{number}" value={quoteattr(label)}{field}/>'


def _with_own_codes(outcome: Outcome, rules: pl.DataFrame) -> pl.DataFrame:
    """With sides of an Enum whose codes are the item numbers.

    Another result numbers its items otherwise, so its rules would name the wrong ones here.
    """
    labels = outcome.items["label"]
    own, coded = itemset_table(outcome.itemsets, labels, outcome.records), pl.List(pl.Enum(labels))
    for side in _SIDES:
        keys = [side, f"{side}_count"]
        if (
            not {*_MEASURES} <= {*rules.columns}
            or [*map(rules.schema.get, keys)] != own.dtypes[:2]
            or len(rules.join(own, left_on=keys, right_on=["items", "count"], how="anti"))
        ):
            raise FedmineError("PMML is for rows of this result's rules, with all their columns")
    return rules.cast({"antecedent": coded, "consequent": coded})
