"""Tasks whose hashes are easy to get wrong, as (files, links). tests/data/harbor-hashes.json has Harbor 0.26's."""

from tests.registries.reading import write_task

CASES = {
    "litter": ({"tests/__pycache__/a.pyc": "1", "tests/.DS_Store": "2", "tests/a~": "3", "NOTES.md": "4"}, {}),
    "gitignore": ({".gitignore": "*.log\r\n!keep.log\r\n/README.md\r\n", "tests/a.log": "1", "tests/keep.log": "2",
                   "tests/a.pyc": "3", "README.md": "4", "tests/.gitignore": "test.sh\n"}, {}),
    "harborignore": ({"tests/.harborignore": "*.tmp\ncache/\n!cache/keep\n/top\n", "tests/a.tmp": "1", "tests/top": "2",
                      "tests/cache/keep": "3", "tests/deep/.harborignore": "!b.tmp\n", "tests/deep/b.tmp": "4",
                      "tests/deep/top": "5", "tests/deep/c.tmp": "6", "environment/.harborignore": "*\n",
                      "environment/a.tmp": "7", ".harborignore": "*\n", "solution/a.tmp": "8"}, {}),
    "steps": ({"steps/one/instruction.md": "1", "steps/one/.harborignore": "*\n", "steps/one/tests/a": "2",
               "steps/one/tests/.harborignore": "a\n", "steps/one/solution/a": "3", "trajectory.json": "{}"}, {}),
    "order": ({"tests/a/b": "1", "tests/a.b": "2", "tests/a-b": "3", "tests/B": "4", "tests/日志 é": "5"}, {}),
    "links": ({"environment/data/a": "1", "shared/solve.sh": "2"},
              {"tests/file": "../instruction.md", "tests/folder": "../environment/data", "solution": "shared"}),
    "link-to-ignored": ({"tests/.harborignore": "secret\nbox/\n", "tests/secret": "1", "tests/box/a": "2"},
                        {"environment/copy": "../tests/secret", "environment/a": "../tests/box/a", "all": "tests"}),
}  # fmt: skip


def write_cases(folder):
    for name, (files, links) in CASES.items():
        (write_task(folder / name, files, links) / "environment/empty/too").mkdir(parents=True)
    return folder
