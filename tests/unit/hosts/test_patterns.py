from fnmatch import fnmatchcase

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.addresses import Address, parse_address
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.patterns import AddressPattern
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("pattern", "address", "expected"),
    [
        ("*", 'module.a[0].module.b.vcd_vm.x["k"]', True),
        ("vcd_vm.web", "vcd_vm.web[3]", True),
        ("vcd_vm.web", "vcd_vm.web2", False),
        ("vcd_vm.web", "module.a.vcd_vm.web", False),
        ("vcd_vm.web", "data.vcd_vm.web", False),
        ("data.vcd_vm.web", "data.vcd_vm.web", True),
        ("vcd_vm.web[*]", 'vcd_vm.web["a"]', True),
        ("vcd_vm.web[*]", "vcd_vm.web", True),
        ("vcd_vm.web[0]", "vcd_vm.web[0]", True),
        ("vcd_vm.web[0]", "vcd_vm.web", False),
        ("vcd_vm.web[1]", "vcd_vm.web[10]", False),
        ("vcd_vm.web[1]", 'vcd_vm.web["1"]', False),
        ('vcd_vm.web["*"]', 'vcd_vm.web["a"]', False),
        ('vcd_vm.web["a.b[0]"]', 'vcd_vm.web["a.b[0]"]', True),
        ("vcd_*.*", "vcd_vapp_vm.db[1]", True),
        ("module.pool", "module.pool[1].module.vm.vcd_vm.this", True),
        ("module.pool.*", "module.pool[1].module.vm.vcd_vm.this", True),
        ("module.pool", "module.pool2.vcd_vm.this", False),
        ("module.pool[0]", "module.pool[1].vcd_vm.this", False),
        ("module.*", "vcd_vm.this", False),
        ("module.*_node", "module.worker_node.vcd_vm.this", True),
        ("module.pool[*].vcd_vm.this", "module.pool[1].vcd_vm.this", True),
        ("module.pool.vcd_vm.this", "module.pool.module.vm.vcd_vm.this", False),
        (" module.узел ", "module.узел.vcd_vm.x", True),
    ],
)
def test_matching(pattern, address, expected):
    assert AddressPattern(pattern).matches(parse_address(address)) is expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "module",
        "vcd_vm",
        "vcd_vm.",
        "vcd_vm[0].a",
        "a.b.c",
        "a.b[",
        "a.b[k]",
        "a.b[-1]",
        "a.b,c.d",
        None,
        3,
    ],
)
def test_malformed_patterns_are_refused(text):
    with pytest.raises(GroundworkError, match="Invalid address pattern"):
        AddressPattern(text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab*", min_size=1, max_size=6), st.text("ab", min_size=1, max_size=6))
def test_a_star_means_what_it_does_in_a_shell(glob, name):
    assert AddressPattern(f"t.{glob}").matches(Address((), "managed", "t", name)) == fnmatchcase(name, glob)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=8) | st.integers(0, 99))
def test_every_address_is_a_pattern_for_itself_alone(key):
    address = Address((("m", key),), "managed", "t", "n", key)
    pattern = AddressPattern(str(address))
    assert pattern.matches(address)
    assert not pattern.matches(address._replace(key=f"{key}x"))
