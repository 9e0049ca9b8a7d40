"""`Stream`: rounds on this machine, for one owner or for simulated sites."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from federation.data.dataset import Dataset
from federation.errors import FedmineError, LimitError
from federation.job.options.period import TICK, span_of
from federation.job.outcome import Outcome
from federation.job.spec import Job
from federation.members.receipt import Receipt
from federation.mine_alone import mine_alone
from federation.observer import Observer
from federation.streams.periods import Calendar, now, ticks, written
from federation.streams.round_plan import late_end, next_plan
from federation.streams.state import Round, Span, StreamState, adjusted, chosen_in, pause_notice
from federation.tally.interface import ALONE
from fedmine.data_warning import warn
from fedmine.inputs import read_input, sort_options
from fedmine.item_list import read_items
from fedmine.outputs.folder import STATE, as_folder
from fedmine.progress import observer_for
from fedmine.simulation.names import check_site_count, check_site_names
from fedmine.simulation.options import Simulation
from fedmine.simulation.sites import make_datasets, run_sites
from fedmine.simulation.split import split_dataset
from fedmine.streams.feeds import by_owner, feeds_of
from fedmine.streams.folder import claim, open_store, stored_state
from fedmine.streams.summary import round_line
from fedmine.streams.view import StreamView
from site_node.reading.source import Source
from site_node.streams.feed import MOST_PATIENCE, Feed

POLL_SECONDS = 0.25
_SIMULATED = Receipt(job_id="", signed_job="", roster="", digest="")
"""It names no signed job, by which the report knows a simulation."""


class Stream(StreamView):
    """Frequent itemsets and a mind-map over batches that keep coming.

    `options` are those of a job, of a `Source` and of `simulate`. `sites`, a list of names,
    simulates a federation. With `folder`, every round is stored there, and a stream that is there
    already goes on. `start` is a mind-map to begin with.
    """

    def __init__(
        self,
        *,
        sites: Sequence[str] | int | str | None = None,
        folder: str | os.PathLike[str] | None = None,
        start: Any = None,
        progress: bool = False,
        **options: Any,
    ) -> None:
        job, source, how = sort_options(options, Job, Source, Simulation)
        names: tuple[str, ...] = ()
        if isinstance(sites, int | str):
            how["sites"] = sites
        elif sites is not None:
            check_site_names(names := tuple(sites))
        self._how = Simulation.parse(how)
        self._is_divided = bool(self._how.split or self._how.site_by)
        check_site_count(self._how.sites)
        if names and self._is_divided:
            raise FedmineError("split and site_by make their own sites; give sites as a number")
        if start is not None:
            from fedmine.streams.start_map import connections_of

            job["start_map"] = connections_of(start)
        if job.setdefault("kind", "stream") != "stream":
            raise FedmineError("a stream mines itemsets; leave kind out")
        if job.get("epsilon") is not None or job.get("delta") is not None:
            raise FedmineError(
                "a stream is always exact; leave out epsilon and delta, or run a private job on "
                "each period with since and until"
            )
        if job.get("items") is not None:
            job["items"] = read_items(job["items"])
        self._folder = None if folder is None else as_folder(folder)
        stored = None if self._folder is None else open_store(self._folder)
        # A start that failed before its first round binds no option.
        state = stored.load() if stored and stored.rounds else None
        super().__init__(state or StreamState.starting(Job.parse(job), sorted(names)))
        self._source_options, self._observer = source, observer_for(progress)
        self._store = None if self._folder is None else stored or claim(self._folder)
        self._own_marks: dict[str, bytearray] = {}
        self._watchers: list[Callable[[Round], object]] = []
        self._named_sites = names or (() if self._is_divided else self.sites)
        self._keep(self.state.under(adjusted(self.job, job)).with_sites(names))

    @classmethod
    def open(cls, folder: str | os.PathLike[str], **options: Any) -> Self:
        """Go on with a stream that was saved or stored in `folder`."""
        if not (state := stored_state(as_folder(folder))).rounds:
            named = {} if options.keys() & {"split", "site_by"} else {"sites": state.sites or None}
            options = chosen_in(state.job) | named | options
        return cls(folder=folder, **options)

    def close(self) -> None:
        """Release the folder."""
        if self._store:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def adjust(self, **options: Any) -> None:
        """Change thresholds or limits for the rounds to come."""
        self._keep(self.state.under(adjusted(self.job, options)))

    def watch(self, watcher: Callable[[Round], object]) -> None:
        """Call `watcher` after each round, with its `period` and `events`."""
        self._watchers.append(watcher)

    def add(self, batch: Any, *, at: Any = None, **options: Any) -> Round:
        """Run a round on all of `batch`, which with sites is a dict. `at` is its date or step."""
        span, reading = self._span_at(at), self._reading(options)
        if self._how.site_by is not None:
            datasets = make_datasets(batch, reading, self.job, self._how, Observer())[0]
        else:
            datasets = {
                owner: read_input(data, reading, self.job, Observer(), self._site_name(owner))
                for owner, data in by_owner(batch, self._named_sites).items()
            }
        self._run(datasets, span, {})
        return self._announce()

    def replay(self, data: Any, **options: Any) -> int:
        """Run a round for each period with lines that are not counted yet. Returns how many."""
        feeds = self._feeds(data, options, grows=False)
        for feed in feeds:
            self._refresh(feed)
        return self._catch_up(feeds, grows=False)

    def follow(
        self, data: Any, *, stop: Callable[[], object] = lambda: False, **options: Any
    ) -> None:
        """Replay, then run rounds as the sources grow, until `stop()` is true."""
        feeds = self._feeds(data, options, grows=True)
        started, problems = False, dict[str, str]()
        checked = time.monotonic()
        while not stop():
            for feed in feeds:
                try:
                    self._refresh(feed)
                except FedmineError as error:
                    if not started:
                        raise
                    if problems.get(feed.owner) != str(error):
                        warn(f"{error}; its records wait")
                    problems[feed.owner] = str(error)
            started = started or all(feed.is_read for feed in feeds)
            # Files that are written together belong in one round.
            waits = any(feed.is_behind for feed in feeds)
            if started and (not waits or time.monotonic() - checked > MOST_PATIENCE):
                self._catch_up(feeds, grows=True, stop=stop)
                checked = time.monotonic()
            time.sleep(POLL_SECONDS)

    def _feeds(self, data: Any, options: Mapping[str, Any], grows: bool) -> list[Feed]:
        calendar, end = Calendar(self.job.every), self.state.end
        if end is not None and isinstance(end, int) == calendar.is_dated:
            raise FedmineError("every and the rounds so far must both go by dates, or by steps")
        inputs, scratch = by_owner(data, self._named_sites), self._folder and self._folder / STATE
        reading = self._reading(options)
        return feeds_of(inputs, reading, self.job, self._how, self._marks, grows, scratch)

    def _refresh(self, feed: Feed) -> None:
        owner = f"{feed.owner}: " if self._site_name(feed.owner) else ""
        try:
            for text in feed.refresh(self.state.reached):
                warn(owner + text)
        except FedmineError as error:
            raise FedmineError(f"{owner}{error}") from None

    def _catch_up(
        self, feeds: Sequence[Feed], grows: bool, stop: Callable[[], object] = lambda: False
    ) -> int:
        calendar, before = Calendar(self.job.every), self.rounds
        while not stop():
            reached = self.state.reached
            ready = {feed.owner: feed.readiness(1, reached) for feed in feeds}
            late = late_end(calendar, reached, now()) if grows else reached
            if (plan := next_plan(self.rounds + 1, ready, late)) is None:
                break
            taking_part = [feed for feed in feeds if feed.owner in plan.sites]
            batches = {feed.owner: feed.batch(plan.end, reached) for feed in taking_part}
            self._run(
                {site: own for batch in batches.values() for site, own in batch.datasets.items()},
                calendar.span_before(plan.end),
                {owner: batch.marks for owner, batch in batches.items()},
            )
            for feed in taking_part:
                feed.drop(batches[feed.owner].marks)
            self._announce()
        return self.rounds - before

    def _run(self, datasets: dict[str, Dataset], span: Span, marks: Mapping[str, bytes]) -> None:
        if self._how.split is not None:
            datasets = split_dataset(datasets[ALONE], self._how)
        sites = list(datasets) if self._is_divided else list(self._named_sites)
        present = [site for site in sites if site in datasets and len(datasets[site].records)]
        try:
            outcome = self._mine(datasets, present) if sites else self._mine_alone(datasets)
        except LimitError as error:
            raise LimitError(pause_notice(self.rounds + 1, error)) from None
        state = self.state.after(outcome, span, present).with_sites(sites)
        self._keep(replace(state, receipt=_SIMULATED if sites else None), marks)

    def _mine_alone(self, datasets: Mapping[str, Dataset]) -> Outcome:
        return mine_alone(
            next(iter(datasets.values()), Dataset.none()), self.job, Observer()
        ).outcome

    def _mine(self, datasets: Mapping[str, Dataset], present: Sequence[str]) -> Outcome:
        """A simulation accepts a round of one site, which then has no one to hide from."""
        own = {site: datasets[site] for site in present}
        if len(own) < 2:
            return self._mine_alone(own)
        job = self.job.model_copy(update={"start_map": ()})
        return run_sites(own, job, self._how, Observer()).outcome

    def _keep(self, state: StreamState, marks: Mapping[str, bytes] | None = None) -> None:
        if self._store:
            self._store.save(state, self.rounds, marks)
        else:
            for owner, new in (marks or {}).items():
                self._own_marks.setdefault(owner, bytearray()).extend(new)
        self.state = state

    def _announce(self) -> Round:
        found = self.state.recent[-1]
        self._observer.progress(round_line(found))
        for watcher in self._watchers:
            watcher(found)
        return found

    def _marks(self) -> dict[str, bytes]:
        if self._store:
            return self._store.marks()
        return {owner: bytes(marks) for owner, marks in self._own_marks.items()}

    def _reading(self, options: Mapping[str, Any]) -> dict[str, Any]:
        for name in options.keys() & Job.model_fields.keys():
            raise FedmineError(f"{name} is for the whole stream; give it to Stream")
        return self._source_options | sort_options(options, Source)[0]

    def _site_name(self, owner: str) -> str:
        return owner if self._named_sites else ""

    def _span_at(self, at: Any) -> Span:
        if at is None and self.job.windows == "natural":
            at = Calendar("1d").moment(now())
        if at is None:
            return None, None
        try:
            start, last = span_of(str(at).strip())
        except ValueError as error:
            raise FedmineError(f"at {error}") from None
        starts = [one.period.start for one in self.state.recent if one.period.start is not None]
        kinds = {isinstance(one, int) for one in (start, self.state.end) if one is not None}
        if len(kinds) > 1 or (self.job.windows == "natural" and True in kinds):
            raise FedmineError("at must be of the stream's kind of time: a date, or a step")
        if starts and ticks(start) < ticks(starts[-1]):
            raise FedmineError(
                f"at is before the last round ({written(starts[-1])}); late records join the next"
            )
        return start, last + 1 if isinstance(last, int) else last + TICK
