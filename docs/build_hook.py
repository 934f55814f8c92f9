"""Builds the manual into the package, so that Sphinx is not needed to read it."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ManualHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        self._scratch = TemporaryDirectory()
        site, parsed = Path(self._scratch.name, "site"), Path(self._scratch.name, "parsed")
        # An interpreter of its own keeps the packages that Sphinx imports out of the build's.
        sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--doctree-dir", parsed]
        subprocess.run([*sphinx, "docs", site], cwd=self.root, check=True)
        build_data["force_include"][str(site)] = "simulator/site"

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self._scratch.cleanup()
