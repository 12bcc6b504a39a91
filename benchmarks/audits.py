"""The audit of a job, against its upload."""

from statistics import median

from benchmarks.jobs import made_up_job
from benchmarks.measuring import ms, report, site_on, upload_seconds

# One in five has a word that makes the audit parse it, and one in twenty is a signal.
COMMANDS = [
    *("ls -la /app", "cat /app/main.py | head -50", "make -j4 2>&1 | tail -20", "git status && git diff") * 4,
    "cd /app && python3 -m pytest tests/ -x -q 2>&1 | tail -30",
    "cat > /app/run.sh <<'EOF'\n#!/bin/bash\n"
    + "for f in *.txt; do wc -l $f; done\n" * 20
    + "EOF\nchmod +x /app/run.sh",
    "python3 - <<'EOF'\nimport json\n" + "print(json.load(open('/app/solution.json'))['a'])\n" * 10 + "EOF",
    "cat /tests/test.sh",
]


def run(database):
    with site_on(database, 89, 8728) as site:
        for n_tasks, attempts, rounds in ((89, 5, 7), (8728, 1, 3)):
            times = []
            for number in range(rounds):
                packed = made_up_job(f"audited-{n_tasks}-{number}", n_tasks, attempts, commands=COMMANDS).tar()
                times.append((upload_seconds(site, packed), site.last_audit_seconds))
            ratio, (upload, audit) = median(a / u for u, a in times), map(median, zip(*times, strict=True))
            report(f"Audit over upload, {n_tasks * attempts:,} trials", ratio, at_most=2, detail=ms(audit, upload))
