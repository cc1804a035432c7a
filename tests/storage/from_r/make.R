# Writes this folder's files, with R's own predictions. Run it here, with Debian 12's R 4.2.2 and rpart 4.1.19.
# The data are docs/examples/penguins.csv. Each fit is saved without `functions`, which is rpart's own code.
library(rpart)
stopifnot(packageVersion("rpart") == "4.1.19")
d <- read.csv("../../../docs/examples/penguins.csv")
d$day <- as.Date("2007-01-01") + 3 * d$flipper_len
d$size <- cut(d$body_mass, c(0, 3500, 4500, Inf), c("small", "middle", "large"), ordered_result = TRUE)
d$male <- d$sex == "male"
set.seed(1)
fits <- list(
  class = rpart(species ~ island + day + size + male + log(bill_len), d, cp = 0),
  anova = prune(rpart(body_mass ~ species + sex + scale(bill_dep), d, weights = year - 2006, cp = 0), 0.004),
  poisson = rpart(cbind(bill_len, flipper_len) ~ species + size + bill_dep, d, model = TRUE),
  exp = rpart(survival::Surv(body_mass, male) ~ island + factor(year) + bill_dep, d, x = TRUE)
)
for (method in names(fits)) fits[[method]]$functions <- NULL
saveRDS(fits$class, "class.rds")
saveRDS(fits$anova, "anova.rds", compress = "bzip2", version = 2)
saveRDS(fits$poisson, "poisson.rds", compress = "xz")
survival_tree <- fits$exp
note <- "not a fit"
save(survival_tree, note, file = "exp.RData", version = 2)
predictions <- lapply(fits, function(fit) sprintf("%.17g", predict(fit, d, type = "vector")))
write.csv(predictions, xzfile("predictions.csv.xz"), row.names = FALSE, quote = FALSE)
