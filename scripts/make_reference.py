"""Prints docs/commands.md, the command reference, from each command's --help."""

import click

from spamsvm.cli.main import COMMANDS, cli

INTRODUCTION = """# Commands

Generated from `--help` by `make docs`. [Inputs](inputs.md) says what an INPUT may be, and
[formats](formats.md) gives the output and the exit status.
"""


def reference() -> str:
    root = click.Context(cli, info_name="spamsvm", terminal_width=100, **cli.context_settings)
    sections = [INTRODUCTION, f"```text\n{cli.get_help(root)}\n```\n"]
    for name in COMMANDS:
        command = cli.get_command(root, name)
        assert command is not None
        text = command.get_help(click.Context(command, root, name))
        sections.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    print(reference(), end="")
