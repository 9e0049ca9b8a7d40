"""Each value that a job may open, and who learns what. See docs/internals/protocols.md."""

from enum import StrEnum
from typing import Self

_SAME = "the same"
_IF_SEATED = "how many exist; between two sites, also how many each has and both have"


class Disclosure(StrEnum):
    to_sites: str
    to_coordinator: str

    def __new__(cls, name: str, to_sites: str = "", to_coordinator: str = _SAME) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.to_sites, member.to_coordinator = name, to_sites, to_coordinator
        return member

    ANNOUNCEMENTS = (
        "announcements",
        "each site's floor, whether it has keys or sets blank_keys, which compared columns it "
        "has, and with keys its prefixes, the roles of its identities and its tables' headings",
    )
    KEY_NUMBERS = (
        "key numbers",
        "how many distinct keys exist, but not which of its own are elsewhere; on the committee, "
        "also how many keys sites have, and have in common",
        _IF_SEATED,
    )
    IDENTITIES = (
        "identities",
        "how many people exist, and how many of its own are elsewhere, but not which",
        "which records at which sites agree on which combinations of name, birth date and the "
        "like, with random numbers for all; and how often each combination repeats within a site",
    )
    SHARED_COUNT = (
        "shared count",
        "how many records 1, 2 or more sites have, and how many have a blank or ambiguous key",
    )
    COUNTED_SLOTS = (
        "counted slots",
        "how many distinct items fit each count(...); on the committee, also how many sites have, "
        "and have in common",
        _IF_SEATED,
    )
    SHARED_KEYS = (
        "shared keys",
        "which of its own records another site also has, and how many records are shared",
        "how many keys each site has, and how many each group of sites has in common",
    )
    KEYS_MATCH = "keys match", "whether a site has hardly any key that another has too"
    COHORT_PASSES = "cohort passes", "whether the cohort or period is large enough"
    RECORD_COUNT = "record count", "the number of records at all sites together"
    ITEM_SLOTS = (
        "item slots",
        "how many distinct items exist; on the committee, also how many items sites have, and "
        "have in common",
        _IF_SEATED,
    )
    COMMON_SLOTS = (
        "common slots",
        "which of its own items are common, counting a shared record once per site; on the "
        "committee, also how many common items only its last seat has",
        "how many items are",
    )
    FREQUENT_SLOTS = (
        "frequent slots",
        "the same of the frequent items, counting a shared record once",
        "how many items are",
    )
    ENOUGH_PATTERNS = (
        "enough patterns",
        "whether enough patterns reach each of some trial thresholds, but not which",
    )
    RELATED_SLOTS = (
        "related slots",
        "which of the items that passed a trial is a category of which, by numbers for their names",
    )
    ITEM_NAMES = (
        "item names",
        "the names of the frequent items, as each site spells them, but not who has them; "
        "on the committee, also how many sites have, and have in common",
    )
    ITEM_COUNTS = "item counts", "the exact count of each frequent item"
    PADDED_KEYS = (
        "padded keys",
        "how many keys exist, with made-up ones mixed in, but not which of its own are elsewhere; "
        "on the committee, also how many of those each site has, and how many they have in common",
        _IF_SEATED,
    )
    NOISY_RECORDS = "noisy record count", "the number of records at all sites together, with noise"
    NOISY_LENGTHS = "noisy lengths", "how many records have each number of items, with noise"
    OFFERED_NAMES = (
        "offered names",
        "the names of items that are common at some site, after noise, but not at which; on the "
        "committee, also how many names sites offer, and have in common",
    )
    NOISY_ITEMS = (
        "noisy item counts",
        "the count of each of those items, and of very long records, with noise",
    )
    NOISY_COUNTS = "noisy counts", "the count of each combination that is tried, with noise"
    NOISY_WEIGHTS = "noisy weights", "the mind-map weight of each frequent pair, with noise"
    PROPOSALS = (
        "proposals",
        "the itemsets that are frequent at some one site, even if they are rare overall; "
        "on the committee, also how many sites proposed, and have in common",
    )
    PROPOSALS_CUT = "proposals cut", "whether some site held proposals back"
    FREQUENT_CANDIDATES = "frequent candidates", "which combinations of items are frequent"
    PAIR_WEIGHTS = "pair weights", "the mind-map weight of each frequent pair"
    ITEMSET_COUNTS = "itemset counts", "the exact count of each frequent combination"
    LARGE_CELLS = (
        "large cells",
        "whether each group is large enough; and for each combination that is frequent in either, "
        "whether it and the rest reach the floor in each group and stratum",
    )
    GROUP_COUNTS = (
        "group counts",
        "the exact size of each group and stratum, and each count that passed",
    )
    NOISY_GROUPS = (
        "noisy group counts",
        "the size of each group and stratum, and the count there of each combination that is "
        "tried, with noise",
    )
    TIME_SCALE = (
        "time scale",
        "whether times are dates or steps, whether any is finer than a day or a second, and how "
        "many bytes the furthest needs",
    )
    FREQUENT_ORDERS = (
        "frequent orders",
        "which item of a frequent pair came first in enough records",
    )
    ORDER_COUNTS = "order counts", "the exact number of those records"
    NUMBERS_FIT = (
        "numbers fit",
        "whether each numeric column has enough values, one for each shared record, and any that "
        "is averaged none outside its bounds",
    )
    BIN_EDGES = "bin edges", "between which points of the agreed grid each quantile lies"
    LARGE_SUBSETS = (
        "large subsets",
        "which frequent combinations have enough records with a value, and leave enough over",
    )
    SUBSET_SUMS = (
        "subset sums",
        "for all records and each of those combinations: the number of values, their exact sum, "
        "and that of their squares",
    )
    FREQUENT_SEQUENCES = "frequent sequences", "which sequences of items are frequent"
    SEQUENCE_COUNTS = "sequence counts", "the exact count of each frequent sequence"
    SHARED_REGIONS = (
        "shared regions",
        "how many regions exist, and how many are at several sites; on the committee, also how "
        "many regions sites have, and have in common",
    )
    POINTS_FIT = (
        "points fit",
        "whether some site has a record that is no point, as with two features",
    )
    PREVALENT_CANDIDATES = (
        "prevalent candidates",
        "in which sets of features enough points take part, tested for two features at a time",
    )
    PARTICIPATION_COUNTS = (
        "participation counts",
        "how many points of each feature take part in each set in which all features have enough",
    )
    LINK_VALUES = (
        "link values",
        "how many distinct link values exist; on the committee, also how many sites have, and "
        "have in common",
        _IF_SEATED,
    )
    LINK_HOLDINGS = (
        "link holdings",
        "nothing",
        "which records at which sites share a link value, with random numbers for both",
    )
    LINK_STATISTICS = (
        "link statistics",
        "the record graph's degrees, group sizes and numbers of paths, and the values left out",
    )
    NEIGHBOURHOOD = (
        "neighbourhood",
        "the paths of the agreed order from its own records, with a site and a handle for others'",
        "nothing more",
    )
    ADJACENCY_LIST = (
        "adjacency list",
        "which of its own link values each neighbour of its records has",
        "nothing more",
    )
    LINK_GRAPH = (
        "link graph",
        "on the committee: the shape of the whole record graph, and where "
        "its own records lie in it",
        "nothing more",
    )
    TIED_ENDS = (
        "tied ends",
        "which pairs of frequent itemsets are joined by paths with enough records at both ends",
    )
    PATH_COUNTS = "path counts", "the exact number of paths between each of those pairs"
