"""What the assistant asks for in the form, and the commands that carry it out."""

from dataclasses import dataclass, field

from engine.errors import InputError
from human_exp.screen.desktop import Position
from human_exp.session.results import Session
from human_exp.study import Study
from human_exp.study.consent import record_consent
from human_exp.study.records import Demographics
from human_exp.study.running import admit

_MAIN_SCREEN = Position(0, 0)


@dataclass(frozen=True)
class Booking:
    participant: str
    consented: bool = False
    demographics: Demographics = field(default_factory=Demographics)
    pilot: bool = False
    speed: float = 1
    screen: Position = _MAIN_SCREEN
    windowed: bool = False

    def prepare(self, study: Study) -> Session | None:
        """Refuses what may not start. For a known ID, returns the session to be resumed."""
        if not self.participant.strip():
            raise InputError("Enter the participant's ID.")
        with study.reading() as contents:
            admission = admit(contents, self.participant, pilot=self.pilot)
        if admission.needs_consent and not (self.consented or admission.script.protocol.consent):
            raise InputError("Obtain the participant's consent first, and tick its box.")
        if admission.needs_consent and not self.consented and any(self.demographics):
            raise InputError(
                "Demographics are stored only with consent. Tick its box, or clear them and record "
                "them after the session with `rsrn study consent`."
            )
        return admission.earlier

    def record(self, study: Study, earlier: Session | None) -> None:
        """Record consent once the person is known to be right, but never over a session's own."""
        if self.consented and not (self.pilot or (earlier and earlier.consented)):
            record_consent(study, self.participant, self.demographics)

    def session_command(self, study: Study) -> list[str]:
        pilot = ["--pilot", f"--speed={self.speed:g}"] if self.pilot else []
        return ["session", *self._place(study), f"--participant={self.participant}", *pilot]

    def check_command(self, study: Study) -> list[str]:
        return ["study", "check", *self._place(study)]

    def _place(self, study: Study) -> list[str]:
        windowed = ["--windowed"] if self.windowed else []
        return [
            str(study.folder.absolute()),
            f"--screen={self.screen.x},{self.screen.y}",
            *windowed,
        ]
