# One peer's q-values by gene, for each of its settings.
# Usage: Rscript peers.R METHOD COUNTS SHEET OUT
# COUNTS has the columns feature_id and gene_id, then one for each sample.
arguments <- commandArgs(TRUE)
table <- read.delim(arguments[2])
sheet <- read.delim(arguments[3])
samples <- data.frame(sample_id = sheet$sample, condition = factor(sheet$group))
design <- model.matrix(~condition, samples)
per_group <- nrow(samples) / 2

# The filter of Love, Soneson and Patro (2018), less its limit on shares, which exons cannot meet.
expressed <- rowSums(table[samples$sample_id] >= 10) >= per_group
light <- rowSums(table[samples$sample_id]) >= 10

testable <- function(keep) {
  rows <- table[keep, c("gene_id", "feature_id", samples$sample_id)]
  rows[rows$gene_id %in% rows$gene_id[duplicated(rows$gene_id)], ]
}
result <- function(setting, gene_id, q_value) data.frame(setting, gene_id, q_value)

drimseq <- function() {
  suppressMessages(library(DRIMSeq))
  set.seed(1)
  fit <- dmFit(dmPrecision(dmDSdata(testable(expressed), samples), design), design)
  genes <- results(dmTest(fit, coef = 2))
  result("", genes$gene_id, genes$adj_pvalue)
}

dexseq <- function() {
  suppressMessages(library(DEXSeq))
  rows <- testable(expressed)
  data <- DEXSeqDataSet(round(as.matrix(rows[samples$sample_id])), samples,
                        ~ sample + exon + condition:exon, rows$feature_id, rows$gene_id)
  data <- testForDEU(estimateDispersions(estimateSizeFactors(data)))
  q <- perGeneQValue(DEXSeqResults(data, independentFiltering = FALSE))
  result("", names(q), q)
}

diffsplice <- function() {
  suppressMessages(library(edgeR))
  filters <- list(default = filterByExpr(table[samples$sample_id], design), light = light)
  do.call(rbind, lapply(names(filters), function(filter) {
    rows <- testable(filters[[filter]])
    y <- calcNormFactors(DGEList(rows[samples$sample_id]))
    fit <- glmQLFit(estimateDisp(y, design), design, robust = TRUE)
    edger <- diffSpliceDGE(fit, geneid = rows$gene_id, verbose = FALSE)
    limma <- diffSplice(voomLmFit(y, design), geneid = rows$gene_id, robust = TRUE, verbose = FALSE)
    adjusted <- function(test, fit, p)
      result(paste0(test, ", ", filter, " filter"), fit$gene.genes$GeneID, p.adjust(p, "BH"))
    rbind(adjusted("edgeR F", edger, edger$gene.p.value),
          adjusted("edgeR Simes", edger, edger$gene.Simes.p.value),
          adjusted("limma F", limma, limma$gene.F.p.value[, 2]),
          adjusted("limma Simes", limma, limma$gene.simes.p.value[, 2]))
  }))
}

method <- list(DRIMSeq = drimseq, DEXSeq = dexseq, diffSplice = diffsplice)[[arguments[1]]]
write.table(method(), arguments[4], sep = "\t", quote = FALSE, row.names = FALSE)
