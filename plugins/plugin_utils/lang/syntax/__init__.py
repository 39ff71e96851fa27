"""From source text to the tree in `tree.py`. Start at `files.py`; only `parser.py` imports Lark."""
