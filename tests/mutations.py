"""Hypothesis strategies that damage JSON documents and bytes."""

import json

from hypothesis import strategies as st

NASTY = [
    *(
        None,
        True,
        False,
        0,
        -1,
        0.5,
        2**31,
        2**63,
        10**400,
        -(10**30),
        1e308,
        -1e308,
        5e-324,
        float("nan"),
        float("inf"),
    ),
    *(
        "",
        " ",
        "\0",
        "a\0b",
        "\ud800",
        "x" * 5000,
        "é" * 300,
        "../..",
        "a/b",
        "\n",
        "[REDACTED]",
        "<script>",
        "%s{0}",
        "-x",
    ),
    *("9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59", "http://[", "oci://", "sha256:" + "0" * 64),
    *(
        [],
        [None],
        [[]],
        ["\0"],
        [{}],
        {},
        {"\0": 1},
        {"\ud800": "\ud800"},
        {"k" * 5000: 1, "b": 1e308},
        {"reward": "1"},
    ),
]


def places(document):
    """Each container within the document, with one of its keys."""
    for key in list(document) if isinstance(document, dict) else range(len(document)):
        yield document, key
        if isinstance(document[key], dict | list):
            yield from places(document[key])


def damage_json(data, document):
    if found := list(places(document)):
        container, key = found[data.draw(st.integers(0, len(found) - 1))]
        if data.draw(st.integers(0, 5)):
            container[key] = json.loads(json.dumps(data.draw(st.sampled_from(NASTY))))
        else:
            del container[key]


def damage_bytes(data, content):
    for _ in range(data.draw(st.integers(1, 4))):
        start, length = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 1, 4, 512, 10**6]))
        inserted = data.draw(st.binary(min_size=min(length, 4), max_size=4))
        content = content[:start] + inserted + content[start + length :]
    return content
