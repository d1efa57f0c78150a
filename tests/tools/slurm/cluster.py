"""A Slurm of one node, for one test process.

It runs as root with no authentication, so it gets a network of its own that has nothing but loopback. It also gets its
own process numbers, so that the kernel ends every daemon and job when the test ends, however that happens.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

MAX_ARRAY_SIZE = 3
SKIPPED = 77

CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MaxArraySize={array_size}
MessageTimeout=60
ReturnToService=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_min_interval=100000,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES
PartitionName=other Nodes=ALL
"""


def isolate():
    """Starts this script again in its own namespaces, or exits as skipped."""
    os.environ["PATH"] += ":/usr/sbin"
    if os.getpid() == 2:
        return
    # The shell is process 1, and reaps the orphans.
    unshare = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child", "sh", "-c", '"$@"; exit', "sh"]
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "ip"])) or subprocess.call([*unshare, "true"]):
        print("needs Slurm")
        sys.exit(SKIPPED)
    os.execvp("unshare", [*unshare, sys.executable, "-B", *sys.argv])


def slurm(*words):
    return subprocess.run(words, env=os.environ | {"LD_PRELOAD": ""}, capture_output=True, text=True, check=True).stdout


@contextmanager
def daemon(name):
    with subprocess.Popen([name, "-D"], env=os.environ | {"LD_PRELOAD": ""}, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def running(folder):
    slurm("hostname", "localhost")
    slurm("ip", "link", "set", "lo", "up")
    # getaddrinfo gives Slurm no IPv4 address while 127.0.0.1 is the only one.
    slurm("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, array_size=MAX_ARRAY_SIZE))
    (folder / "state").mkdir()
    for name in list(os.environ):
        if name.startswith(("SLURM_", "SBATCH_")):
            del os.environ[name]
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    deadline = time.monotonic() + 120
    with daemon("slurmctld"), daemon("slurmd"):
        while slurm("sinfo", "--noheader", "--partition=main", "--format=%T").strip() != "idle":
            if time.monotonic() > deadline:
                raise TimeoutError("".join(log.read_text() for log in folder.glob("*.log")))
            time.sleep(0.2)
        yield
