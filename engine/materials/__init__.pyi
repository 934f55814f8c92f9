from .grammars import UNGRAMMATICAL as UNGRAMMATICAL
from .sequences import HELD_OUT as HELD_OUT
from .sequences import Sequence as Sequence
from .sequences import whole_of as whole_of
from .sources import MATERIAL_ROLES as MATERIAL_ROLES
