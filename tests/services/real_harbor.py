"""The real Harbor, with the example tasks and the rig."""

import os
import subprocess
from pathlib import Path

from tests.programs import NO_HUB, STARTUP, Process, program
from tests.registries.publishing import example_tasks

SANDBOX = "--env rig:Sandbox"
AGENT = f"{SANDBOX} -a rig:Scripted -m example/small"
REPOSITORY = "http://127.0.0.1:9/org/tasks"


class Harbor:
    """Runs shell commands in `folder`, with Harbor on the path and REPOSITORY leading to the example tasks."""

    def __init__(self, folder, *packages, **variables):
        program("bwrap")
        self.folder, self.bin = folder, Path(program(os.environ.get("HARBOR", "harbor"))).parent
        self.env = {
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "PYTHONPATH": os.pathsep.join(map(str, (Path(__file__).parent, STARTUP, *packages))),
            **NO_HUB,
            **variables,
        }
        (folder / ".gitconfig").write_text(f'[url "{example_tasks(folder).as_uri()}"]\ninsteadOf = {REPOSITORY}\n')

    def __call__(self, command, status=0):
        """Returns what it printed."""
        done = subprocess.run(["bash", "-ec", command], cwd=self.folder, env=self.env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def start(self, command):
        return Process(["bash", "-ec", command], self.folder / "harbor.log", cwd=self.folder, env=self.env)
