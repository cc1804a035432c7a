# Calling chaidr. It takes only plain numeric and factor columns, and mistakes `- x` for `+ x`,
# so it is given the formula's terms, computed by R, as the columns of a new table.

fit_chaid <- function(formula, data, arguments, control) {
  frame <- stats::model.frame(model_formula(formula), data, na.action = stats::na.pass)
  terms <- attr(frame, "terms")
  is_predictor <- rowSums(attr(terms, "factors")) > 0
  columns <- list2DF(lapply(frame[union(1, which(is_predictor))], chaid_column))
  arguments$control <- do.call(chaidr::chaid_control, as.list(control))
  plain_formula <- stats::as.formula(call("~", as.name(names(columns)[1]), quote(.)), baseenv())
  fit <- do.call(chaidr::chaid, c(list(plain_formula, columns), without_nulls(arguments)))
  fit$call <- call("chaid", formula = stats::formula(terms), data = quote(data))
  list(
    model = keep(list(fit = fit, terms = stats::delete.response(terms), prototype = data[0, , drop = FALSE])),
    method = fit$method,
    control = unclass(fit$control),
    response = c(fit$response[c("name", "type")], lapply(fit$response[c("levels", "scores")], plain)),
    predictors = lapply(fit$predictors, read_predictor),
    nodes = lapply(fit$nodes, read_node),
    costs = fit$costs,
    n = fit$n,
    n_dropped = fit$n_dropped,
    versions = versions("chaidr")
  )
}

chaid_column <- function(x, categorical = is.character(x) || is.logical(x) || all(is.na(x))) {
  if (is.factor(x)) {
    structure(x, class = setdiff(class(x), "AsIs"))
  } else if (categorical) {
    factor(as.vector(x))
  } else {
    as.numeric(x)
  }
}

read_predictor <- function(predictor) {
  c(predictor[c("name", "ptype", "ncat", "float_code")], lapply(predictor[c("levels", "breaks")], plain))
}

read_node <- function(node) {
  node$dist <- plain(node$dist)
  node$prediction <- unname(node$prediction)
  if (!is.null(node$split)) {
    node$split <- lapply(node$split, unname)
    node$split$groups <- lapply(node$split$groups, plain)
  }
  node
}

predict_chaid <- function(model, newdata, type) {
  predictors <- model$fit$predictors
  frame <- stats::model.frame(model$terms, conformed(newdata, model$prototype), na.action = stats::na.pass)
  columns <- Map(chaid_column, frame[names(predictors)], lapply(predictors, function(p) is.null(p$breaks)))
  plain(stats::predict(model$fit, list2DF(columns), type = type))
}
