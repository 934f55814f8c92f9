from .definitions import COURSE_COLUMNS as COURSE_COLUMNS
from .definitions import IDENTITY_COLUMNS as IDENTITY_COLUMNS
from .definitions import RUN_COLUMNS as RUN_COLUMNS
from .optional import EXPECTED_SUPPORT as EXPECTED_SUPPORT
from .scores import Record as Record
from .scores import predictions_of as predictions_of
