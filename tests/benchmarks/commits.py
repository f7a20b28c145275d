"""Measures how well sessions are matched with the commits that were recorded for them.

    python -m tests.benchmarks.commits LOGS MANIFEST_CSV CLONES [--list]

The CSV has the columns `file`, `repo`, `head` and `commits`. CLONES has a git directory for each repository, at
`OWNER+NAME` or `OWNER+NAME/repo`. Only the default branch is used, as it stood at `head`. `--list` prints the
disagreements.
"""

import csv
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from codeagent_eval.library.reading import read_entries
from codeagent_eval.library.shipping.linking import shipping_of
from codeagent_eval.sources.scan import named_locations, scan


def default_branch_only(scratch, clones, repo, head):
    """Makes a repository that borrows the clone's objects, and has one branch."""
    name = repo.replace("/", "+")
    folder = scratch / head / repo.partition("/")[2]
    if not folder.exists():
        objects = next(path for path in (clones / name / "objects", clones / name / "repo/objects") if path.is_dir())
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", folder], check=True)
        (folder / "objects/info/alternates").write_text(f"{objects.resolve()}\n")
        (folder / "refs/heads/main").write_text(f"{head}\n")
    return str(folder)


def compare(session, row, repository, counts, is_listing):
    recorded = row["commits"].split()
    shipping = shipping_of(session, repository)
    named = [commit for commit in shipping.commits if commit.in_repository]
    right = [commit for commit in named if commit.hash.startswith(tuple(recorded))]
    counts.update(sessions=1, found=bool(right), named=len(named), right=len(right), recorded=len(recorded))
    counts["logged"] += sum(commit in right or commit.step is not None for commit in named)
    if shipping.lines and shipping.lines.written:
        counts.update(wrote=1, wrote_and_found=bool(right))
    if is_listing and (not right or len(right) < len(named)):
        print(f"{'EXTRA' if right else 'MISSED'} {row['file']} {shipping.fate} {shipping.lines} recorded {recorded}")
        for commit in named:
            if commit not in right:
                print(f"    {commit.hash[:12]} {commit.lines} lines, step {commit.step}: {commit.subject[:80]}")


def main(folder, manifest, clones, *flags):
    with Path(manifest).open(encoding="utf-8", newline="") as file:
        rows = {row["file"]: row for row in csv.DictReader(file) if row["commits"]}
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for reading in read_entries(scan(named_locations(folder), {}).entries, {}, detail=True):
            row = rows.get(Path(reading.entry.path).relative_to(Path(folder).resolve()).as_posix())
            if row and reading.session:
                repository = default_branch_only(Path(scratch), Path(clones), row["repo"], row["head"])
                compare(reading.session, row, repository, counts, "--list" in flags)
    print(f"Linked sessions: {len(rows)}, of which {counts['sessions']} could be read")
    for title, part, whole in (
        ("Sessions for which a recorded commit is found", counts["found"], len(rows)),
        ("The same, of those that wrote a line in the repository", counts["wrote_and_found"], counts["wrote"]),
        ("Named commits that are recorded ones", counts["right"], counts["named"]),
        ("The same, or ones that the log shows being made", counts["logged"], counts["named"]),
        ("Recorded commits that are named", counts["right"], counts["recorded"]),
    ):
        print(f"{title}: {part} of {whole} ({part / whole:.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
