import pytest
from kit import customers, invoke, saved

from bakeoff import InputError
from bakeoff.keywords import with_keywords


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("Pass --keep to use one.", "Pass keep= to use one."),
        (
            "Choose another, or pass --task regression.",
            'Choose another, or pass task="regression".',
        ),
        ("Pass --accept age --accept 'my col'", 'Pass accept="age" accept="my col"'),
        ("Score it with --force. Or --min-recall.", "Score it with force=True. Or min_recall=."),
        ('No column "--drop x".', 'No column "--drop x".'),
        ("Again with: bakeoff run --recipe r.yml", "Again with: bakeoff run --recipe r.yml"),
    ],
)
def test_options_become_keywords_but_not_in_quoted_text_or_commands(message, in_python):
    assert with_keywords(message) == in_python


def test_each_door_names_its_own_way(train):
    table = customers().replace({"yes": "stayed", "no": "left"})
    with pytest.raises(InputError, match="Pass positive= with"):
        train(table, gain="tp=1")
    said = invoke("run", saved(table, "t.csv"), "--target", "renewed", "--gain", "tp=1", code=2)
    assert "Pass --positive with" in said
