import platform

import psutil

from paddlemate.machine.host import read_host
from paddlemate.model.events import Monitor
from support.cli import in_process


def test_this_machine_is_described():
    result = in_process("doctor", "--quick")

    assert result["machine"]["os"] == "linux"
    assert result["machine"]["glibc"] == platform.libc_ver()[1]
    assert result["host"]["memory_mib"] == psutil.virtual_memory().total >> 20
    assert result["host"]["bits"] == 64
    assert result["host"]["free_disk_mib"] > 0


def test_another_system_is_read_from_its_files(tmp_path):
    for name, text in {
        "etc/os-release": 'PRETTY_NAME="Ubuntu 18.04.6 LTS"\nID=ubuntu\nID_LIKE=debian\n',
        "proc/cpuinfo": "flags\t\t: fpu sse4_2 avx512_like\n",
        "proc/sys/kernel/osrelease": "5.15.90.1-microsoft-standard-WSL2\n",
        "run/.containerenv": "",
        "usr/local/cuda-10.2/version.txt": "CUDA Version 10.2.89\n",
        "usr/local/cuda-10.2/lib64/libcudart.so.10.2": "",
        "usr/lib/x86_64-linux-gnu/libcudnn.so.7.6.5": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    host = read_host(Monitor(), tmp_path)

    assert (host.os_name, host.distribution) == ("Ubuntu 18.04.6 LTS", ("ubuntu", "debian"))
    assert (host.avx, host.wsl, host.container) == (False, True, "podman")
    assert (str(tmp_path / "usr/local/cuda-10.2"), "10.2") in [
        (t.path, t.version) for t in host.cuda_toolkits
    ]
    assert "7.6.5" in [library.version for library in host.cudnn]


def test_what_cannot_be_read_is_unknown(tmp_path):
    assert read_host(Monitor(), tmp_path).avx is None
