"""A strict simulator of VMware Cloud Director's tenant API, versions 36 to 39.

`api/` has a module of request handlers per topic, and `views/` writes their answers. The modules here
are the cloud itself: its objects, rules and tasks.
"""

from .simulator import VcdSimulator

__all__ = ["VcdSimulator"]
