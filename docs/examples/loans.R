# Loan defaults on synthetic data. Run it from the repository's root. loans.py is its translation.
library(rpart)
library(caret)

loans <- read.csv("docs/examples/loans.csv", stringsAsFactors = TRUE)

# Balance the classes: every default, and as many of the others.
set.seed(42)
defaults <- loans[loans$defaulted == "yes", ]
repaid <- loans[loans$defaulted == "no", ]
balanced <- rbind(defaults, repaid[sample(nrow(repaid), nrow(defaults)), ])

dummies <- model.matrix(~ purpose - 1, balanced)
balanced <- cbind(balanced[names(balanced) != "purpose"], dummies)

rows <- createDataPartition(balanced$defaulted, p = 0.75, list = FALSE)
train <- balanced[rows, ]
test <- balanced[-rows, ]

fit <- rpart(defaulted ~ ., data = train, method = "class")
print(fit)
print(confusionMatrix(predict(fit, test, type = "class"), test$defaulted, positive = "yes", mode = "everything"))
