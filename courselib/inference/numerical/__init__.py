"""Maximise and differentiate a function about which only its bounds are known.

Nothing here has a fixed step or starting value: each is found from the function itself, which
is what makes the answers independent of the data's units and origin.
"""
