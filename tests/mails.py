"""Messages and the reports that enclose them."""

import base64
from urllib.parse import quote


def mail(
    text, to="Reader <reader@example.com>", content_type="text/plain; charset=utf-8", **fields
):
    fields = {"From": "offers@example.net", "To": to, "Subject": "An offer", **fields}
    header = "".join(f"{name.replace('_', '-')}: {value}\n" for name, value in fields.items())
    body = text if isinstance(text, bytes) else text.encode()
    return f"{header}Content-Type: {content_type}\n\n".encode() + body + b"\n"


def part(content_type, data, in_base64=False):
    data = data if isinstance(data, bytes) else data.encode()
    coding = b"Content-Transfer-Encoding: base64\n" * in_base64
    body = base64.encodebytes(data) if in_base64 else data
    return f"Content-Type: {content_type}\n".encode() + coding + b"\n" + body


def multipart(kind, *parts, **fields):
    edge = f"edge{len(b''.join(parts))}"
    body = (
        b"".join(f"--{edge}\n".encode() + content + b"\n" for content in parts)
        + f"--{edge}--".encode()
    )
    return mail(body, content_type=f'multipart/{kind}; boundary="{edge}"', **fields)


def report(*enclosed, ip="192.0.2.1", kind="abuse", in_base64=False, **fields):
    feedback = part(
        "message/feedback-report", f"Feedback-Type: {kind}\nSource-IP: {ip}\n", in_base64
    )
    opening = part("text/plain", "This is an abuse report.")
    headers = {"From": "loop@example.org", "Subject": "Report", "to": "abuse@example.net", **fields}
    return multipart("report; report-type=feedback-report", opening, feedback, *enclosed, **headers)


def arf(message, **options):
    return report(part("message/rfc822", message), **options)


def html(markup, **fields):
    return mail(markup, content_type="text/html; charset=utf-8", **fields)


def safe_link(link, token="a1"):
    return (
        f"https://eur03.safelinks.protection.outlook.com/?url={quote(link, safe='')}"
        f"&data=05%7C02%7Creader%40example.com%7C{token}&sdata={token}%3D&reserved=0"
    )


def mbox(*messages):
    quoted = (message.replace(b"\nFrom ", b"\n>From ") for message in messages)
    return b"".join(b"From a@example.org Mon Jan  1 00:00:00 2024\n" + m + b"\n" for m in quoted)
