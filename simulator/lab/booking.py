"""What the assistant asks for in the form, and the commands that carry it out."""

from dataclasses import dataclass, field

from human_exp import identifiers
from human_exp.errors import StudyError
from human_exp.records import Demographics, read_records, record_consent
from human_exp.running import admit
from human_exp.sessions import Session
from human_exp.study import Study


@dataclass(frozen=True)
class Booking:
    participant: str
    consented: bool = False
    demographics: Demographics = field(default_factory=Demographics)
    pilot: bool = False
    speed: float = 1
    screen: int = 1
    windowed: bool = False

    def prepare(self, study: Study) -> Session | None:
        """Records consent for a new ID. For a known one, returns the session to be resumed."""
        if not self.participant.strip():
            raise StudyError("Enter the participant's ID.")
        admit(study, self.participant, pilot=self.pilot)
        earlier = study.session(self.participant, pilot=self.pilot)
        if earlier or self.pilot:
            return earlier
        if self.consented:
            record_consent(study, self.participant, self.demographics)
        elif identifiers.key(self.participant) not in read_records(study).consents:
            raise StudyError("Obtain the participant's consent first, and tick its box.")
        return None

    def session_command(self, study: Study) -> list[str]:
        pilot = ["--pilot", f"--speed={self.speed:g}"] if self.pilot else []
        return ["session", *self._place(study), f"--participant={self.participant}", *pilot]

    def check_command(self, study: Study) -> list[str]:
        return ["study", "check", *self._place(study)]

    def _place(self, study: Study) -> list[str]:
        windowed = ["--windowed"] if self.windowed else []
        return [str(study.folder.absolute()), f"--screen={self.screen}", *windowed]
