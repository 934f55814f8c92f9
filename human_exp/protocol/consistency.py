"""Checks between a protocol's settings. The first mistake is raised as an `InputError`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from math import prod
from typing import TYPE_CHECKING

from engine.errors import InputError, Place, unknown
from human_exp.protocol import formats, item_checks
from human_exp.protocol.analysis_plan import describe
from human_exp.protocol.arms import Arm
from human_exp.protocol.parts import Part
from human_exp.protocol.squares import is_confounded
from human_exp.trials.columns import OF_THE_PARTICIPANT, OF_THE_STEP
from human_exp.trials.kinds import kind_texts

if TYPE_CHECKING:
    from human_exp.protocol.protocol import Protocol

MAX_CONDITIONS = 10
MAX_IN_SQUARE = 30  # old sequences
MAX_ITEMS_A_SESSION = 20_000  # shown or asked for; more could outgrow a log's limit
_OWN_PHASES = "instructions", "practice", "end"
_OWN_COLUMNS = *OF_THE_PARTICIPANT, *OF_THE_STEP, "test", "latency", "timed_out", "analysed"


def check(protocol: "Protocol") -> None:
    """Refuse a protocol whose settings, parts, items or contrasts do not fit together."""
    if protocol.smallest_term > protocol.largest_term:
        raise InputError("smallest_term should not exceed largest_term.", "smallest_term")
    if "://" in protocol.marker_port and protocol.marker_port != "loop://":
        problem = "marker_port should be a port of the computer, such as COM3 or /dev/ttyUSB0."
        raise InputError(problem, "marker_port")
    _check_factors(protocol)
    _check_names(protocol)
    item_checks.check_table(protocol)
    for arm in protocol.arms.values():
        _check_parts(protocol, arm)
        item_checks.check_materials(protocol, arm)
        if protocol.has_moments:
            _check_schedule(protocol, arm)
    _check_all_is_used(protocol)
    item_checks.check_answers(protocol)
    if protocol.contrasts:
        describe(protocol)  # refuses a contrast of means that the design does not have


def check_fit_to_run(protocol: "Protocol") -> None:
    """Refuse a protocol with a confounded square, a part that may never end, or too many items.

    A square is confounded if its moments do not all test the same sequences. Earlier formats
    allowed these faults, so a study that is frozen already is not checked for them.
    """
    if not isinstance(protocol.square, str) and is_confounded(protocol.square):
        raise InputError(
            "square confounds sequence with moment: every moment must have the same sequences, "
            'equally often. Add the rows that are missing, or write "balanced".',
            "square",
        )
    for arm in protocol.arms.values():
        _check_parts_can_end(protocol, arm)
    items = max(map(_items_in_session, protocol.arms.values()))
    if items > MAX_ITEMS_A_SESSION:
        raise InputError(
            f"a session would have about {items:,} items, and the limit is "
            f"{MAX_ITEMS_A_SESSION:,}. Shorten it."
        )


def _check_parts_can_end(protocol: "Protocol", arm: Arm) -> None:
    """Refuse a testing part with a criterion, no limit of rounds, and no sight of the answers."""
    for part in arm.testing:
        if part.share_needed and not (part.blocks or part.teaches or arm.shown_again(part)):
            raise InputError(
                "this part might never end, since nothing in it shows the right answers. Give it "
                'feedback = "correction", or a criterion with the most rounds as blocks.',
                *protocol.place_of(part),
            )


def _items_in_session(arm: Arm) -> int:
    """Estimate how many items one session shows or asks for."""
    spans = arm.presentations()
    in_a_test = sum(len(stimulus.items) for stimuli in arm.stimuli.values() for stimulus in stimuli)
    items = len(arm.moments) * in_a_test
    for part in arm.parts:
        blocks = len(spans[part.name]) if part.test else part.blocks or 1
        in_block = sum(len(stimulus.items) for stimulus in arm.stimuli_of(part))
        items += blocks * len(part.trials) * in_block
    return items


def _parts_with_places(protocol: "Protocol") -> Iterator[tuple[Part, Place]]:
    """Yield each part with its place in the protocol's file."""
    return ((part, protocol.place_of(part)) for part in protocol.parts)


def _require(kind: str, name: str, known: Collection[str], *place: str | int) -> None:
    """Refuse the name of a material, a text or the like if it is not among those `known`."""
    if not known:
        raise InputError(f"there is no {kind}.", *place)
    if name not in known:
        raise unknown(kind, name, sorted(known), place)


def _repeated(names: Iterable[str]) -> str | None:
    """Return the first name that comes more than once, if any does."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _levels(protocol: "Protocol") -> list[str]:
    """Return the names of the levels of all the factors between participants."""
    return [name for levels in protocol.factors.values() for name in levels]


def _check_factors(protocol: "Protocol") -> None:
    """Refuse factors between participants that cannot be run.

    That is one with a single level or a reserved name, a level that replaces a material which it
    may not, two factors that set the same thing, two levels of one name, and too many conditions.
    """
    overridden: list[str] = []
    replaceable = set(protocol.materials)
    if protocol.has_moments:
        replaceable.discard("old")
    for factor, levels in protocol.factors.items():
        if len(levels) < 2 or factor in ("group", "moment"):
            raise InputError(
                "a factor needs two levels or more, and a name other than group or moment.",
                *("factors", factor),
            )
        set_by_factor: set[str] = set()
        for name, level in levels.items():
            for material in level.materials:
                _require(
                    "new material", material, replaceable, "factors", factor, name, "materials"
                )
            set_by_factor |= level.model_dump(exclude_none=True).keys() - {"materials"}
            set_by_factor |= level.materials.keys()
        overridden += set_by_factor
    if twice := _repeated(overridden):
        raise InputError(f"two factors both set {twice}. Leave it to one.", "factors")
    rotated = [level for levels in protocol.rotated_factors.values() for level in levels]
    if twice := _repeated(map(str.casefold, [*_levels(protocol), *rotated])):
        raise InputError(f"two levels are called {twice}. Give each its own name.", "factors")
    if prod(map(len, protocol.factors.values())) > MAX_CONDITIONS:
        raise InputError(
            f"the factors give over {MAX_CONDITIONS} conditions, the limit.", "factors"
        )


def _check_names(protocol: "Protocol") -> None:
    """Refuse a name that is reserved, given twice, or refers to no material, text or level.

    It also refuses a leave or a test at moments among the learning parts.
    """
    if protocol.materials.keys() & {"sum", "practice"}:
        raise InputError("a material cannot be called sum or practice. Rename it.", "materials")
    texts = {*formats.names("texts"), *kind_texts("en"), *protocol.texts}
    # A stored protocol may have given its own text a name that a later format took.
    if taken := [name for name in protocol.texts if name in formats.names("texts", 3)]:
        raise InputError(
            f"{taken[0]} is a text in texts/. Edit it there, or rename this.", "texts", taken[0]
        )
    for material, text in protocol.labels.items():
        _require("material", material, protocol.materials, "labels", material)
        _require("text", text, texts, "labels", material)
    for part, place in _parts_with_places(protocol):
        if part.name in _OWN_PHASES:
            raise InputError(
                f"{part.name} is the name of a fixed step. Choose another.", *place, "name"
            )
        if part.text:
            _require("text", part.text, texts, *place, "text")
        for level in part.only:
            _require("level", level, _levels(protocol), *place, "only")
        uses_default = part.materials and "material" not in part.model_fields_set
        if uses_default and "old" not in protocol.materials:
            raise InputError(_missing_material(part, protocol), *place)
        for name in part.materials:
            _require("material", name, protocol.materials, *place, "material")
        for kind in part.all_trials:
            if (scale := kind.scale()) and scale.column in _OWN_COLUMNS:
                raise InputError(
                    f"the data has a column {scale.column}. Choose another name.", *place
                )
        for name in part.test:
            _require("material", name, [*protocol.materials, "sum"], *place, "test")
        if place[0] == "learning" and (part.kind == "leave" or part.test):
            raise InputError("a leave, or a test at moments, belongs under [[testing]].", *place)
    for table in "contrasts", "questions":
        if twice := _repeated(entry.name for entry in getattr(protocol, table)):
            raise InputError(f"two {table} are called {twice}. Rename one.", table)


def _missing_material(part: Part, protocol: "Protocol") -> str:
    """Return the message for a part that names no material, where the default does not exist."""
    if part.has_only_sums and not part.test:
        return (
            "a block has a sum for each sequence. Give a material, or seconds in place of blocks."
        )
    return f"give this part a material. Choose from: {', '.join(protocol.materials)}."


def _check_parts(protocol: "Protocol", arm: Arm) -> None:
    """Refuse parts that do not make a whole session for one condition and rotation.

    Their names must differ, learning must begin with trials, a leave cannot come last, there must
    be a test, and no material may be asked for without being shown.
    """
    if name := _repeated(part.name for part in arm.parts):
        second = [part for part in arm.parts if part.name == name][-1]
        raise InputError(
            f"two parts are called {name}. Rename one.", *protocol.place_of(second), "name"
        )
    if not (arm.learning and arm.learning[0].trials):
        raise InputError("learning should begin with a part that has trials.", "learning")
    if arm.testing and arm.testing[-1].kind == "leave":
        raise InputError("nothing follows this leave.", *protocol.place_of(arm.testing[-1]))
    if not any(part.test or part.kind == "test" for part in arm.parts):
        raise InputError(
            'every condition needs a test, such as a part with kind = "test".', "testing"
        )
    ever_taught = {name for part in arm.parts if part.teaches for name in part.materials}
    taught: set[str] = set()
    for part in arm.parts:
        if part.test and "old" not in taught:
            raise InputError(
                "old is tested before it is learned.", *protocol.place_of(part), "test"
            )
        if part.teaches:
            taught.update(part.materials)
        asked = part.materials if any(kind.tests_learning() for kind in part.trials) else ()
        known = ever_taught if part.kind == "test" else taught  # a test may come before learning
        if unseen := sorted({*part.tested, *asked} - known):
            problem = f"{unseen[0]} is recalled by participants who have not been shown it."
            raise InputError(problem, *protocol.place_of(part))


def _check_schedule(protocol: "Protocol", arm: Arm) -> None:
    """Refuse test moments that do not increase or that the parts never reach.

    It also refuses parts with a test that cannot be given, and a square of test orders that does
    not fit the moments or the old sequences.
    """
    if list(arm.moments) != sorted(set(arm.moments)):
        is_protocols = arm.moments == protocol.test_moments
        raise InputError(
            "test_moments should increase.", "test_moments" if is_protocols else "factors"
        )
    if not (tested := [part for part in arm.testing if part.test]):
        raise InputError("every condition needs a part with a test at moments.", "testing")
    for part in tested:
        if part.test_trials[0].takes_all_of_a_cue and "sum" in part.test:
            problem = "these test_trials take the materials together, so test cannot have a sum."
            raise InputError(problem, *protocol.place_of(part), "test")
    for part in tested[:-1]:
        if part.blocks is None:
            problem = "give blocks: only the last part with a test can run to the last moment."
            raise InputError(problem, *protocol.place_of(part))
    span = arm.presentations()[tested[-1].name]
    if span.stop <= arm.moments[-1] or (not span and len(tested) > 1):
        raise InputError(
            f"the parts with a test give {span.stop - 1} presentations, but the last moment is "
            f"{arm.moments[-1]}. Change blocks or test_moments.",
            *protocol.place_of(tested[-1]),
        )
    count = len(arm.stimuli["old"])
    if protocol.square != "all":
        _check_square_is_possible(protocol, count, tested)
    if isinstance(protocol.square, str):
        return
    for group, row in enumerate(protocol.square, 1):
        if len(row) != len(arm.moments):
            raise InputError(
                f"row {group} of square has {len(row)} entries for {len(arm.moments)} "
                "test_moments. Give it one for each.",
                "square",
            )
        if max(row) > count:
            raise InputError(
                f"row {group} of square names sequence {max(row)}, but there are only {count} old "
                "sequences.",
                "square",
            )


def _check_square_is_possible(protocol: "Protocol", count: int, tested: list[Part]) -> None:
    """Refuse a design that cannot have a square, which tests one old sequence at each moment.

    That is one with too many old sequences (`count`), with groups that differ in their number, or
    with a test that asks for every cue.
    """
    advice = 'Write square = "all".'
    if count > MAX_IN_SQUARE:
        raise InputError(
            f"a square takes at most {MAX_IN_SQUARE} old sequences. {advice}", "square"
        )
    if any(len(arm.stimuli["old"]) != count for arm in protocol.arms.values()):
        raise InputError(f"groups have different numbers of old sequences. {advice}", "square")
    if any(part.test_trials[0].takes_all_of_a_cue for part in tested):
        raise InputError(f"these test_trials ask for every cue at each moment. {advice}", "square")


def _check_all_is_used(protocol: "Protocol") -> None:
    """Refuse a part, a material or a setting that would have no effect on any session."""
    given = [part for arm in protocol.arms.values() for part in arm.parts]
    for part, place in _parts_with_places(protocol):
        if part.blocks != 0 and part not in given:
            raise InputError("nobody has all the levels in only, so nobody gets this part.", *place)
    used = {name for part in given for name in part.materials}
    if unused := sorted(protocol.materials.keys() - used):
        problem = f"no part uses the material {unused[0]}. Use it, or remove it."
        raise InputError(problem, "materials", unused[0])
    if protocol.least_sum_accuracy and not protocol.has_sums:
        raise InputError("least_sum_accuracy is set, but there are no sums.", "least_sum_accuracy")
    if protocol.most_rounds and not any(part.share_needed for part in given):
        raise InputError("most_rounds is set, but no part has a criterion.", "most_rounds")
    if not protocol.has_moments:
        _check_no_moments(protocol)


def _check_no_moments(protocol: "Protocol") -> None:
    """Refuse `test_moments`, `tested_once` or `square` in a protocol without tests at moments."""
    problem = "would have no effect, since no part has a test at moments. Remove it."
    for name in "test_moments", "tested_once", "square":
        value = getattr(protocol, name)
        if value not in (type(protocol).model_fields[name].default, "all"):
            raise InputError(f"{name} {problem}", name)
        for factor, levels in protocol.factors.items():
            if any(getattr(level, name, None) for level in levels.values()):
                raise InputError(f"{name} {problem}", "factors", factor)
