"""Records runs of planted.cl on a small GPU, once for all the tests of a file."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, TWINWARP

LAUNCHER = BUILD / "tests/tools/analysis" / "analysis_launcher"
PLANTED = Path(__file__).with_name("planted.cl")
SMALL_GPU = ("--set", "gpu.sms=8")
HOSTILE = """=k<a<"b">, c>('</script><!--<script>document.title="taken"</script><img src=x>&amp;')"""
_folder = tempfile.TemporaryDirectory()


@functools.cache
def record(launches, *options, slow=0, source=PLANTED):
    """Gives the path of the statistics file."""
    path = Path(tempfile.mkdtemp(dir=_folder.name)) / "run.jsonl"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TWINWARP_")}
    command = [TWINWARP, "run", "--quiet", "--stats", path, *SMALL_GPU, *options]
    subprocess.run([*command, LAUNCHER, source, f"-DSLOW={slow}", *launches.split()], env=environment, check=True)
    return path


def load(path, kind=None):
    return [record for record in map(json.loads, path.read_text().splitlines()) if kind in (None, record["type"])]


def as_lines(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def with_launches(path, **fields):
    """The text of a file in which every launch has these fields."""
    return as_lines(record | fields if record["type"] == "launch" else record for record in load(path))
