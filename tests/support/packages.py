"""Builds the packages from a copy of the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.ansible_runs import CHECKOUT, Ansible


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True)


def copy_checkout(destination):
    """The files as they are now, committed or not, without those that git ignores."""
    for name in git(CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (CHECKOUT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, destination / name)
    return destination


def commit_all(tree):
    git(tree, "init", "--quiet")
    git(tree, "add", "--all")
    git(tree, "commit", "--quiet", "--message", "Everything")
    # Older versions of pip refuse a file URL without a host after `name @`.
    return f"git+file://localhost{tree}"


def make_dist(tree):
    """The wheel, the source distribution and the Galaxy tarball, built with this environment's tools."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = Ansible(tree.parent, PATH=path).environment
    subprocess.run(
        ["make", "--old-file=setup", "dist"], cwd=tree, env=environment, check=True, stdin=subprocess.DEVNULL
    )
    patterns = ("groundwork_infra-*.whl", "groundwork_infra-*.tar.gz", "groundwork-infra-*.tar.gz")
    return [next((tree / "dist").glob(pattern)) for pattern in patterns]
