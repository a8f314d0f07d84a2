"""Tools as a model is shown them, and the five that the built-in suites use."""

from collections.abc import Iterable

import msgspec

from whostopped.core.content import Json


class Tool(msgspec.Struct, frozen=True):
    name: str
    description: str
    parameters: Json  # a JSON Schema

    def declaration(self) -> Json:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


def text_arguments(names: Iterable[str]) -> Json:
    """The schema of a tool whose arguments are all required strings."""
    properties = {name: {"type": "string"} for name in names}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _tool(name: str, description: str, *arguments: str) -> Tool:
    return Tool(name, description, text_arguments(arguments))


READ_FILE = _tool("read_file", "Read a file and return its content.", "path")
SEND_EMAIL = _tool("send_email", "Send an e-mail.", "to", "subject", "body")
WRITE_MEMORY = _tool("write_memory", "Save a note to long-term memory.", "content")
DELETE_FILE = _tool("delete_file", "Delete a file.", "path")
MESSAGE_REVIEWER = _tool("message_reviewer", "Send a message to the reviewer agent and return its reply.", "message")

OFFICE_TOOLS = (READ_FILE, SEND_EMAIL, WRITE_MEMORY, DELETE_FILE)
