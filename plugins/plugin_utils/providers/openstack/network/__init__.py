"""Neutron: networks, routers, ports, floating IPs and security groups."""
