# Our fits as R's objects, laid out as help(rpart.object) and partykit's constructors say.

rebuild_rpart <- function(parts) {
  terms <- rebuild_terms(parts$terms)
  predictors <- parts$terms$names[-1]
  frame <- data.frame(parts$frame, row.names = as.integer(parts$numbers))
  frame$yval2 <- parts$yval2
  if (parts$method == "class") colnames(frame$yval2) <- c(character(ncol(frame$yval2) - 1), "nodeprob")
  cptable <- parts$cptable
  headings <- c("CP", "nsplit", "rel error", "xerror", "xstd")
  dimnames(cptable) <- list(seq_len(nrow(cptable)), headings[seq_len(ncol(cptable))])
  splits <- parts$splits
  dimnames(splits) <- list(parts$split_variables, c("count", "ncat", "improve", "index", "adj"))
  where <- parts$where
  fit <- list(
    frame = frame,
    where = if (!is.null(where)) stats::setNames(where, seq_along(where)),
    # Never the fit's own call: other packages evaluate it.
    call = call("rpart", formula = stats::formula(terms), data = quote(data)),
    terms = terms,
    cptable = cptable,
    method = parts$method,
    parms = if (parts$method == "class") parts$parms else unlist(parts$parms),
    control = parts$control,
    functions = method_functions(parts$method),
    numresp = if (parts$method == "class") ncol(frame$yval2) %/% 2L + 1L else max(NCOL(frame$yval2), 1L),
    splits = if (nrow(splits)) splits,
    csplit = parts$csplit,
    variable.importance = unlist(parts$importance),
    model = if (!is.null(parts$model)) rebuild_model_frame(parts$model, terms, parts$terms$names),
    y = if (parts$method == "class" && !is.null(parts$y)) as.integer(parts$y) else parts$y,
    ordered = stats::setNames(parts$terms$classes[-1] == "ordered", predictors),
    # Only its length is known, which is what print() shows.
    na.action = if (parts$n_dropped) structure(seq_len(parts$n_dropped), class = c("na.rpart", "omit"))
  )
  structure(without_nulls(fit), xlevels = parts$terms$levels, ylevels = parts$classes, class = "rpart")
}

rebuild_terms <- function(parts) {
  written <- lapply(parts$written, str2lang)
  right <- Reduce(function(left, right) call("+", left, right), written[-1])
  terms <- stats::terms(stats::as.formula(call("~", written[[1]], right), globalenv()))
  structure(
    terms,
    predvars = as.call(c(quote(list), lapply(parts$computed, str2lang))),
    dataClasses = stats::setNames(parts$classes, parts$names)
  )
}

rebuild_model_frame <- function(model, terms, names) {
  response <- model$response
  is_survival <- is.call(terms[[2]]) && "Surv" %in% all.names(terms[[2]][[1]])
  bind <- if (is_survival) survival::Surv else if (length(response) > 1) cbind else identity
  frame <- list2DF(stats::setNames(c(model$columns[1], model$columns), names))
  frame[[1]] <- do.call(bind, response)
  frame[["(weights)"]] <- model$weights
  structure(frame, terms = terms)
}

# An rpart object carries the functions that print its nodes. They are taken from a throwaway fit.
method_functions <- function(method) {
  like <- switch(method, user = "anova", exp = "poisson", method)
  rpart::rpart(y ~ x, data.frame(y = 1:2, x = 1:2), method = like, xval = 0)$functions
}

chaid_party <- function(parts) {
  data <- list2DF(stats::setNames(parts$columns, parts$names))
  nodes <- vector("list", length(parts$nodes))
  for (id in rev(seq_along(nodes))) { # Children come after their parent.
    node <- parts$nodes[[id]]
    nodes[[id]] <- if (is.null(node$kids)) {
      partykit::partynode(id)
    } else {
      index <- as.integer(node$index)
      split <- partykit::partysplit(as.integer(node$column), index = index, info = node$info[1:2])
      partykit::partynode(id, split, nodes[node$kids], info = node$info)
    }
  }
  fitted <- list(parts$where, data[[1]], if (is.null(parts$weights)) rep(1L, nrow(data)) else parts$weights)
  names(fitted) <- c("(fitted)", "(response)", "(weights)")
  formula <- stats::as.formula(call("~", as.name(parts$names[1]), quote(.)), globalenv())
  terms <- stats::terms(formula, data = data)
  partykit::as.constparty(partykit::party(nodes[[1]], data, list2DF(fitted), terms))
}
