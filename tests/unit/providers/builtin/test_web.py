import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.proxies import proxy_from
from urllib3.util import parse_url


@pytest.mark.parametrize(
    ("url", "no_proxy", "proxied"),
    [
        ("https://a.example", "", True),
        ("http://a.example", "", False),
        ("https://[::1]:8", "", False),
        ("https://a.example", "*", False),
        ("https://b.a.example", "other, A.example", False),
        ("https://ba.example", "a.example", True),
        ("https://a.example", ".a.example", True),
        ("https://b.a.example", "*.a.example", False),
        ("https://a.example", "a.example:443", False),
        ("https://a.example:8443", "a.example:443", True),
        ("https://192.0.2.7", "192.0.2.0/24", False),
    ],
)
def test_the_proxy_is_chosen_by_gos_rules(url, no_proxy, proxied):
    assert bool(proxy_from({"https_proxy": "proxy", "NO_PROXY": no_proxy}, parse_url(url))) is proxied
