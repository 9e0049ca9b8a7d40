"""Run the named benchmarks, or all of them, and print Markdown tables."""

import argparse

import applying
import commands
import console
import dimensions
import itemsets
import links
import network
import places
import privacy
import protocols
import rules
import running
import scale
import search
import sequences
import shared_records
import streams
import study

BENCHMARKS = {
    "mine": itemsets.mine,
    "shapes": itemsets.shapes,
    "simulate": itemsets.simulate,
    "commands": commands.commands,
    "running": running.running,
    "large": running.large,
    "console": console.console,
    "shared": shared_records.shared,
    "shared-running": shared_records.shared_running,
    "privacy": privacy.use,
    "privacy-running": privacy.running,
    "privacy-harder": privacy.harder,
    "protocols": protocols.protocols,
    "wide-area": network.wide_area,
    "top-k": search.top_k,
    "start-from": search.start_from,
    "sites": network.sites,
    "partitions": scale.partitions,
    "parties": scale.parties,
    "rules": rules.rules,
    "measures": rules.measures,
    "applying": applying.speed,
    "accuracy": applying.accuracy,
    "links": links.links,
    "streams": streams.streams,
    "dimensions": dimensions.dimensions,
    "sequences": sequences.sequences,
    "places": places.places,
    "spatial": places.spatial,
    "identities": study.identities,
    "precedence": study.precedence,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(BENCHMARKS))
    for name in parser.parse_args().names or BENCHMARKS:
        BENCHMARKS[name]()
