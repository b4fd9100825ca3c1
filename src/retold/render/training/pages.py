"""The HTML reports of `trim` and `decontaminate`."""

from pathlib import Path

from retold.render.pages import PLAIN, render
from retold.results.leaks import Leaks
from retold.results.trimming import Trimming
from retold.results.wording import shortened

_MOST_ROWS, _LONGEST_TEXT = 1000, 3000


def trim_page(result: Trimming, path: Path) -> str:
    spans = [
        span._asdict() | {"text": shortened(span.text.strip(), _LONGEST_TEXT)}
        for span in result.most_repeated(_MOST_ROWS)
    ]
    return render("trim.html", run=result, data={"words": result.words, "spans": spans})


def leaks_page(result: Leaks, path: Path) -> str:
    examples = [
        {name: getattr(leak, name) for name in result.schema}
        | {"records": records, "texts": [shortened(text, _LONGEST_TEXT) for text in texts]}
        for leak, records, texts in result.examples(_MOST_ROWS)
    ]
    return render("leaks.html", run=result, data={"examples": examples})


TRIM_VIEWS = PLAIN._replace(files={".html": trim_page})
LEAK_VIEWS = PLAIN._replace(files={".html": leaks_page})
