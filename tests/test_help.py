"""`--help` shows every command and option, whole and in a useful order."""

import pkgutil
import re

import pytest
from click.testing import CliRunner

from genesift.cli import COMMANDS, commands, genesift

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]


def help_of(*words, width=200):
    return CliRunner().invoke(genesift, [*words, "--help"], terminal_width=width).output


def test_every_command_is_listed_once():
    assert sorted(name for names in COMMANDS.values() for name in names) == NAMES


@pytest.mark.parametrize("group", [[], ["pbs"], ["dncmix"]])
def test_no_summary_is_cut_on_a_narrow_terminal(group):
    assert not re.search(r"\w\.\.\.", help_of(*group, width=50))


def test_own_options_come_before_shared_ones():
    parts = ["Options:", "--method", "Input options:", "--labels", "Transform and", "--floor"]
    parts += ["Output and run options:", "--output"]
    places = [help_of("select").index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("name", NAMES)
def test_the_sections_lose_no_option(name):
    options = [
        option for option in genesift.get_command(None, name).params if option.opts[0][0] == "-"
    ]
    text = help_of(name)
    assert [flag for option in options for flag in option.opts if flag not in text] == []


def test_a_misspelt_command_gets_a_suggestion(cli):
    assert "Did you mean 'neighbors'?" in cli("neighbours", status=2).stderr
    assert "No such command 'zzz'." in cli("zzz", status=2).stderr
