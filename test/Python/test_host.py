"""Einc never kills, hangs or surprises the process that it runs in."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.unsanitized

START = """
    import ctypes, os, resource, shutil, signal, threading, time, einc, numpy as np
    x = np.ones((300, 300))
    def square():
        return einc.einsum("ij,jk->ik", x, x)[-1, -1]
"""
LIBRARY = """
    func.func @main(%x: tensor<300x300xf64>) -> tensor<300x300xf64> {
      %y = ein.einsum "ij,jk->ik" %x, %x
          : (tensor<300x300xf64>, tensor<300x300xf64>) -> tensor<300x300xf64>
      return %y : tensor<300x300xf64>
    }
"""


@pytest.fixture
def run(tools, tmp_path):
    """What a script prints that has to compile its einsums."""
    settings = {"XDG_CACHE_HOME": str(tmp_path), "EINC_COMPILE": "wait", "EINC_NUM_THREADS": "2"}
    return lambda script, **more: tools.python(START + script, **settings | more)


def test_no_llvm_is_loaded(run):
    script = """
    square()
    print(einc.count_compilations(), "LLVM" in open("/proc/self/maps").read())
    """
    assert run(script) == "1 False"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ("echo 50000 100000 >cpu.max", 1),
        ("echo 100001 100000 >cpu.max", 2),
        ("echo max 100000 >cpu.max", 1024),
        ("mkdir cpu; echo 1000 >cpu/cpu.cfs_quota_us; echo 1000 >cpu/cpu.cfs_period_us", 1),
    ],
)
def test_threads_keep_to_a_quota(files, cores):
    hide = "mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup"
    if subprocess.run(["sh", "-c", f"unshare -rm sh -c '{hide}'"], capture_output=True).returncode:
        pytest.skip("this process may not have mounts of its own")
    ask = f"{sys.executable} -c 'import einc; print(einc.get_num_threads())'"
    script = f"{hide} && {files} && EINC_NUM_THREADS= OMP_NUM_THREADS= {ask}"
    threads = subprocess.check_output(["unshare", "-rm", "sh", "-c", script])
    assert int(threads) == min(cores, len(os.sched_getaffinity(0)))


def test_descriptors_that_the_host_has_reused_are_left_alone(run):
    script = """
    import socket
    square()
    os.closerange(3, 256)
    own = [end for _ in range(4) for end in socket.socketpair()]
    print(einc.einsum("ij->", x), einc.count_compilations())
    for end in own:
        end.send(b"kept")
    print({end.recv(100) for end in own})
    """
    assert run(script).splitlines() == ["90000.0 2", "{b'kept'}"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_the_compiler_gives_up_root_with_its_host(run, tmp_path):
    (tmp_path / "secret.mlir").write_text(LIBRARY)
    (tmp_path / "secret.mlir").chmod(0o600)
    tmp_path.chmod(0o755)
    script = """
    einc.compile("secret.mlir")
    os.setuid(65534)
    try:
        einc.compile("secret.mlir")
    except einc.Error as error:
        print(error)
    """
    assert "Permission denied" in run(script)


@pytest.mark.links
@pytest.mark.parametrize("kibibytes", [300, 1010, 3000])
def test_threads_have_room_for_thread_local_data(tools, run, kibibytes):
    tools.shell(f"echo '__thread char data[{kibibytes} << 10];' | cc -shared -fPIC -xc - -o tls.so")
    script = """
    print({square().item() for _ in range(20)}, einc.count_compilations())
    """
    assert run(script, LD_PRELOAD=str(tools.folder / "tls.so")) == "{300.0} 1"


def test_the_cache_may_vanish(run):
    script = """
    square()
    shutil.rmtree(os.environ["XDG_CACHE_HOME"] + "/einc")
    print(einc.einsum("ij->", x))
    """
    assert run(script) == "90000.0"


def test_a_thread_with_a_small_stack(run):
    script = """
    threading.stack_size(128 << 10)
    threading.Thread(target=lambda: print(square(), einc.count_compilations())).start()
    """
    assert run(script) == "300.0 1"


def test_no_memory_for_the_compiler_or_for_threads(run):
    script = """
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (24 << 20),) * 2)
    einc.set_num_threads(32)
    print(square(), einc.count_compilations())
    """
    assert run(script, OPENBLAS_NUM_THREADS="1") == "300.0 0"


def test_a_signal_interrupts_a_compilation(run):
    script = """
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    lines = "".join(f"%{n + 1} = math.exp %{n} : !t\\n" for n in range(20_000))
    source = f"!t = tensor<?xf32> func.func @main(%0: !t) -> !t {{ {lines} return %20000 : !t }}"
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        einc.compile(source)
    except KeyboardInterrupt:
        print(einc.count_compilations(), square())
    """
    assert run(script) == "0 300.0"


def test_exit_while_a_daemon_thread_computes(run):
    script = """
    def work():
        while square():
            pass
    threading.Thread(target=work, daemon=True).start()
    time.sleep(0.3)
    print("done")
    """
    assert run(script) == run(script, EINC_COMPILE="never") == "done"


def test_workers_block_signals_and_are_not_pinned_with_their_creator(run):
    script = """
    started, cores = set(), os.sched_getaffinity(0)
    def work():
        os.sched_setaffinity(0, [min(cores)])
        before = set(os.listdir("/proc/self/task"))
        square()
        started.update(set(os.listdir("/proc/self/task")) - before)
    (thread := threading.Thread(target=work)).start()
    thread.join()
    [worker] = started
    while os.sched_getaffinity(int(worker)) != cores:
        time.sleep(0.01)
    blocked = open(f"/proc/self/task/{worker}/status").read().split("SigBlk:")[1].split()[0]
    print(int(blocked, 16) >> signal.SIGINT - 1 & 1)
    """
    assert run(script, EINC_COMPILE="never") == "1"


@pytest.mark.parametrize(
    ("own", "openmp", "expected"),
    [("", "3,2", 3), ("5", "3", 5), ("", "none", len(os.sched_getaffinity(0)))],
)
def test_default_threads(run, own, openmp, expected):
    script = "    print(einc.get_num_threads())"
    assert run(script, EINC_NUM_THREADS=own, OMP_NUM_THREADS=openmp) == str(expected)


def test_a_conversion_does_not_expand_its_operand(run):
    script = """
    wide = np.broadcast_to(np.ones(1 << 14, "f4"), (1 << 14, 1 << 14))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(einc.einsum("ij,j->", wide, np.ones(1 << 14)))
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 64 << 10)
    """
    assert run(script, EINC_COMPILE="never").split() == [str(2.0**28), "True"]


@pytest.mark.links
def test_a_compiled_library_survives_fork_and_dlclose(tools, tmp_path, run):
    (tmp_path / "square.mlir").write_text(LIBRARY)
    assert "gomp" not in tools.shell("einc compile square.mlir -o libsquare.so; ldd libsquare.so")
    script = """
    import _ctypes
    def call(library):
        y, state = np.zeros_like(x), ctypes.create_string_buffer(4096)
        shape = np.array(x.shape)
        buffers = [np.array([array.ctypes.data, shape.ctypes.data]) for array in (x, y)]
        assert library.square_entry(buffers[0].ctypes, buffers[1].ctypes, state) == 0
        return int(y[-1, -1] == 300)
    before = len(os.listdir("/proc/self/task"))
    for _ in range(3):
        library = ctypes.CDLL("./libsquare.so")
        call(library)
        assert len(os.listdir("/proc/self/task")) == before + 1
        if (child := os.fork()) == 0:
            os._exit(call(library))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
        _ctypes.dlclose(library._handle)
        while len(os.listdir("/proc/self/task")) > before:
            time.sleep(0.01)
    print("done")
    """
    assert run(script, OPENBLAS_NUM_THREADS="1") == "done"
