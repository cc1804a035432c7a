"""An rpart fit as text, character for character as R prints it."""
