"""Run as a program: sessions in forked processes that are killed at seeded points, then resumed.

Each response is written to ID.acknowledged when the screen after it appears.
"""

import json
import os
import signal
import sys
import traceback
from random import Random

from human_exp import json_lines
from human_exp.session.interface import ENTER
from human_exp.study import Study
from tests.human_exp.people import Person, sit


class Witness(Person):
    def __init__(self, path, random):
        super().__init__(self.sometimes_errs)
        self.file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.chance = random.random
        self.answer = self.entered = None

    def sometimes_errs(self, person, question):
        wrong = question.kind == "recall" and self.chance() < 0.05
        answer = "0" if wrong else question.expected
        self.answer = [question.expected, answer] if question.kind in ("recall", "sum") else None
        return [*answer, ENTER]

    def next_key(self, timeout):
        key = super().next_key(timeout)
        if key and key.name == ENTER:
            self.entered = self.answer
        return key

    def show(self, frame, seconds=0):
        if self.entered:
            os.write(self.file, json.dumps(self.entered).encode() + b"\n")
            self.entered = None
        return super().show(frame, seconds)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_at_call(calls):
    """At any call or return at all, in the product or a library."""
    remaining = iter(range(calls, -1, -1))
    sys.setprofile(lambda *event: next(remaining) or die())


def die_in_write(writes, random):
    """As in a power cut, only some of a line reaches the disk."""
    write, remaining = json_lines._write, iter(range(writes, -1, -1))

    def torn(path, data):
        if next(remaining):
            return write(path, data)
        write(path, data[: random.choice([random.randrange(len(data)), -1])])
        return die()

    json_lines._write = torn


def attempt(study, participant, seed, doomed):
    """Returns whether the process was killed."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    try:
        random = Random(seed)
        person = Witness(study.folder.parent / f"{participant}.acknowledged", random)
        if doomed and seed % 3:
            die_at_call(random.randrange(1, 150_000))
        elif doomed:
            die_in_write(random.randrange(120), random)
        sit(study, participant, person)
    except BaseException:
        sys.setprofile(None)
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def main(folder, wanted):
    os.fsync = lambda descriptor: None  # a killed process loses nothing that it has written
    study, kills, number, seed = Study(folder), 0, 1, 0
    while kills < wanted or study.session(str(number)):
        seed += 1
        kills += attempt(study, str(number), seed, doomed=kills < wanted)
        session = study.session(str(number))
        number += bool(session and not session.resumable)
    print(kills)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
