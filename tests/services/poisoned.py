"""Settings under which a job folder called `poison` kills the process that reads it, as lack of memory would."""

import os
import signal

from boards.jobfiles import reader
from hbench_site.settings import *  # noqa: F403

read_job = reader.read_job
reader.read_job = lambda folder, limits: (
    os.kill(os.getpid(), signal.SIGKILL) if folder.name == "poison" else read_job(folder, limits)
)
