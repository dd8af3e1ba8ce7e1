"""`docmill mcp`"""

from docmill.cli.command import command, corpus


@command
def mcp() -> None:
    """Serve the index, read-only, to an MCP client on standard input and output.

    \b
    Example:
      docmill mcp --project /path/to/project
    """
    from docmill.mcp import server

    served = corpus()
    # A wrong folder or config stops the server at once, where the client shows why.
    _ = served.project
    server(served).run()
