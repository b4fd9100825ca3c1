"""A command whose output lies in its input folder gives the same result when it is run again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from retold.cli.app import app

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCE = "--against source.txt"


@pytest.mark.parametrize(
    "extension", ["csv", "tsv", "json", "jsonl", "jsonl.gz", "parquet", "parquet.gz"]
)
@pytest.mark.parametrize(
    "arguments",
    [
        "align texts -o",
        "check texts -o",
        f"check texts {SOURCE} --sources",
        "trace texts -o",
        "trace texts --series paper --metadata papers.csv --copying",
        "dedup texts -o",
        "dedup texts --pairs",
        "trim texts -o",
        f"decontaminate texts {SOURCE} -o",
        f"decontaminate texts {SOURCE} --items",
    ],
)
def test_the_last_result_is_replaced_and_not_read(arguments, extension, in_tmp_path):
    texts = shutil.copytree(EXAMPLES, Path("texts"))
    shutil.copy(shutil.copy(texts / "1-keepers-log.txt", "source.txt"), texts / "5-copy.txt")
    rows = [f"{p},{p.stem},{1850 + n}\n" for n, p in enumerate(sorted(texts.iterdir()))]
    Path("papers.csv").write_text("id,paper,date\n" + "".join(rows))
    output, results = texts / f"result.{extension}", []
    for _ in range(2):
        done = CliRunner().invoke(app, [*arguments.split(), str(output)])
        assert done.exit_code == 0, done.output
        results.append(output.read_bytes())
    assert results[0] == results[1]


@pytest.mark.parametrize("extension", ["csv", "json", "jsonl.gz", "parquet"])
@pytest.mark.parametrize("columns", ["id text", "a b similarity text"])
def test_a_table_of_the_users_is_never_replaced(columns, extension, in_tmp_path):
    table = shutil.copytree(EXAMPLES, Path("texts")) / f"mine.{extension}"
    frame = pd.DataFrame([dict.fromkeys(columns.split(), "my own words")])
    if extension in ("csv", "parquet"):
        getattr(frame, f"to_{extension}")(table, index=False)
    else:
        frame.to_json(table, orient="records", lines=extension != "json")
    before = table.read_bytes()
    done = CliRunner().invoke(app, ["dedup", "texts", "--pairs", str(table)])
    assert done.exit_code == 2
    assert table.read_bytes() == before
