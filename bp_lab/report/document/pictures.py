"""Any picture that a browser shows, in forms that the PDF, the HTML and Word all take."""

import base64
import io
from typing import NamedTuple

import numpy as np
import typst
from PIL import Image, ImageOps

from bp_lab.report.document import fonts

DPI = 96  # as a browser counts pixels
ORIENTATION = 0x0112  # its number among a photo's tags


class Picture(NamedTuple):
    forms: dict[str, bytes]  # by file ending: "png" or "jpg", and perhaps "svg" too
    inches: float  # its natural width

    def address(self) -> str:
        """Of its bitmap, for a document that holds its own pictures."""
        return data_address(*next(iter(self.forms.items())))


def data_address(ending: str, content: bytes) -> str:
    kind = {"svg": "svg+xml", "jpg": "jpeg"}.get(ending, ending)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode('ascii')}"


def read(content: bytes) -> Picture:
    """The content decides the kind, not the name. Raises OSError or ValueError for no picture."""
    is_svg = content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<") and b"<svg" in content[:2000]
    try:
        return from_svg(content) if is_svg else from_bitmap(content)
    except (Image.DecompressionBombError, SyntaxError) as error:  # Pillow's word for a bad chunk
        raise ValueError(error) from None


def from_bitmap(content: bytes, formats: tuple[str, ...] | None = None) -> Picture:
    with Image.open(io.BytesIO(content), formats=formats) as image:
        image.verify()  # the checksums, which Typst looks at and `load` does not
    with Image.open(io.BytesIO(content)) as image:
        upright = image.getexif().get(ORIENTATION, 1) == 1
        if upright and image.format in ("PNG", "JPEG") and image.mode in ("RGB", "RGBA", "L", "P"):
            image.load()
            return Picture({"png" if image.format == "PNG" else "jpg": content}, image.width / DPI)
        is_photo = image.format in ("JPEG", "MPO")
        turned = in_eight_bits(ImageOps.exif_transpose(image))

    file = io.BytesIO()
    if is_photo:
        turned.convert("RGB").save(file, "JPEG", quality=92)
    else:
        turned.convert("RGBA").save(file, "PNG")
    return Picture({"jpg" if is_photo else "png": file.getvalue()}, turned.width / DPI)


def in_eight_bits(image: Image.Image) -> Image.Image:
    """Deeper greys are stretched from black to white, as `imshow` does. Pillow would clip them."""
    if not image.mode.startswith(("I", "F")):
        return image
    greys = np.nan_to_num(np.asarray(image, float), posinf=0, neginf=0)
    shares = (greys - greys.min()) / (np.ptp(greys) or 1)
    return Image.fromarray(np.round(255 * shares).astype(np.uint8))


def from_svg(content: bytes) -> Picture:
    if b"xmlns=" not in content:  # inside HTML it needs none
        content = content.replace(b"<svg", b'<svg xmlns="http://www.w3.org/2000/svg"', 1)
    page = "#set page(width: auto, height: auto, margin: 0pt)\n"
    page += '#image(bytes(sys.inputs.svg), format: "svg")'
    try:
        png = typst.compile(
            page.encode(),
            format="png",
            ppi=2 * DPI,
            sys_inputs={"svg": content.decode("utf-8-sig")},
            **fonts.for_typst(),
        )
    except typst.TypstError as error:
        raise ValueError(error.message) from None
    with Image.open(io.BytesIO(png)) as image:
        return Picture({"png": png, "svg": content}, image.width / (2 * DPI))
