import json
import subprocess
import sys
import time

import pytest
from prose import Prose

PARTS = {"start": ["job"], "reading": ["segment-0-0-1"], "counting": ["count-0", "short-blocks-0"]}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """2 MB of JSON Lines: enough for a job in 10M to have many parts, and be caught midway."""
    prose, texts = Prose(3), []
    for number in range(1000):
        earlier = prose.random.choice(texts) if number % 5 == 4 else None
        texts.append(prose.reworded(earlier, 0.01) if earlier else prose(400))
    path = tmp_path_factory.mktemp("corpus") / "corpus.jsonl"
    rows = ({"id": f"d{number}", "text": text} for number, text in enumerate(texts))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session", params=["align", "dedup"])
def job(request, corpus):
    """A command's arguments, and the CSV that it gives in memory."""
    arguments, output = [request.param, str(corpus)], corpus.with_name(f"{request.param}.csv")
    subprocess.run([sys.executable, "-m", "retold", *arguments, "-o", output], check=True)
    assert output.read_text().count("\n") > 150
    return arguments, output.read_bytes()


@pytest.fixture
def midway(tmp_path):
    """Starts `retold`, and returns its process once it has reached a stage."""
    processes = []

    def start(stage, *arguments):
        command = [sys.executable, "-m", "retold", *map(str, arguments)]
        process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        processes.append(process)
        while not any(any(tmp_path.glob(f"work/*/{part}.part")) for part in PARTS[stage]):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.002)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stderr.close()
