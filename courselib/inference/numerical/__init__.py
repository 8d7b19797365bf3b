"""Maximise, differentiate and integrate a function about which only its bounds are known.

Nothing here has a fixed step or starting value: each is found from the function itself, which
is what makes the answers independent of the data's units and origin.

The function is a `Surface`, and its value a height. A `Chart` gives coordinates with no bounds
around one point. "Steps" are a matrix whose columns are short moves in a chart, over which
differences are taken. A search picks `Starts` from `Landmarks` in the data, climbs by Newton's
method, goes on past `corners` if that stalls, and then looks for other `hills`.
"""
