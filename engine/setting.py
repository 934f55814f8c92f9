"""The record of one setting, whether it is the network's, a built-in method's or a user's.

Checks, help, the window's form and the manual's page of settings are all made from these.
"""

import copy
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Annotated, Any, Generic, Literal, Self, TypeVar, get_args, overload

from pydantic import Field, TypeAdapter, ValidationError

from engine.errors import InputError, unknown
from engine.files.validation import explain

OURS = "our choice"  # the source of a default that no paper gives
_LARGEST = 1_000_000_000  # the bound of a number that is given none

Value = TypeVar("Value", bool, int, float, str)
# When a setting first makes a difference: at the start of a run, in the transfer or the learning of
# a later phase, or at the end. Runs that differ only in it share all the work before that point.
Acts = Literal["start", "transfer", "learning", "end"]


class Setting(Generic[Value]):
    """A setting. Assign it in a method's class, and read its value from `self` under that name.

    It can then be set, swept and changed like any other, and appears in the window's form.

    Parameters
    ----------
    default : bool, int, float or str
        Also gives the type, so write 1.0 for a number that may have a fraction.
    description : str
        One sentence, for help and tooltips.
    minimum, maximum : float, optional
        The bounds of a number. By default it cannot be negative, unless its default is.
    choices : collection of str
        The values that text may take.
    needs : mapping of str to collection
        It acts only while each of these settings has one of the given values. A simulation that
        sets it to no effect is refused.
    acts : "transfer" or "learning"
        The first stage of a later phase in which it matters. Runs that differ only in this
        setting share the work before that stage.
    label : str
        Its name in plain words, for the window. By default it is made from its name.
    group : str
        Its heading in the form.
    source : str
        Where the default comes from.
    fixed : bool
        Whether it cannot change during a run.

    Examples
    --------
    >>> class Mine(engine.Method):
    ...     name = "mine"
    ...     kept = engine.Setting(20, "Patterns that are kept.", minimum=1, maximum=500)
    >>> Mine.kept.allowed
    '1 to 500'
    """

    def __init__(
        self,
        default: Value,
        description: str,
        *,
        minimum: float | None = None,
        maximum: float = _LARGEST,
        choices: Collection[str] = (),
        needs: Mapping[str, Collection[Any]] | None = None,
        acts: Acts = "transfer",
        label: str = "",
        group: str = "Your own",
        source: str = "your own",
        fixed: bool = False,
    ) -> None:
        """Declare a setting. Raises `InputError` if its default is not an allowed value."""
        if acts not in get_args(Acts):
            raise unknown("stage", acts, get_args(Acts))
        self.default: Value = default
        self.description, self.label, self.group, self.source = description, label, group, source
        if minimum is None:
            minimum = -_LARGEST if isinstance(default, int | float) and default < 0 else 0
        self.minimum, self.maximum = minimum, maximum
        self.choices: tuple[str, ...] = ()
        if isinstance(default, str):
            self.choices = tuple(choices or [default])
            is_allowed = default in self.choices
        else:
            is_allowed = not isinstance(default, int | float) or minimum <= default <= maximum
        if not is_allowed:  # results spell out every default, and could not be opened again
            raise InputError(
                f"A setting has the default {default!r}, but allows only {self.allowed}. "
                "Change one or the other."
            )
        self.needs, self.acts, self.fixed = dict(needs or {}), acts, fixed

    def __set_name__(self, owner: type, name: str) -> None:
        """Take the name of the class attribute as the setting's name, and as its default label."""
        self.name = name
        self.label = self.label or name.replace("_", " ").capitalize()

    @overload
    def __get__(self, method: None, owner: type) -> Self: ...
    @overload
    def __get__(self, method: object, owner: type) -> Value: ...
    def __get__(self, method: Any, owner: type) -> Any:
        """Return the setting's value when it is read from a method, or itself from a class."""
        return self if method is None else getattr(method.settings, self.name)

    def __repr__(self) -> str:
        return f"Setting({self.default!r}, {self.description!r})"

    @property
    def allowed(self) -> str:
        """The values that it may take, in words."""
        if isinstance(self.default, bool | str):
            return ", ".join(self.choices or ("true", "false"))
        return f"{self.minimum:,} to {self.maximum:,}"

    def parse(self, value: Any) -> Value:
        """Return a value in the setting's own type, or refuse it. It may be typed as text."""
        kind: Any = type(self.default)
        validator = _validator(kind, self.choices, self.minimum, self.maximum)
        try:
            return validator.validate_python(value)
        except ValidationError as error:
            raise explain(error, self.name) from None

    def replace(self, **attributes: Any) -> Self:
        """Return a copy of the setting with other attributes, such as narrower `needs`."""
        other = copy.copy(self)
        vars(other).update(attributes)
        return other


@lru_cache
def _validator(
    kind: Any, choices: tuple[str, ...], minimum: float, maximum: float
) -> TypeAdapter[Any]:
    """Return a pydantic validator for values of this type, within these choices or bounds."""
    if choices:
        kind = Literal[choices]
    elif kind is not bool:
        kind = Annotated[kind, Field(ge=minimum, le=maximum, allow_inf_nan=False)]
    return TypeAdapter(kind)
