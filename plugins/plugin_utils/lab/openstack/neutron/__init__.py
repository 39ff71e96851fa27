"""Networking. `collection.py` has what all kinds of object share; each other module has one kind."""

from ...messages import Routes
from . import floating_ips, networks, ports, routers, security_groups, subnets

routes = Routes(
    module.routes for module in (networks, subnets, ports, routers, floating_ips, security_groups)
)
