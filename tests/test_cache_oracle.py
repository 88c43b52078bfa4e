"""A quick slice of cache_oracle.py."""

import cache_oracle


def test_a_history_leaves_no_trace_in_what_is_built():
    cache_oracle.play(seed=1, steps=5, option_sets=1)
