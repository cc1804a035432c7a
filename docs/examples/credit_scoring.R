# Credit scoring on synthetic data. Run it from the repository's root. credit_scoring.py is its translation.
library(rpart)
library(rpart.plot)
library(caret)
library(ROCR)

credit <- read.csv("docs/examples/credit.csv", stringsAsFactors = TRUE)

set.seed(1)
rows <- sample(nrow(credit), 0.7 * nrow(credit))
train <- credit[rows, ]
test <- credit[-rows, ]

fit <- rpart(Status ~ ., data = train, control = rpart.control(cp = 0.001))
printcp(fit)
best <- prune(fit, cp = fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
print(best)

print(confusionMatrix(predict(best, test, type = "class"), test$Status, positive = "bad"))

scores <- prediction(predict(best, test, type = "prob")[, "bad"], test$Status == "bad")
roc <- performance(scores, "tpr", "fpr")
lift <- performance(scores, "lift", "rpp")
cat(sprintf("AUC %.10f\n", performance(scores, "auc")@y.values[[1]]))
cat(sprintf("KS  %.10f\n", max(roc@y.values[[1]] - roc@x.values[[1]])))
cat(sprintf("Lift %.6f in the top %.6f\n", lift@y.values[[1]][-1], lift@x.values[[1]][-1]), sep = "")

pdf("credit_scoring.pdf")
rpart.plot(best)
plot(roc)
plot(lift)
invisible(dev.off())
