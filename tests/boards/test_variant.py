import pytest

from boards.entries.variant import variant_of


def variant(**settings):
    return variant_of({name.replace("__", "."): [value] for name, value in settings.items()})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"agent__kwargs__a": "1", "agent__kwargs__reasoning_effort": "high"}, "reasoning_effort=high, a=1"),
        ({"agent__kwargs__llm_kwargs": '{"reasoning": {"effort": "low"}, "top_p": 0.9}'}, "effort=low, top_p=0.9"),
        ({"agent__env__MAX_THINKING_TOKENS": "8000", "agent__env__HOME": "/root"}, "MAX_THINKING_TOKENS=8000"),
        ({"agent__kwargs__api_base": "http://a.example", "agent__kwargs__key": "[REDACTED]"}, ""),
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
