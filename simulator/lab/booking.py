"""What the assistant asks for in the form, and the commands that carry it out."""

from dataclasses import dataclass, field

from engine.errors import InputError
from human_exp.screen.desktop import Position
from human_exp.study import Study
from human_exp.study.consent import record_consent
from human_exp.study.records import Demographics
from human_exp.study.running import Admission, admit

_MAIN_SCREEN = Position(0, 0)


@dataclass(frozen=True)
class Booking:
    """What the form says of a session that is to start."""

    participant: str
    consented: bool = False
    demographics: Demographics = field(default_factory=Demographics)
    pilot: bool = False
    speed: float = 1
    screen: Position = _MAIN_SCREEN
    windowed: bool = False
    marker_port: str = ""

    def prepare(self, study: Study) -> Admission:
        """Check that the session may start, and return the study's admission of the participant.

        Refuses an empty ID, invalid demographics, an ID that the study does not admit, and a
        consent that is needed but is neither ticked nor asked for on the screen. Nothing is
        recorded.
        """
        if not self.participant.strip():
            raise InputError("Enter the participant's ID.")
        self.demographics.checked()
        with study.reading() as contents:
            admission = admit(contents, self.participant, pilot=self.pilot)
        if admission.needs_consent and not (self.consented or _asks_consent_on_screen(admission)):
            raise InputError("Obtain the participant's consent first, and tick its box.")
        return admission

    def record(self, study: Study, admission: Admission) -> None:
        """Record in the study a consent on paper, with the demographics, if the form has either.

        Nothing is recorded for a pilot, for a resumed session that has its consent, or where the
        session itself asks for consent on the screen.
        """
        has_consent_or_details = self.consented or any(self.demographics)
        if (
            has_consent_or_details
            and self._is_first_consent(admission)
            and not _asks_consent_on_screen(admission)
        ):
            record_consent(study, self.participant, self.demographics)

    def session_command(self, study: Study, admission: Admission) -> list[str]:
        """Return the arguments of the `rsrn session` command that runs this session.

        Demographics are passed only where the session will record a first consent on the screen.
        """
        options = ["--pilot", f"--speed={self.speed:g}"] if self.pilot else []
        if self._is_first_consent(admission) and _asks_consent_on_screen(admission):
            options += [f"--{name}={value}" for name, value in self.demographics.checked().items()]
        return [
            "session",
            *self._folder_and_screen(study),
            f"--participant={self.participant}",
            *options,
        ]

    def check_command(self, study: Study) -> list[str]:
        """Return the arguments of the `rsrn study check` command for the chosen screen."""
        return ["study", "check", *self._folder_and_screen(study)]

    def _is_first_consent(self, admission: Admission) -> bool:
        """Return whether this is a real session whose participant's consent is not logged.

        When a session is resumed, the form must not overwrite what was given the first time.
        """
        return not (self.pilot or (admission.earlier and admission.earlier.consented))

    def _folder_and_screen(self, study: Study) -> list[str]:
        """Return a command's arguments for the study's folder, the screen and the marker port."""
        options = ["--windowed"] if self.windowed else []
        if self.marker_port:
            options.append(f"--marker-port={self.marker_port}")
        return [
            str(study.folder.absolute()),
            f"--screen={self.screen.x},{self.screen.y}",
            *options,
        ]


def _asks_consent_on_screen(admission: Admission) -> bool:
    """Return whether the protocol has a consent text for the session to show."""
    return bool(admission.script.protocol.consent)
