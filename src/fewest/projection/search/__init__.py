"""The search for directions, and for their number, decided on held-out rows.

The `driver` starts from the linear model of `ridge`, and grows a flexible one in `dimension`. Every
fold makes the same `moves` from its own `starts`, and `validation` compares the results.
`screening` picks out columns, and `coupling` deals with targets whose residuals are correlated.
"""
