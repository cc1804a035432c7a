"""Growing rpart's tree on rows that stay in their parts. docs/internals.md describes the method."""
