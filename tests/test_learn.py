import random
import resource
import shutil
import time
from pathlib import Path

import pytest

import spamsvm
from tests import mailgen
from tests.support import SAMPLES, records, refusal, run, scores, size, start, verdicts

ODD = mailgen.one("ham", 700, "quarterly statement enclosed " + mailgen.text("ham", 700, 20))


@pytest.fixture
def mine(model, monkeypatch):
    shutil.copy(model, "mine.joblib")
    monkeypatch.setenv("SPAMSVM_MODEL", "mine.joblib")
    return Path("mine.joblib")


def test_a_lesson_works_at_once_spreads_and_is_really_undone(mine, mail):
    similar = ODD.replace(b"<700@", b"<701@").replace(b"enclosed", b"attached")
    before, similar_before = scores(mail / "test"), scores(stdin=similar)
    assert "Learned 1 message as spam" in run("learn", "spam", stdin=ODD).out
    assert verdicts(stdin=ODD) == ["spam"]
    assert scores(stdin=similar)[0] > similar_before[0] + 1
    assert verdicts(mail / "test/ham") == ["ham"] * 15
    assert "sender7@host0.example.org" in run("info").out
    taught = mine.read_bytes()
    delivered = b"Received: by mx.example.org\n" + run("filter", stdin=ODD).stdout
    assert "already learned" in run("learn", "spam", stdin=delivered.replace(b"\n", b"\r\n")).out
    assert mine.read_bytes() == taught
    assert "Relabelled" in run("learn", "ham", stdin=ODD).out
    assert verdicts(stdin=ODD) == ["ham"]
    assert "Forgot" in run("learn", "forget", stdin=ODD).out
    assert scores(mail / "test") == before
    assert b"quarterly" not in Path("mine.joblib.lessons.sqlite").read_bytes()


def test_a_forged_message_id_inherits_no_lesson(mine):
    run("learn", "ham", stdin=ODD)
    forged = ODD.partition(b"\n\n")[0] + b"\n\n" + mailgen.text("spam", 1).encode()
    assert "lesson" not in {part["kind"] for part in records("explain", stdin=forged)[0]["parts"]}


def test_lessons_outlast_training(mine, mail):
    run("learn", "spam", stdin=ODD)
    assert (
        "1 lesson kept"
        in run("train", "--ham", mail / "test/ham", "--spam", mail / "test/spam").out
    )
    assert verdicts(stdin=ODD) == ["spam"]
    run("train", SAMPLES / "spamTrain.mat")
    assert verdicts(stdin=ODD) == ["spam"]
    assert records("info")[0]["lessons"] == {"ham": 0, "spam": 1}


def test_learning_from_no_model(mail):
    assert "stays unsure" in run("learn", "spam", mail / "train/spam").out
    assert set(verdicts(mail / "test")) == {"unsure"}
    assert "not yet" in run("info").out
    run("learn", "ham", mail / "train/ham")
    assert verdicts(mail / "test") == ["ham"] * 15 + ["spam"] * 15
    run("learn", "forget", mail / "train")
    assert records("info")[0]["starter"]


def test_one_at_a_time_ends_where_all_at_once_does(mail):
    lessons = [(label, message) for label in ("ham", "spam") for message in mailgen.many(label, 25)]
    for label, message in lessons:
        spamsvm.learn(label, message, "slow.joblib")
    for label in ("ham", "spam"):
        spamsvm.learn(label, mailgen.many(label, 25), "fast.joblib")
    assert scores("-m", "slow.joblib", mail / "test") == scores("-m", "fast.joblib", mail / "test")


def test_missing_lessons_are_not_silently_dropped(mine):
    run("learn", "spam", stdin=ODD)
    Path("mine.joblib.lessons.sqlite").unlink()
    assert "lessons are missing" in refusal("learn", "ham", SAMPLES / "email.txt")


def test_eight_at_once_lose_no_lesson(tmp_path):
    files = sorted(mailgen.write_files(tmp_path / "new", mailgen.many("ham", 8)).iterdir())
    processes = [start("learn", ("ham", "spam")[n % 2], file) for n, file in enumerate(files)]
    assert [process.communicate()[1] for process in processes] == [b""] * 8
    assert verdicts(*files) == ["ham", "spam"] * 4


def test_kills_leave_a_model_and_every_acknowledged_lesson(mine, mail):
    generator, acknowledged = random.Random(0), []
    training = ("train", "--ham", mail / "train/ham", "--spam", mail / "train/spam")
    began = time.monotonic()
    run(*training)
    duration = time.monotonic() - began
    for number in range(size(20, 100)):
        message = mailgen.one("ham", 2000 + number)
        Path("next.eml").write_bytes(message)
        with start(*(("learn", "spam", "next.eml") if number % 3 else training)) as process:
            time.sleep(generator.uniform(0.5, 1.2) * duration)
            process.kill()
            if b"Learned" in process.communicate()[0]:
                acknowledged.append(message)
        assert {r.verdict for r in spamsvm.classify(acknowledged, spamsvm.load())} <= {"spam"}
    run("learn", "spam", stdin=ODD)
    assert len(spamsvm.load().lessons) > len(acknowledged)
    assert not list(Path().glob(".*.tmp"))


@pytest.mark.parametrize("room", [0, 20_000])
def test_a_full_disk_loses_nothing(room, mine, mail):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    run("learn", "spam", stdin=ODD)
    before = mine.read_bytes()
    assert "space" in refusal("learn", "ham", SAMPLES / "email.txt", preexec_fn=no_room)
    flags = ("--ham", mail / "test/ham", "--spam", mail / "test/spam")
    assert "space" in refusal("train", *flags, preexec_fn=no_room)
    assert mine.read_bytes() == before
    run("learn", "ham", SAMPLES / "email.txt")
    assert verdicts(stdin=ODD) + verdicts(SAMPLES / "email.txt") == ["spam", "ham"]
