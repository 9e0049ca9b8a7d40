"""The console's pages, over HTTP on loopback, while a coordinator and three sites run."""

import subprocess
import sys
from contextlib import ExitStack, closing
from functools import partial
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from harness import best_time, duration, print_header, print_row
from inputs import three_sites
from running import federation
from shapes import baskets

from coordinator.job_store import JobStore as CoordinatorStore
from federation.node.signed_job import SignedJob, State
from site_node.approval.job_store import JobStore, Stage
from site_node.home import SiteHome

FEW, MANY = 10, 5000
SITE_PAGES = ("approvals", "jobs", "jobs/{job}", "new", "budget", "log", "log?job={job}")
COORDINATOR_PAGES = ("sites", "jobs", "log")


def console():
    with ExitStack() as stack:
        sites = three_sites(baskets(100_000))
        client = stack.enter_context(federation({"baskets": sites}))
        site = SiteHome(client.home.folder.parent / min(sites))
        at_site, at_hub = (_signed_in(stack, home.folder) for home in (site, client.home))

        def run(count):
            job = client.submit("baskets", min_count=count, exact=True, max_size=None)
            return job, client.result(job)

        results = [run(count) for count in (500, 15)]
        jobs = [job for job, _ in results] + [run(500)[0] for _ in range(FEW - len(results))]
        pages = {f"site: {page}": (at_site, page) for page in SITE_PAGES}
        pages |= {f"coordinator: {page}": (at_hub, page) for page in COORDINATOR_PAGES}

        def times():
            return [_time(get, page.format(job=jobs[0])) for get, page in pages.values()]

        few = times()
        _repeat_in_stores(jobs[-1], MANY - FEW, client, site)
        print_header("pages of the console", "page", f"{FEW} jobs", f"{MANY:,} jobs")
        for row in zip(pages, few, times(), strict=True):
            print_row(*row)

        print_header("results, with no folder saved", "itemsets", "rules", "report", "download")
        for job, result in results:
            sizes = f"{len(result.itemsets):,}", f"{len(result.rules):,}"
            print_row(
                *sizes, *(_time(at_site, f"jobs/{job}/{to}") for to in ("report", "download"))
            )


def _signed_in(stack, folder):
    """Starts a console, and returns what gets a page of it as its operator."""
    command = [sys.executable, "-m", "fedmine", "console", folder, "--port", "0"]
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(process.terminate)
    _, link = (process.stdout.readline().strip() for _ in range(2))
    browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
    with browser.open(link) as landing:
        base = landing.url.rpartition("/")[0]

    def get(page):
        with browser.open(f"{base}/{page}") as answer:
            return answer.read()

    return get


def _time(get, page):
    return duration(best_time(partial(get, page), budget=3.0)[0])


def _repeat_in_stores(job, times, client, home):
    """As if that job had run so many times more, each with all its lines in the audit logs."""
    with closing(CoordinatorStore(client.home)) as hub, closing(JobStore(home)) as site:
        entry, identity = site.entry(job), client.home.membership().identity
        asked = entry.signed.submission
        logged = {one["event"]: one for one in site.audit.entries() if one["job"] == job}
        with hub.transaction(), site.transaction():
            for _ in range(times):
                signed = SignedJob.sign(identity, asked.dataset, asked.sites, asked.job)
                hub.add(signed)
                hub.count_run(signed.id)
                hub.conclude(signed.id, State.SUCCEEDED)
                hub.mark_saved(signed.id)
                site.add(signed, entry.snapshot, entry.view)
                site.approve(signed.id, "policy")
                site.begin(signed.id, 1, logged["began"]["may_open"])
                site.conclude(signed.id, Stage.SUCCEEDED)
                site.mark_saved(signed.id)
        hub.audit.flush()
        site.audit.flush()
