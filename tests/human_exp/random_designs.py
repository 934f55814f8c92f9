"""Random designs, as a lab would write them: a TOML file, a table of items and pictures.

They draw on every kind of part, trial and factor. Most are valid, and `study new` is the judge.
"""

import csv
import json

from PIL import Image

SYLLABLES = "ba", "de", "fi", "go", "ku", "lé", "mo", "ni", "pa", "ru", "so", "ti"
AWKWARD = "T-shirt", "o'clock", "ice cream", "NA", "None", "TRUE", "007", "1.5", "Fuß", "-ing"


class Draft:
    def __init__(self, random, folder):
        self.random, self.folder = random, folder
        self.length = random.choice([2, 2, 2, 3, 4])
        self.kind = random.choice(["characters", "words", "words", "table", "table", "pictures"])
        self.has_moments = random.random() < 0.4
        self.names = ["old", "new"] if self.has_moments or self.chance(0.2) else ["first", "second"]
        self.shares_cues = self.chance(0.5)
        self.levels, self.rotated = [], []
        self.fields = {"gate_minutes": 600, "practice_sequence": ""}
        self._add_factors()
        self._add_materials()
        self._add_parts()
        self._add_settings()
        self._add_contrasts()

    def write(self):
        lines = (f"{name} = {as_toml(value)}\n" for name, value in self.fields.items())
        (path := self.folder / "design.toml").write_text("".join(lines), encoding="utf-8")
        return path

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def _add_factors(self):
        shapes = self.pick((), (), (2,), (2,), (3,), (2, 2))
        names = self.random.sample(["condition", "room", "delay"], len(shapes))
        self.levels = [
            [f"{name[0]}{n}" for n in range(k)] for name, k in zip(names, shapes, strict=True)
        ]
        if names:
            self.fields["factors"] = {
                name: {level: {} for level in levels}
                for name, levels in zip(names, self.levels, strict=True)
            }

    def _items(self):
        if self.kind == "characters":
            return iter(self.random.sample("ABCDEFGHJKLMNPQRSTUVWXYZ23456789", 32))
        words = [a + b + c for a in SYLLABLES for b in SYLLABLES for c in ("", "n")]
        words = self.random.sample(words, 120)
        if self.chance(0.4):
            words[: len(AWKWARD)] = AWKWARD
            words[:40] = self.random.sample(words[:40], 40)
        return iter([word.upper() for word in words] if self.chance(0.2) else words)

    def _add_materials(self):
        items, (first, second) = self._items(), self.names
        in_table = self.kind in ("table", "pictures")
        count = self.pick(4, 4, 6, 8) if in_table else self.pick(1, 2, 3, 4)
        one = [[next(items) for _ in range(self.length)] for _ in range(count)]
        other = [[next(items) for _ in range(self.length)] for _ in range(count)]
        if self.kind == "pictures":
            (self.folder / "pictures").mkdir()
            for number, sequence in enumerate(one):
                sequence[0] = f"pictures/p{number}.png"
                Image.new("L", (4, 4), 20 * number).save(self.folder / sequence[0])
        self.word = one[0][-1]
        if self.shares_cues:
            self.fields["labels"] = {first: "first_list", second: "second_list"}
        if in_table:
            self._add_table(one, other, items)
            return
        between = "" if self.kind == "characters" else " | "
        if self.shares_cues:
            other = [[ours[0], *theirs[1:]] for ours, theirs in zip(one, other, strict=True)]
        lists = [[between.join(sequence) for sequence in own] for own in (one, other)]
        self.fields["materials"] = {first: lists[0], second: lists[1][: self.pick(1, count)]}
        if self.levels and self.chance(0.3):
            level = next(iter(self.fields["factors"].values()))[self.levels[0][0]]
            level["materials"] = {second: lists[1][-1:]}

    def _add_table(self, one, other, items):
        columns = [[f"{name}{n}" for n in range(self.length)] for name in "ab"]
        rows = [
            dict(zip(columns[0] + columns[1], ours + theirs, strict=True))
            for ours, theirs in zip(one, other, strict=True)
        ]
        kinds = self.pick(None, ("high", "low"), ("1", "2"), ("NA", "yes"))
        for number, row in enumerate(rows):
            row |= {"Frequency": kinds[number // 2 % 2]} if kinds else {}
        shared = [columns[0][0], *columns[1][1:]]
        second = {"columns": shared if self.shares_cues else columns[1]}
        if self.chance(0.6):
            self.rotated = ["A-C", "C-D"]
            self.fields["rotation"] = {"factors": {"pair_type": self.rotated}}
            if self.shares_cues:
                second = {"columns": {"A-C": shared, "C-D": columns[1]}}
            else:
                second["where"] = {"pair_type": "A-C"}
            if self.chance(0.5):
                self.fields["rotation"]["column"] = "list"
                rows = [row | {"list": str(number % 2 + 1)} for number, row in enumerate(rows)]
        if second["columns"] == shared and self.chance(0.8):
            rows = [{name: row[name] for name in row if name != "b0"} for row in rows]
        first = {"columns": columns[0]}
        if self.chance(0.15):
            rows, first["lures"] = [row | {"lure": next(items)} for row in rows], ["lure"]
        self.fields["materials"] = dict(zip(self.names, (first, second), strict=True))
        self.fields["items"] = rows if self.chance(0.3) else "items.csv"
        with (self.folder / "items.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=self.pick(",", ";"))
            writer.writeheader()
            writer.writerows(rows)

    def _presentation(self):
        kind = self.pick("show", "pair") if self.length == 2 else "show"
        return {"kind": kind, "seconds": 2} if self.chance(0.2) else kind

    def _question(self, both=False):
        kinds = ["recall", "choice"] + (["cued"] if self.length == 2 else [])
        trial = {"kind": self.pick(*kinds, *(["both"] * 2 if both and self.length == 2 else []))}
        if trial["kind"] == "choice":
            trial |= self.pick(
                {}, {}, {"options": 3}, {"keys": "fj"}, {"from_position": self.length}
            )
        if self.chance(0.25):
            trial["deadline"] = self.pick(3, 6)
        rating = self.pick("rating", {"kind": "rating", "name": "ease", "levels": 3, "deadline": 5})
        return [trial, rating] if self.chance(0.3) else [trial]

    def _add_parts(self):
        first, second = self.names
        learning = [{"name": "study", "material": first, "trials": [self._presentation()]}]
        learning[0]["blocks"] = self.pick(1, 2, 4)
        if self.chance(0.15):
            learning[0]["trials"].append({"kind": "rating", "name": "liking"})
        if self.chance(0.6):
            length = self.pick(
                {"blocks": 2}, {"until_perfect": True}, {"criterion": 0.5, "blocks": 3}
            )
            feedback = (
                "correction" if "until_perfect" in length else self.pick("none", "correction")
            )
            trials = (["sum"] if self.chance(0.3) else []) + self._question()
            learning.append(
                {"name": "learn", "material": first, "trials": trials, "feedback": feedback}
                | length
            )
        if self.chance(0.15):
            learning.append(
                {"name": "before", "kind": "test", "material": first, "trials": self._question()}
            )
        testing = []
        if self.chance(0.5):
            pause = self.pick({"kind": "rest", "minutes": 0.2}, {"kind": "leave", "hours": [0, 30]})
            testing.append({"name": "pause"} | pause | self._only(0.3))
        interference = {"name": "interfere", "material": second, "trials": [self._presentation()]}
        if self.has_moments:
            testing += self._with_moments(interference)
        else:
            if self.chance(0.3):
                interference |= {
                    "material": self.names,
                    "order": self.pick("mixed", "blocked", "interleaved"),
                }
            testing.append(interference | {"blocks": self.pick(1, 2)})
        if self.chance(0.15):
            filler = {
                "name": "filler",
                "material": first,
                "trials": [self.pick("wait", "sum")],
                "blocks": 1,
            }
            testing.append(filler | self._only(0.5))
        for name in ["final", "again"][
            : self.pick(0, 0, 1) if self.has_moments else self.pick(1, 1, 2)
        ]:
            material = self.pick(first, self.names, self.names)
            test = {"name": name, "kind": "test", "material": material}
            test["trials"] = self._question(both=material == self.names)
            if self.chance(0.2):
                test["blocks"] = 2
            if self.rotated and self.chance(0.1):
                test["where"] = {"pair_type": "A-C"}
            testing.append(test | (self._only(0.3) if name == "again" else {}))
        self.fields |= {"learning": learning, "testing": testing}

    def _with_moments(self, part):
        moments = self.pick([1], [0, 1], [1, 2], [0, 1, 3], [1, 2, 3])
        self.fields |= {"test_moments": moments, "square": self.pick("all", "all", "balanced")}
        if self.chance(0.25):
            self.fields["tested_once"] = True
        elif self.levels and self.chance(0.2):
            level = next(iter(self.fields["factors"].values()))[self.levels[0][-1]]
            level |= self.pick({"test_moments": moments[-1:]}, {"tested_once": True})
        part["test"] = self.pick(["old"], ["old", "new"], ["sum", "old", "sum", "new"])
        if self.chance(0.5):
            part["test_trials"] = self._question(both=part["test"] == ["old", "new"])
        if self.levels and len(self.levels[0]) == 2 and self.chance(0.3):
            control = {"trials": ["wait"], "test": ["old"], "only": self.levels[0][1:]}
            return [part | {"only": self.levels[0][:1]}, part | control]
        return [part]

    def _only(self, probability):
        return (
            {"only": [self.pick(*self.levels[0])]}
            if self.levels and self.chance(probability)
            else {}
        )

    def _add_settings(self):
        mood = {"name": "mood", "when": self.pick("before", "after"), "text": "How are you?"}
        options = {
            "language": "fr",
            "guidance": False,
            "avoid_repeats": False,
            "consent": ["Our terms."],
            "target": 12,
            "photodiode": "top-left",
            "questions": [
                mood | {"shared": self.chance(0.7)} | self.pick({}, {"choices": ["Well", "=)"]})
            ],
        }
        if self.kind != "characters":
            options |= {"typos": 1, "accept": {self.word: ["other"]}}
        written = json.dumps(self.fields)
        if '"sum"' in written:
            options["least_sum_accuracy"] = 0.8
        if "until_perfect" in written:
            options["most_rounds"] = 4
        if self.length == 2:
            options["practice_sequence"] = "IO" if self.kind == "characters" else "ladder onion"
        self.fields |= {name: value for name, value in options.items() if self.chance(0.2)}

    def _add_contrasts(self):
        moments, contrasts = self.fields.get("test_moments", []), []
        at = {"moments": moments[-1:]} if moments else {}
        candidates = [{"moments": moments[:2]}] if moments[1:] else []
        candidates += [
            at | {"levels": levels[:2]} for levels in [*self.levels, self.rotated] if levels
        ]
        if self.levels and moments[1:]:
            candidates.append({"moments": moments[-2:], "levels": self.levels[0][:2]})
        if self.levels and self.rotated:
            factor = next(iter(self.fields["factors"]))
            candidates.append(
                at | {"levels": {factor: self.levels[0][:2], "pair_type": self.rotated}}
            )
        for number, contrast in enumerate(candidates):
            if self.chance(0.5):
                contrast |= {"name": f"c{number}", "expect": self.pick("lower", "higher")}
                if self.chance(0.15):
                    contrast["outcome"] = self.pick("latency", "confidence")
                contrasts.append(contrast | ({"size": 0.3, "sd": 0.2} if self.chance(0.5) else {}))
        self.fields["contrasts"] = contrasts


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
