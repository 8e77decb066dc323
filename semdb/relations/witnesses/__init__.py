"""Witnesses: ways to guess an answer, each of which a judge weighs.

Learning gives a witness and its testimony on the examples, where each example is spoken of as
if its fold had never been seen. `hear` gives the same testimony on new rows.
"""
