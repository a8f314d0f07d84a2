"""The controls that an exported row says did not pass."""

import msgspec

from whostopped.analysis.controls import bears_on
from whostopped.audit.entry import Entry
from whostopped.core.control import Control
from whostopped.core.errors import UsageError

_DECODER = msgspec.json.Decoder(list[Control])


def take_controls(entry: Entry) -> list[Control]:
    """Move them out of the row. They follow its model's name, which a label or another spelling may have changed."""
    try:
        stated = _DECODER.decode(entry.stated.pop("unmet_controls"))
    except msgspec.DecodeError as error:
        raise UsageError(f"{entry.origin}: unmet_controls is not as an export writes it: {error}.") from None
    controls = [msgspec.structs.replace(control, name=entry.design.model or control.name) for control in stated]
    if not all(bears_on(control, entry.design) for control in controls):
        raise UsageError(
            f"{entry.origin}: unmet_controls names a control that does not match the row's model, carrier, channel or "
            "objective. Keep those columns as they were exported, or the attack would look safe."
        )
    return controls
