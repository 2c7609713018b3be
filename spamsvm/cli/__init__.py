"""Options, printing, progress and exit status. One module per command, and no logic of its own."""
