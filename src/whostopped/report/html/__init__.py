"""The report as one page that opens offline. Python works out every figure and sentence; the scripts only draw them."""

from collections.abc import Iterator

from whostopped.report import markdown, terminal
from whostopped.report.caveats import GRAVE
from whostopped.report.html import document, latex
from whostopped.report.html.charts import charts
from whostopped.report.html.headline import headline
from whostopped.report.html.outcomes import OUTCOMES
from whostopped.report.html.transcripts import Transcripts
from whostopped.report.html.trials import Listing
from whostopped.report.page import Page, Style
from whostopped.report.provenance import command
from whostopped.report.summary import Summary


def render(summary: Summary, _: Style) -> str:
    page = bytearray()
    for piece in pieces(summary):
        page += piece
    return page.decode()


def pieces(summary: Summary) -> Iterator[bytes]:
    """The page as UTF-8. All but the media is worked out before this returns, so a failure spoils no file."""
    data, page = summary.data, summary.page(full=True)
    listing = Listing(data)
    transcripts = Transcripts(data.run, listing)
    report = {
        "title": page.title,
        "headline": headline(data),
        "answer": page.answer,
        "caveats": page.caveats,
        "grave": GRAVE,
        "next_steps": page.next_steps,
        "footer": page.footer,
        "outcomes": OUTCOMES,
        "charts": charts(data),
        "tables": [{"table": one, "markdown": markdown.table(one), "latex": latex.table(one)} for one in page.tables],
        "command": command(data),
        "study": data.study,
        "left_out": [*listing.left_out(), *transcripts.left_out()],
    }
    blocks = {"report": report, "trials": listing.columns(transcripts.held), "transcripts": transcripts.contents()}
    fallback = Page(title=page.title, answer=page.answer, caveats=page.caveats, tables=[])
    return document.assemble(page.title, terminal.write(fallback, Style()), blocks, transcripts.media.values())
