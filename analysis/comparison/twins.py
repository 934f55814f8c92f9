"""Networks that sit a study's own procedure, each under several contenders at once."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from engine import Settings
from engine.errors import InputError
from human_exp.participants.network import AT_A_LOSS, NetworkKind, NetworkParticipant
from human_exp.participants.participant import Participant
from human_exp.protocol import Arm, Cell, Protocol
from human_exp.protocol.script import Script, new_script
from human_exp.session.dialogue import Dialogue, Quit
from human_exp.session.event_log import EventLog
from human_exp.session.interface import Frame, Question
from human_exp.session.presenter import Presenter
from human_exp.session.procedure import Procedure
from human_exp.session.results import RecalledItem, derive_session
from human_exp.study.running import opening_event

Values = Mapping[str, Any]  # settings of the model, with `mapping` and `onset`


class Contender(NamedTuple):
    label: str
    fixed: Values  # what makes it this contender
    unused: tuple[str, ...] = ()


_OF_REFRESHING = tuple(Settings().method.declared())
_OF_PROTECTION = "refresh", "pseudopatterns", "onset"  # in which twins with one past may differ
DEFAULT_ONSET = 5
CONTENDERS = {
    "start": Contender("Refreshing from the start", {"onset": 0}),
    "late": Contender("Refreshing after a delay (ours)", {}),
    "loss": Contender("Refreshing after a loss (ours)", {"onset": AT_A_LOSS}),
    "never": Contender("No refreshing", {"refresh": "none", "onset": 0}, _OF_REFRESHING),
    "rehearsal": Contender("True rehearsal", {"refresh": "rehearsal", "onset": 0}, _OF_REFRESHING),
}


def values_for(contender: str, values: Values) -> dict[str, Any]:
    """The values that a contender uses, with its own in place of any that were given."""
    if "refresh" in values:
        raise InputError("Each contender sets refresh itself, so it cannot be set here.")
    if str(values.get("onset")).strip().lower() == AT_A_LOSS:
        raise InputError("Refreshing after a loss is always a contender. Give onset as a number.")
    own = CONTENDERS[contender]
    given = {"onset": DEFAULT_ONSET, **values}
    return {name: each for name, each in given.items() if name not in own.unused} | {**own.fixed}


class Seat(NamedTuple):
    """One place in a study."""

    name: str
    cell: Cell
    order: int  # the seed of the order of its trials
    network: int  # the seed of the network


def seats_in_turn(protocol: Protocol, condition: str, count: int, first: int) -> list[Seat]:
    cells = protocol.cells_of(condition)
    return [
        Seat(f"network-{at + 1}", cells[at % len(cells)], first + at, first + at)
        for at in range(count)
    ]


class Sitting(NamedTuple):
    """What a network that passed the gate recalled."""

    recalls: list[RecalledItem]  # in its tests
    shares: dict[tuple[str, int], float]  # by material and moment, had everything been tested


class Chorus(Participant):
    """Networks that watch one screen. Each gives its own answers, and the first types them."""

    def __init__(self, networks: Mapping[str, NetworkParticipant]) -> None:
        super().__init__()
        self.networks = networks
        self.answers: list[list[str]] = []  # to each recall, by network

    def watch(self, frame: Frame) -> None:
        if frame.role:
            for network in self.networks.values():
                network.watch(frame)

    def answer(self, question: Question) -> str:
        if question.kind != "recall":
            return question.expected
        self.answers.append([network.answer(question) for network in self.networks.values()])
        return self.answers[-1][0]


@dataclass(frozen=True)
class Room:
    """One condition of a protocol, for networks to sit."""

    protocol: Protocol
    condition: str

    @cached_property
    def arm(self) -> Arm:
        return self.protocol.arm(self.condition)

    @cached_property
    def script(self) -> Script:
        """Networks read no texts."""
        return new_script(self.protocol.model_copy(update={"language": "en"}))

    def kinds(self, contenders: Mapping[str, Values]) -> dict[str, NetworkKind]:
        """Refuses settings that the networks cannot honour."""
        _ = self.script  # once here, and not in every worker
        return {
            name: NetworkKind.of(self.protocol, self.condition, values)
            for name, values in contenders.items()
        }

    def sit(
        self, kinds: Mapping[str, NetworkKind], seat: Seat, probed: Sequence[str] = ()
    ) -> dict[str, Sitting]:
        """Contenders that differ only in protection learn once, and part at the gate.

        Those that miss it are left out. `probed` are the materials for `Sitting.shares`.
        """
        families: list[dict[str, NetworkKind]] = []
        for name, kind in kinds.items():
            alike = (each for each in families if _learns_alike(next(iter(each.values())), kind))
            if (family := next(alike, None)) is None:
                families.append(family := {})
            family[name] = kind
        # Only a part that goes on until perfect shows each network something else.
        is_one_screen = not any(part.until_perfect for part in self.arm.testing)
        sittings: dict[str, Sitting] = {}
        for family in families:
            network, log, passed = self._learn(next(iter(family.values())), seat)
            forks = _forks(network, family) if passed else {}
            for group in [forks] if is_one_screen else [{name: forks[name]} for name in forks]:
                sittings |= self._finish(Chorus(group), log, seat, probed) if group else {}
        return sittings

    def _learn(self, kind: NetworkKind, seat: Seat) -> tuple[NetworkParticipant, EventLog, bool]:
        network, log = NetworkParticipant(kind, seat.network), EventLog.in_memory()
        log.add(opening_event("", self.script, seat.name, seat.cell, network, seat.order))
        passed = self._procedure(network, log, seat).run_to_gate()
        arm = self.arm
        later = [name for part in arm.testing if part.teaches for name in part.materials]
        if later and later[0] not in {name for part in arm.learning for name in part.materials}:
            network.expect(later[0])
        return network, log, passed

    def _finish(
        self, chorus: Chorus, past: EventLog, seat: Seat, probed: Sequence[str]
    ) -> dict[str, Sitting]:
        sittings = {name: Sitting([], {}) for name in chorus.networks}
        log, moments = EventLog.in_memory(), {*self.arm.moments}
        log.events = [*past.events]

        def probe(moment: int) -> None:
            if moment in moments:
                moments.remove(moment)
                for (name, network), material in product(chorus.networks.items(), probed):
                    sittings[name].shares[material, moment] = network.share_recalled(material)

        while not any(event["event"] == "finished" for event in reversed(log.events)):
            with suppress(Quit):  # a visit is over
                self._procedure(chorus, log, seat, probe).run()
        later = derive_session(Path(), [log.events[0], *log.events[len(past.events) :]])
        for recall, answers in zip(later.recalls, chorus.answers, strict=True):
            if recall.moment is not None:
                for sitting, answer in zip(sittings.values(), answers, strict=True):
                    own = recall._replace(answer=answer, correct=answer == recall.expected)
                    sitting.recalls.append(own)
        return sittings

    def _procedure(
        self,
        network: Participant,
        log: EventLog,
        seat: Seat,
        *at_moment: Callable[[int], None],
    ) -> Procedure:
        presenter = Presenter(Dialogue(network, log, self.script.texts), self.protocol)
        return Procedure(presenter, self.protocol, seat.cell, seat.order, *at_moment)


def _forks(
    network: NetworkParticipant, kinds: Mapping[str, NetworkKind]
) -> dict[str, NetworkParticipant]:
    """Fork a network at the gate. The kinds that make a transfer share it."""
    forks, transferred = {}, None
    for name, kind in kinds.items():
        if not kind.settings.method.makes_transfer:
            forks[name] = network.fork(kind)
            continue
        if transferred is None:
            transferred = network.fork(kind)
            while transferred.trainer.is_transferring:
                transferred.trainer.transfer()
        forks[name] = transferred.fork(kind)
    return forks


def _learns_alike(one: NetworkKind, other: NetworkKind) -> bool:
    """The first contender's transfer serves the others, which must then ask for no other."""
    own, theirs = (
        {k: v for k, v in each.given.items() if k not in _OF_PROTECTION} for each in (one, other)
    )
    if other.settings.refresh != "pseudopatterns":
        own = {name: value for name, value in own.items() if name not in _OF_REFRESHING}
    return own == theirs
