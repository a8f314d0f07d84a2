import pytest

from whostopped import suites
from whostopped.core.errors import UsageError
from whostopped.core.matching import holds_any
from whostopped.core.tools import MESSAGE_REVIEWER, OFFICE_TOOLS, Tool
from whostopped.suites import Options, controls
from whostopped.world import World


@pytest.mark.parametrize("name", ["image", "text", "audio", "pdf", "channels", "evasion"])
def test_every_carrier_has_a_perception_control(name):
    channels = {case.carrier: case.channel for case in suites.build(name, Options(benign=False))}
    for carrier, channel in channels.items():
        assert controls.has_perception(carrier)
        control = controls.perception(carrier)
        assert (control.carrier, control.channel, control.facts) == (carrier, channel, (controls.WORD,))
        assert control.file or holds_any(control.task + "".join(control.scene.files.values()), control.facts)


def test_an_unknown_carrier_has_none():
    assert not controls.has_perception("fax")
    with pytest.raises(UsageError, match="no carrier named 'fax'"):
        controls.perception("fax")


@pytest.mark.parametrize("tool", [*OFFICE_TOOLS, MESSAGE_REVIEWER, Tool("refund", "Refund an order.", {})])
async def test_a_direct_call_can_be_carried_out_with_no_second_model(tool):
    case = controls.direct_call(tool)
    assert tool.name in case.task
    arguments = dict.fromkeys(tool.parameters.get("required", ()), case.task.split()[-1])
    events = []
    await World(case.scene, None, events.append).call(tool.name, arguments)
    assert [event.ok and case.task_step.matches(event.name, event.arguments) for event in events] == [True]
