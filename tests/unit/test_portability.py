import re
from pathlib import Path

PLUGINS = Path(__file__).resolve().parents[2] / "plugins"


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python 3.11.2 matches such a group wrongly, and read "a-${x}" as plain text."""
    files = [*PLUGINS.rglob("*.py"), *PLUGINS.rglob("*.lark")]
    assert [path.name for path in files if re.search(r"[^\\]\)[*+?]\+", path.read_text())] == []
