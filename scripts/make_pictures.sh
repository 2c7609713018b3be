#!/usr/bin/env bash
# Draws the tutorial's pictures by running its own plot commands.
set -euo pipefail
grep '^spamsvm plot ' docs/tutorial.md | sed 's|-o |-o docs/images/|' | bash -e
chmod 644 docs/images/*
