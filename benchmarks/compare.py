"""Times whole processes on each shape, here and in Terraform, and checks that their results agree.

eval "$(tools/peers DIR)"
python benchmarks/compare.py [RESOURCES]
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHAPES = Path(__file__).parent / "shapes"
BIN = Path(sys.executable).parent
STEPS = {"plan": ["plan"], "apply": ["apply", "-auto-approve"], "empty plan": ["plan"]}


def run(folder: Path, *command: str | Path) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - began, done.stdout


def time_command(program: str | Path, folder: Path, resources: int) -> tuple[list[float], str]:
    """The seconds of each step, and the digest that the shape outputs."""
    run(folder, program, "init")
    seconds = [run(folder, program, *words, f"-var=resources={resources}")[0] for words in STEPS.values()]
    return seconds, run(folder, program, "output", "-raw", "digest")[1]


def time_playbook(folder: Path, resources: int) -> list[float]:
    """The seconds of a first and of an unchanged run."""
    task = {"groundwork.infra.provision": {"project_path": ".", "variables": {"resources": resources}}}
    (folder / "play.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}])
    )
    return [run(folder, BIN / "ansible-playbook", "play.yml")[0] for _ in range(2)]


def main(resources: int) -> None:
    print(f"| Shape | {' | '.join(STEPS)} | playbook: first, unchanged |")
    print("|---" * (len(STEPS) + 2) + "|")
    for shape in sorted(SHAPES.iterdir()):
        with tempfile.TemporaryDirectory() as scratch:
            here, there, play = (Path(shutil.copytree(shape, Path(scratch, name))) for name in "abc")
            ours, digest = time_command(BIN / "groundwork", here, resources)
            theirs, expected = time_command("terraform", there, resources)
            if digest != expected:
                sys.exit(f"{shape.name}: the results differ")
            first, unchanged = time_playbook(play, resources)
        cells = [f"{a:.2f} s against {b:.1f} s ({b / a:.1f}x)" for a, b in zip(ours, theirs, strict=True)]
        print(f"| `{shape.name}` | {' | '.join(cells)} | {first:.1f} s, {unchanged:.1f} s |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
