"""Seeded mail, so that most tests need no corpus."""

import random
import re

COMMON = "the and for you with this that have from will your about today here".split()
WORDS = {
    "ham": """meeting patch review kernel agenda minutes draft compile release branch lunch library
        schedule report thanks question server notes budget garden""".split(),
    "spam": """FREE winner cash prize pills offer cheap guaranteed $500 credit casino bonus click
        million loan urgent discount unsubscribe lottery watches""".split(),
}
MAILERS = {"ham": ["Mutt/2.1", "Thunderbird"], "spam": ["BulkSender 4.0", "MassMail"]}


def text(label, number, length=60):
    return " ".join(random.Random(f"{label}{number}").choices(WORDS[label] + COMMON, k=length))


def one(label, number, body=None):
    domain = f"host{number % 7}.example.{'org' if label == 'ham' else 'net'}"
    return (
        f"Received: from {domain} by mx.example.org; Tue, 12 Mar 2024 09:00:00 +0000\n"
        f"From: sender{number % 11}@{domain}\nTo: me@example.org\n"
        f"Subject: {text(label, -number - 1, 4)}\nMessage-ID: <{number}@{domain}>\n"
        f"X-Mailer: {MAILERS[label][number % 2]}\n\n{body or text(label, number)}\n"
    ).encode()


def many(label, count, first=0):
    return [one(label, number) for number in range(first, first + count)]


def write_files(folder, messages):
    folder.mkdir(parents=True, exist_ok=True)
    for number, message in enumerate(messages):
        (folder / f"{number:05}.eml").write_bytes(message)
    return folder


def write_maildir(folder, messages=(), flags="S", prefix="m"):
    """With `flags=None` the mail is new."""
    for state in ("cur", "new", "tmp"):
        (folder / state).mkdir(parents=True, exist_ok=True)
    for number, message in enumerate(messages):
        name = f"1700000000.{prefix}{number:05}.host"
        (folder / (f"new/{name}" if flags is None else f"cur/{name}:2,{flags}")).write_bytes(
            message
        )
    return folder


def mbox(messages, quote=rb"(?m)^(>*From )"):
    envelope = b"From sender@example.org Tue Mar 12 09:00:00 2024\n"
    return b"".join(envelope + re.sub(quote, rb">\1", message) + b"\n" for message in messages)
