"""How a setting is declared, whether it is the network's, a built-in method's or a user's."""

import copy
from collections.abc import Collection, Mapping
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar, overload

from pydantic import Field

OURS = "our choice"
USERS = "your own"

Value = TypeVar("Value", bool, int, float, str)
# When a setting first makes a difference: from the start of a run, in the transfer or the learning
# of a phase that has a past, or at the end of the run. Until then, runs that differ in it are one.
Acts = Literal["start", "transfer", "learning", "end"]


def declare(
    default: Any,
    group: str,
    source: str,
    description: str,
    *,
    fixed: bool = False,
    acts: Acts = "start",
    **bounds: Any,
) -> Any:
    """A field of `Settings`. One that is `fixed` cannot change during a run."""
    extra: dict[str, Any] = {"group": group, "source": source, "fixed": fixed, "acts": acts}
    return Field(default, description=description, json_schema_extra=extra, **bounds)


class Setting(Generic[Value]):
    """A method's setting. Assign it in the class, and read it from `self` under that name.

    It can then be set, swept and changed like any other, and appears in the window's form.

    Parameters
    ----------
    default : bool, int, float or str
        Also gives the type, so write 1.0 for a number that may have a fraction.
    description : str
        One sentence, for help and tooltips.
    minimum, maximum : float
        The bounds of a number.
    choices : collection of str
        The values that text may take.
    needs : mapping of str to collection
        It acts only while each of these settings has one of the given values. A simulation that
        sets it to no effect is refused.
    acts : "transfer" or "learning"
        The first stage of a phase in which it matters. Runs that differ in it share the earlier.
    group : str
        Its heading in the form.
    source : str
        Where the default comes from.
    """

    def __init__(
        self,
        default: Value,
        description: str,
        *,
        minimum: float = 0,
        maximum: float = 1_000_000_000,
        choices: Collection[str] = (),
        needs: Mapping[str, Collection[Any]] | None = None,
        acts: Acts = "transfer",
        group: str = "Your own",
        source: str = USERS,
    ) -> None:
        self.default: Value = default
        self.needs = dict(needs or {})
        self._acts = acts
        self._declared = group, source, description
        self._bounds: dict[str, Any] = (
            {} if isinstance(default, bool | str) else {"ge": minimum, "le": maximum}
        )
        self._choices = tuple(choices)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, method: None, owner: type) -> Self: ...
    @overload
    def __get__(self, method: object, owner: type) -> Value: ...
    def __get__(self, method: Any, owner: type) -> Any:
        return self if method is None else getattr(method.settings, self.name)

    def only_with(self, **needs: Collection[Any]) -> Self:
        """The same setting, for a method in which it acts only under these values."""
        narrowed = copy.copy(self)
        narrowed.needs = self.needs | needs
        return narrowed

    def is_same_as(self, other: "Setting[Any]") -> bool:
        return (self.default, self._declared) == (other.default, other._declared)

    def as_field(self) -> tuple[Any, Any]:
        kind: Any = type(self.default)
        if kind is str:
            kind = Literal[self._choices or (self.default,)]
        return kind, declare(self.default, *self._declared, acts=self._acts, **self._bounds)


class Declaration(NamedTuple):
    """What a form or a reference page needs to know of a setting."""

    name: str
    default: Any
    description: str
    group: str
    source: str
    fixed: bool  # for the life of a run
    acts: Acts
    choices: tuple[str, ...]
    minimum: float | None
    maximum: float | None
    methods: tuple[str, ...]  # that use it; empty if it is no method's own

    @property
    def allowed(self) -> str:
        if self.minimum is None or self.maximum is None:
            return ", ".join(self.choices or ("true", "false"))
        return f"{self.minimum:,} to {self.maximum:,}"
