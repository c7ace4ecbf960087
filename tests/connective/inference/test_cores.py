import os

import pytest
import torch

from connective.inference.encoders import cores

V1 = "4:memory:/other\n3:cpu,cpuacct:/docker/abc\n0::/"


def v1(quota, folder="cpu"):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """It has 16 cores. Returns each number of threads that torch is set to."""
    told = []
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(cores, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(cores, "_ALL_GROUPS", tmp_path)
    monkeypatch.setattr(cores.psutil, "cpu_count", lambda logical: 16)
    monkeypatch.setattr(cores.psutil.Process, "cpu_affinity", lambda _: range(32), raising=False)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 16)
    monkeypatch.setattr(torch, "set_num_threads", told.append)
    return told


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({}, None),
        ({"own": "0::/", "cpu.max": "max 100000\n"}, None),
        ({"own": "0::/", "cpu.max": "200000 100000\n"}, 2),
        ({"own": "0::/", "cpu.max": "25000 50000\n"}, 1),
        ({"own": "0::/", "cpu.max": "2400000 100000\n"}, None),
        ({"own": "0::/a/b", "a/cpu.max": "250000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ({"own": V1} | v1("-1\n"), None),
        ({"own": V1} | v1("200000\n"), 2),
        ({"own": V1} | v1("-1\n") | v1("400000\n", "cpu/docker/abc"), 4),
    ],
)
def test_torch_and_jobs_keep_to_the_quota(host, tmp_path, files, threads):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    cores.limit_threads()
    assert host == ([threads] if threads else [])
    assert os.environ.get("OMP_NUM_THREADS") == (threads and str(threads))


@pytest.mark.parametrize(("chosen", "threads"), [({}, "3"), ({"OMP_NUM_THREADS": "8"}, "8")])
def test_affinity_counts_unless_the_user_has_chosen(host, monkeypatch, chosen, threads):
    monkeypatch.setattr(cores.psutil.Process, "cpu_affinity", lambda _: [0, 4, 5])
    os.environ.update(chosen)
    cores.limit_threads()
    assert os.environ["OMP_NUM_THREADS"] == threads
