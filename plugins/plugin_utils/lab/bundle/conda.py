"""Programs from conda-forge."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from pathlib import Path

from ...lang.diagnostics import error


def fetch_programs(versions: Mapping[str, str], folder: Path) -> Path:
    """Unpacks these packages, without their dependencies, and returns the folder of their programs."""
    try:
        import rattler
        from rattler import exceptions
    except ImportError:
        raise error("The lab needs py-rattler", 'Run: pip install "groundwork-infra[lab]"') from None

    async def fetch() -> None:
        gateway = rattler.Gateway(cache_dir=folder / "index")
        specs = [f"{name} =={version}" for name, version in versions.items()]
        found = await gateway.query(["conda-forge"], [rattler.Platform.current()], specs, recursive=False)
        builds = sorted((build for source in found for build in source), key=lambda b: b.build_number)
        newest = {build.name.normalized: build for build in builds}
        if missing := [f"{name} {version}" for name, version in versions.items() if name not in newest]:
            raise error(f"conda-forge has no {', '.join(missing)} for {rattler.Platform.current()}")
        await rattler.install(
            list(newest.values()), folder / "prefix", cache_dir=folder / "packages", show_progress=False
        )

    try:
        asyncio.run(fetch())
    except (exceptions.GatewayError, exceptions.InstallerError) as problem:
        raise error("Kubernetes could not be fetched from conda-forge", str(problem)) from None
    return folder / "prefix" / "bin"
