import re
from types import SimpleNamespace

import pytest

from boards.entries.variant import variant_of
from boards.formatting import short_variant


def variant(**settings):
    return variant_of({name.replace("__", "."): [value] for name, value in settings.items()})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"agent__kwargs__a": "1", "agent__kwargs__reasoning_effort": "high"}, "reasoning_effort=high, a=1"),
        (
            {"agent__kwargs__llm_kwargs": '{"reasoning": {"effort": "low"}, "top_p": 0.9}'},
            "reasoning.effort=low, top_p=0.9",
        ),
        ({"agent__env__MAX_THINKING_TOKENS": "8000", "agent__env__HOME": "/root"}, "MAX_THINKING_TOKENS=8000"),
        ({"agent__kwargs__max_tokens": "9", "agent__kwargs__key": "[REDACTED]"}, "max_tokens=9"),
        ({"agent__kwargs__version": "2", "agent__name": "codex", "environment__kwargs__size": "big"}, ""),
    ],
)
def test_it_holds_what_bears_on_the_agent(settings, expected):
    assert variant(**settings) == expected


def test_entries_that_differ_only_in_what_does_not_fit_still_differ():
    many = {f"agent__kwargs__a{n}": "1" for n in range(50)}
    variants = {
        variant(**many),
        variant(**many, agent__kwargs__z="2"),
        variant(**many, agent__kwargs__prompt="x" * 2000),
        variant(**many, agent__kwargs__prompt="two\nlines"),
        variant(**many, agent__skills='["a"]'),
    }
    assert len(variants) == 5 and all(len(each) < 255 and each.isprintable() for each in variants)


def test_an_address_tells_entries_apart_without_being_shown():
    addresses = {"api_base": "10.0.0.5:8000/v1", "host": "llm.example", "proxy": "http://a.example"}
    variants = {variant(**{f"agent__kwargs__{name}": value}) for name, value in addresses.items()}
    assert len(variants) == 3 and all(re.fullmatch(r"kwargs#\w{4}", each) for each in variants)


def test_a_short_variant_is_cut_between_settings_and_still_differs():
    start = "command_timeout=300, max_episodes=75, parser_name=xml"
    short = {short_variant(SimpleNamespace(variant=f"{start}, temperature={n}")) for n in (0, 1)}
    assert len(short) == 2 and all(each.startswith("command_timeout=300, max_episodes=75, more#") for each in short)
