# Three user-written splitting methods. user_methods.py holds the same three in Python.

splitter <- function(risk, rank) {
  gain <- function(y, wt, moved) {
    within <- risk(y[moved, , drop = FALSE], wt[moved]) + risk(y[!moved, , drop = FALSE], wt[!moved])
    round(risk(y, wt) - within, 8)
  }
  function(y, wt, x, parms, continuous) {
    y <- as.matrix(y)
    if (continuous) {
      goodness <- vapply(seq_len(length(x) - 1), function(count) gain(y, wt, seq_along(x) <= count), 0)
      return(list(goodness = goodness, direction = rep(-1, length(x) - 1)))
    }
    levels <- sort(unique(x))
    levels <- levels[order(sapply(levels, function(level) rank(y[x == level, , drop = FALSE], wt[x == level])))]
    goodness <- vapply(seq_len(length(levels) - 1), function(count) gain(y, wt, x %in% levels[1:count]), 0)
    list(goodness = goodness, direction = levels)
  }
}

method <- function(label, risk) {
  list(
    init = function(y, offset, parms, wt) {
      list(
        y = if (is.factor(y)) as.integer(y) else y, numy = NCOL(y), numresp = NCOL(y), parms = NULL,
        summary = function(yval, dev, wt, ylevel, digits) paste("  risk =", signif(dev, digits))
      )
    },
    eval = function(y, wt, parms) list(label = label(as.matrix(y), wt), deviance = risk(as.matrix(y), wt)),
    split = splitter(risk, function(y, wt) label(y, wt)[1])
  )
}

commonest <- function(y, wt) sort(unique(y[, 1]))[which.max(rowsum(wt, y[, 1]))]
middle <- function(y, wt) y[order(y)][which.max(cumsum(wt[order(y)]) >= sum(wt) / 2)]
means <- function(y, wt) colSums(y * wt) / sum(wt)

misclassification <- method(commonest, function(y, wt) sum(wt[y != commonest(y, wt)]))
least_absolute_deviation <- method(middle, function(y, wt) sum(wt * abs(y - middle(y, wt))))
several_responses <- method(means, function(y, wt) sum(wt * sweep(y, 2, means(y, wt))^2))
