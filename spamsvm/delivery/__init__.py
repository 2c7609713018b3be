"""Acting on real mail: `filter`, the spamd protocol and `sort`. Knows no solver."""
