import asyncio
from collections import Counter

import pytest


@pytest.fixture
def in_flight(server):
    """Have `server` answer from a script after some seconds, and count the `most` requests that it held at once."""

    def in_flight(script, seconds):
        flying = Counter()

        async def slowly(request):
            flying["now"] += 1
            flying["most"] = max(flying["most"], flying["now"])
            await asyncio.sleep(seconds)
            flying["now"] -= 1
            return script(request)

        server.script = slowly
        return flying

    return in_flight
