"""What must hold between a protocol's settings. The first fault is raised as a `Mistake`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from math import prod

from engine.errors import unknown
from human_exp.protocol import formats
from human_exp.protocol.mistakes import Mistake, TomlPath
from human_exp.protocol.parts import Part
from human_exp.protocol.scoring import fold
from human_exp.protocol.sequences import is_words, items_of
from human_exp.protocol.settings import Arm, BaseProtocol
from human_exp.protocol.squares import is_confounded

MAX_CONDITIONS = 10
MAX_ITEMS_A_SESSION = 20_000  # shown or asked for; more could outgrow a log's limit
_OWN_PHASES = "instructions", "practice", "end"


def check(protocol: BaseProtocol) -> None:
    if protocol.smallest_term > protocol.largest_term:
        raise Mistake("smallest_term should not exceed largest_term.", "smallest_term")
    _check_factors(protocol)
    _check_names(protocol)
    for condition in protocol.conditions:
        arm = protocol.arm(condition)
        _check_materials(protocol, arm)
        _check_parts(protocol, arm)
        _check_schedule(protocol, arm)
    _check_contrasts(protocol)
    _check_all_is_used(protocol)


def check_fit_to_run(protocol: BaseProtocol) -> None:
    """What a study that was frozen under format 1 may have, but none may now begin with."""
    if not isinstance(protocol.square, str) and is_confounded(protocol.square):
        raise Mistake(
            "square confounds sequence with moment: every moment must have the same sequences, "
            'equally often. Add the rows that are missing, or write "balanced".',
            "square",
        )
    for arm in map(protocol.arm, protocol.conditions):
        sizes = {name: sum(len(items_of(s)) for s in own) for name, own in arm.materials.items()}
        spans = arm.presentations()
        items = len(arm.moments) * sum(sizes.values()) + sum(
            sizes[part.material]
            * len(part.trials)
            * len(spans.get(part.name, range(part.blocks or 1)))
            for part in arm.learning + arm.testing
        )
        if items > MAX_ITEMS_A_SESSION:
            raise Mistake(
                f"a session would have about {items:,} items, and the limit is "
                f"{MAX_ITEMS_A_SESSION:,}. Shorten it."
            )


def _parts(protocol: BaseProtocol) -> Iterator[tuple[Part, TomlPath]]:
    for table, parts in ("learning", protocol.learning), ("testing", protocol.testing):
        yield from ((part, (table, index)) for index, part in enumerate(parts))


def _place(protocol: BaseProtocol, part: Part) -> TomlPath:
    return next(place for each, place in _parts(protocol) if each is part)


def _require(kind: str, name: str, known: Collection[str], *place: str | int) -> None:
    if name not in known:
        raise Mistake(str(unknown(kind, name, known)) if known else f"there is no {kind}.", *place)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _levels(protocol: BaseProtocol) -> list[str]:
    return [name for levels in protocol.factors.values() for name in levels]


def _check_factors(protocol: BaseProtocol) -> None:
    overridden: list[str] = []
    for factor, levels in protocol.factors.items():
        if len(levels) < 2 or factor in ("group", "moment"):
            raise Mistake(
                "a factor needs two levels or more, and a name other than group or moment.",
                *("factors", factor),
            )
        own: set[str] = set()
        for name, level in levels.items():
            for material in level.materials:
                replaceable = protocol.materials.keys() - {"old"}
                _require(
                    "new material", material, replaceable, "factors", factor, name, "materials"
                )
            own |= level.model_dump(exclude_none=True).keys() - {"materials"}
            own |= level.materials.keys()
        overridden += own
    for name in _repeated(overridden):
        raise Mistake(f"two factors both set {name}. Leave it to one.", "factors")
    for name in _repeated(map(str.casefold, _levels(protocol))):
        raise Mistake(f"two levels are called {name}. Give each its own name.", "factors")
    if prod(map(len, protocol.factors.values())) > MAX_CONDITIONS:
        raise Mistake(f"the factors give over {MAX_CONDITIONS} conditions, the limit.", "factors")


def _check_names(protocol: BaseProtocol) -> None:
    if "old" not in protocol.materials or protocol.materials.keys() & {"sum", "practice"}:
        raise Mistake("materials should have old, and neither sum nor practice.", "materials")
    texts = [*formats.names("texts"), *protocol.texts]
    for name in _repeated(texts):
        raise Mistake(f"{name} is a text in texts/. Edit it there, or rename this.", "texts", name)
    for material, text in protocol.labels.items():
        _require("material", material, protocol.materials, "labels", material)
        _require("text", text, texts, "labels", material)
    for part, place in _parts(protocol):
        if part.name in _OWN_PHASES:
            raise Mistake(
                f"{part.name} is the name of a fixed step. Choose another.", *place, "name"
            )
        if part.text:
            _require("text", part.text, texts, *place, "text")
        for level in part.only:
            _require("level", level, _levels(protocol), *place, "only")
        _require("material", part.material, protocol.materials, *place, "material")
        for name in part.test:
            _require("material", name, [*protocol.materials, "sum"], *place, "test")
        if place[0] == "learning" and (part.kind != "blocks" or part.test):
            raise Mistake("a rest, a leave or a test belongs under [[testing]].", *place)
    for table in "contrasts", "questions":
        for name in _repeated(each.name for each in getattr(protocol, table)):
            raise Mistake(f"two {table} are called {name}. Rename one.", table)


def _check_materials(protocol: BaseProtocol, arm: Arm) -> None:
    practice = {"practice": (protocol.practice_sequence,)} if protocol.practice_sequence else {}
    owners: dict[str, str] = {}
    for material, sequences in (arm.materials | practice).items():
        place = ("practice_sequence",) if material in practice else ("materials", material)
        for sequence in sequences:
            if is_words(sequence) != protocol.has_words:
                raise Mistake(
                    f"{sequence} and {arm.materials['old'][0]} are not both of words, or both of "
                    "characters. Write a sequence of words as one text, with spaces.",
                    *place,
                )
            cue = items_of(sequence)[0]
            if other := owners.get(fold(cue, protocol.language)):
                labels = {protocol.labels.get(material), protocol.labels.get(other)} - {None}
                if len(labels) < 2:
                    remedy = ", or each material a label" * (material not in (other, "practice"))
                    problem = f"two sequences start with {cue}. Give each its own cue{remedy}."
                    raise Mistake(problem, *place)
            owners[fold(cue, protocol.language)] = material


def _check_parts(protocol: BaseProtocol, arm: Arm) -> None:
    for name in _repeated(part.name for part in arm.learning + arm.testing):
        *_, twin = (part for part in arm.learning + arm.testing if part.name == name)
        raise Mistake(f"two parts are called {name}. Rename one.", *_place(protocol, twin), "name")
    if not (arm.learning and "show" in arm.learning[0].trials):
        raise Mistake("learning should begin with a part that shows its material.", "learning")
    if arm.testing and arm.testing[-1].kind == "leave":
        raise Mistake("nothing follows this leave.", *_place(protocol, arm.testing[-1]))
    taught: set[str] = set()
    for part in arm.learning + arm.testing:
        if part.test and "old" not in taught:
            raise Mistake("old is tested before it is learned.", *_place(protocol, part), "test")
        taught |= {part.material} if part.teaches else set()
        recalled = {*part.test, *[part.material] * ("recall" in part.trials)} - {"sum"}
        for name in sorted(recalled - taught):
            problem = f"{name} is recalled by participants who have not been shown it."
            raise Mistake(problem, *_place(protocol, part))


def _check_schedule(protocol: BaseProtocol, arm: Arm) -> None:
    if list(arm.moments) != sorted(set(arm.moments)):
        own = arm.moments == protocol.test_moments
        raise Mistake("test_moments should increase.", "test_moments" if own else "factors")
    if not (tested := [part for part in arm.testing if part.test]):
        raise Mistake("every condition needs a part with a test.", "testing")
    for part in tested[:-1]:
        if part.blocks is None:
            problem = "give blocks: only the last part with a test can run to the last moment."
            raise Mistake(problem, *_place(protocol, part))
    span = arm.presentations()[tested[-1].name]
    if span.stop <= arm.moments[-1] or (not span and tested[1:]):
        raise Mistake(
            f"the parts with a test give {span.stop - 1} presentations, but the last moment is "
            f"{arm.moments[-1]}. Change blocks or test_moments.",
            *_place(protocol, tested[-1]),
        )
    for group, row in enumerate(() if isinstance(protocol.square, str) else protocol.square, 1):
        if len(row) != len(arm.moments):
            raise Mistake(
                f"row {group} of square has {len(row)} entries for {len(arm.moments)} "
                "test_moments. Give it one for each.",
                "square",
            )
        if max(row) > (count := len(arm.materials["old"])):
            raise Mistake(
                f"row {group} of square names sequence {max(row)}, but there are only {count} old "
                "sequences.",
                "square",
            )


def _check_contrasts(protocol: BaseProtocol) -> None:
    for index, contrast in enumerate(protocol.contrasts):
        place, levels = ("contrasts", index), set(contrast.levels)
        for level in contrast.levels:
            _require("level", level, _levels(protocol), *place, "levels")
        if levels and not any(levels <= each.keys() for each in protocol.factors.values()):
            raise Mistake("levels should be of one factor.", *place, "levels")
        for condition, moment in protocol.weights(contrast):
            if moment not in protocol.arm(condition).moments:
                raise Mistake(
                    f"the contrast {contrast.name} needs moment {moment}, at which condition "
                    f"{condition} is not tested. Change the contrast or test_moments.",
                    *place,
                    "moments",
                )


def _check_all_is_used(protocol: BaseProtocol) -> None:
    arms = [protocol.arm(condition) for condition in protocol.conditions]
    given = [part for arm in arms for part in arm.learning + arm.testing]
    for part, place in _parts(protocol):
        if part.blocks != 0 and part not in given:
            raise Mistake("nobody has all the levels in only, so nobody gets this part.", *place)
    for name in sorted(protocol.materials.keys() - {part.material for part in given}):
        raise Mistake(f"no part uses the material {name}. Use it, or remove it.", "materials", name)
    if protocol.least_sum_accuracy and not protocol.has_sums:
        raise Mistake("least_sum_accuracy is set, but there are no sums.", "least_sum_accuracy")
    if protocol.most_rounds and not any(part.until_perfect for part in given):
        raise Mistake("most_rounds is set, but no part goes on until_perfect.", "most_rounds")
