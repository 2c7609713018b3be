"""The parts of a message that may become features. Nothing else of it reaches a model."""

from typing import NamedTuple

from spamsvm.mail.message import Message
from spamsvm.text.normalise import unstyle

# An allow-list, because filters and mail stores keep inventing headers that give the label away.
# Date, To and Cc are missing on purpose: they leak when ham and spam come from different periods
# or mailboxes, and on training folds they added nothing.
_HEADERS = frozenset(
    """from reply-to sender return-path errors-to organization received message-id in-reply-to
    references thread-index mime-version content-type content-transfer-encoding content-disposition
    x-mailer user-agent x-mimeole x-priority x-msmail-priority importance x-accept-language list-id
    list-unsubscribe mailing-list x-beenthere x-mailman-version x-originating-ip x-sender
    x-antiabuse x-source x-source-args x-authentication-warning received-spf dkim-signature
    domainkey-signature""".split()
)
_VALUE_LENGTH = 200
_REPEATS = 8
_HEADER_LENGTH = 3000


class Evidence(NamedTuple):
    subject: str
    text: str  # subject and body
    headers: str  # one "name:value" a line


def evidence_of(message: Message) -> Evidence:
    subject = unstyle(message.untagged_subject)
    lines = [
        f"{name}:{(_hop(value) if name == 'received' else value)[:_VALUE_LENGTH].strip()}"
        for name, values in message.headers.items()
        if name in _HEADERS
        for value in values[:_REPEATS]
    ]
    headers = "\n".join(lines)[:_HEADER_LENGTH]
    if lines:
        headers += f"\nsubject:{subject[:_VALUE_LENGTH]}"
    return Evidence(subject[:_VALUE_LENGTH], f"{subject} {unstyle(message.body)}".strip(), headers)


def excerpt(text: str, length: int) -> str:
    """The start and the end of a long text, so that padding in front hides nothing."""
    if len(text) <= length:
        return text
    return f"{text[: length * 3 // 4]} {text[-length // 4 :]}"


def _hop(received: str) -> str:
    """A Received line without its date."""
    return received.partition(";")[0]
