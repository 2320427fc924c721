# limma's and edgeR's diffSplice on a count table, each with its default and a light filter.
# Usage: Rscript peers.R COUNTS SHEET OUT [METHODS] [FILTERS]
# Every column of the sheet beside `sample` goes into the design.
suppressMessages({library(limma); library(edgeR); library(data.table)})
setDTthreads(1)
arguments <- commandArgs(TRUE)
choice <- function(i, all) if (length(arguments) >= i) strsplit(arguments[i], ",")[[1]] else all

table <- fread(arguments[1])
sheet <- read.delim(arguments[2], stringsAsFactors = TRUE)
counts <- as.matrix(table[, as.character(sheet$sample), with = FALSE])
design <- model.matrix(reformulate(c("group", setdiff(names(sheet), c("sample", "group")))), sheet)
coefficients <- which(attr(design, "assign") == 1)

# Neither method tests several coefficients at once, so pairs of groups are joined by Simes' rule.
contrasts <- diag(ncol(design))[, coefficients, drop = FALSE]
if (length(coefficients) > 1)
  contrasts <- cbind(contrasts, combn(length(coefficients), 2, function(k) contrasts[, k[1]] - contrasts[, k[2]]))
simes <- function(p) apply(p, 1, function(row) min(sort(row) * length(row) / seq_along(row)))

by_limma <- function(y, genes) {
  fit <- contrasts.fit(lmFit(voom(y, design), design), contrasts)
  spliced <- diffSplice(fit, geneid = genes, verbose = FALSE)
  list(gene = spliced$gene.genes$GeneID, F = spliced$gene.F.p.value, Simes = spliced$gene.simes.p.value)
}

by_edger <- function(y, genes) {
  fit <- glmQLFit(estimateDisp(y, design), design)
  each <- apply(contrasts, 2, function(contrast)
    diffSpliceDGE(fit, contrast = contrast, geneid = genes, verbose = FALSE))
  list(gene = each[[1]]$gene.genes$GeneID, F = sapply(each, `[[`, "gene.p.value"),
       Simes = sapply(each, `[[`, "gene.Simes.p.value"))
}

results <- list()
for (filter in choice(5, c("default", "light"))) {
  keep <- if (filter == "default") filterByExpr(counts, design) else
    rowSums(counts) >= 10 & rowSums(counts > 0) >= max(2, ncol(counts) / 20)
  y <- calcNormFactors(DGEList(counts[keep, ]))
  for (method in choice(4, c("limma", "edgeR"))) {
    found <- (if (method == "limma") by_limma else by_edger)(y, table$gene_id[keep])
    for (test in c("F", "Simes"))
      results[[length(results) + 1]] <- data.table(
        peer = paste(method, test, filter), gene_id = found$gene, p_value = simes(as.matrix(found[[test]])))
  }
}
fwrite(rbindlist(results), arguments[3], sep = "\t")
