"""The search server's JSON routes and its guards."""

import gzip
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import samples
from prose import Prose, between
from serving import serving

import retold

PASSAGE = Prose(5)(14)
QUERY = {"text": f"Before it {PASSAGE} after it"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    index = retold.Index(tmp_path_factory.mktemp("served") / "index")
    index.add({"books/a.txt": between("a", PASSAGE, Prose(6)), "long": Prose(7)(6000)})
    return index.path


@pytest.fixture(scope="module")
def call(folder):
    with serving("serve", folder, "--port", 0, "--max-upload-mb", 2) as client:
        yield client


def test_a_query_gives_the_rows_of_the_index(call, folder):
    status, answer = call("POST", "/api/query", QUERY)
    rows = retold.Index(folder).query({"query": QUERY["text"]}).to_arrow().to_pylist()
    assert (status, answer["passages"], answer["duplicates"]) == (200, rows, [])
    assert (len(rows), answer["words"], answer["reused"]) == (1, 18, 14 / 18)
    assert call("POST", "/api/query", {**QUERY, "exclude": ["books/a.txt"]})[1]["passages"] == []
    assert call("POST", "/api/query?min_words=15", QUERY)[1]["passages"] == []
    assert (
        call("POST", "/api/query", {"text": f"\ud83d{PASSAGE}"})[1]["passages"][0]["a_start"] == 1
    )


def test_a_near_copy_is_flagged_when_asked(call):
    answer = call("POST", "/api/query", {"text": Prose(7)(6000), "check_overmatch": True})[1]
    assert ([row["b"] for row in answer["duplicates"]], answer["passages"]) == (["long"], [])
    assert answer["reused"] == 1


def test_near_duplicates_differ_by_a_sign_unless_that_is_turned_off(call):
    def similar(text, **fields):
        return call("POST", "/api/similar", {"text": text, **fields})[1]["pairs"]

    call("POST", "/api/documents", {"id": "sum", "text": "Solve 3x+7=22"})
    same = [{"a": "query", "b": "sum", "similarity": 1}]
    assert similar("**Solve** 3x + 7 = 22.") == similar("Solve 3x-7=22", no_symbols=True) == same
    assert similar("Solve 3x-7=22") == similar("Solve 3x+7=22", exclude=["sum"]) == []
    assert similar("Solve 3x+7=22 now", threshold=1, measure="containment") == same
    upload = [("file", "query", b"Solve 3x-7=22")]
    assert call("POST", "/api/similar?no_symbols=true", files=upload)[1]["pairs"] == same
    assert call("POST", "/api/similar", {"text": "x", "threshold": 2})[0] == 400
    call("DELETE", "/api/documents/sum")


def test_a_bare_file_is_named_by_its_id(call):
    assert call("POST", "/api/documents", b"text")[0] == 400
    assert call("POST", '/api/documents?id=a%0A.xml&metadata={"k":1}', b"<p>one</p>")[0] == 200
    stored = {"id": "a\n.xml", "text": "one", "metadata": {"k": 1}}
    assert call("GET", "/api/documents/a%0A.xml") == (200, stored)
    assert call("DELETE", "/api/documents/a%0A.xml")[0] == 200
    assert call("GET", "/api/documents?limit=-1")[0] == 400


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("essay.txt", PASSAGE.encode("utf-16")),
        ("essay.pdf", samples.pdf([PASSAGE])),
        ("essay.docx", samples.docx(samples.word_paragraph(PASSAGE))),
        ("../../essay.txt.gz", gzip.compress(PASSAGE.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_uploaded_file_is_read_by_its_format(call, name, data):
    [row] = call("POST", "/api/query", files=[("file", name, data)])[1]["passages"]
    assert (row["a"], row["a_text"]) == (name.removeprefix("../../"), PASSAGE)
    if not name.endswith(".gz"):
        assert call("POST", "/api/query", data)[1]["passages"][0]["a_text"] == PASSAGE


def test_two_texts_are_compared(call):
    body = {"a": "some text you want to find", "b": "some text that you want to search"}
    answer = call("POST", "/api/compare", {**body, "method": "tiles", "min_tile": 2})[1]
    assert [match["a_text"] for match in answer["matches"]] == ["some text", "you want to"]
    assert answer["containment_a"] == 5 / 6
    files = [("a", "x.txt", PASSAGE.encode()), ("b", None, PASSAGE.encode())]
    assert call("POST", "/api/compare", files=files)[1]["containment_b"] == 1


def test_documents_are_added_read_and_removed(call):
    new, path = (
        {"id": "é/x y?", "text": "one two", "metadata": {"title": "Straße"}},
        "%C3%A9/x%20y%3F",
    )
    assert call("POST", "/api/documents", new)[1]["added"] == [new["id"]]
    assert call("GET", f"/api/documents/{path}") == (200, new)
    found = call("GET", "/api/documents?search=STRASSE")[1]
    assert ([row["id"] for row in found["documents"]], found["total"]) == ([new["id"]], 1)
    assert [
        row["id"] for row in call("GET", "/api/documents?offset=1&limit=1")[1]["documents"]
    ] == ["long"]
    assert call("POST", "/api/documents", {**new, "text": "other"})[0] == 409
    assert call("POST", "/api/documents", {**new, "text": "other", "replace": True})[0] == 200
    assert [call("DELETE", f"/api/documents/{path}")[0] for _ in range(2)] == [200, 404]


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("query", {}, '"text"'),
        ("query", {"text": 5}, "text"),
        ("query", {"text": "x", "min_words": 0}, "min_words"),
        ("query", {"text": "x", "exclude": ["\ud800"]}, "no document"),
        ("query", {"text": "x", "ignore": "/etc/passwd"}, "unknown field"),
        ("query", {"path": "/etc/passwd"}, "unknown field"),
        ("compare", {"a": "x", "b": "y", "stop_words": "/etc/passwd"}, "unknown field"),
        ("compare", {"a": "x", "b": "y", "min_tile": 2}, "only to"),
        ("compare", {"a": "x"}, '"b"'),
        ("documents", {"text": "x"}, '"id"'),
        ("documents", {"id": "x", "text": "x", "metadata": {"k": "\ud800"}}, "metadata"),
        ("query", b"%PDF-1.4 cut", "cut short"),
    ],
)
def test_a_bad_request_is_explained(call, path, body, cause):
    status, answer = call("POST", f"/api/{path}", body)
    assert (status // 100, cause in answer["detail"]) == (4, True)


@pytest.mark.parametrize("body", [b"{", b"[1]", b"\xff", b"[" * 100_000])
def test_broken_json_is_explained(call, body):
    status, answer = call("POST", "/api/query", body, Content_Type="application/json")
    assert (status, "JSON" in answer["detail"]) == (400, True)


def test_no_route_reads_a_clients_path(call, tmp_path):
    (tmp_path / "secret.txt").write_text(PASSAGE)
    assert call("POST", "/api/query", {"text": str(tmp_path / "secret.txt")})[1]["passages"] == []
    assert call("GET", f"/api/documents/{tmp_path}/secret.txt")[0] == 404
    assert call("GET", "/api/documents/../catalogue.sqlite")[0] == 404


def test_uploads_are_bounded_however_they_come(call):
    assert call("POST", "/api/query", b"", Content_Length="2000001")[0] == 413
    assert call("POST", "/api/query", iter([b"a " * 1_000_001]))[0] == 413
    bomb = gzip.compress(b'{"text": "%s"}\n' % (b"a " * 1000) * 20_000)
    for name, data in [("rows.jsonl.gz", bomb), ("one.txt.gz", gzip.compress(b"a " * 11_000_000))]:
        status, answer = call("POST", "/api/query", files=[("file", name, data)])
        assert (status, "setting max_upload_mb raises" in answer["detail"]) == (413, True)
    status, answer = call("POST", "/api/query", files=[("file", "a.xml", b"<p>" * 3000)])
    assert status == 413
    assert answer["detail"] == "a.xml: its elements nest deeper than the limit of 2,000."


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example"},
        {"Host": "elsewhere.example@localhost"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(call, headers):
    assert call("POST", "/api/query", QUERY, **headers)[0] == 403
    assert call("GET", "/api/documents", **headers)[0] == 403


def test_the_own_page_is_let_in(call):
    host = f"localhost:{call.port}"
    assert call("POST", "/api/query", QUERY, Host=host, Origin=f"http://{host}")[0] == 200
    assert call("GET", "/", Sec_Fetch_Site="cross-site")[0] == 200


def test_the_routes_are_described(call):
    paths = call("GET", "/openapi.json")[1]["paths"]
    assert set(paths) == {
        "/healthz",
        "/api/query",
        "/api/similar",
        "/api/compare",
        "/api/documents",
        "/api/documents/{id}",
    }
    bodies = paths["/api/query"]["post"]["requestBody"]["content"]
    assert "text" in bodies["application/json"]["schema"]["properties"]
    assert "file" in bodies["multipart/form-data"]["schema"]["properties"]


def test_light_queries_pass_a_queue_of_heavy_ones(call):
    heavy = {"text": Prose(7)(6000) * 50}
    with ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(call, "POST", "/api/query", heavy) for _ in range(8)]
        answered = 0
        while not all(future.done() for future in waiting):
            answered += call("POST", "/api/query", QUERY)[0] == 200
    assert [future.result()[0] for future in waiting] == [200] * 8
    assert answered > 16


def test_an_address_beyond_loopback_needs_a_token(command, folder):
    done = command("serve", folder, "--host", "0.0.0.0", "--port", 0)
    assert (done.returncode, "token" in done.stderr) == (2, True)


def test_a_port_that_is_taken_is_named(command, call, folder):
    done = command("serve", folder, "--port", call.port)
    assert (done.returncode, f"port {call.port}" in done.stderr) == (1, True)


def test_token_read_only_kept_queries_and_pairs_names(folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "pair.toml").write_text(
        f'data_directory = "{folder}"\nshingle_server_port = {port}\nquery_docs = "kept"'
    )
    with serving(
        "serve", "--config", tmp_path / "pair.toml", "--token", "s3", "--read-only"
    ) as call:
        assert (call.port, call("GET", "/healthz")[0]) == (port, 200)
        for wrong in ("", "Bearer s", "Basic s3", "Bearer é"):
            assert call("POST", "/api/query", QUERY, Authorization=wrong)[0] == 401
        upload = [("file", "../a b.txt", b"kept")]
        assert call("POST", "/api/query", files=upload, Authorization="Bearer s3")[0] == 200
        assert call("DELETE", "/api/documents/long", Authorization="Bearer s3")[0] == 403
    [kept] = (tmp_path / "kept").iterdir()
    assert (kept.name.endswith("-a_b.txt"), kept.read_text()) == (True, "kept")
    assert not (folder / "query_docs").exists()
