"""The official client, with blocking calls."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

OOPSQL = os.path.abspath(shutil.which(os.environ.get("OOPSQL", "oopsql")))
DEMO = Path(__file__).parents[2] / "demo" / "library.hprof.zst"


def environment(directory):
    return {"OOPSQL_CACHE_DIR": str(directory / ".cache"), "XDG_CONFIG_HOME": str(directory / ".config")}


def command(directory, *arguments):
    options = {"cwd": directory, "env": {**os.environ, **environment(directory)}, "stdin": subprocess.DEVNULL}
    return subprocess.run([OOPSQL, *arguments], capture_output=True, text=True, timeout=120, **options)


@contextmanager
def connect(directory, *arguments, mode="auto"):
    arguments = ["mcp", *map(str, arguments)]
    server = StdioServerParameters(command=OOPSQL, args=arguments, cwd=directory, env=environment(directory))
    client = Client(server, mode=mode, read_timeout_seconds=120)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client)


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def result(self, tool, **arguments):
        """The client checks each result against the tool's output schema."""
        return self.portal.call(self.client.call_tool, tool, arguments)

    def text(self, tool, **arguments):
        """All that an assistant gets, from a result or an error."""
        [block] = (result := self.result(tool, **arguments)).content
        assert result.is_error or json.loads(block.text) == result.structured_content
        return block.text

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, (arguments, result.content)
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, (arguments, result.structured_content)
        return result.content[0].text

    def rows(self, sql, **arguments):
        return self.call("query", sql=sql, **arguments)["rows"]

    def value(self, sql, **arguments):
        [[value]] = self.rows(sql, **arguments)
        return value
