"""The thread that owns the history: it takes requests, trains, and publishes frames."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import repeat
from queue import Empty, SimpleQueue
from typing import Any

from engine import Lesion
from engine.history import END, START, Branch, History, Moment
from simulator.explore.model.frames import HistoryFrame, Snapshot
from simulator.explore.model.pacing import Throttle, TimeBudget
from simulator.explore.model.speeds import FLAT_OUT, NORMAL

_FRAME_SECONDS = 1 / 60
_FLAT_OUT_FRAME_SECONDS = 1 / 45
_FLAT_OUT_SNAPSHOT_SECONDS = 0.1
_MOST_TIME_ON_FRAMES = 0.25  # as a share, which matters for large networks
_MOST_TIME_ON_RECALL = 0.1
_LONGEST_LAPSE = 0.25  # seconds of play that are made up after a delay
_ARRIVED = object()


class Player:
    """Plays a history in a thread of its own.

    Other threads read `frame`, set `speed`, and do everything else through `request`.
    """

    def __init__(self, history: History) -> None:
        self.speed = NORMAL
        self._copying = TimeBudget(_MOST_TIME_ON_FRAMES)
        self._recalling = TimeBudget(_MOST_TIME_ON_RECALL)
        self._recall_due = 0.0
        self._play_until: Moment | None = None
        self._travel: Iterator[None] | None = None
        self.open(history)
        self.frame = HistoryFrame.of(history, self._snapshots([]), moving=False)
        self.faults: SimpleQueue[Exception] = SimpleQueue()
        self._requests: SimpleQueue[tuple[Callable[[Player], Any], Future] | None] = SimpleQueue()
        self._updates_due, self._last_played = 0.0, 0.0
        self._throttle = Throttle(_FLAT_OUT_SNAPSHOT_SECONDS)
        self._thread = threading.Thread(target=self._serve, name="rsrn-player", daemon=True)
        self._thread.start()

    def request(self, action: Callable[["Player"], Any]) -> Future:
        """Queue an action for the player's thread, and return the future of its result.

        The action is called with the player. Once the future has succeeded, `frame` shows the
        effect.
        """
        future: Future = Future()
        self._requests.put((action, future))
        return future

    def shut_down(self) -> None:
        """End the thread, after the requests already made, so that a save is never cut short."""
        self._requests.put(None)
        self._thread.join()

    # Actions

    def open(self, history: History) -> None:
        """Replace the history with another, paused, with a second branch beside the watched."""
        self.history = history
        self._beside: Branch | None = None
        self.pause()
        self.select(history.selected.name)

    def play(self, until: Moment = END) -> None:
        """Start playing up to a moment, once any `go_to` in progress has arrived.

        A finished history starts over from the beginning.
        """
        if self.history.finished and not self._travel:
            self.go_to(START)
        self._play_until = until
        self._updates_due, self._last_played = 1, time.perf_counter()

    def pause(self) -> None:
        """Stop playing, and abandon any `go_to` that is still on its way."""
        self._play_until = self._travel = None

    def stop_playing(self) -> None:
        """Stop playing, but let any `go_to` that is on its way arrive."""
        self._play_until = None

    def go_to(self, moment: Moment) -> None:
        """Stop playing, and start to travel to a moment as fast as possible."""
        self.pause()
        self._travel = self.history.travel(moment)

    def step_update(self) -> None:
        """Pause, and make one weight update."""
        self.pause()
        self.history.advance(1)

    def step_back(self) -> None:
        """Pause, and go back by one weight update."""
        self.pause()
        self._travel = self.history.travel_to_update(self.history.selected.run.updates - 1)

    def step_epoch(self) -> None:
        """Go to the end of the epoch, or on by 100 pseudopatterns in a transfer."""
        if not self.history.finished:
            self.go_to(self.history.next_epoch())

    def step_stage(self) -> None:
        """Go to the end of the transfer or the learning in progress."""
        if not self.history.finished:
            self.go_to(self.history.moment.next_stage())

    def select(self, name: str, beside: str | None = None) -> None:
        """Watch the named branch, with `beside` next to it.

        Without `beside`, the pair on show changes as little as it can. An unknown name leaves the
        selection as it is.
        """
        history = self.history
        named: dict[str | None, Branch] = {branch.name: branch for branch in history.branches}
        before, history.selected = history.selected, named.get(name, history.selected)
        by_preference = named.get(beside), self._beside, before, *history.branches
        others = [branch for branch in history.branches if branch is not history.selected]
        self._beside = next((branch for branch in by_preference if branch in others), None)

    def swap(self) -> None:
        """Exchange the watched branch and the one beside it, if there is one."""
        if self._beside:
            self.select(self._beside.name)

    def fork(self, name: str = "", lesion: Lesion | None = None, **settings: Any) -> None:
        """Make a new branch with a lesion or other settings, and watch it beside its parent."""
        self._travel, parent = None, self.history.selected
        self.select(self.history.fork(name, lesion, **settings).name, beside=parent.name)

    def try_settings(self, **settings: Any) -> bool:
        """Make a branch with these settings, watch it beside its original, and let it catch up.

        Play goes on if it was on. Returns whether the branch lacks the original's lesions, having
        had to start afresh.
        """
        had_lesion = _has_lesion(self.history.selected)
        branch = self.history.try_settings(**settings)
        assert branch.tried
        self.select(branch.name, beside=branch.tried.original)
        self._travel = self.history.catch_up()
        return had_lesion and branch.forked_at_update == 0 and not _has_lesion(branch)

    def remove_selected(self) -> None:
        """Pause, remove the watched branch, and watch the first of the others.

        The only branch is refused with an `InputError`.
        """
        self.pause()
        self.history.remove(self.history.selected)
        self.select(self.history.selected.name)

    # The thread

    @property
    def _moving(self) -> bool:
        """Whether the history is playing, or travelling to a moment."""
        return self._travel is not None or self._play_until is not None

    def _serve(self) -> None:
        """Carry out requests until shut down, and move the history on between them.

        Each request's result or exception goes to its future.
        """
        rest: float | None = None
        while True:
            try:
                request = self._requests.get(timeout=rest)
            except Empty:
                rest = self._move(after_request=False)
                continue
            if request is None:
                return
            action, future = request
            try:
                result = action(self)
            except Exception as error:
                future.set_exception(error)
            else:
                rest = self._move(after_request=True)
                future.set_result(result)

    def _move(self, after_request: bool) -> float | None:
        """Play or travel for the time of one frame, if the history is moving, and renew `frame`.

        Returns the seconds to rest before the next, or None if nothing moves. After a request, the
        snapshots and their recall are always renewed. An exception pauses the player, and is put in
        `faults`.
        """
        period = _FLAT_OUT_FRAME_SECONDS if self.speed is FLAT_OUT else _FRAME_SECONDS
        deadline = time.perf_counter() + max(period, self._copying.period)
        try:
            while self._stride() and time.perf_counter() < deadline:
                pass
            is_stale = time.perf_counter() > self._recall_due or after_request or not self._moving
            may_skip = self.speed is FLAT_OUT and self._moving and not after_request
            shown = self.frame.shown
            if not may_skip or self._throttle.is_due_for(self.frame):
                shown = self._snapshots([] if is_stale else shown)
            self.frame = HistoryFrame.of(self.history, shown, self._moving)
        except Exception as error:
            self.pause()
            self.faults.put(error)
        return max(0, deadline - time.perf_counter()) if self._moving else None

    def _snapshots(self, earlier: list[Snapshot]) -> list[Snapshot]:
        """Return snapshots of the watched branch and of any beside it.

        They reuse the recall of the `earlier` snapshots. With none they recall anew, and the time
        at which recall is next due is set.
        """
        branches = [branch for branch in (self.history.selected, self._beside) if branch]
        with (self._copying if earlier else self._recalling).timed():
            shown = list(map(Snapshot, branches, earlier or repeat(None)))
        if not earlier:
            self._recall_due = time.perf_counter() + self._recalling.period
        return shown

    def _stride(self) -> bool:
        """Advance any `go_to` a little, or else make the updates that are due at the present speed.

        Pauses where play is to end. Returns whether there is more to do right away.
        """
        history = self.history
        if self._travel:
            if next(self._travel, _ARRIVED) is _ARRIVED:
                self._travel, self._last_played = None, time.perf_counter()
            return True
        if self._play_until is None:
            return False
        if history.finished or history.moment >= self._play_until:
            self.pause()
            return False
        if self.speed is FLAT_OUT:
            history.advance(history.leader.stride)
            return True
        now, stage = time.perf_counter(), history.moment.stage
        elapsed, self._last_played = min(now - self._last_played, _LONGEST_LAPSE), now
        rate = self.speed.updates_per_second(history.leader.run)
        self._updates_due = min(self._updates_due + rate * elapsed, 1 + rate * _LONGEST_LAPSE)
        if self._updates_due >= 1:
            self._updates_due -= history.advance(int(self._updates_due))
        if history.moment.stage != stage:
            self._updates_due = 0  # or the pace of a stage's end would carry over into the next
        return self._updates_due >= 1


def _has_lesion(branch: Branch) -> bool:
    """Return whether a branch's run has a lesion among its changes, made or still to come."""
    return any(change.lesion for change in branch.run.simulation.changes_for(branch.run.condition))
