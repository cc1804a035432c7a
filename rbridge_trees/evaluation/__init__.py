"""Measuring predictions, with the numbers of R's caret and ROCR."""
