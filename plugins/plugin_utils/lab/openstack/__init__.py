"""A strict simulator of OpenStack's keystone, nova, neutron, glance and cinder, as of the Zed release.

Each service is a module or a package of request handlers. They share one `Cloud`, and one port.
"""

from .simulator import OpenStackSimulator

__all__ = ["OpenStackSimulator"]
