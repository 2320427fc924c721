# caret's side of published.py. Arguments: a model's folder (values.tsv, folds.tsv, grid.tsv)
# and its name. Prints the best AUC, the CPU seconds and the top window.
suppressPackageStartupMessages({
  library(caret)
  for (package in c("glmnet", "ranger", "xgboost", "pROC")) loadNamespace(package)
})
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
model <- arguments[2]
samples <- read.delim("values.tsv", stringsAsFactors = TRUE)
held <- as.matrix(read.delim("folds.tsv", header = FALSE))
fitted_rows <- lapply(seq_len(nrow(held)), function(fold) which(held[fold, ] == 0))
names(fitted_rows) <- sprintf("Fold%02d", seq_along(fitted_rows))

own <- switch(model,
  "logistic" = list(method = "glm", family = "binomial"),
  "elastic-net" = list(
    method = "glmnet",
    tuneGrid = expand.grid(alpha = 0:1, lambda = seq(0.0001, 1, length.out = 20))
  ),
  "random-forest" = list(method = "ranger", num.threads = 1),
  "xgboost" = list(
    method = "xgbTree", nthread = 1, verbosity = 0,
    tuneGrid = cbind(read.delim("grid.tsv"), min_child_weight = 1, gamma = 0)
  )
)
control <- trainControl(
  method = "cv", index = fitted_rows, classProbs = TRUE, summaryFunction = twoClassSummary
)
common <- list(
  group ~ ., data = samples, metric = "ROC", trControl = control,
  preProcess = c("nzv", "center", "scale")
)
set.seed(1)
time <- system.time(trained <- suppressWarnings(do.call(train, c(common, own))))
top <- ""
if (model != "random-forest") {
  importance <- varImp(trained)$importance
  top <- rownames(importance)[which.max(importance$Overall)]
}
write.table(trained$results, "results.tsv", sep = "\t", row.names = FALSE, quote = FALSE)
cat(max(trained$results$ROC), time[["user.self"]] + time[["sys.self"]], top, sep = "\t")
