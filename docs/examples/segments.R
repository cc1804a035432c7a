# CHAID segments on synthetic data. Run it from the repository's root. segments.py is its translation.
library(chaidr)

credit <- read.csv("docs/examples/credit.csv", stringsAsFactors = TRUE)

set.seed(1)
rows <- sample(nrow(credit), 0.7 * nrow(credit))
train <- credit[rows, ]
test <- credit[-rows, ]

fit <- chaid(Status ~ ., data = train, control = chaid_control(min_parent = 80, min_child = 30))
print(fit)

write.csv(chaid_table(fit, target = "bad"), "segments_table.csv", row.names = FALSE)
writeLines(chaid_rules(fit)$rule)
print(chaid_gains(fit, target = "bad"))
print(chaid_validate(fit, test))

pdf("segments.pdf", width = 14)
plot(fit)
invisible(dev.off())
