"""Compute, in microversions 2.1 to 2.93."""

from ...messages import Routes
from . import actions, boot, flavors, interfaces, key_pairs, proxies, server_groups, servers, volumes

routes = Routes(
    module.routes
    for module in (servers, boot, actions, volumes, interfaces, flavors, key_pairs, server_groups, proxies)
)
