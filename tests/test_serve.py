import contextlib
import re
import shutil
import socket
import subprocess
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import spamsvm
from tests import mailgen
from tests.support import free_port, program, refusal, run, size, start, wait_until

SPAM, HAM = mailgen.one("spam", 900), mailgen.one("ham", 900)


@pytest.fixture
def path():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        yield Path(folder, "spamd.sock")


@contextlib.contextmanager
def daemon(*flags):
    log = Path("daemon.log")
    with log.open("wb") as errors, start("serve", *flags, stderr=errors) as process:
        try:
            wait_until(lambda: "listening" in log.read_text())
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0
    assert "Traceback" not in log.read_text()


def connect(path, data=b""):
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(path))
    client.settimeout(30)
    client.sendall(data)
    return client


def ask(path, data):
    with connect(path, data) as client:
        client.shutdown(socket.SHUT_WR)
        return client.makefile("rb").read()


def request(verb, message, version="1.5", extra=""):
    return (
        f"{verb} SPAMC/{version}\r\n{extra}Content-length: {len(message)}\r\n\r\n".encode()
        + message
    )


def spamc(path, *flags, stdin):
    command = [program("spamc"), "-U", path, *flags]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=60)


def test_spamc_gets_what_classify_and_filter_give(path, model):
    mixed = mailgen.one("ham", 5, mailgen.text("ham", 1, 9) + " " + mailgen.text("spam", 1, 99))
    with daemon("--socket", path, "-m", model):
        assert path.stat().st_mode & 0o777 == 0o600
        assert spamc(path, "-K", stdin=b"").returncode == 0
        for message in (HAM, SPAM, mixed, SPAM.replace(b"\n", b"\r\n")):
            verdict = next(spamsvm.classify(message, spamsvm.load(model))).verdict
            filtered = run("filter", "-m", model, stdin=message).stdout
            assert spamc(path, "-c", stdin=message).returncode == (verdict == "spam")
            for flags in ([], ["--headers"]):
                assert spamc(path, *flags, stdin=message).stdout == filtered
            assert spamc(path, "-y", stdin=message).stdout == f"SPAMSVM_{verdict.upper()}".encode()
            assert verdict.encode() in spamc(path, "-R", stdin=message).stdout
            assert (b"spamsvm" in spamc(path, "-r", stdin=message).stdout) == (verdict == "spam")
        assert spamc(path, "-L", "spam", stdin=HAM).returncode != 0
        assert "in use" in refusal("serve", "--socket", path, "-m", model)
    assert not path.exists()
    assert spamc(path, stdin=SPAM).stdout == SPAM


def test_spamc_teaches_and_a_changed_model_is_picked_up(path, model):
    with daemon("--socket", path, "-m", "mine.joblib", "--allow-tell"):
        assert spamc(path, stdin=SPAM).stdout == SPAM
        shutil.copy(model, "mine.joblib")
        assert b"successfully" in spamc(path, "-L", "spam", stdin=HAM).stdout
        assert b"already" in spamc(path, "-L", "spam", stdin=HAM).stdout
        assert spamc(path, "-c", stdin=HAM).returncode == 1
        assert b"successfully" in spamc(path, "-L", "forget", stdin=HAM).stdout
        assert spamc(path, "-c", stdin=HAM).returncode == 0
        Path("mine.joblib").write_bytes(b"broken")
        assert spamc(path, "-c", stdin=SPAM).returncode == 1


def test_the_dialects_of_exim_and_haraka(path, model):
    with daemon("--socket", path, "-m", model):
        exim = ask(path, request("REPORT", SPAM, "1.2", "User: nobody\r\n"))
        assert re.match(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; \d\.\d / \d\.\d\r\n\r\n.", exim)
        packed = request("CHECK", zlib.compress(SPAM), extra="Compress: zlib\r\n")
        assert b"Spam: True" in ask(path, packed)
        haraka = ask(path, b"HEADERS SPAMC/1.4\r\nUser: a\r\n\r\n" + HAM)
        assert re.search(rb"Spam: False ; -\d\.\d / \d\.\d\r\n\r\nX-Spam-Status: No", haraka)
        assert haraka.endswith(b"\n\n")


def test_an_error_is_a_status_line_alone(path, model):
    bomb = request("PROCESS", zlib.compress(bytes(99_999)), extra="Compress: zlib\r\n")
    bad = [b"GET / HTTP/1.0\r\n\r\n", request("PROCESS", HAM)[:-9], request("PROCESS", b""), bomb]
    bad.append(b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n")
    with daemon("--socket", path, "-m", model, "--max-size", 5000, "--idle-timeout", 0.3):
        for data in bad:
            assert re.fullmatch(rb"SPAMD/1.1 (65|76) EX_\w+\r\n", ask(path, data))
        assert spamc(path, stdin=SPAM * 20).stdout == SPAM * 20
        with connect(path, b"CHECK SP") as stalled:
            assert b"EX_TIMEOUT" in stalled.recv(99)


def test_connections_are_limited(path, model):
    flags = ("--socket", path, "-m", model, "--max-connections", 1)
    with daemon(*flags), connect(path), connect(path) as second:
        assert b"EX_TEMPFAIL" in second.recv(99)


def test_sigterm_finishes_open_requests(path, model):
    data = request("CHECK", SPAM)
    with daemon("--socket", path, "-m", model) as process, connect(path, data[:-50]) as client:
        assert b"PONG" in ask(path, b"PING SPAMC/1.5\r\n\r\n")
        process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        client.sendall(data[-50:])
        assert b"Spam: True" in client.recv(999)
        process.wait(30)


def test_tcp(model):
    port = free_port()
    with daemon("--listen", f"127.0.0.1:{port}", "-m", model):
        command = [program("spamc"), "-d", "127.0.0.1", "-p", str(port), "-c"]
        assert subprocess.run(command, input=SPAM, capture_output=True).returncode == 1


def test_fifty_clients_among_stalled_ones_get_right_answers_in_flat_memory(path, model):
    def is_right(number):
        label = ("ham", "spam")[number % 2]
        if number % 50 == 0:
            connect(path, request("CHECK", SPAM)[:99]).close()
        reply = ask(path, request("CHECK", mailgen.one(label, number)))
        return f"Spam: {label == 'spam'} ".encode() in reply

    with daemon("--socket", path, "-m", model) as process, ThreadPoolExecutor(50) as pool:
        stalled = [connect(path, b"CHECK SPAMC/1.5\r\n") for _ in range(10)]
        assert all(pool.map(is_right, range(500)))
        warm = psutil.Process(process.pid).memory_info().rss
        assert all(pool.map(is_right, range(size(2000, 10_000))))
        assert psutil.Process(process.pid).memory_info().rss < warm + 5_000_000
        for client in stalled:
            client.close()
