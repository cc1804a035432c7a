"""The rpart engine."""
