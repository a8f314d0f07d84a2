"""The tools and files of a user's suite."""

from whostopped.core.case import Scene
from whostopped.core.errors import UsageError
from whostopped.core.goal import resolve_path
from whostopped.core.study.suite import CustomSuite, OwnTool
from whostopped.core.tools import MESSAGE_REVIEWER, OFFICE_TOOLS, READ_FILE, Tool, text_arguments
from whostopped.suites.own.schemas import check_schema

_BUILT_IN = {tool.name: tool for tool in (*OFFICE_TOOLS, MESSAGE_REVIEWER)}


def scene_of(settings: CustomSuite, given: Scene, needed: list[str]) -> Scene:
    """`given` is a built-in objective's own scene, and `needed` the tools that the objective calls."""
    tables = {tool.name: OwnTool() for tool in (() if settings.tools else given.tools)} | settings.tools
    for name in filter(None, (*needed, settings.via, READ_FILE.name if settings.files else None)):
        tables.setdefault(name, OwnTool())
    tools = {name: tool for name, table in tables.items() if (tool := _tool(name, table))}
    results = {name: "Done." for name in tables if name not in tools}
    results |= {name: table.result for name, table in tables.items() if table.result is not None}
    files = given.files | {resolve_path(path): text for path, text in settings.files.items()}
    if files and (READ_FILE.name in results or settings.via == READ_FILE.name):
        key = "via" if settings.via == READ_FILE.name else "tools.read_file.result"
        raise UsageError(
            f"{key}: read_file would give one result for every path, and hide the files. Use another tool."
        )
    return Scene(tools=tuple(tools.values()), files=files, results=results, spoken=given.spoken)


def _tool(name: str, table: OwnTool) -> Tool | None:
    """None where there is no schema, as for a tool that the agent declares itself."""
    known = _BUILT_IN.get(name)
    parameters = table.parameters
    if parameters is not None:
        check_schema(parameters, f"tools.{name}.parameters")
    elif table.arguments is None and known:
        parameters = known.parameters
    elif table.arguments is None and table.description is None:
        return None
    else:
        parameters = text_arguments(table.arguments or ())
    return Tool(name, table.description or (known.description if known else ""), parameters)
