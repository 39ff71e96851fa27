class ModuleDocFragment:
    DOCUMENTATION = """
options: {}
author:
  - Groundwork contributors
requirements:
  - root, systemd and Python 3.8 or later
  - apt-get or dnf, unless the server is installed
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what it changes, but not the content of secret files.
    support: full
"""
