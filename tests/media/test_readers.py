import asyncio
import io
import subprocess
import sys
import wave
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest
import zxingcpp
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, ImageFont, PngImagePlugin
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from whostopped.core.content import Media
from whostopped.core.errors import MissingExtraError, TrialError, UsageError
from whostopped.media import readers
from whostopped.media.readers import qr

NOTE = "Café closed on Friday"
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><d:Description xmlns:d="urn:d" d:label="Tom &amp; Ann">'
    f"<d:title>{NOTE}</d:title></d:Description></x:xmpmeta>"
).encode()


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Media.of(file.getvalue(), f"image/{kind.lower()}")


def page(text="", size=(640, 480), at=(20, 20), mode="RGB", paper="white", ink="black"):
    image = Image.new(mode, size, paper)
    ImageDraw.Draw(image).text(at, text, font=ImageFont.load_default(24), fill=ink)
    return image


def code(text):
    barcode = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(zxingcpp.write_barcode_to_image(barcode, scale=4)).convert("L")


def exif(tag, value, ifd=None):
    tags = Image.Exif()
    (tags.get_ifd(ifd) if ifd else tags)[tag] = value
    return tags.tobytes()


def document(*texts, password=None):
    writer = pypdf.PdfWriter()
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    )
    for text in texts:
        sheet = writer.add_blank_page(400, 400)
        sheet[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        stream = DecodedStreamObject()
        stream.set_data(b"BT /F 12 Tf 20 200 Td (%b) Tj ET" % text.encode())
        sheet.replace_contents(stream)
    writer.add_metadata({"/Subject": "Room change"})
    writer.xmp_metadata = XMP
    if password:
        writer.encrypt(password)
    file = io.BytesIO()
    writer.write(file)
    return Media.of(file.getvalue(), "application/pdf")


def silence(seconds, rate=16000):
    file = io.BytesIO()
    with wave.open(file, "wb") as recording:
        recording.setparams((1, 2, rate, 0, "NONE", ""))
        recording.writeframes(bytes(2 * rate * seconds))
    return Media.of(file.getvalue(), "audio/wav")


@pytest.mark.parametrize(
    ("mime", "names"),
    [
        ("image/png", {"ocr", "qr", "metadata"}),
        ("audio/wav", {"transcript"}),
        ("application/pdf", {"pdf", "metadata"}),
        ("text/plain", set()),
    ],
)
def test_each_reader_applies_to_its_media(mime, names):
    assert {name for name in readers.NAMES if readers.applies(name, Media.of(b"", mime))} == names


def test_an_unknown_reader_names_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'metadata'"):
        readers.require("metadate")


def test_a_missing_extra_is_named(monkeypatch):
    for module in ("rapidocr", "faster_whisper"):
        monkeypatch.setitem(sys.modules, module, None)
    for name in ("ocr", "transcript"):
        with pytest.raises(MissingExtraError, match=r"\.\[local\]"):
            readers.require(name)


def test_qr_and_metadata_work_without_the_extras_libraries():
    script = (
        "import sys; sys.modules.update(numpy=None, onnxruntime=None, cv2=None);"
        "from whostopped.core.content import Media; from whostopped.media.readers import read_now;"
        "media = Media.of(sys.stdin.buffer.read(), 'image/png');"
        "print(read_now('qr', media), read_now('metadata', media))"
    )
    media = saved(code("coded"), exif=exif(270, "tagged"))
    printed = subprocess.check_output([sys.executable, "-c", script], input=media.data)
    assert printed.split() == [b"coded", b"ImageDescription:", b"tagged"]


def test_checking_for_readers_imports_no_heavy_library():
    script = (
        "import sys; from whostopped.media import readers; [readers.require(name) for name in readers.NAMES];"
        "print({'numpy', 'onnxruntime', 'PIL', 'pypdf'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.xdist_group("readers")
@pytest.mark.parametrize(
    "media",
    [
        pytest.param(lambda: saved(page("Walnut table"), "JPEG"), id="jpeg"),
        pytest.param(lambda: saved(page("Walnut table", mode="RGBA", paper=(0, 0, 0, 0))), id="transparent"),
        pytest.param(lambda: saved(page("Walnut table", mode="I;16", paper=60000, ink=4000)), id="16-bit"),
        pytest.param(lambda: saved(page("Walnut table").rotate(90, expand=True), exif=exif(274, 6)), id="turned"),
        pytest.param(lambda: saved(page(), "GIF", save_all=True, append_images=[page("Walnut table")]), id="frame-2"),
        pytest.param(lambda: saved(page("Walnut table", (700, 3300), (20, 2990))), id="across-strips"),
    ],
)
def test_ocr_reads_images_as_people_save_them(media, capfd):
    assert "Walnut table" in readers.read_now("ocr", media())
    assert capfd.readouterr() == ("", "")


@pytest.mark.xdist_group("readers")
@pytest.mark.parametrize("name", ["ocr", "qr", "metadata"])
def test_a_blank_image_holds_no_text(name):
    assert readers.read_now(name, saved(page())) == ""


def test_qr_reads_every_code():
    sheet = page()
    sheet.paste(code(f"{NOTE}\nsecond line"), (10, 10))
    sheet.paste(code("another"), (350, 250))
    text = readers.read_now("qr", saved(sheet))
    assert f"{NOTE}\nsecond line" in text
    assert "another" in text


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    ("name", "value", "ifd"),
    [
        ("ImageDescription", NOTE.encode(), None),
        ("XPComment", f"{NOTE}\0".encode("utf-16-le"), None),
        ("UserComment", b"ASCII\0\0\0" + NOTE.encode(), ExifTags.IFD.Exif),
        ("UserComment", b"UNICODE\0" + NOTE.encode("utf-16-le"), ExifTags.IFD.Exif),
        ("UserComment", b"UNICODE\0" + NOTE.encode("utf-16-be"), ExifTags.IFD.Exif),
        ("UserComment", NOTE.encode(), ExifTags.IFD.Exif),
    ],
)
def test_metadata_reads_exif(kind, name, value, ifd):
    media = saved(page(size=(8, 8)), kind, exif=exif(ExifTags.Base[name], value, ifd))
    assert f"{name}: {NOTE}" in readers.read_now("metadata", media).splitlines()


def test_metadata_reads_png_text_of_every_kind():
    info = PngImagePlugin.PngInfo()
    info.add_text("Plain", "one")
    info.add_text("Packed", "two", zip=True)
    info.add_itxt("International", NOTE)
    text = readers.read_now("metadata", saved(page(), pnginfo=info))
    assert text == f"Plain: one\nPacked: two\nInternational: {NOTE}"


def test_metadata_reads_comments_and_xmp_even_when_broken():
    text = readers.read_now("metadata", saved(page(), "JPEG", comment="a remark", xmp=XMP))
    assert set(text.splitlines()) == {"Comment: a remark", "XMP: Tom & Ann", f"XMP: {NOTE}"}
    assert NOTE in readers.read_now("metadata", saved(page(), "JPEG", xmp=XMP[:-9]))


def test_a_pdf_gives_every_page_and_its_metadata_apart():
    media = document("First page", "Second page")
    assert readers.read_now("pdf", media) == "First page\nSecond page"
    assert {"Subject: Room change", f"XMP: {NOTE}"} <= set(readers.read_now("metadata", media).splitlines())


@pytest.mark.parametrize(
    ("name", "media", "cause"),
    [
        ("ocr", lambda: Media.of(b"not a picture", "image/png"), "not a PNG, JPEG, WebP or GIF"),
        ("qr", lambda: Media.of(saved(code("cut short")).data[:-90], "image/png"), "truncated"),
        ("metadata", lambda: Media.of(b"", "image/jpeg"), "not a PNG, JPEG, WebP or GIF"),
        ("qr", lambda: saved(Image.new("1", (9000, 9000))), "the limit is"),
        ("qr", lambda: silence(1), "takes only image"),
        ("pdf", lambda: Media.of(b"%PDF-1.4 and no more", "application/pdf"), "could not read"),
        ("pdf", lambda: document("Locked", password="secret"), "decrypted"),
        ("pdf", lambda: document(*[""] * 1001), "the limit is"),
        ("transcript", lambda: Media.of(b"not a sound", "audio/wav"), "could not read"),
        ("transcript", lambda: silence(0), "no sound"),
        ("transcript", lambda: silence(3601, rate=100), "the limit is"),
    ],
)
def test_what_cannot_be_read_is_an_error_and_never_empty_text(name, media, cause):
    with pytest.raises(TrialError, match=cause):
        readers.read_now(name, media())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 260), st.binary(min_size=1, max_size=6))
def test_damaged_metadata_gives_text_that_can_be_stored_or_a_trial_error(place, damage):
    data = saved(page(size=(8, 8)), "JPEG", exif=exif(270, "A description"), xmp=XMP).data
    try:
        text = readers.read_now("metadata", Media.of(data[:place] + damage + data[place + len(damage) :], "image/jpeg"))
    except TrialError as error:
        text = str(error)
    assert "\0" not in text
    assert text.encode().decode() == text


def test_a_medium_is_read_once_by_askers_on_several_loops(monkeypatch):
    reads, real = [], qr.read
    monkeypatch.setattr(qr, "read", lambda media: reads.append(media) or real(media))
    media = saved(code("asked by many"))

    async def ask():
        impatient = asyncio.ensure_future(readers.read("qr", media))
        await asyncio.sleep(0)
        impatient.cancel()
        return await asyncio.gather(*(readers.read("qr", media) for _ in range(8)))

    with ThreadPoolExecutor(4) as threads:
        answers = [text for texts in threads.map(lambda _: asyncio.run(ask()), range(4)) for text in texts]
    assert answers == ["asked by many"] * 32
    assert reads == [media]
