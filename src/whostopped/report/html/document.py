"""Putting the page together, under a policy that lets it run its own code and load nothing."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from pathlib import Path
from string import Template

from whostopped.core.content import Media, to_record
from whostopped.core.terminal import visible

_HERE = Path(__file__).parent
# Each library goes into the page with its licence.
_LIBRARIES = {"d3-7.9.2.min.js": "d3.LICENSE", "plot-0.6.19.umd.min.js": "plot.LICENSE"}
_FONT = "inter-latin-wght-normal.woff2"
# An inline module cannot import another, so these are joined into one, in this order.
_SCRIPTS = ("dom", "data", "state", "plot", "charts", "figures", "answer", "tables", "trials", "transcript", "main")
_STYLES = ("theme", "layout", "figures", "tables", "transcript")
_POLICY = (
    "default-src 'none'; script-src {scripts}; style-src {style}; img-src data:; media-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


def assemble(title: str, fallback: str, blocks: Mapping[str, object], media: Iterable[Media]) -> Iterator[bytes]:
    """`fallback` is shown where scripts are off. Each of `blocks` becomes JSON that the scripts read by its name."""
    libraries = b"\n".join(_licence(licence) + _read(f"vendor/{name}") for name, licence in _LIBRARIES.items())
    own = b"\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    style = _font() + b"\n".join(_read(f"styles/{name}.css") for name in _STYLES)
    policy = _POLICY.format(scripts=f"{_hash(libraries)} {_hash(own)}", style=_hash(style))
    shell = Template(_read("page.html").decode())
    yield shell.substitute(
        policy=policy, title=escape(visible(title)), style=style.decode(), fallback=escape(fallback)
    ).encode()
    for name, value in blocks.items():
        # Without a `<`, no text can close the element or open a comment in it.
        yield _script(f'type="application/json" id="data-{name}"', to_record(value).replace(b"<", b"\\u003c"))
    for one in media:
        yield _script(f'type="text/plain" id="{one.name}" data-mime="{one.mime}"', base64.b64encode(one.data))
    yield _script('id="libraries"', libraries)
    yield _script('type="module"', own)
    yield b"</body>\n</html>\n"


def _read(name: str) -> bytes:
    # A browser hashes a script after it has made its line ends uniform, as reading it as text does.
    return (_HERE / name).read_text(encoding="utf-8").encode()


def _licence(name: str) -> bytes:
    return b"/*\n%b*/\n" % _read(f"vendor/{name}")


def _font() -> bytes:
    source = base64.b64encode((_HERE / "vendor" / _FONT).read_bytes())
    face = b'@font-face { font-family: Inter; font-weight: 100 900; src: url("data:font/woff2;base64,%b"); }\n'
    return _licence("inter.LICENSE") + face % source


def _hash(source: bytes) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source).digest()).decode()}'"


def _script(attributes: str, content: bytes) -> bytes:
    return b"<script %b>%b</script>\n" % (attributes.encode(), content)
