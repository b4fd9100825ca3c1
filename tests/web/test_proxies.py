"""Without a token, neither server answers what a proxy has passed on."""

import socket

import pytest
from serving import serving

import retold

pytestmark = pytest.mark.outer

MARKS = {
    "Forwarded": "for=192.0.2.1",
    "X-Forwarded-For": "127.0.0.1",
    "X-Forwarded-Host": "elsewhere.example",
    "X-Forwarded-Proto": "https",
    "X-Real-Ip": "192.0.2.1",
    "Cf-Connecting-Ip": "192.0.2.1",
    "Via": "1.1 proxy",
    "Host": "elsewhere.example",
    "Origin": "https://elsewhere.example",
    "Referer": "https://elsewhere.example/",
}


@pytest.fixture(scope="module", params=["search", "review"])
def app(request, tmp_path_factory):
    """The command that serves it, and a route that gives data."""
    folder, text = tmp_path_factory.mktemp("served") / "own", "The lamp was lit at dusk."
    if request.param == "search":
        retold.Index(folder).add({"a": text})
        return ["serve", folder, "--port", 0, "--threads", 1], "/api/documents"
    retold.link_editions(text, text, project=folder)
    return ["editions", "review", folder, "--port", 0], "/page/state?who="


def test_without_a_token_each_mark_is_refused_and_named(app):
    command, route = app
    with serving(*command) as call:
        for name, value in MARKS.items():
            for method, path in [("GET", "/"), ("GET", route), ("POST", route)]:
                status, answer = call(method, path, **{name: value})
                assert status == 403
                assert all(word in answer["detail"] for word in (name, "proxy", "RETOLD_TOKEN"))
        assert call("GET", route, Referer=f"{call.address[:-1]}.elsewhere.example/")[0] == 403
        with socket.create_connection(("127.0.0.1", call.port)) as plain, plain.makefile() as reply:
            plain.sendall(f"GET {route} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n".encode())
            assert "uses HTTP/1.0" in reply.read()

        assert call("GET", route, Referer=f"{call.address}?a=1")[0] == 200
        link = {"Referer": MARKS["Referer"], "Sec-Fetch-Mode": "navigate"}
        assert (call("GET", "/", **link)[0], call("GET", route, **link)[0]) == (200, 403)


def test_with_a_token_a_proxy_is_answered(app):
    command, route = app
    token = {"Authorization": "Bearer s3"}
    with serving(*command, "--token", "s3") as call:
        assert (call("GET", route, **MARKS)[0], call("GET", route, **MARKS, **token)[0]) == (
            401,
            200,
        )
        rewritten = {name: value for name, value in MARKS.items() if name != "Host"} | token
        for site, status in [("same-origin", 200), ("cross-site", 403)]:
            assert call("GET", route, **rewritten, Sec_Fetch_Site=site)[0] == status
