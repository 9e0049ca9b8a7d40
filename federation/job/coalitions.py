"""Who must not compare notes, for the approval text and the report alike."""

from federation.job.spec import Job

IF_IDENTITIES = "only if the sites match people by identity"
_SEATS, _COORDINATOR = "two of the committee", "the coordinator and any site"
_GUESS = "whether a guessed {} is at another site".format
_PERSON = "who has a guessed name and birth date"
_ROUND = "the same (it is of that round's sites; with just two, the coordinator joins it)"
_NOISE = "more about the others' records, by pooling their parts of the noise and taking them off"
_PART = "the last site's part of every count"


def coalitions(job: Job, sites: int, *, identities: bool | None) -> dict[str, str]:
    """What each group of parties could learn together. `identities` is None where not known."""
    facts: list[tuple[str, str, object]] = [
        (_SEATS, "every record that has a key", True),
        (_SEATS, "the counts below the minimum", True),
        (_SEATS, "the shared records' numeric values", job.measured_columns),
        (_SEATS, "the tied records' frequent items", job.record_links),
        (_SEATS, _GUESS("key or item name"), True),
        ("two of a round's committee", _ROUND, job.traits.runs_in_rounds),
        ("a committee site and any other site", _GUESS("key or item name"), True),
        (_COORDINATOR, f"all that {_SEATS} could", sites == 2),
        (_COORDINATOR, _GUESS("key"), job.shared_keys),
        (_COORDINATOR, "who else has that site's keys and link values", job.record_links),
        (_COORDINATOR, _GUESS("link value"), job.record_links),
        (_COORDINATOR, _PERSON, identities),
        (_COORDINATOR, f"{_PERSON} ({IF_IDENTITIES})", identities is None and not job.is_private),
        ("any sites", _NOISE, job.is_private),
        ("all sites but one", _PART + ", with only its own noise" * job.is_private, True),
    ]
    learnt: dict[str, list[str]] = {}
    for who, fact, applies in facts:
        if applies:
            learnt.setdefault(who, []).append(fact)
    return {who: "; ".join(own) for who, own in learnt.items()}
